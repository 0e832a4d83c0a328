//===- PreparedTensors.h - Tensors computed from weights --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_WEIGHTS_PREPAREDTENSORS_H
#define EINC_WEIGHTS_PREPAREDTENSORS_H

#include "Support/Ranges.h"
#include "Weights/Weights.h"

namespace mlir::ein {

/// A tensor that a small program computes from weights alone. A `Weight` names
/// it as it would a stored tensor, and a prepared tensor hides a stored one of
/// its name.
struct PreparedTensor {
  std::string name;
  int64_t bytes = 0;
  /// The program as bytecode. It is compiled only when the tensor is not found
  /// in a cache.
  std::string program = {};
  /// A digest of the program that leaves out its source locations.
  std::string programDigest = {};
  /// Whole tensors, without symbols. Prepared ones come earlier in the list.
  std::vector<Weight> arguments = {};
};

/// Runs the program of a tensor on the bytes of its arguments.
using RunPreparation = llvm::function_ref<MaybeError(
    const PreparedTensor &, ArrayRef<const char *> arguments, char *result)>;

/// Computes the prepared tensors that some weights name, and calls `visit` with
/// each such weight and all bytes of its tensor. A tensor stays in memory only
/// while another is yet to be computed from it.
MaybeError prepareWeights(
    ArrayRef<const Weight *> weights, ArrayRef<PreparedTensor> prepared,
    const TensorFiles *files, RunPreparation run,
    llvm::function_ref<MaybeError(const Weight &, const char *)> visit);

} // namespace mlir::ein

#endif // EINC_WEIGHTS_PREPAREDTENSORS_H
