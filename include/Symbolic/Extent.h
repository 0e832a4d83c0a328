//===- Extent.h - Symbolic integers ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_SYMBOLIC_EXTENT_H
#define EINC_SYMBOLIC_EXTENT_H

#include "Symbolic/Polynomial.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/Allocator.h"

#include <array>
#include <deque>
#include <map>
#include <vector>

namespace mlir::ein {

class ExtentPool;

/// An integer known as a polynomial over atoms: symbols, and operations that
/// polynomials cannot express. A condition is an extent that is 0 or 1.
///
/// Extents are interned by their pool, so `==` tells whether two are the same
/// expression. `eq` builds the condition that their values are equal.
class Extent {
public:
  Extent() = default;
  Extent(ExtentPool *pool, const Polynomial *polynomial)
      : pool(pool), polynomial(polynomial) {}

  explicit operator bool() const { return polynomial; }
  bool operator==(Extent other) const { return polynomial == other.polynomial; }
  bool operator!=(Extent other) const { return !(*this == other); }
  bool operator<(Extent other) const { return *polynomial < *other.polynomial; }

  ExtentPool &getPool() const { return *pool; }
  const Polynomial &getPolynomial() const { return *polynomial; }
  std::optional<int64_t> getConstant() const {
    return polynomial->getConstant();
  }
  bool is(int64_t value) const { return getConstant() == value; }

  /// Returns the value when each symbol has its likely value, its hint. Only
  /// cost models may rely on this.
  int64_t estimate() const;

private:
  ExtentPool *pool = nullptr;
  const Polynomial *polynomial = nullptr;
};

using Shape = SmallVector<Extent, 4>;

/// A closed range. The least and greatest integers stand for no bound.
struct Interval {
  int64_t lower = INT64_MIN;
  int64_t upper = INT64_MAX;

  bool contains(int64_t value) const {
    return lower <= value && value <= upper;
  }
};

enum class AtomKind : uint8_t {
  Symbol,
  /// A sum or product that is too large for a polynomial.
  Add,
  Mul,
  /// Rounds toward zero. A divisor of zero gives any value, and does not trap.
  Div,
  Min,
  Max,
  Select,
  /// The first operand that is not 1, or else 1.
  Broadcast,
  // The rest are conditions.
  IsZero,
  NonNegative,
  And,
  Or,
  /// Whether the product of the nonzero operands fits in 64 bits.
  ProductFits,
};

struct Atom {
  AtomKind kind;
  SmallVector<Extent, 2> operands;
  /// The range of values that needs no assumed fact.
  Interval range;
  /// The size of the expression as a tree.
  uint64_t weight;
  int64_t estimate;

  bool isCondition() const { return kind >= AtomKind::IsZero; }
};

/// Owns extents and the facts that are assumed about them.
class ExtentPool {
public:
  /// The hint of a symbol about which nothing is known.
  static constexpr int64_t kDefaultHint = 128;

  ExtentPool() = default;
  ExtentPool(const ExtentPool &) = delete;
  ExtentPool &operator=(const ExtentPool &) = delete;

  /// Makes the pool track only constants. All other extents then share one
  /// symbol, about which nothing is proved. That is far quicker, and enough for
  /// a verifier.
  void forgoSymbols() { unknown = symbol(); }
  bool hasSymbols() const { return !unknown; }

  Extent get(Polynomial polynomial);
  Extent constant(int64_t value);
  Extent symbol(Interval range = {}, int64_t hint = kDefaultHint);
  /// Applies an operation, and folds it where the facts allow.
  Extent apply(AtomKind kind, ArrayRef<Extent> operands);
  Extent product(ArrayRef<Extent> factors);

  const Atom &getAtom(AtomId id) const { return atoms[id]; }
  Extent getAtomExtent(AtomId id) const { return atomExtents[id]; }
  AtomId getNumAtoms() const { return atoms.size(); }
  uint64_t getWeight(Extent extent) const;
  int64_t estimate(Extent extent) const;
  SmallVector<AtomId> getSymbols(ArrayRef<Extent> extents) const;

  /// Takes a condition as true until the innermost Scope ends.
  void assume(Extent condition);
  /// Rewrites an extent by the facts, in terms of the earliest atoms.
  Extent simplify(Extent extent);
  Interval getRange(Extent extent) const;
  bool provesEqual(Extent lhs, Extent rhs);
  /// Whether two shapes have one rank, and provably the same extents.
  bool provesEqual(ArrayRef<Extent> lhs, ArrayRef<Extent> rhs);

  /// Forgets, when it ends, what was assumed during its life.
  class Scope {
  public:
    explicit Scope(ExtentPool &pool) : pool(pool), mark(pool.history.size()) {}
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope();

  private:
    ExtentPool &pool;
    size_t mark;
  };

private:
  /// How many levels of operations a range is derived through. Below that, an
  /// atom has the range that it was created with.
  static constexpr int kRangeDepth = 3;

  /// What is assumed about one atom.
  struct Facts {
    Interval range;
    /// Polynomials that are zero and whose first term starts with the atom.
    SmallVector<Extent, 1> zeros;
  };
  using Memo = DenseMap<AtomId, Extent>;
  /// Finds an interned polynomial by its value.
  struct PolynomialInfo : llvm::DenseMapInfo<const Polynomial *> {
    static unsigned getHashValue(const Polynomial *polynomial) {
      return llvm::DenseMapInfo<uint64_t>::getHashValue(polynomial->hash());
    }
    static bool isEqual(const Polynomial *lhs, const Polynomial *rhs) {
      return lhs == rhs ||
             (rhs != getEmptyKey() && rhs != getTombstoneKey() && *lhs == *rhs);
    }
  };

  Extent foldWithoutSymbols(AtomKind kind, ArrayRef<Extent> operands);
  Extent intern(AtomKind kind, ArrayRef<Extent> operands);
  Extent foldRing(AtomKind kind, Extent lhs, Extent rhs);
  Extent foldDiv(Extent dividend, Extent divisor);
  Extent foldBroadcast(ArrayRef<Extent> operands);
  Extent foldIsZero(Extent value);
  Extent foldLogic(AtomKind kind, ArrayRef<Extent> operands);
  Extent foldProductFits(ArrayRef<Extent> factors);

  Facts &editFacts(AtomId id);
  void narrow(AtomId id, Interval range);
  void assumeZero(Extent value);
  void assumeNonNegative(Extent value);
  Extent reduce(Extent extent);
  Extent simplify(Extent extent, Memo &memo);
  Interval getRange(Extent extent, int depth) const;
  Interval getAtomRange(AtomId id, int depth) const;
  Interval deriveRange(const Atom &atom, int depth) const;

  llvm::SpecificBumpPtrAllocator<Polynomial> storage;
  llvm::SmallDenseSet<const Polynomial *, 32, PolynomialInfo> polynomials;
  Extent unknown;
  /// The constants from -1 to 2, which every rule uses.
  Extent smallConstants[4];
  /// Results of arithmetic, which rules ask for again and again.
  DenseMap<std::pair<const Polynomial *, const Polynomial *>, Extent> sums,
      products;
  std::deque<Atom> atoms;
  /// Each atom as an extent.
  SmallVector<Extent> atomExtents;
  DenseMap<SmallVector<uintptr_t, 3>, AtomId> atomIds;
  DenseMap<AtomId, Facts> facts;
  SmallVector<std::pair<AtomId, Facts>, 0> history;
  /// Results of `simplify`, each with the `version` of the facts that it used.
  DenseMap<const Polynomial *, std::pair<uint64_t, Extent>> simplified;
  /// The range of each atom at each depth, likewise with its `version`.
  mutable std::vector<std::array<std::pair<uint64_t, Interval>, kRangeDepth>>
      derivedRanges;
  uint64_t version = 1;
};

inline int64_t Extent::estimate() const { return pool->estimate(*this); }

/// An argument that is either an extent or a plain integer.
struct ExtentOrInt {
  ExtentOrInt(Extent extent) : extent(extent) {}
  ExtentOrInt(int64_t value) : value(value) {}

  Extent in(ExtentPool &pool) const {
    return extent ? extent : pool.constant(value);
  }

  Extent extent;
  int64_t value = 0;
};

Extent operator+(Extent lhs, ExtentOrInt rhs);
Extent operator-(Extent lhs, ExtentOrInt rhs);
Extent operator*(Extent lhs, ExtentOrInt rhs);
Extent operator/(Extent lhs, ExtentOrInt rhs);
/// The dividend must be at least 0, and the divisor positive.
Extent ceilDiv(Extent lhs, ExtentOrInt rhs);
Extent minOf(Extent lhs, ExtentOrInt rhs);
Extent maxOf(Extent lhs, ExtentOrInt rhs);
Extent select(Extent condition, ExtentOrInt ifTrue, ExtentOrInt ifFalse);

Extent eq(Extent lhs, ExtentOrInt rhs);
Extent ne(Extent lhs, ExtentOrInt rhs);
Extent ge(Extent lhs, ExtentOrInt rhs);
Extent le(Extent lhs, ExtentOrInt rhs);
Extent gt(Extent lhs, ExtentOrInt rhs);
Extent lt(Extent lhs, ExtentOrInt rhs);
Extent operator&(Extent lhs, Extent rhs);
Extent operator|(Extent lhs, Extent rhs);
Extent negate(Extent condition);

/// Prints an extent, with `nameSymbol` for its symbols.
void printExtent(raw_ostream &os, Extent extent,
                 function_ref<std::string(AtomId)> nameSymbol);

} // namespace mlir::ein

#endif // EINC_SYMBOLIC_EXTENT_H
