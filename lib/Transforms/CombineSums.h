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
  /// Null if the term has been taken out of the tree.
  Value tensor;
  bool isNegative;
  /// The number of additions from the term to the whole sum.
  unsigned depth;
};
/// The terms from left to right. With their depths, they determine the tree.
using SignedTerms = SmallVector<SignedTerm>;

/// Adds the terms as their tree groups them, since another order could round
/// away what is left where large terms cancel.
SignedTerm buildSumOfTerms(const SignedTerms &terms, LabelSpace &space);

/// Whether a term may be a multiple of an einsum, or is a tensor that is padded
/// with zeros. These tests need no shapes.
bool mayBeScaledProduct(Value term);
bool isPaddedWithZeros(Value term);

/// Replaces terms that multiply one tensor alike by one product of that tensor
/// and a sum, which is added last. New ops go before `root`. Returns whether
/// any term was replaced.
bool factorProducts(SignedTerms &terms, ShapeContext &context, Operation *root);

/// If most terms are padded with zeros along one axis, builds their sum in
/// pieces, each from the terms that reach into it. Returns null otherwise.
Value joinPaddedTerms(const SignedTerms &terms, ShapeContext &context,
                      Operation *root);

} // namespace mlir::ein

#endif // EINC_LIB_TRANSFORMS_COMBINESUMS_H
