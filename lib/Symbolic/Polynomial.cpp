//===- Polynomial.cpp - Integer polynomials -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Symbolic/Polynomial.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ein;

constexpr size_t kMaxTerms = 32;
constexpr size_t kMaxDegree = 256;

std::optional<Summand> Summand::divide(const Summand &divisor) const {
  if (llvm::divideSignedWouldOverflow(coefficient, divisor.coefficient) ||
      coefficient % divisor.coefficient != 0)
    return std::nullopt;
  Summand quotient{coefficient / divisor.coefficient, {}};
  std::set_difference(factors.begin(), factors.end(), divisor.factors.begin(),
                      divisor.factors.end(),
                      std::back_inserter(quotient.factors), std::greater<>());
  if (quotient.factors.size() + divisor.factors.size() != factors.size())
    return std::nullopt;
  return quotient;
}

Polynomial::Polynomial(Summand term) {
  if (term.coefficient != 0)
    terms.push_back(std::move(term));
}

int64_t Polynomial::getConstantTerm() const {
  return !terms.empty() && terms.back().factors.empty()
             ? terms.back().coefficient
             : 0;
}

size_t Polynomial::hash() const {
  constexpr size_t kPrime = 1000003;
  size_t state = 0;
  for (const Summand &term : terms) {
    state = state * kPrime + term.coefficient;
    for (AtomId id : term.factors)
      state = state * kPrime + id + 1;
  }
  return state;
}

std::optional<AtomId> Polynomial::getAtom() const {
  if (terms.size() == 1 && terms[0].coefficient == 1 &&
      terms[0].factors.size() == 1)
    return terms[0].factors[0];
  return std::nullopt;
}

size_t Polynomial::getDegree() const {
  size_t degree = 0;
  for (const Summand &term : terms)
    degree = std::max(degree, term.factors.size());
  return degree;
}

Summand Polynomial::getContent() const {
  if (terms.empty())
    return {};
  Summand content{0, terms.front().factors};
  for (const Summand &term : terms) {
    // The magnitude of the least integer cannot be represented.
    content.coefficient = term.coefficient == INT64_MIN
                              ? 1
                              : std::gcd(content.coefficient, term.coefficient);
    SmallVector<AtomId, 4> shared;
    std::set_intersection(content.factors.begin(), content.factors.end(),
                          term.factors.begin(), term.factors.end(),
                          std::back_inserter(shared), std::greater<>());
    content.factors = std::move(shared);
  }
  return content;
}

std::optional<Polynomial> Polynomial::collect(SmallVector<Summand> terms) {
  llvm::sort(terms,
             [](const Summand &lhs, const Summand &rhs) { return rhs < lhs; });
  Polynomial sum;
  for (Summand &term : terms) {
    if (sum.terms.empty() || sum.terms.back().factors != term.factors) {
      sum.terms.push_back(std::move(term));
      continue;
    }
    int64_t &coefficient = sum.terms.back().coefficient;
    if (llvm::AddOverflow(coefficient, term.coefficient, coefficient))
      return std::nullopt;
  }
  llvm::erase_if(sum.terms,
                 [](const Summand &t) { return t.coefficient == 0; });
  if (sum.terms.size() > kMaxTerms)
    return std::nullopt;
  return sum;
}

std::optional<Polynomial> Polynomial::add(const Polynomial &other) const {
  SmallVector<Summand> all(terms.begin(), terms.end());
  llvm::append_range(all, other.terms);
  return collect(std::move(all));
}

std::optional<Polynomial> Polynomial::multiply(const Polynomial &other) const {
  SmallVector<Summand> products;
  for (const Summand &lhs : terms) {
    for (const Summand &rhs : other.terms) {
      Summand &product = products.emplace_back();
      std::merge(lhs.factors.begin(), lhs.factors.end(), rhs.factors.begin(),
                 rhs.factors.end(), std::back_inserter(product.factors),
                 std::greater<>());
      if (product.factors.size() > kMaxDegree ||
          llvm::MulOverflow(lhs.coefficient, rhs.coefficient,
                            product.coefficient))
        return std::nullopt;
    }
  }
  return collect(std::move(products));
}

std::optional<Polynomial> Polynomial::divide(const Polynomial &divisor) const {
  if (divisor.terms.size() == 1) {
    Polynomial quotient;
    for (const Summand &term : terms) {
      std::optional<Summand> part = term.divide(divisor.terms.front());
      if (!part)
        return std::nullopt;
      quotient.terms.push_back(std::move(*part));
    }
    return quotient;
  }
  std::optional<Polynomial> negated = divisor.multiply(Polynomial({-1, {}}));
  if (!negated || divisor.terms.empty())
    return std::nullopt;
  Polynomial quotient;
  std::optional<Polynomial> rest = *this;
  while (rest && !rest->terms.empty()) {
    std::optional<Summand> step =
        rest->terms.front().divide(divisor.terms.front());
    if (!step || quotient.terms.size() == kMaxTerms)
      return std::nullopt;
    quotient.terms.push_back(*step);
    std::optional<Polynomial> part = negated->multiply(Polynomial(*step));
    rest = part ? rest->add(*part) : std::nullopt;
  }
  return rest ? std::optional(quotient) : std::nullopt;
}
