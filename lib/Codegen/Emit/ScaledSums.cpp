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

/// Whether a lane of some vector is an infinity or a NaN.
static Value hasNonFinite(KernelBuilder &builder, ValueRange vectors) {
  // Only those give a NaN when they are multiplied by 0.
  Value zero =
      builder.getConstant(builder.getZeroAttr(vectors.front().getType()));
  Value probe = zero;
  for (Value vector : vectors)
    probe = vector::FMAOp::create(builder, vector, zero, probe);
  return vector::ReductionOp::create(
      builder, vector::CombiningKind::OR,
      arith::CmpFOp::create(builder, arith::CmpFPredicate::UNO, probe, probe));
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
  size_t columns = position.columns.size();
  Values updated;
  for (auto [index, total] : llvm::enumerate(totals)) {
    Window window = position.getWindow(tile, index / columns, index % columns);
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

Values codegen::repeatIfOverflowed(KernelBuilder &builder,
                                   const Problem &problem, const Tile &tile,
                                   const TilePosition &position,
                                   ValueRange totals) {
  return builder.when(hasNonFinite(builder, totals), totals, [&] {
    Values zeros(totals.size(),
                 splat(builder, problem.sum->identity, tile.lanes.width));
    return addScaledTerms(builder, problem, tile,
                          arrange(problem.getSummedAxes(), tile.loops),
                          position, zeros);
  });
}
