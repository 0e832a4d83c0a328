//===- NumberChecker.h - Shape rules on numbers -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_ALGEBRA_NUMBERCHECKER_H
#define EINC_LIB_ALGEBRA_NUMBERCHECKER_H

#include "Support/Error.h"
#include "Support/Ranges.h"

namespace mlir::ein {

/// Does the arithmetic of a shape rule on numbers, and keeps the error of the
/// first condition that does not hold.
struct NumberChecker {
  template <typename... Parts>
  void require(bool holds, const Parts &...parts) {
    if (!holds && !error)
      error = invalid(parts...);
  }
  static int64_t constant(int64_t value) { return value; }
  void requireNatural(int64_t size, const std::string &subject) {
    require(size >= 0, subject, size);
  }
  template <typename... Parts>
  void requireEqual(int64_t lhs, int64_t rhs, const Parts &...parts) {
    require(lhs == rhs, parts...);
  }
  int64_t multiply(ArrayRef<int64_t> factors, const std::string &subject) {
    int64_t product = 1;
    for (int64_t factor : factors)
      require(!llvm::MulOverflow(product, factor, product), subject,
              "over the limit of int64");
    return product;
  }
  int64_t divide(int64_t extent, int64_t known, const std::string &subject) {
    require(known > 0 && extent % known == 0, subject, extent,
            ", which does not divide by ", known);
    return error ? 1 : extent / known;
  }
  template <typename... Parts>
  int64_t broadcast(int64_t lhs, int64_t rhs, const Parts &...parts) {
    require(lhs == rhs || lhs == 1 || rhs == 1, parts...);
    return lhs == 1 ? rhs : lhs;
  }

  MaybeError error;
};

} // namespace mlir::ein

#endif // EINC_LIB_ALGEBRA_NUMBERCHECKER_H
