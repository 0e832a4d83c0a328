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
#include "ReductionBlocks.h"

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

/// With lanes along the batch, a tile reads one vector of each step. Were those
/// apart, they would crowd into a few sets of the first cache.
static void cutBatchIntoPanels(const ReductionCost &cost, ReductionPlan &plan) {
  Axis axis = plan.tile.lanes.axis;
  int64_t width = plan.tile.getStep(axis);
  auto endsInLanes = [&](const ScratchLayout &layout) {
    return layout && layout.groups.back() == Axes{axis};
  };
  if (!llvm::all_of(plan.packings, endsInLanes) ||
      !llvm::is_contained(plan.batchAxes, axis) || cost.isMergedInto(axis) ||
      plan.blocks[axis] <= width)
    return;
  for (ScratchLayout &layout : plan.packings)
    layout.panelWidth = width;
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
    for (bool keepsBlocks : {false, true}) {
      if (keepsBlocks && !mayKeepBlocks(problem, cost->getPlan(), target))
        continue;
      ReductionPlan plan = chooseBlocks(problem, *cost, keepsBlocks);
      double time = std::isinf(plan.schedule.cycles)
                        ? INFINITY
                        : shareWork(problem, *cost, plan, threads);
      // Such tasks are few, so one slow core delays the end more.
      time *= keepsBlocks ? 1.01 : 1;
      if (!best || time < bestTime)
        std::tie(best, bestTime, bestCost) =
            std::tuple(std::move(plan), time, cost);
    }
  }
  lengthenSums(problem, *bestCost, *best);
  Sizes extents = problem.getEstimates(),
        tasks = clamp(extents, best->schedule.bounds);
  best->fetchedAhead =
      bestCost->estimate(extents, tasks, clamp(tasks, best->blocks))
          .fetchedAhead;
  cutIntoPanels(problem, *bestCost, *best);
  cutBatchIntoPanels(*bestCost, *best);
  best->tile.sumsInTurn = shouldSumInTurn(problem, *best, target);
  return *best;
}
