//===- SumBlocks.cpp - Cache blocks and tasks for a sum -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Search/BoundSearch.h"
#include "Search/SumSearch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

bool codegen::mayKeepBlocks(const Problem &problem, const SumPlan &plan,
                            const Machine &machine) {
  // A column factor within half of the cache is one block, and is packed once.
  AxisSizes extents = problem.getEstimates();
  return !plan.rowAxes.empty() && (plan.packsRows() || plan.sumBuffer) &&
         llvm::any_of(problem.sum->factors[plan.columnFactor].reads,
                      [&](const Operand &read) {
                        return read.getFootprint(extents) >
                               machine.level2Bytes / 2;
                      });
}

/// The largest tasks that go with some blocks, before any cut for threads.
static AxisSizes getTaskBounds(const Problem &problem, const SumCost &cost,
                               const AxisSizes &blocks, bool keepsBlocks) {
  const SumPlan &plan = cost.getPlan();
  bool keepsSums = plan.continuesSumBuffer(problem, blocks),
       keepsRows = keepsBlocks && plan.packsRows();
  AxisSizes bounds = blocks;
  auto leaveWhole = [&](ArrayRef<Axis> axes) {
    for (Axis axis : axes)
      bounds[axis] = kWhole;
  };
  leaveWhole(plan.summedAxes);
  if (!keepsSums)
    leaveWhole(keepsRows ? plan.columnAxes : plan.rowAxes);
  if (!keepsBlocks || (!keepsSums && !keepsRows))
    return bounds;

  // Each factor is packed again for each task along the other's axes. So the
  // rows and columns grow in turn, for as long as the kept blocks fit.
  AxisSizes extents = getRoomyExtents(problem);
  auto grow = [&](ArrayRef<Axis> axes) {
    for (Axis axis : llvm::reverse(axes)) {
      if (bounds[axis] >= extents[axis])
        continue;
      bounds[axis] *= 2;
      if (cost.fitsKeptBlocks(bounds, blocks))
        return true;
      bounds[axis] /= 2;
      break;
    }
    return false;
  };
  for (bool grows = true; grows;) {
    bool prefersColumns = keepsRows && getVolume(bounds, plan.columnAxes) <
                                           getVolume(bounds, plan.rowAxes);
    grows = (prefersColumns && grow(plan.columnAxes)) || grow(plan.rowAxes) ||
            (keepsRows && grow(plan.columnAxes));
  }
  return bounds;
}

/// Blocks are made of whole tiles. A short axis into which others merge stays
/// whole, since a cut would waste the lanes or rows that merging is to fill.
static AxisSizes chooseGrains(const Problem &problem, const SumCost &cost) {
  // Beyond this many indices, an axis fills most of its tiles by itself.
  constexpr int64_t kShortAxis = 64;
  const Tile &tile = cost.getPlan().tile;
  AxisSizes grains;
  for (auto [axis, extent] : llvm::enumerate(problem.extents)) {
    int64_t grain = tile.getStep(axis),
            likely = std::max<int64_t>(extent.estimate(), 1);
    if (grain > 1 && likely <= kShortAxis && cost.isMergedInto(axis))
      grain = extent.getConstant() || axis != tile.lanes.axis
                  ? likely
                  : roundUp(likely, tile.lanes.step);
    grains.push_back(problem.isInner(axis) ? likely : grain);
  }
  return grains;
}

Priced<SumPlan> codegen::chooseBlocks(const Problem &problem,
                                      const SumCost &cost, bool keepsBlocks) {
  // A block starts with this many steps of the sum, as growing from one step
  // would stop at once: it takes several to repay a tile's stores.
  constexpr int64_t kFirstSteps = 8;
  // Columns of at most this many tiles stay in one block, since a second one
  // would read the row factor again for only a narrow rest.
  constexpr int64_t kFewTiles = 5;
  SumPlan plan = cost.getPlan();
  Schedule &schedule = plan.schedule;
  plan.blocks = schedule.grains = chooseGrains(problem, cost);

  AxisSizes extents = problem.getEstimates();
  if (Axis axis = plan.tile.lanes.axis;
      llvm::is_contained(plan.columnAxes, axis) &&
      extents[axis] <= kFewTiles * schedule.grains[axis])
    plan.blocks[axis] = roundUp(extents[axis], schedule.grains[axis]);
  if (!plan.sumBuffer && !problem.storesPlainSum()) {
    for (Axis axis : plan.summedAxes)
      plan.blocks[axis] = extents[axis];
  } else if (!plan.summedAxes.empty()) {
    Axis innermost = plan.summedAxes.back();
    plan.blocks[innermost] = roundUp(kFirstSteps, schedule.grains[innermost]);
  }

  auto getCycles = [&](const AxisSizes &whole, const AxisSizes &blocks) {
    return cost.getCycles(
        whole, clamp(whole, getTaskBounds(problem, cost, blocks, keepsBlocks)),
        clamp(whole, blocks));
  };
  growBounds(problem, plan.blocks, schedule.grains, problem.getAxes(),
             getCycles);
  schedule.bounds = getTaskBounds(problem, cost, plan.blocks, keepsBlocks);
  llvm::append_range(
      schedule.order,
      llvm::concat<Axis>(plan.batchAxes, plan.columnAxes, plan.rowAxes));
  return {plan, getCycles(extents, plan.blocks)};
}

void codegen::lengthenSums(const Problem &problem, const SumCost &cost,
                           SumPlan &plan) {
  const Schedule &schedule = plan.schedule;
  AxisSizes blocks = clamp(plan.blocks, schedule.bounds);
  if (blocks == plan.blocks)
    return;
  growBounds(problem, blocks, schedule.grains, plan.summedAxes,
             [&](const AxisSizes &extents, const AxisSizes &tried) -> double {
               if (!cost.fitsKeptBlocks(schedule.bounds, tried))
                 return INFINITY;
               return cost.getCycles(extents, clamp(extents, schedule.bounds),
                                     clamp(extents, tried),
                                     plan.getSharedFactors());
             });
  plan.blocks = blocks;
}
