//===- Tile.cpp - The register tile and its micro-kernel ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Plan/Tile.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// The most vectors in a tile, twice the registers of any CPU, and the most
/// copies of a step in a loop. Both bound the size of the code.
constexpr int64_t kMaxTileVectors = 64, kMaxUnrolledSteps = 16;

void Tile::mapFields(Fields &fields, int64_t numFactors) {
  // Numbers of steps and shares only need to be far from overflowing.
  constexpr int64_t kMaxCount = 1LL << 48;
  fields.mapRecord("lanes", lanes);
  fields.mapAxis("row_loop", rowAxis);
  fields.mapAxis("column_loop", columnAxis);
  fields.mapNumber("rows", rows, {1, kMaxTileVectors});
  fields.mapNumber("columns", columns, {1, kMaxTileVectors});
  fields.mapFlag("sums_in_turn", sumsInTurn);
  fields.mapAxes("order", loops);
  fields.mapNumber("unroll", unroll, {1, kMaxUnrolledSteps});
  fields.mapNumber("steps_per_trip", stepsPerIteration, {1, kMaxUnrolledSteps});
  fields.mapFlag("anchors", anchorsReads);
  fields.mapFlag("masks_edges", masksEdges);
  fields.mapGroup("prefetch", [&](Fields &nested) {
    nested.mapNumber("result", prefetches.resultShares, {0, kMaxCount});
    nested.mapIndices("ahead", prefetches.aheadFactors, numFactors);
    nested.mapNumber("steps", prefetches.stepsAhead, {0, kMaxCount});
    nested.mapIndices("next_tile", prefetches.nextTileFactors, numFactors);
  });
}

bool Tile::check(const Problem &block, Checker &checker) {
  if (!lanes.check(block, checker))
    return false;
  auto checkSide = [&](Axis axis, int64_t count, StringRef field) {
    checker.require(!block.isSummed[axis] && !lanes.folds(axis) &&
                        (axis != kNoAxis || count == 1),
                    field, "must be a loop that is neither summed nor folded");
  };
  checkSide(rowAxis, rows, "row_loop");
  checkSide(columnAxis, columns, "column_loop");
  checker.require(
      rowAxis == kNoAxis || (rowAxis != lanes.axis && rowAxis != columnAxis),
      "row_loop", "must differ from the loops of the lanes and the columns");
  checker.require(rows * columns <= kMaxTileVectors, "rows",
                  "times 'columns' must be at most " + Twine(kMaxTileVectors));

  bool sumsLanes = block.isSummed[lanes.axis];
  checker.require(
      !block.sum->subtotal ||
          (!sumsLanes &&
           llvm::none_of(lanes.folded,
                         [&](Axis axis) { return block.isSummed[axis]; })),
      "lanes", "must not be summed in a sum of two levels");
  checker.require(!sumsLanes || columns <= lanes.width, "columns",
                  "must be at most the lanes, if those are summed");
  checker.require(!sumsLanes || stepsPerIteration == 1, "steps_per_trip",
                  "must be 1 if the lanes are summed");
  checker.require(!sumsInTurn || (sumsLanes && rows == 1), "sums_in_turn",
                  "needs summed lanes and one row");
  return checker.passes();
}

int64_t Tile::getStep(Axis axis) const {
  for (auto [folded, extent] : llvm::zip(lanes.folded, lanes.foldedExtents))
    if (folded == axis)
      return extent;
  return (axis == lanes.axis ? lanes.step : 1) * (axis == rowAxis ? rows : 1) *
         (axis == columnAxis ? columns : 1);
}
