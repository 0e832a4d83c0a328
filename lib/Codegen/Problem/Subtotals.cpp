//===- Subtotals.cpp - Sums of two levels ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/Subtotals.h"
#include "Problem/BitFields.h"
#include "Symbolic/Strides.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

void codegen::moveSubtotalsToSums(Operation *root) {
  auto sumsIn = [](linalg::GenericOp op, Type element) {
    return op && op.getNumReductionLoops() > 0 && op->getNumResults() == 1 &&
           getElementTypeOrSelf(op->getResult(0)) == element;
  };
  Builder types(root);
  SmallVector<Operation *> subtotals;
  root->walk([&](linalg::GenericOp op) {
    // Only a sum that looks at its positions can pick bit fields.
    if (sumsIn(op, types.getI32Type()) && op.hasIndexSemantics() &&
        op->hasOneUse() && isMemoryEffectFree(op) &&
        op->user_begin()->getBlock() == op->getBlock() &&
        sumsIn(dyn_cast<linalg::GenericOp>(*op->user_begin()),
               types.getF32Type()))
      subtotals.push_back(op);
  });
  for (Operation *op : subtotals)
    op->moveBefore(*op->user_begin());
}

/// Whether two nests have the forms of an inner and an outer sum.
static bool canNest(const Problem &outer, const Problem &inner) {
  return outer.sum && outer.sum->update && outer.sum->getType().isF32() &&
         outer.sum->update->arithmetic == Arithmetic::of(Element::F32) &&
         outer.tables.empty() && inner.tables.empty() &&
         inner.storesPlainSum() && multipliesFields(inner) &&
         llvm::all_of(inner.getSummedAxes(),
                      [&](Axis axis) {
                        return inner.extents[axis].getConstant() > 0;
                      }) &&
         llvm::all_of(inner.getBuffers(), [&](Value buffer) {
           return areDistinct(buffer, outer.writes.front().buffer);
         });
}

/// Returns nothing unless a factor of `outer` reads each result of `inner` in
/// exactly one iteration. The axes of both are split until they match.
static std::optional<Problem> nest(Problem outer, Problem inner) {
  Operand stored = inner.writes.front();
  auto isStored = [&](const Operand &operand) {
    return operand.buffer == stored.buffer;
  };
  Sum &sum = *outer.sum;
  Factor *factor = llvm::find_if(sum.factors, [&](const Factor &own) {
    return llvm::any_of(own.reads, isStored);
  });
  if (factor == sum.factors.end() ||
      llvm::count(outer.getBuffers(), stored.buffer) != 1)
    return std::nullopt;
  Operand read = *llvm::find_if(factor->reads, isStored);
  std::optional<Axes> written = stored.getDenseOrder(inner.extents),
                      visited = read.getDenseOrder(outer.extents);
  if (!written || !visited || read.offset != stored.offset ||
      visited->size() != outer.getAxes().size())
    return std::nullopt;
  Shape source = inner.getExtents(*written),
        target = outer.getExtents(*visited);
  ExtentPool &pool = outer.getPool();
  std::optional<Refinement> common = Refinement::find(source, target);
  if (!common || !pool.provesEqual(pool.product(source), pool.product(target)))
    return std::nullopt;
  Axes from = inner.refine(*written, common->sourceGroups, common->factors),
       to = outer.refine(*visited, common->targetGroups, common->factors);
  llvm::erase_if(factor->reads, isStored);

  // What the outer factors read is all that tells their axes from inner ones.
  for (Axis axis : outer.getSummedAxes())
    if (llvm::none_of(sum.factors, [&](const Factor &own) {
          return llvm::any_of(own.reads, [&](const Operand &operand) {
            return operand.strides[axis].getConstant().value_or(0) != 0;
          });
        }))
      return std::nullopt;

  for (Axis axis : inner.getSummedAxes()) {
    from.push_back(axis);
    to.push_back(outer.addAxis(inner.extents[axis], /*summed=*/true));
  }
  for (Operand *operand : inner.getOperands()) {
    Shape strides(outer.extents.size(), pool.constant(0));
    for (auto [axis, innerAxis] : llvm::zip(to, from))
      strides[axis] = operand->strides[innerAxis];
    operand->strides = strides;
  }
  sum.outerFactors = std::exchange(sum.factors, inner.sum->factors);
  sum.update = inner.sum->update;
  sum.subtotal = read.scalar;
  return outer;
}

void codegen::fuseSubtotals(SmallVectorImpl<MatchedNest> &nests) {
  for (size_t index = 1; index < nests.size(); ++index) {
    MatchedNest &inner = nests[index - 1], &outer = nests[index];
    if (!canNest(outer.problem, inner.problem) || inner.problem.sum->subtotal ||
        !isPrivateTo(inner.problem.writes.front().buffer, {inner, outer}))
      continue;
    if (std::optional<Problem> both = nest(outer.problem, inner.problem)) {
      outer.problem = std::move(*both);
      outer.ops.insert(outer.ops.begin(), inner.ops.begin(), inner.ops.end());
      nests.erase(&inner);
      --index;
    }
  }
}
