//===- ReductionPlan.cpp - Planning reductions ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Tries each axis for the lanes with each set of copies, and keeps the plan
// that the cost model likes best.
//
//===----------------------------------------------------------------------===//

#include "BodyCost.h"
#include "ReductionCost.h"

#include "Dialect/Ein/EinOps.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// An epilogue is repeated for each vector of a tile, so only a short one may.
static bool canFinishInTiles(const Problem &problem) {
  constexpr double kMaxCycles = 2;
  constexpr size_t kMaxOperands = 3;
  return problem.storesPlainSum() ||
         (problem.reads.size() + problem.writes.size() <= kMaxOperands &&
          getArithmeticCycles(problem) <= kMaxCycles &&
          llvm::all_of(problem.getSummedAxes(), [&](Axis axis) {
            return problem.extents[axis].getConstant();
          }));
}

static ReductionPlan assignRoles(const Problem &problem, size_t wide) {
  ReductionPlan plan;
  plan.wide = wide;
  ArrayRef<Factor> factors = problem.sum->factors;
  for (Axis axis : problem.orderLoops(problem.getAxes())) {
    bool inOther = factors.size() == 2 && factors[1 - wide].dependsOn(axis);
    (problem.isSummed[axis]           ? plan.summedAxes
     : !factors[wide].dependsOn(axis) ? plan.rowAxes
     : inOther                        ? plan.batchAxes
                                      : plan.columnAxes)
        .push_back(axis);
  }
  return plan;
}

/// Orders axes as the largest of the operands that have them does.
static Axes follow(const Problem &problem, Axes axes,
                   ArrayRef<Operand> guides) {
  Problem guided;
  guided.extents = problem.extents;
  guided.reads.assign(guides.begin(), guides.end());
  return guided.orderLoops(std::move(axes));
}

/// Lays out the copies so that as many axes as possible merge in the tiles. Bit
/// `i` of `copies` packs factor `i`, and the next bit stages the sums.
static void layOutCopies(const Problem &problem, ReductionPlan &plan,
                         unsigned copies) {
  ArrayRef<Factor> factors = problem.sum->factors;
  bool stages = copies >> factors.size() & 1;
  SmallVector<Operand> inPlace;
  for (auto [index, factor] : llvm::enumerate(factors))
    if (!(copies >> index & 1))
      llvm::append_range(inPlace, factor.reads);
  if (!stages)
    llvm::append_range(inPlace, problem.writes);

  Axes inLanes = plan.tile.lanes.getFoldedAxes();
  inLanes.insert(inLanes.begin(), plan.tile.lanes.axis);
  auto arrange = [&](const Axes &axes) {
    Axes order = follow(problem, axes, inPlace);
    if (llvm::is_contained(axes, inLanes.front())) {
      llvm::erase_if(
          order, [&](Axis axis) { return llvm::is_contained(inLanes, axis); });
      llvm::copy_if(inLanes, std::back_inserter(order),
                    [&](Axis axis) { return llvm::is_contained(axes, axis); });
    }
    return order;
  };
  Axes batch = arrange(plan.batchAxes), columns = arrange(plan.columnAxes),
       rows = arrange(plan.rowAxes), summed = arrange(plan.summedAxes),
       batchLanes;
  if (llvm::is_contained(batch, inLanes.front())) {
    llvm::erase_if(
        batch, [&](Axis axis) { return llvm::is_contained(inLanes, axis); });
    batchLanes = inLanes;
    for (Axes *axes : {&columns, &rows})
      llvm::erase_if(
          *axes, [&](Axis axis) { return llvm::is_contained(inLanes, axis); });
  }

  for (auto [index, factor] : llvm::enumerate(factors)) {
    ScratchLayout &layout = plan.packings.emplace_back();
    if (!(copies >> index & 1))
      continue;
    const Axes &own = index == plan.wide ? columns : rows;
    // A factor that is broadcast keeps its inmost axis, to spare a transpose.
    bool endsInOwn =
        index == plan.wide
            ? llvm::is_contained(own, inLanes.front())
            : !factor.dependsOn(inLanes.front()) && !own.empty() &&
                  llvm::any_of(factor.reads, [&](const Operand &read) {
                    return hasUnitStride(read, own.back());
                  });
    layout.groups = {batch, endsInOwn ? summed : own, endsInOwn ? own : summed,
                     batchLanes};
    for (Axes &group : layout.groups)
      llvm::erase_if(group, [&factor = factor](Axis axis) {
        return !factor.dependsOn(axis);
      });
  }
  if (stages)
    plan.stage.groups = {batch, rows, columns, batchLanes};
}

/// Lanes along the axes that some operand has innermost, or that are longest.
static SmallVector<Lanes> getLanesToTry(const Problem &problem,
                                        const ReductionPlan &roles,
                                        const Target &target) {
  llvm::SmallSetVector<Axis, 8> axes;
  for (const Operand *operand : problem.getOperands())
    if (Axes order = operand->getOrder(); operand->buffer && !order.empty())
      axes.insert(order.back());
  Sizes extents = problem.getEstimates();
  for (const Axes *role : {&roles.columnAxes, &roles.batchAxes})
    if (!role->empty())
      axes.insert(*llvm::max_element(*role, [&](Axis lhs, Axis rhs) {
        return extents[lhs] < extents[rhs];
      }));

  SmallVector<Lanes> choices;
  const Factor &wide = problem.sum->factors[roles.wide];
  int64_t maxLanes = problem.getMaxLanes(target.vectorBytes);
  for (Axis axis : axes)
    if (wide.dependsOn(axis))
      llvm::append_range(choices, getLaneChoices(problem,
                                                 problem.isSummed[axis]
                                                     ? wide.reads.front()
                                                     : problem.writes.front(),
                                                 axis, maxLanes));
  if (choices.empty() && !roles.summedAxes.empty())
    choices = getLaneChoices(problem, problem.writes.front(),
                             roles.summedAxes.back(), maxLanes);
  if (choices.empty())
    choices.emplace_back();
  return choices;
}

/// Whether packed lanes would follow each other, as the cost of a copy assumes.
static bool canLayOut(const ReductionPlan &plan) {
  const Lanes &lanes = plan.tile.lanes;
  for (const Axes *role : {&plan.columnAxes, &plan.summedAxes})
    if (llvm::is_contained(*role, lanes.axis))
      return llvm::all_of(lanes.getFoldedAxes(), [&](Axis axis) {
        return llvm::is_contained(*role, axis);
      });
  return llvm::is_contained(plan.batchAxes, lanes.axis);
}

/// Lays out the wide factor so that each tile reads its share in one run, which
/// hardware prefetches well. Axes that must merge to fill a tile prevent that.
static void cutIntoPanels(const Problem &problem, const ReductionCost &cost,
                          ReductionPlan &plan) {
  Axis axis = plan.tile.lanes.axis;
  ScratchLayout &layout = plan.packings[plan.wide];
  if (!layout || !plan.tile.hasWideRows() || !plan.tile.lanes.folded.empty() ||
      !llvm::is_contained(plan.columnAxes, axis))
    return;
  int64_t width = plan.tile.getStep(axis),
          extent = problem.getEstimates()[axis];
  if (cost.isMergedInto(axis) ? extent % width != 0
                              : 4 * roundUp(extent, width) > 5 * extent)
    return;
  Axes batch = layout.groups[0], summed = layout.groups[1],
       columns = layout.groups[2];
  llvm::erase(columns, axis);
  layout = {{batch, columns, summed, {axis}}, width};
}

static Sizes getTaskBounds(const ReductionCost &cost, Sizes blocks) {
  bool isTied = cost.tiesTasksToBlocks(blocks);
  for (Axis axis : cost.getPlan().summedAxes)
    blocks[axis] = kWhole;
  for (Axis axis : cost.getPlan().rowAxes)
    blocks[axis] = isTied ? blocks[axis] : kWhole;
  return blocks;
}

static ReductionPlan chooseBlocks(const Problem &problem,
                                  const ReductionCost &cost) {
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
    return cost.getCycles(whole, clamp(whole, getTaskBounds(cost, blocks)),
                          clamp(whole, blocks));
  };
  growBounds(problem, plan.blocks, schedule.grains, axes, getCycles);

  schedule.cycles = getCycles(extents, plan.blocks);
  schedule.bounds = getTaskBounds(cost, plan.blocks);
  llvm::append_range(
      schedule.order,
      llvm::concat<Axis>(plan.batchAxes, plan.columnAxes, plan.rowAxes));
  return plan;
}

/// Shares the tasks among threads or, if that is faster, the sum.
static double shareWork(const Problem &problem, const ReductionCost &cost,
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

/// Tasks that were cut for threads leave room in the caches for longer sums.
static void lengthenSums(const Problem &problem, const ReductionCost &cost,
                         ReductionPlan &plan) {
  const Schedule &schedule = plan.schedule;
  Sizes blocks = clamp(plan.blocks, schedule.bounds);
  if (blocks == plan.blocks)
    return;
  growBounds(problem, blocks, schedule.grains, plan.summedAxes,
             [&](const Sizes &extents, const Sizes &tried) {
               return cost.getCycles(extents, clamp(extents, schedule.bounds),
                                     clamp(extents, tried));
             });
  plan.blocks = blocks;
}

/// Short dot products that advance together read a page out of order, which
/// misleads the prefetchers. If they share no value, each can finish in turn.
static bool shouldSumInTurn(const Problem &problem, const ReductionPlan &plan,
                            const Target &target) {
  constexpr int64_t kMaxSteps = 16;
  const Tile &tile = plan.tile;
  Sizes extents = problem.getEstimates();
  auto isStreamed = [&](const Operand &read) {
    return !read.isCached && read.dependsOn(tile.columnAxis) &&
           read.getFootprint(extents) > static_cast<double>(target.level2Bytes);
  };
  ArrayRef<Factor> factors = problem.sum->factors;
  return plan.summedAxes == Axes{tile.lanes.axis} && tile.rows == 1 &&
         extents[tile.lanes.axis] <= kMaxSteps * tile.lanes.step &&
         factors.size() == 2 &&
         llvm::all_of(factors, [&](const Factor &factor) {
           return llvm::any_of(factor.reads, isStreamed);
         });
}

ReductionPlan codegen::planReduction(const Problem &problem,
                                     const Target &target, Extent threads) {
  size_t numFactors = problem.sum->factors.size();
  unsigned stageBit = 1U << numFactors;
  bool mustStage = !canFinishInTiles(problem);
  std::deque<ReductionCost> candidates;
  for (size_t wide = 0; wide < numFactors; ++wide) {
    ReductionPlan roles = assignRoles(problem, wide);
    for (const Lanes &lanes : getLanesToTry(problem, roles, target)) {
      roles.tile.lanes = lanes;
      for (unsigned copies = mustStage ? stageBit : 0; copies < 2 * stageBit;
           ++copies) {
        if (copies % stageBit != 0 && !canLayOut(roles))
          continue;

        ReductionPlan plan = roles;
        layOutCopies(problem, plan, copies);
        candidates.emplace_back(problem, plan, target, /*needsWideRows=*/false);
        // A tile that spans three axes needs large blocks, which may cost more.
        const Tile &tile = candidates.back().getPlan().tile;
        if (!problem.isSummed[lanes.axis] && !tile.hasWideRows() &&
            tile.columns > 1 && tile.rows > 1)
          candidates.emplace_back(problem, plan, target,
                                  /*needsWideRows=*/true);
      }
    }
  }

  auto ranked = llvm::to_vector(llvm::make_pointer_range(candidates));
  llvm::stable_sort(ranked,
                    [](const ReductionCost *lhs, const ReductionCost *rhs) {
                      return lhs->getLeastCycles() < rhs->getLeastCycles();
                    });
  std::optional<ReductionPlan> best;
  const ReductionCost *bestCost = ranked.front();
  double bestTime = INFINITY;
  for (const ReductionCost *cost : ranked) {
    if (best && cost->getLeastCycles() > best->schedule.cycles)
      break;
    ReductionPlan plan = chooseBlocks(problem, *cost);
    if (double time = std::isinf(plan.schedule.cycles)
                          ? INFINITY
                          : shareWork(problem, *cost, plan, threads);
        !best || time < bestTime)
      std::tie(best, bestTime, bestCost) =
          std::tuple(std::move(plan), time, cost);
  }
  lengthenSums(problem, *bestCost, *best);
  cutIntoPanels(problem, *bestCost, *best);
  best->tile.sumsInTurn = shouldSumInTurn(problem, *best, target);
  return *best;
}
