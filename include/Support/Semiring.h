//===- Semiring.h - The arithmetic of an einsum -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_SUPPORT_SEMIRING_H
#define EINC_SUPPORT_SEMIRING_H

#include "Support/Element.h"
#include "Support/Error.h"

namespace mlir::ein {

/// A semiring says how an einsum *multiplies* factors to form a term, and how
/// it *adds* terms. Stored programs hold these numbers, so they never change.
enum class Semiring : uint8_t {
  /// Sums of products. For `i1` these are "or" and "and".
  PlusTimes = 0,
  /// The largest or the smallest sum of factors. Integers are signed.
  MaxPlus = 1,
  MinPlus = 2,
  /// `log(sum(exp(t)))`, where each term `t` is a sum of factors.
  Log = 3,
  /// The same as `MaxPlus` and `MinPlus`, for unsigned integers.
  UnsignedMaxPlus = 4,
  UnsignedMinPlus = 5,
  /// The product of the terms. This is only a monoid: it has no way to form a
  /// term from several factors, and so takes one operand.
  Product = 6,
};
constexpr size_t kNumSemirings = 7;

/// The keyword of a semiring in `ein.einsum`, such as "max_plus".
std::string_view getKeyword(Semiring semiring);
Result<Semiring> findSemiring(std::string_view keyword);

/// Whether a semiring has arithmetic for such elements.
bool isDefinedOn(Semiring semiring, Element element);
/// Refuses operands that a semiring does not take.
MaybeError checkOperands(Semiring semiring, Element element, size_t count);

} // namespace mlir::ein

#endif // EINC_SUPPORT_SEMIRING_H
