//===- PackedWeights.h - The weights that loaded code reads -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_PROGRAMS_PACKEDWEIGHTS_H
#define EINC_LIB_RUNTIME_PROGRAMS_PACKEDWEIGHTS_H

#include "Weights/PreparedTensors.h"

namespace mlir::ein {

/// The bytes of each weight, by its symbol. They start a cache line.
using PackedWeights = std::map<std::string, std::shared_ptr<const char>>;

/// All code in the process that packs equal tensors in one way shares the
/// bytes. Large ones and prepared ones are mapped from a cache on disk, and so
/// are shared with other processes too. `files` may be null if no tensor is a
/// stored one.
Result<PackedWeights> loadWeights(const std::vector<Weight> &weights,
                                  ArrayRef<PreparedTensor> prepared,
                                  const TensorFiles *files,
                                  RunPreparation prepare);

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_PROGRAMS_PACKEDWEIGHTS_H
