//===- ElementaryFunctions.h - Math functions as series ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PASSES_ELEMENTARYFUNCTIONS_H
#define EINC_LIB_CODEGEN_PASSES_ELEMENTARYFUNCTIONS_H

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::ein::codegen {

/// Replaces `log`, `log2`, `log1p`, `expm1`, `sin`, `cos` and the `tanh` of
/// `f64` by arithmetic, since LLVM would call libm for each lane. The results
/// are within a few units in the last place. They may use `math.exp`,
/// `math.fma` and `scf.if`.
///
/// Scalars get the same formulas, so that two kernels that compute one value
/// agree on it.
void expandElementaryFunctions(Operation *root);

/// Expands the exponential of `f32`, or of a vector of `f64`, to within about
/// one unit in the last place. Upstream's polynomial has no subnormal results.
LogicalResult expandExponential(math::ExpOp op, PatternRewriter &rewriter);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PASSES_ELEMENTARYFUNCTIONS_H
