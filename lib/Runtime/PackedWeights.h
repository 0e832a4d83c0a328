//===- PackedWeights.h - The weights that loaded code reads -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_PACKEDWEIGHTS_H
#define EINC_LIB_RUNTIME_PACKEDWEIGHTS_H

#include "Support/Weights.h"

namespace mlir::ein {

/// The bytes of a weight, which start a cache line. All code in the process
/// that packs a tensor in one way shares them. Large ones are mapped from a
/// cache on disk, and so are shared with other processes too. `files` may be
/// null if the weight has its own data.
Result<std::shared_ptr<const char>> loadWeight(const Weight &weight,
                                               const TensorFiles *files);

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_PACKEDWEIGHTS_H
