//===- ExtentChecker.h - Shape rules on symbolic extents --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_DIALECT_EIN_EXTENTCHECKER_H
#define EINC_LIB_DIALECT_EIN_EXTENTCHECKER_H

#include "Dialect/Ein/ShapeContext.h"

namespace mlir::ein {

/// Does the arithmetic of a shape rule from `Algebra` on symbolic extents, and
/// states its conditions as preconditions of the op that is being evaluated.
struct ExtentChecker {
  Extent constant(int64_t value) { return context.constant(value); }
  void requireNatural(Extent size, const std::string &subject) {
    context.require(ge(size, 0), subject, size);
  }
  template <typename... Parts>
  void requireEqual(Extent lhs, Extent rhs, const Parts &...parts) {
    context.require(eq(lhs, rhs), parts...);
  }
  Extent multiply(ArrayRef<Extent> factors, const std::string &subject) {
    if (factors.size() > 1)
      context.require(context.getPool().apply(AtomKind::ProductFits, factors),
                      subject, "over the limit of int64");
    return context.getPool().product(factors);
  }
  Extent divide(Extent extent, Extent known, const std::string &subject) {
    context.require(gt(known, 0) & eq(extent / known * known, extent), subject,
                    extent, ", which does not divide by ", known);
    return extent / known;
  }
  template <typename... Parts>
  Extent broadcast(Extent lhs, Extent rhs, const Parts &...parts) {
    if (lhs != rhs)
      context.require(eq(lhs, rhs) | eq(lhs, 1) | eq(rhs, 1), parts...);
    return context.getPool().apply(AtomKind::Broadcast, {lhs, rhs});
  }

  ShapeContext &context;
};

} // namespace mlir::ein

#endif // EINC_LIB_DIALECT_EIN_EXTENTCHECKER_H
