//===- CombineSums.h - Rewrites of sums of tensors --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_TRANSFORMS_COMBINESUMS_H
#define EINC_LIB_TRANSFORMS_COMBINESUMS_H

#include "LabelSpace.h"

namespace mlir::ein {

/// One term of a tree of elementwise additions and subtractions.
struct SignedTerm {
  Value tensor;
  bool isNegative;
};
using SignedTerms = SmallVector<SignedTerm>;

/// Whether a term may be a multiple of an einsum, or is a tensor that is padded
/// with zeros. These tests need no shapes.
bool mayBeScaledProduct(Value term);
bool isPaddedWithZeros(Value term);

/// Replaces terms that multiply one tensor alike by one product of that tensor
/// and a sum. New ops go before `root`. Returns whether any term was replaced.
bool factorProducts(SignedTerms &terms, ShapeContext &context, Operation *root);

/// Replaces terms that are padded with zeros along one axis by one tensor, each
/// of whose pieces is the sum of the terms that reach into it.
bool joinPaddedTerms(SignedTerms &terms, ShapeContext &context,
                     Operation *root);

} // namespace mlir::ein

#endif // EINC_LIB_TRANSFORMS_COMBINESUMS_H
