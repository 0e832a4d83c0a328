//===- ReductionBlocks.cpp - A reduction's blocks and tasks ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ReductionBlocks.h"

#include "Dialect/Ein/EinOps.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

bool ReductionPlan::continuesStage(const Problem &problem,
                                   const Sizes &blocks) const {
  return stage && countPieces(getLimits(problem), blocks, summedAxes) > 1;
}

Kept ReductionPlan::getKept(const Problem &problem, const Sizes &tasks,
                            const Sizes &blocks) const {
  Sizes sizes = clamp(tasks, getLimits(problem));
  auto isCut = [&](Axis axis) { return sizes[axis] > blocks[axis]; };
  Kept kept;
  kept.columns = llvm::filter_to_vector(columnAxes, isCut);
  if (packsRows() && !kept.columns.empty())
    kept.rows = llvm::filter_to_vector(rowAxes, isCut);
  if (continuesStage(problem, blocks)) {
    kept.sums = kept.columns;
    llvm::copy_if(rowAxes, std::back_inserter(kept.sums), isCut);
  }
  return kept;
}

bool codegen::mayKeepBlocks(const Problem &problem, const ReductionPlan &plan,
                            const Target &target) {
  Sizes extents = problem.getEstimates();
  return !plan.rowAxes.empty() && (plan.packsRows() || plan.stage) &&
         llvm::any_of(problem.sum->factors[plan.wide].reads,
                      [&](const Operand &read) {
                        return read.getFootprint(extents) >
                               0.5 * static_cast<double>(target.level2Bytes);
                      });
}

static Sizes getTaskBounds(const Problem &problem, const ReductionCost &cost,
                           const Sizes &blocks, bool keepsBlocks) {
  const ReductionPlan &plan = cost.getPlan();
  bool continuesStage = plan.continuesStage(problem, blocks),
       hasStrips = keepsBlocks && plan.packsRows();
  Sizes bounds = blocks;
  auto leaveWhole = [&](ArrayRef<Axis> axes) {
    for (Axis axis : axes)
      bounds[axis] = kWhole;
  };
  leaveWhole(plan.summedAxes);
  if (!continuesStage)
    leaveWhole(hasStrips ? plan.columnAxes : plan.rowAxes);
  if (!keepsBlocks || (!continuesStage && !hasStrips))
    return bounds;

  // Each factor is packed again for each range of the other, so both grow.
  Sizes extents = getRoomyExtents(problem);
  auto grow = [&](ArrayRef<Axis> axes) {
    for (Axis axis : llvm::reverse(axes)) {
      if (bounds[axis] >= extents[axis])
        continue;
      bounds[axis] *= 2;
      if (cost.fitsKept(bounds, blocks))
        return true;
      bounds[axis] /= 2;
      break;
    }
    return false;
  };
  for (bool grows = true; grows;) {
    bool prefersColumns = hasStrips && getVolume(bounds, plan.columnAxes) <
                                           getVolume(bounds, plan.rowAxes);
    grows = (prefersColumns && grow(plan.columnAxes)) || grow(plan.rowAxes) ||
            (hasStrips && grow(plan.columnAxes));
  }
  return bounds;
}

ReductionPlan codegen::chooseBlocks(const Problem &problem,
                                    const ReductionCost &cost,
                                    bool keepsBlocks) {
  constexpr int64_t kShortAxis = 64, kFirstSteps = 8, kFewTiles = 5;
  ReductionPlan plan = cost.getPlan();
  Schedule &schedule = plan.schedule;
  Axes axes = problem.getAxes();
  for (auto [axis, extent] : llvm::enumerate(problem.extents)) {
    int64_t grain = plan.tile.getStep(axis),
            likely = std::max<int64_t>(extent.estimate(), 1);
    // A cut would waste the lanes or rows that merging is to fill.
    if (grain > 1 && likely <= kShortAxis && cost.isMergedInto(axis))
      grain = extent.getConstant() || axis != plan.tile.lanes.axis
                  ? likely
                  : roundUp(likely, plan.tile.lanes.step);
    schedule.grains.push_back(grain);
  }
  plan.blocks = schedule.grains;
  Sizes extents = problem.getEstimates();
  // Cutting a few columns would read the other factor again for a narrow rest.
  if (Axis axis = plan.tile.lanes.axis;
      llvm::is_contained(plan.columnAxes, axis) &&
      extents[axis] <= kFewTiles * schedule.grains[axis])
    plan.blocks[axis] = roundUp(extents[axis], schedule.grains[axis]);
  if (!plan.stage && !problem.storesPlainSum()) {
    for (Axis axis : plan.summedAxes)
      plan.blocks[axis] = extents[axis];
  } else if (!plan.summedAxes.empty()) {
    Axis inmost = plan.summedAxes.back();
    plan.blocks[inmost] = roundUp(kFirstSteps, schedule.grains[inmost]);
  }

  auto getCycles = [&](const Sizes &whole, const Sizes &blocks) {
    return cost.getCycles(
        whole, clamp(whole, getTaskBounds(problem, cost, blocks, keepsBlocks)),
        clamp(whole, blocks));
  };
  growBounds(problem, plan.blocks, schedule.grains, axes, getCycles);

  schedule.cycles = getCycles(extents, plan.blocks);
  schedule.bounds = getTaskBounds(problem, cost, plan.blocks, keepsBlocks);
  llvm::append_range(
      schedule.order,
      llvm::concat<Axis>(plan.batchAxes, plan.columnAxes, plan.rowAxes));
  return plan;
}

double codegen::shareWork(const Problem &problem, const ReductionCost &cost,
                          ReductionPlan &plan, Extent threads) {
  Sizes extents = problem.getEstimates();
  Schedule whole = plan.schedule;
  double time = planThreads(
      problem, plan.schedule, whole.order, threads, [&](const Sizes &tasks) {
        return cost.getCycles(extents, tasks, clamp(tasks, plan.blocks));
      });

  // When the run tells the threads, the pieces are enough for most machines.
  constexpr int64_t kManyPieces = 16;
  constexpr double kMaxPartialBytes = 4 << 20, kLaunchCycles = 6000;
  int64_t busy = getUsefulThreads(whole.cycles, threads.estimate());
  int64_t pieces = threads.getConstant()
                       ? busy
                       : getUsefulThreads(whole.cycles, kManyPieces);
  double bytes = getVolume(extents, whole.order) *
                 static_cast<double>(getElementBytes(problem.sum->getType()));
  double splitTime =
      whole.cycles / static_cast<double>(busy) + kLaunchCycles + bytes / 2;
  if (busy == 1 || bytes > kMaxPartialBytes || splitTime > 0.98 * time)
    return time;
  for (Axis axis : plan.summedAxes) {
    if (roundUp(extents[axis], pieces * whole.grains[axis]) * 15 >
        extents[axis] * 16)
      continue;
    plan.schedule = whole;
    std::tie(plan.splitAxis, plan.splitCount) = std::pair(axis, pieces);
    return splitTime;
  }
  return time;
}

void codegen::lengthenSums(const Problem &problem, const ReductionCost &cost,
                           ReductionPlan &plan) {
  const Schedule &schedule = plan.schedule;
  Sizes blocks = clamp(plan.blocks, schedule.bounds);
  if (blocks == plan.blocks)
    return;
  growBounds(problem, blocks, schedule.grains, plan.summedAxes,
             [&](const Sizes &extents, const Sizes &tried) -> double {
               if (!cost.fitsKept(schedule.bounds, tried))
                 return INFINITY;
               return cost.getCycles(extents, clamp(extents, schedule.bounds),
                                     clamp(extents, tried));
             });
  plan.blocks = blocks;
}
