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

std::optional<Unstretched> Unstretched::find(Problem problem) {
  ExtentPool &pool = problem.getPool();
  std::set<Extent> equalities;
  for (Operand *operand : problem.getOperands()) {
    for (auto [stride, loop] : llvm::zip(operand->strides, problem.extents)) {
      // A stride has a term that cancels it if the operand's extent is 1. If
      // that extent equals the loop's, the term can go: it only applies to a
      // loop of one iteration, whose stride does not matter.
      for (const Term &term : stride.getPolynomial().getTerms()) {
        for (AtomId factor : term.factors) {
          if (Extent extent = getStretchingExtent(pool, factor)) {
            equalities.insert(eq(extent, loop));
            stride = stride - pool.get(Polynomial(term));
            break;
          }
        }
      }
    }
  }
  Extent condition = pool.constant(1);
  for (Extent equality : equalities)
    condition = condition & equality;
  if (condition.getConstant() || condition.estimate() == 0)
    return std::nullopt;

  ExtentPool::Scope scope(pool);
  for (Extent equality : equalities)
    pool.assume(pool.simplify(equality));
  problem.simplify();
  problem.mergeAxes();
  return Unstretched{condition, std::move(problem)};
}
