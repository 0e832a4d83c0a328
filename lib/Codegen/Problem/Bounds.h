//===- Bounds.h - Whether a call stays within its buffers -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_BOUNDS_H
#define EINC_LIB_CODEGEN_PROBLEM_BOUNDS_H

#include "Dialect/EinRT/EinRTOps.h"

namespace mlir::ein::codegen {

/// Checks the accesses whose extents, offsets and buffers are all static. This
/// looks at the ops around the call, which folding changes, so it is no part of
/// the call's verifier.
LogicalResult verifyBounds(einrt::CallOp call, einrt::KernelOp kernel);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_BOUNDS_H
