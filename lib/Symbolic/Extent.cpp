//===- Extent.cpp - Building and folding symbolic integers ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Symbolic/Extent.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <set>

using namespace mlir;
using namespace mlir::ein;

static int64_t wrappingAdd(int64_t lhs, int64_t rhs) {
  llvm::AddOverflow(lhs, rhs, lhs);
  return lhs;
}

static int64_t wrappingMul(int64_t lhs, int64_t rhs) {
  llvm::MulOverflow(lhs, rhs, lhs);
  return lhs;
}

/// Computes an operation on constants.
static int64_t compute(AtomKind kind, ArrayRef<int64_t> x) {
  auto nonzero = [](int64_t value) { return value != 0; };
  switch (kind) {
  case AtomKind::Add:
    return wrappingAdd(x[0], x[1]);
  case AtomKind::Mul:
    return wrappingMul(x[0], x[1]);
  case AtomKind::Div:
    return x[1] == -1 ? wrappingMul(x[0], -1) : x[0] / (x[1] ? x[1] : 1);
  case AtomKind::Min:
    return std::min(x[0], x[1]);
  case AtomKind::Max:
    return std::max(x[0], x[1]);
  case AtomKind::Select:
    return x[0] ? x[1] : x[2];
  case AtomKind::Broadcast:
    x = x.drop_while([](int64_t value) { return value == 1; });
    return x.empty() ? 1 : x.front();
  case AtomKind::IsZero:
    return x[0] == 0;
  case AtomKind::NonNegative:
    return x[0] >= 0;
  case AtomKind::And:
    return llvm::all_of(x, nonzero);
  case AtomKind::Or:
    return llvm::any_of(x, nonzero);
  case AtomKind::ProductFits: {
    int64_t product = 1;
    return llvm::none_of(x, [&](int64_t factor) {
      return factor != 0 && llvm::MulOverflow(product, factor, product);
    });
  }
  case AtomKind::Symbol:
    break;
  }
  llvm_unreachable("a symbol is not an operation");
}

static SmallVector<int64_t> estimateAll(ArrayRef<Extent> extents) {
  SmallVector<int64_t> values;
  for (Extent extent : extents)
    values.push_back(extent.estimate());
  return values;
}

Extent ExtentPool::get(Polynomial polynomial) {
  auto [entry, isNew] = polynomials.insert(&polynomial);
  if (isNew)
    *entry = new (storage.Allocate()) Polynomial(std::move(polynomial));
  return {this, *entry};
}

Extent ExtentPool::constant(int64_t value) {
  if (value < -1 || value > 2)
    return get(Polynomial({value, {}}));
  Extent &known = smallConstants[value + 1];
  return known = known ? known : get(Polynomial({value, {}}));
}

Extent ExtentPool::symbol(Interval range, int64_t hint) {
  if (unknown)
    return unknown;
  atoms.push_back({AtomKind::Symbol, {}, range, 1, hint});
  return atomExtents.emplace_back(get(Polynomial({1, {getNumAtoms() - 1}})));
}

Extent ExtentPool::product(ArrayRef<Extent> factors) {
  Extent result = constant(1);
  for (Extent factor : factors)
    result = result * factor;
  return result;
}

uint64_t ExtentPool::getWeight(Extent extent) const {
  uint64_t weight = 0;
  for (const Summand &term : extent.getPolynomial().getTerms())
    for (AtomId id : term.factors)
      weight = llvm::SaturatingAdd(weight, atoms[id].weight);
  return weight;
}

int64_t ExtentPool::estimate(Extent extent) const {
  int64_t sum = 0;
  for (const Summand &term : extent.getPolynomial().getTerms()) {
    int64_t product = term.coefficient;
    for (AtomId id : term.factors)
      product = wrappingMul(product, atoms[id].estimate);
    sum = wrappingAdd(sum, product);
  }
  return sum;
}

SmallVector<AtomId> ExtentPool::getSymbols(ArrayRef<Extent> extents) const {
  llvm::SmallSetVector<AtomId, 16> reached;
  auto reach = [&](ArrayRef<Extent> operands) {
    for (Extent operand : operands)
      for (const Summand &term : operand.getPolynomial().getTerms())
        reached.insert_range(term.factors);
  };
  reach(extents);
  SmallVector<AtomId> symbols;
  for (size_t next = 0; next < reached.size(); ++next) {
    const Atom &atom = atoms[reached[next]];
    if (atom.kind == AtomKind::Symbol)
      symbols.push_back(reached[next]);
    reach(atom.operands);
  }
  return symbols;
}

Extent ExtentPool::intern(AtomKind kind, ArrayRef<Extent> operands) {
  SmallVector<uintptr_t, 3> key{static_cast<uintptr_t>(kind)};
  for (Extent operand : operands)
    key.push_back(reinterpret_cast<uintptr_t>(&operand.getPolynomial()));
  auto [entry, isNew] = atomIds.try_emplace(std::move(key), getNumAtoms());
  if (isNew) {
    Atom atom{kind,
              SmallVector<Extent, 2>(operands),
              {},
              1,
              compute(kind, estimateAll(operands))};
    atom.range = deriveRange(atom, /*depth=*/0);
    for (Extent operand : operands)
      atom.weight = llvm::SaturatingAdd(atom.weight, getWeight(operand));
    atoms.push_back(std::move(atom));
    atomExtents.push_back(get(Polynomial({1, {entry->second}})));
  }
  Extent extent = atomExtents[entry->second];
  Interval range = getRange(extent);
  return range.lower == range.upper ? constant(range.lower) : reduce(extent);
}

Extent ExtentPool::foldRing(AtomKind kind, Extent lhs, Extent rhs) {
  bool isSum = kind == AtomKind::Add;
  if (lhs.is(isSum ? 0 : 1))
    return rhs;
  if (rhs.is(isSum ? 0 : 1))
    return lhs;
  const Polynomial &left = lhs.getPolynomial(), &right = rhs.getPolynomial();
  Extent &known = (isSum ? sums : products)[{&left, &right}];
  if (known)
    return known;
  std::optional<Polynomial> result =
      isSum ? left.add(right) : left.multiply(right);
  return result ? known = get(std::move(*result)) : intern(kind, {lhs, rhs});
}

Extent ExtentPool::foldDiv(Extent dividend, Extent divisor) {
  // Common factors cancel: were one zero, the quotient would be unspecified.
  const Polynomial &top = dividend.getPolynomial();
  const Polynomial &bottom = divisor.getPolynomial();
  if (std::optional<Polynomial> quotient = top.divide(bottom))
    return get(*quotient);
  // Quotients by constants merge, so that the extents in a deep convolutional
  // network stay short: (a/b + k)/c is (a + k*b)/(b*c), unless k is added to or
  // makes a negative number.
  constexpr int64_t kMaxMerged = INT32_MAX;
  auto isModest = [=](std::optional<int64_t> number) {
    return number > 0 && number <= kMaxMerged;
  };
  int64_t added = top.getConstantTerm();
  if (std::optional<AtomId> inner =
          isModest(divisor.getConstant()) &&
                  std::abs(added / 2) < kMaxMerged / 2
              ? (dividend - added).getPolynomial().getAtom()
              : std::nullopt;
      inner && atoms[*inner].kind == AtomKind::Div) {
    Extent first = atoms[*inner].operands[0],
           second = atoms[*inner].operands[1];
    if (isModest(second.getConstant()) &&
        (added == 0 ||
         (getRange(first).lower >= 0 && getRange(dividend).lower >= 0)))
      return (first + second * added) / (second * divisor);
  }
  // This cancels the greatest term that divides both sides, which is the
  // content of the sum of their contents. An unused atom keeps those two terms
  // from being added into one.
  Summand tagged = top.getContent();
  tagged.factors.insert(tagged.factors.begin(), getNumAtoms());
  if (std::optional<Polynomial> both =
          Polynomial(tagged).add(Polynomial(bottom.getContent()))) {
    Polynomial common(both->getContent());
    dividend = get(top.divide(common).value_or(top));
    divisor = get(bottom.divide(common).value_or(bottom));
  }
  return intern(AtomKind::Div, {dividend, divisor});
}

Extent ExtentPool::foldBroadcast(ArrayRef<Extent> operands) {
  // Extents that may be broadcast together are equal unless they are 1, so
  // their order does not matter.
  std::set<Extent> distinct;
  for (Extent operand : operands) {
    std::optional<AtomId> id = operand.getPolynomial().getAtom();
    if (id && atoms[*id].kind == AtomKind::Broadcast)
      distinct.insert(atoms[*id].operands.begin(), atoms[*id].operands.end());
    else if (!operand.is(1))
      distinct.insert(operand);
  }
  for (Extent operand : distinct)
    if (distinct.size() == 1 || !getRange(operand).contains(1))
      return operand;
  if (distinct.empty())
    return constant(1);
  return intern(AtomKind::Broadcast, llvm::to_vector(distinct));
}

Extent ExtentPool::foldIsZero(Extent value) {
  value = reduce(value);
  if (!getRange(value).contains(0) || value.is(0))
    return constant(value.is(0));
  // In the normal form, the first term is positive, and common factors that
  // cannot be zero are divided out.
  const Polynomial &polynomial = value.getPolynomial();
  // The value is never zero if the other terms share a factor that the constant
  // lacks, as in 2 * x - 1. Assuming that it is would make valid ops look
  // invalid.
  int64_t offset = polynomial.getConstantTerm();
  if (offset != 0 && offset != INT64_MIN &&
      offset % (value - offset).getPolynomial().getContent().coefficient != 0)
    return constant(0);
  Summand content = polynomial.getContent();
  llvm::erase_if(content.factors, [&](AtomId id) {
    return getRange(atomExtents[id]).contains(0);
  });
  if (polynomial.getTerms().front().coefficient < 0)
    content.coefficient = -content.coefficient;
  value = get(polynomial.divide(Polynomial(content)).value_or(polynomial));
  return intern(AtomKind::IsZero, value);
}

Extent ExtentPool::foldLogic(AtomKind kind, ArrayRef<Extent> operands) {
  bool decisive = kind == AtomKind::Or;
  std::set<Extent> open;
  for (Extent operand : operands) {
    if (operand.is(decisive) || (!open.empty() && open.count(negate(operand))))
      return constant(decisive);
    if (!operand.getConstant())
      open.insert(operand);
  }
  if (open.size() <= 1)
    return open.empty() ? constant(!decisive) : *open.begin();
  return intern(kind, llvm::to_vector(open));
}

Extent ExtentPool::foldProductFits(ArrayRef<Extent> factors) {
  SmallVector<Extent> open;
  llvm::copy_if(factors, std::back_inserter(open),
                [](Extent factor) { return !factor.is(0) && !factor.is(1); });
  if (open.size() <= 1)
    return constant(1);
  llvm::sort(open);
  return intern(AtomKind::ProductFits, open);
}

/// Folds what one constant operand decides.
Extent ExtentPool::foldWithoutSymbols(AtomKind kind, ArrayRef<Extent> x) {
  if (kind == AtomKind::Select)
    return x[0].getConstant() ? x[x[0].is(0) ? 2 : 1] : unknown;
  for (Extent operand : x)
    if (kind == AtomKind::Mul || kind == AtomKind::And ? operand.is(0)
        : kind == AtomKind::Or ? operand.is(1)
                               : kind == AtomKind::Broadcast &&
                                     operand.getConstant() && !operand.is(1))
      return operand;
  return unknown;
}

Extent ExtentPool::apply(AtomKind kind, ArrayRef<Extent> x) {
  if (llvm::all_of(x, [](Extent e) { return e.getConstant().has_value(); }))
    return constant(compute(kind, estimateAll(x)));
  if (unknown)
    return foldWithoutSymbols(kind, x);
  switch (kind) {
  case AtomKind::Add:
  case AtomKind::Mul:
    return foldRing(kind, x[0], x[1]);
  case AtomKind::Div:
    return foldDiv(reduce(x[0]), reduce(x[1]));
  case AtomKind::Min:
  case AtomKind::Max:
    if (ge(x[0], x[1]).is(1))
      return x[kind == AtomKind::Min];
    if (le(x[0], x[1]).is(1))
      return x[kind == AtomKind::Max];
    return intern(kind, {std::min(x[0], x[1]), std::max(x[0], x[1])});
  case AtomKind::Select:
    if (x[0].getConstant() || x[1] == x[2])
      return x[0].is(0) ? x[2] : x[1];
    if (x[0] == eq(x[1], x[2]))
      return x[2];
    return intern(kind, x);
  case AtomKind::Broadcast:
    return foldBroadcast(x);
  case AtomKind::IsZero:
    return foldIsZero(x[0]);
  case AtomKind::NonNegative:
    return intern(kind, reduce(x[0]));
  case AtomKind::And:
  case AtomKind::Or:
    return foldLogic(kind, x);
  case AtomKind::ProductFits:
    return foldProductFits(x);
  case AtomKind::Symbol:
    break;
  }
  llvm_unreachable("a symbol is not an operation");
}

static Extent applyBinary(AtomKind kind, Extent lhs, ExtentOrInt rhs) {
  return lhs.getPool().apply(kind, {lhs, rhs.in(lhs.getPool())});
}

Extent ein::operator+(Extent lhs, ExtentOrInt rhs) {
  return applyBinary(AtomKind::Add, lhs, rhs);
}
Extent ein::operator-(Extent lhs, ExtentOrInt rhs) {
  return lhs + rhs.in(lhs.getPool()) * -1;
}
Extent ein::operator*(Extent lhs, ExtentOrInt rhs) {
  return applyBinary(AtomKind::Mul, lhs, rhs);
}
Extent ein::operator/(Extent lhs, ExtentOrInt rhs) {
  return applyBinary(AtomKind::Div, lhs, rhs);
}
Extent ein::ceilDiv(Extent lhs, ExtentOrInt rhs) {
  if (std::optional<Polynomial> quotient =
          lhs.getPolynomial().divide(rhs.in(lhs.getPool()).getPolynomial()))
    return lhs.getPool().get(*quotient);
  return (lhs + rhs - 1) / rhs;
}
Extent ein::minOf(Extent lhs, ExtentOrInt rhs) {
  return applyBinary(AtomKind::Min, lhs, rhs);
}
Extent ein::maxOf(Extent lhs, ExtentOrInt rhs) {
  return applyBinary(AtomKind::Max, lhs, rhs);
}
Extent ein::select(Extent condition, ExtentOrInt ifTrue, ExtentOrInt ifFalse) {
  ExtentPool &pool = condition.getPool();
  return pool.apply(AtomKind::Select,
                    {condition, ifTrue.in(pool), ifFalse.in(pool)});
}

Extent ein::eq(Extent lhs, ExtentOrInt rhs) {
  if (lhs == rhs.extent && lhs.getPool().hasSymbols())
    return lhs.getPool().constant(1);
  return lhs.getPool().apply(AtomKind::IsZero, lhs - rhs);
}
Extent ein::ne(Extent lhs, ExtentOrInt rhs) { return negate(eq(lhs, rhs)); }
Extent ein::ge(Extent lhs, ExtentOrInt rhs) {
  // Ranges come first, because a difference of huge values may overflow.
  ExtentPool &pool = lhs.getPool();
  Interval left = pool.getRange(lhs), right = pool.getRange(rhs.in(pool));
  if (left.lower >= right.upper || left.upper < right.lower)
    return pool.constant(left.lower >= right.upper);
  return pool.apply(AtomKind::NonNegative, lhs - rhs);
}
Extent ein::le(Extent lhs, ExtentOrInt rhs) {
  return ge(rhs.in(lhs.getPool()), lhs);
}
Extent ein::gt(Extent lhs, ExtentOrInt rhs) { return negate(le(lhs, rhs)); }
Extent ein::lt(Extent lhs, ExtentOrInt rhs) { return negate(ge(lhs, rhs)); }
Extent ein::operator&(Extent lhs, Extent rhs) {
  return applyBinary(AtomKind::And, lhs, rhs);
}
Extent ein::operator|(Extent lhs, Extent rhs) {
  return applyBinary(AtomKind::Or, lhs, rhs);
}
Extent ein::negate(Extent condition) { return condition * -1 + 1; }

void ein::printExtent(raw_ostream &os, Extent extent,
                      function_ref<std::string(AtomId)> nameSymbol) {
  static constexpr const char *kNames[] = {
      "",          "add",     "mul",          "div", "min", "max", "select",
      "broadcast", "is_zero", "non_negative", "and", "or",  "fits"};
  auto printAtom = [&](AtomId id) {
    const Atom &atom = extent.getPool().getAtom(id);
    if (atom.kind == AtomKind::Symbol) {
      os << nameSymbol(id);
      return;
    }
    os << kNames[static_cast<int>(atom.kind)] << "(";
    llvm::interleaveComma(atom.operands, os, [&](Extent operand) {
      printExtent(os, operand, nameSymbol);
    });
    os << ")";
  };

  if (extent.is(0))
    os << 0;
  for (auto [index, term] :
       llvm::enumerate(extent.getPolynomial().getTerms())) {
    if (term.coefficient < 0)
      os << (index ? " - " : "-");
    else if (index)
      os << " + ";
    uint64_t magnitude = llvm::AbsoluteValue(term.coefficient);
    if (magnitude != 1 || term.factors.empty())
      os << magnitude << (term.factors.empty() ? "" : "*");
    llvm::interleave(llvm::reverse(term.factors), os, printAtom, "*");
  }
}
