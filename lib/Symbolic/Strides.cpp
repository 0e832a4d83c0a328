//===- Strides.cpp - Strided layouts --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Symbolic/Strides.h"

#include "llvm/ADT/STLExtras.h"

using namespace mlir;
using namespace mlir::ein;

Layout Layout::getRowMajor(ArrayRef<Extent> shape, Extent offset) {
  Layout layout{Shape(shape), Shape(shape.size()), offset};
  Extent stride = offset.getPool().constant(1);
  for (size_t axis = shape.size(); axis-- > 0;) {
    layout.strides[axis] = stride;
    stride = stride * shape[axis];
  }
  return layout;
}

namespace {
/// Neighbouring axes that one stride walks through.
struct Run {
  Extent size, stride;
};
} // namespace

/// The layout's runs, innermost first. The stride of an axis of extent 1 means
/// nothing, so such an axis neither forms a run nor ends one.
static SmallVector<Run> getRuns(const Layout &layout) {
  ExtentPool &pool = layout.offset.getPool();
  SmallVector<Run> runs;
  if (pool.product(layout.shape).is(0))
    return runs;
  for (auto [extent, stride] :
       llvm::zip(llvm::reverse(layout.shape), llvm::reverse(layout.strides))) {
    if (pool.simplify(extent).is(1))
      continue;
    if (!runs.empty() &&
        pool.provesEqual(stride, runs.back().size * runs.back().stride))
      runs.back().size = runs.back().size * extent;
    else
      runs.push_back({extent, stride});
  }
  return runs;
}

bool Layout::isDense() const {
  SmallVector<Run> runs = getRuns(*this);
  return runs.empty() || (runs.size() == 1 && runs[0].stride.is(1));
}

bool Layout::coversInOrder(ArrayRef<Extent> whole) const {
  ExtentPool &pool = offset.getPool();
  return isDense() && pool.simplify(offset).is(0) &&
         pool.provesEqual(pool.product(shape), pool.product(whole));
}

Layout Layout::broadcast(ArrayRef<Extent> target) const {
  ExtentPool &pool = offset.getPool();
  Layout result{Shape(target),
                Shape(target.size() - shape.size(), pool.constant(0)), offset};
  for (auto [from, to, stride] :
       llvm::zip(shape, target.take_back(shape.size()), strides))
    result.strides.push_back(pool.provesEqual(from, to)
                                 ? stride
                                 : stride * pool.simplify(ne(from, 1)));
  return result;
}

std::optional<Layout> Layout::reshape(ArrayRef<Extent> target) const {
  if (isDense())
    return getRowMajor(target, offset);

  ExtentPool &pool = offset.getPool();
  SmallVector<Run> runs = getRuns(*this);
  // Equal totals say nothing about their factors if one of those is zero, but
  // any strides do for an empty tensor. So sizes are compared after multiplying
  // both by the remaining runs.
  auto fills = [&](Extent size, size_t run) {
    Extent others = pool.constant(1);
    for (auto [index, other] : llvm::enumerate(runs))
      others = index == run ? others : others * other.size;
    return pool.provesEqual(size, runs[run].size) ||
           pool.provesEqual(size * others, runs[run].size * others);
  };

  Layout result{Shape(target), Shape(target.size()), offset};
  size_t run = 0;
  Extent covered = pool.constant(1);
  for (size_t axis = target.size(); axis-- > 0;) {
    result.strides[axis] = runs[run].stride * covered;
    covered = covered * target[axis];
    if (run + 1 < runs.size() && fills(covered, run)) {
      ++run;
      covered = pool.constant(1);
    }
  }
  // The outermost run takes whatever axes remain.
  return run + 1 == runs.size() ? std::optional(result) : std::nullopt;
}

/// The quotient, if the division is provably exact.
static Extent divideExactly(Extent dividend, Extent divisor) {
  Extent quotient = dividend / divisor;
  bool exact = dividend.getPool().provesEqual(quotient * divisor, dividend);
  return exact ? quotient : Extent();
}

/// Returns how many of the last extents of a shape provably multiply to
/// `whole`, or 0. This succeeds where a division fails because the facts have
/// respelled a product: if `w` is `2 * h + 2`, then `16 * (h + 1)` is `8 * w`.
/// Only one of those extents may be dynamic. An attention whose heads are split
/// into two dynamic factors no longer forms a chain, and stores its scores.
static size_t countLastFactors(ArrayRef<Extent> shape, Extent whole) {
  ExtentPool &pool = whole.getPool();
  auto isDynamic = [](Extent extent) { return !extent.getConstant(); };
  for (size_t count = 2; count <= shape.size(); ++count)
    if (ArrayRef<Extent> last = shape.take_back(count);
        llvm::count_if(last, isDynamic) <= 1 &&
        pool.provesEqual(pool.product(last), whole))
      return count;
  return 0;
}

std::optional<Refinement> Refinement::find(ArrayRef<Extent> source,
                                           ArrayRef<Extent> target) {
  Refinement result{{},
                    SmallVector<unsigned>(source.size()),
                    SmallVector<unsigned>(target.size())};
  // What remains of each shape, consumed from its innermost axis.
  Shape lhs(source), rhs(target);
  while (true) {
    for (Shape *side : {&lhs, &rhs})
      while (!side->empty() && side->back().is(1))
        side->pop_back();
    if (lhs.empty() || rhs.empty())
      break;

    Extent factor = rhs.back(), one = factor.getPool().constant(1);
    if (factor.is(0) || lhs.back().is(0))
      return std::nullopt;
    if (Extent rest = divideExactly(lhs.back(), factor)) {
      lhs.back() = rest;
      rhs.back() = one;
    } else if ((rest = divideExactly(factor, lhs.back()))) {
      factor = lhs.back();
      lhs.back() = one;
      rhs.back() = rest;
    } else if (size_t count = countLastFactors(lhs, factor)) {
      rhs.back() =
          factor.getPool().product(ArrayRef(lhs).take_back(count).drop_back());
      factor = std::exchange(lhs.back(), one);
    } else {
      return std::nullopt;
    }
    result.factors.insert(result.factors.begin(), factor);
    ++result.sourceGroups[lhs.size() - 1];
    ++result.targetGroups[rhs.size() - 1];
  }
  return lhs.empty() && rhs.empty() ? std::optional(result) : std::nullopt;
}
