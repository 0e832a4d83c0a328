//===- Stretching.cpp - Extents that may turn out to broadcast ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/Stretching.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// If an atom tests whether an extent is 1, returns that extent, or else null.
static Extent getStretchingExtent(ExtentPool &pool, AtomId id) {
  if (pool.getAtom(id).kind != AtomKind::IsZero)
    return {};
  Extent difference = pool.getAtom(id).operands.front();
  for (Extent extent : {difference + 1, difference * -1 + 1})
    if (pool.getRange(extent).lower >= 0)
      return extent;
  return {};
}

/// A stride has a term that cancels it if the operand's extent is 1. If that
/// extent equals the loop's, the term can go: it only applies to a loop of one
/// iteration, whose stride does not matter. This drops such terms, and adds the
/// equalities that it has relied on.
static void dropStretching(Extent &stride, Extent loop,
                           std::set<Extent> &equalities) {
  ExtentPool &pool = stride.getPool();
  for (const Summand &term : stride.getPolynomial().getTerms()) {
    for (AtomId factor : term.factors) {
      if (Extent extent = getStretchingExtent(pool, factor)) {
        equalities.insert(eq(extent, loop));
        stride = stride - pool.get(Polynomial(term));
        break;
      }
    }
  }
}

Extent
codegen::assumeUnstretched(ArrayRef<Problem *> problems,
                           function_ref<bool(const Operand &)> isWanted) {
  ExtentPool &pool = problems.front()->getPool();
  std::set<Extent> equalities;
  for (Problem *problem : problems)
    for (Operand *operand : problem->getOperands())
      if (isWanted(*operand))
        for (auto [stride, loop] :
             llvm::zip(operand->strides, problem->extents))
          dropStretching(stride, loop, equalities);
  Extent condition = pool.constant(1);
  for (Extent equality : equalities)
    condition = condition & equality;
  if (condition.getConstant())
    return condition;

  ExtentPool::Scope scope(pool);
  for (Extent equality : equalities)
    pool.assume(pool.simplify(equality));
  for (Problem *problem : problems) {
    problem->simplify();
    problem->mergeAxes();
  }
  return condition;
}
