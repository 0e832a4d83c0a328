//===- BoundSearch.cpp - Growing blocks and tasks -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Search/BoundSearch.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// The estimates are not exact, so growing must lower the time below this
/// fraction of what it was. It was fitted along with the machine's rates.
constexpr double kGainToGrow = 0.997;

AxisSizes codegen::getRoomyExtents(const Problem &problem) {
  // A dynamic extent gets good blocks up to this multiple of its likely value.
  constexpr int64_t kHeadroom = 8;
  AxisSizes extents = problem.getEstimates();
  for (auto [size, extent] : llvm::zip(extents, problem.extents))
    if (!extent.getConstant())
      size *= kHeadroom;
  return extents;
}

void codegen::growBounds(
    const Problem &problem, AxisSizes &bounds, const AxisSizes &grains,
    ArrayRef<Axis> axes,
    function_ref<double(const AxisSizes &, const AxisSizes &)> getCost) {
  auto grow = [&](const AxisSizes &extents) {
    for (double cost = getCost(extents, bounds);;) {
      AxisSizes best;
      double bestCost = cost * kGainToGrow;
      for (Axis axis : axes) {
        int64_t count = ceilDiv(extents[axis], bounds[axis]);
        if (count <= 1)
          continue;
        AxisSizes grown = bounds;
        grown[axis] =
            getPieceSize(extents[axis], ceilDiv(count, 2), grains[axis]);
        if (!problem.extents[axis].getConstant())
          grown[axis] = roundUp(grown[axis], grains[axis]);
        if (double grownCost = getCost(extents, grown); grownCost < bestCost)
          std::tie(best, bestCost) = std::pair(grown, grownCost);
      }
      if (best.empty())
        return;
      std::tie(bounds, cost) = std::pair(best, bestCost);
    }
  };
  AxisSizes extents = problem.getEstimates();
  grow(extents);

  // The room that is left in the caches goes to the dynamic axes, in case they
  // turn out longer than expected.
  AxisSizes larger = extents, roomy = getRoomyExtents(problem);
  for (Axis axis : axes)
    larger[axis] = roomy[axis];
  if (larger != extents)
    grow(larger);
}
