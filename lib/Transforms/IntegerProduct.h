//===- IntegerProduct.h - A product of bytes, in integers -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_TRANSFORMS_INTEGERPRODUCT_H
#define EINC_LIB_TRANSFORMS_INTEGERPRODUCT_H

#include "Algebra/Equation.h"
#include "Dequantization.h"

#include <array>
#include <limits>

namespace mlir::ein {

/// The label of an axis that a window slides along, or whose index is constant.
constexpr Label kWindowLabel = std::numeric_limits<Label>::max();

/// A sum of products of two tensors, as an einsum or as a `linalg.generic`.
/// Loop 0 of the latter has the label 'a'.
struct ProductLoops {
  Operation *op;
  Equation equation;
};

/// Builds the replacement of `last`, which is the product or a view of it. The
/// parameters of each factor must be the same for all terms of a sum.
Value buildIntegerProduct(ImplicitLocOpBuilder &builder,
                          const ProductLoops &loops,
                          const std::array<Dequantized, 2> &factors,
                          Operation *last);

} // namespace mlir::ein

#endif // EINC_LIB_TRANSFORMS_INTEGERPRODUCT_H
