//===- Polynomial.h - Integer polynomials ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_SYMBOLIC_POLYNOMIAL_H
#define EINC_SYMBOLIC_POLYNOMIAL_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>
#include <tuple>

namespace mlir::ein {

/// A variable of a polynomial. A later atom has a greater number.
using AtomId = unsigned;

/// A coefficient times a product of atoms.
struct Summand {
  int64_t coefficient = 1;
  /// The atoms are in descending order. A power repeats its atom.
  SmallVector<AtomId, 4> factors;

  /// The quotient, if it is exact.
  std::optional<Summand> divide(const Summand &divisor) const;

  friend bool operator<(const Summand &lhs, const Summand &rhs) {
    return std::tie(lhs.factors, lhs.coefficient) <
           std::tie(rhs.factors, rhs.coefficient);
  }
  friend bool operator==(const Summand &lhs, const Summand &rhs) {
    return lhs.coefficient == rhs.coefficient && lhs.factors == rhs.factors;
  }
};

/// A sum of terms in a normal form. The first term holds the latest atom, and
/// the constant comes last. Arithmetic gives nothing where a coefficient would
/// overflow or the result would be unreasonably large.
class Polynomial {
public:
  Polynomial() = default;
  explicit Polynomial(Summand term);

  ArrayRef<Summand> getTerms() const { return terms; }
  int64_t getConstantTerm() const;
  std::optional<int64_t> getConstant() const {
    if (terms.empty())
      return 0;
    const Summand &first = terms.front();
    return first.factors.empty() ? std::optional(first.coefficient)
                                 : std::nullopt;
  }
  /// The atom, if the polynomial is that alone.
  std::optional<AtomId> getAtom() const;
  /// The greatest positive term that divides every term.
  Summand getContent() const;
  /// The most factors that a term has.
  size_t getDegree() const;

  std::optional<Polynomial> add(const Polynomial &other) const;
  std::optional<Polynomial> multiply(const Polynomial &other) const;
  /// The quotient, if it is exact.
  std::optional<Polynomial> divide(const Polynomial &divisor) const;

  friend bool operator<(const Polynomial &lhs, const Polynomial &rhs) {
    return lhs.terms < rhs.terms;
  }
  friend bool operator==(const Polynomial &lhs, const Polynomial &rhs) {
    return lhs.terms == rhs.terms;
  }
  size_t hash() const;

private:
  static std::optional<Polynomial> collect(SmallVector<Summand> terms);

  SmallVector<Summand, 1> terms;
};

} // namespace mlir::ein

#endif // EINC_SYMBOLIC_POLYNOMIAL_H
