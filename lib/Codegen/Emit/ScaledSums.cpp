//===- ScaledSums.cpp - Sums whose blocks are scaled ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emit/ScaledSums.h"
#include "Emit/Evaluator.h"
#include "Emit/Shuffles.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

using Values = KernelBuilder::Values;

bool codegen::hasHoistedScale(const Sum &sum) {
  // A scale that is computed from the subtotal would be a second use of it.
  return sum.subtotal && sum.subtotal.hasOneUse() &&
         sum.outerFactors.front().value == sum.subtotal && sum.update &&
         sum.update->arithmetic == Arithmetic::of(Element::F32);
}

/// Returns a mask of the lanes in which some vector has an infinity or a NaN.
static Value findNonFinite(KernelBuilder &builder, ValueRange vectors) {
  // A product with 0 is NaN exactly for infinities and NaNs.
  Value zero =
      builder.getConstant(builder.getZeroAttr(vectors.front().getType()));
  Value probe = zero;
  for (Value vector : vectors)
    probe = vector::FMAOp::create(builder, vector, zero, probe);
  return arith::CmpFOp::create(builder, arith::CmpFPredicate::UNO, probe,
                               probe);
}

/// Adds the scaled terms along some axes to the totals. This code seldom runs,
/// so no loop is unrolled.
static Values addScaledTerms(KernelBuilder &builder, const Problem &problem,
                             const Tile &tile, ArrayRef<Axis> axes,
                             const TilePosition &position, ValueRange totals) {
  if (!axes.empty())
    return builder.loop(
        problem.extents[axes.front()], totals,
        [&](Extent index, ValueRange carried) {
          TilePosition next = position;
          next.window = position.window.shift(axes.front(), index);
          return addScaledTerms(builder, problem, tile, axes.drop_front(), next,
                                carried);
        });

  const Sum &sum = *problem.sum;
  Values updated;
  for (auto [index, total] : llvm::enumerate(totals)) {
    Window window = position.getWindow(tile, index);
    auto evaluate = [&](const Factor &factor) {
      return Evaluator(builder, problem, factor.reads, window)
          .evaluate(factor.value)
          .front();
    };
    Value weight = evaluate(sum.factors.back());
    weight = arith::MulFOp::create(builder, weight,
                                   evaluate(sum.outerFactors.back()));
    updated.push_back(vector::FMAOp::create(
        builder, evaluate(sum.factors.front()), weight, total));
  }
  return updated;
}

Values codegen::repeatIfNotFinite(KernelBuilder &builder,
                                  const Problem &problem, const Tile &tile,
                                  const TilePosition &position,
                                  ValueRange totals) {
  Value isNeeded = vector::ReductionOp::create(
      builder, vector::CombiningKind::OR, findNonFinite(builder, totals));
  return builder.when(isNeeded, totals, [&] {
    Values zeros(totals.size(),
                 splat(builder, problem.sum->identity, tile.lanes.width));
    Values repeated = addScaledTerms(
        builder, problem, tile, arrange(problem.getSummedAxes(), tile.loops),
        position, zeros);
    // A finite total stays, so that no row's rounding depends on another row.
    for (auto [value, total] : llvm::zip(repeated, totals))
      value = arith::SelectOp::create(builder, findNonFinite(builder, total),
                                      value, total);
    return repeated;
  });
}
