//===- Fusion.h - Joining problems ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_FUSION_H
#define EINC_LIB_CODEGEN_FUSION_H

#include "Problem.h"

namespace mlir::ein::codegen {

/// A problem, and the linalg ops that it stands for, in order.
struct Step {
  Problem problem;
  SmallVector<Operation *, 2> ops;
  Location loc;
};

/// Whether a buffer is an allocation that no op uses but those of the steps.
bool isPrivateTo(Value buffer, ArrayRef<Step> steps);

/// Whether writing one buffer cannot change the other. Either may be null.
bool areDistinct(Value lhs, Value rhs);

/// Makes each map that alone reads a reduction's result the epilogue of that.
void fuseEpilogues(SmallVectorImpl<Step> &steps);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_FUSION_H
