//===- ExtentFacts.cpp - Reasoning about symbolic integers ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Facts are ranges of atoms, and equations. An equation rewrites its first
// term, which holds its latest atom, into the rest. Rewriting therefore ends,
// and leaves an extent in terms of values that were defined early.

#include "Symbolic/Extent.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::ein;

constexpr int kMaxRewrites = 64;

static int64_t saturatingMul(int64_t lhs, int64_t rhs) {
  int64_t product = 0;
  bool unbounded = lhs == INT64_MAX || rhs == INT64_MAX;
  if (llvm::MulOverflow(lhs, rhs, product) || (unbounded && product != 0))
    return (lhs < 0) == (rhs < 0) ? INT64_MAX : INT64_MIN;
  return product;
}

static Interval multiply(Interval lhs, Interval rhs) {
  auto [lower, upper] = std::minmax({saturatingMul(lhs.lower, rhs.lower),
                                     saturatingMul(lhs.lower, rhs.upper),
                                     saturatingMul(lhs.upper, rhs.lower),
                                     saturatingMul(lhs.upper, rhs.upper)});
  return {lower, upper};
}

static Interval add(Interval lhs, Interval rhs) {
  auto addBounds = [](int64_t a, int64_t b, int64_t unbounded) {
    int64_t sum = 0;
    bool lost =
        a == unbounded || b == unbounded || llvm::AddOverflow(a, b, sum);
    return lost ? unbounded : sum;
  };
  return {addBounds(lhs.lower, rhs.lower, INT64_MIN),
          addBounds(lhs.upper, rhs.upper, INT64_MAX)};
}

static Interval unite(ArrayRef<Interval> ranges) {
  Interval all = ranges.front();
  for (Interval range : ranges)
    all = {std::min(all.lower, range.lower), std::max(all.upper, range.upper)};
  return all;
}

static Interval intersect(Interval lhs, Interval rhs) {
  return {std::max(lhs.lower, rhs.lower), std::min(lhs.upper, rhs.upper)};
}

Interval ExtentPool::deriveRange(const Atom &atom, int depth) const {
  SmallVector<Interval> x;
  for (Extent operand : atom.operands)
    x.push_back(getRange(operand, depth));
  switch (atom.kind) {
  case AtomKind::Div:
    return x[0].lower >= 0 && x[1].lower >= 0 ? Interval{0, x[0].upper}
                                              : Interval{};
  case AtomKind::Min:
    return {unite(x).lower, std::min(x[0].upper, x[1].upper)};
  case AtomKind::Max:
    return {std::max(x[0].lower, x[1].lower), unite(x).upper};
  case AtomKind::Select:
    return unite({x[1], x[2]});
  case AtomKind::Broadcast:
    return unite(x);
  case AtomKind::IsZero:
    return {0, x[0].contains(0)};
  case AtomKind::NonNegative:
    return {x[0].lower >= 0, x[0].upper >= 0};
  default:
    return atom.isCondition() ? Interval{0, 1} : Interval{};
  }
}

Interval ExtentPool::getAtomRange(AtomId id, int depth) const {
  const Atom &atom = atoms[id];
  if (depth == 0 || facts.empty())
    return atom.range;
  if (derivedRanges.size() <= id)
    derivedRanges.resize(atoms.size());
  if (auto [usedVersion, range] = derivedRanges[id][depth - 1];
      usedVersion == version)
    return range;
  Interval range = intersect(atom.range, deriveRange(atom, depth - 1));
  if (auto known = facts.find(id); known != facts.end())
    range = intersect(range, known->second.range);
  derivedRanges[id][depth - 1] = {version, range};
  return range;
}

Interval ExtentPool::getRange(Extent extent, int depth) const {
  Interval sum{0, 0};
  for (const Summand &term : extent.getPolynomial().getTerms()) {
    Interval product{term.coefficient, term.coefficient};
    for (AtomId id : term.factors)
      product = multiply(product, getAtomRange(id, depth));
    sum = add(sum, product);
  }
  return sum;
}

Interval ExtentPool::getRange(Extent extent) const {
  if (std::optional<int64_t> value = extent.getConstant())
    return {*value, *value};
  return getRange(extent, kRangeDepth);
}

ExtentPool::Scope::~Scope() {
  while (pool.history.size() > mark) {
    auto [id, before] = pool.history.pop_back_val();
    pool.facts[id] = std::move(before);
    ++pool.version;
  }
}

ExtentPool::Facts &ExtentPool::editFacts(AtomId id) {
  ++version;
  history.emplace_back(id, facts[id]);
  return facts[id];
}

void ExtentPool::narrow(AtomId id, Interval range) {
  Interval &known = editFacts(id).range;
  known = intersect(known, range);
}

void ExtentPool::assumeNonNegative(Extent value) {
  int64_t offset = value.getPolynomial().getConstantTerm();
  if (offset == INT64_MIN)
    return;
  if (std::optional<AtomId> id = (value - offset).getPolynomial().getAtom())
    narrow(*id, {-offset, INT64_MAX});
  else if ((id = ((value - offset) * -1).getPolynomial().getAtom()))
    narrow(*id, {INT64_MIN, offset});
}

/// Returns `(lhs - rhs) / divisor`, if that is exact and does not overflow.
static std::optional<Polynomial> subtractAndDivide(Extent lhs, Extent rhs,
                                                   const Polynomial &divisor) {
  std::optional<Polynomial> negated =
      rhs.getPolynomial().multiply(Polynomial(Summand{-1, {}}));
  std::optional<Polynomial> difference =
      negated ? lhs.getPolynomial().add(*negated) : std::nullopt;
  return difference ? difference->divide(divisor) : std::nullopt;
}

void ExtentPool::assumeZero(Extent value) {
  // An atom with many equations would make every use of it slow.
  constexpr size_t kMaxEquations = 8;
  // An equation such as 16*z = h*w rewrites only multiples of 16*z. Together
  // with a recent one such as 16*x*y = h*w, it gives z = x*y, which rewrites z.
  constexpr size_t kRecentFacts = 64;
  auto solve = [&] {
    const Summand &lead = value.getPolynomial().getTerms().front();
    if (lead.factors.size() != 1 || lead.coefficient <= 1)
      return value;
    Polynomial scale(Summand{lead.coefficient, {}});
    for (const auto &change : ArrayRef(history).take_back(kRecentFacts))
      for (Extent zero : facts.find(change.first)->second.zeros)
        if (change.first < lead.factors.front())
          if (std::optional<Polynomial> solved =
                  subtractAndDivide(value, zero, scale))
            return get(*solved);
    return value;
  };
  value = solve();
  const Summand &first = value.getPolynomial().getTerms().front();
  Extent leading = get(Polynomial(first));
  // What replaces the term inherits its lower bound.
  if (int64_t lower = getRange(leading).lower; lower != INT64_MIN)
    assumeNonNegative(leading - value - lower);
  SmallVector<Extent, 1> &zeros = editFacts(first.factors.front()).zeros;
  if (zeros.size() < kMaxEquations)
    zeros.push_back(value);
}

void ExtentPool::assume(Extent condition) {
  if (unknown)
    return;
  std::optional<AtomId> id = condition.getPolynomial().getAtom();
  bool holds = id.has_value();
  if (!holds && !(id = negate(condition).getPolynomial().getAtom()))
    return;
  narrow(*id, {holds, holds});

  const Atom &atom = atoms[*id];
  if (atom.kind == (holds ? AtomKind::And : AtomKind::Or)) {
    for (Extent operand : atom.operands)
      assume(holds ? operand : negate(operand));
  } else if (atom.kind == AtomKind::NonNegative) {
    assumeNonNegative(holds ? atom.operands[0] : atom.operands[0] * -1 - 1);
  } else if (atom.kind == AtomKind::IsZero && holds) {
    Extent value = reduce(atom.operands[0]);
    if (!value.getConstant())
      assumeZero(value);
  } else if (atom.kind == AtomKind::IsZero) {
    for (AtomId factor : atom.operands[0].getPolynomial().getContent().factors)
      if (getAtomRange(factor, kRangeDepth).lower == 0)
        narrow(factor, {1, INT64_MAX});
  }
}

Extent ExtentPool::reduce(Extent extent) {
  auto rewriteOnce = [&] {
    for (const Summand &term : extent.getPolynomial().getTerms()) {
      for (AtomId id : term.factors) {
        auto known = facts.find(id);
        if (known == facts.end())
          continue;
        for (Extent zero : known->second.zeros) {
          const Summand &first = zero.getPolynomial().getTerms().front();
          if (std::optional<Summand> multiple = term.divide(first)) {
            extent = extent - zero * get(Polynomial(*multiple));
            return true;
          }
        }
      }
    }
    return false;
  };
  for (int step = 0; step < kMaxRewrites && rewriteOnce();)
    ++step;
  return extent;
}

Extent ExtentPool::simplify(Extent extent, Memo &memo) {
  auto simplifyAtom = [&](AtomId id) {
    Extent original = atomExtents[id];
    // The first entry ends a cycle, in which an atom is rewritten into one
    // that simplifies back to it.
    auto [entry, isNew] = memo.try_emplace(id, original);
    if (!isNew)
      return entry->second;
    if (Interval range = getRange(original); range.lower == range.upper)
      return memo[id] = constant(range.lower);
    if (Extent reduced = reduce(original); reduced != original) {
      reduced = simplify(reduced, memo);
      return memo[id] = reduced;
    }
    const Atom &atom = atoms[id];
    SmallVector<Extent, 2> operands;
    for (Extent operand : atom.operands)
      operands.push_back(simplify(operand, memo));
    return memo[id] = operands.empty() ? original : apply(atom.kind, operands);
  };

  if (extent.getConstant())
    return extent;
  extent = reduce(extent);
  ArrayRef<Summand> terms = extent.getPolynomial().getTerms();
  // Most extents are as simple as can be, and rebuilding one is slow.
  if (llvm::all_of(terms, [&](const Summand &term) {
        return llvm::all_of(term.factors, [&](AtomId id) {
          return simplifyAtom(id) == atomExtents[id];
        });
      }))
    return extent;
  Extent sum = constant(0);
  for (const Summand &term : terms) {
    Extent product = constant(term.coefficient);
    for (AtomId id : term.factors)
      product = product * simplifyAtom(id);
    sum = sum + product;
  }
  return reduce(sum);
}

Extent ExtentPool::simplify(Extent extent) {
  if (facts.empty() || extent.getConstant())
    return extent;
  auto &[usedVersion, result] = simplified[&extent.getPolynomial()];
  if (usedVersion != version) {
    Memo memo;
    result = simplify(extent, memo);
    usedVersion = version;
  }
  return result;
}

bool ExtentPool::provesEqual(Extent lhs, Extent rhs) {
  return lhs == rhs || simplify(eq(lhs, rhs)).is(1);
}

bool ExtentPool::provesEqual(ArrayRef<Extent> lhs, ArrayRef<Extent> rhs) {
  return llvm::equal(lhs, rhs, [&](Extent left, Extent right) {
    return provesEqual(left, right);
  });
}
