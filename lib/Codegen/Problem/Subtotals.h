//===- Subtotals.h - Sums of two levels -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// With a scale for each block of both factors, a product is a sum of floats
// over the blocks, whose terms are computed from a sum of integers over each
// block. The two become one nest, so that those *subtotals* stay in registers.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_SUBTOTALS_H
#define EINC_LIB_CODEGEN_PROBLEM_SUBTOTALS_H

#include "Problem/MatchedNest.h"

namespace mlir::ein::codegen {

/// Moves each sum of integers on tensors right before the sum of floats that
/// alone reads it.
void moveSubtotalsToSums(Operation *root);

/// Makes a product with bit fields the inner sum of the next nest, if that is a
/// product of floats which alone reads its result.
void fuseSubtotals(SmallVectorImpl<MatchedNest> &nests);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_SUBTOTALS_H
