//===- MapSearch.cpp - Choosing the plan for a map ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Search/MapSearch.h"
#include "Cost/Traffic.h"
#include "Search/BoundSearch.h"
#include "Search/ScheduleSearch.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// Whether a map only stores bytes that it converts from floats.
static bool quantizes(const Problem &problem) {
  return problem.tables.empty() && !problem.ordered &&
         llvm::all_of(problem.writes, [](const Operand &write) {
           auto narrowing = write.scalar.getDefiningOp<arith::TruncIOp>();
           return narrowing && write.getElementBytes() == 1 &&
                  narrowing.getIn().getDefiningOp<arith::FPToSIOp>();
         });
}

/// Every way to lay lanes along an axis, with and without transposing.
static SmallVector<MapCost, 0> listMapPlans(const Problem &problem,
                                            const Machine &machine) {
  // Transposing a smaller square gains nothing over loading its elements.
  constexpr int64_t kMinSquareLanes = 4;
  const Operand &write = problem.writes.front();
  Axes order = problem.orderLoops(problem.getAxes());
  // The ordered loops take the same places, but in their own order.
  Axes ordered = problem.getSummedAxes();
  for (Axis &axis : llvm::reverse(order))
    if (problem.isSummed[axis])
      axis = ordered.pop_back_val();
  int64_t maxWidth = problem.getMaxLanes(machine.registers.bytes);

  SmallVector<MapCost, 0> plans;
  auto add = [&](MapPlan plan) {
    plan.loops = plan.lanes.dropFolded(order);
    if (Checker checker; problem.ordered ? plan.check(problem, checker)
                                         : !plan.straddlesPanels(write))
      plans.emplace_back(problem, std::move(plan), machine);
  };
  for (Axis axis : llvm::reverse(order)) {
    for (const Lanes &lanes : getLaneChoices(problem, write, axis, maxWidth))
      add({lanes});
    // The instructions that narrow to bytes take two registers at a time.
    if (quantizes(problem) && maxWidth < machine.registers.bytes &&
        problem.extents[axis].estimate() >= 2 * maxWidth)
      if (Lanes twice = Lanes::along(axis, 2 * maxWidth);
          llvm::all_of(problem.getOperands(), [&](const Operand *operand) {
            Access access = getAccess(*operand, twice);
            return access == Access::Contiguous || access == Access::Uniform;
          }))
        add({twice});
    if (!hasUnitStride(write, axis))
      continue;
    for (Axis crossAxis : order)
      for (int64_t width = std::min(maxWidth, kMaxSquareLanes);
           width >= kMinSquareLanes; width /= 2)
        if (MapPlan plan{Lanes::along(axis, width), crossAxis};
            llvm::any_of(problem.reads, [&](const Operand &read) {
              return plan.transposes(read);
            }))
          add(plan);
  }
  add({});
  return plans;
}

/// Unrolls a map only if its body is little more than a copy.
static void chooseUnrolling(const Problem &problem, MapPlan &plan,
                            const Machine &machine) {
  constexpr int64_t kMaxReads = 2, kMaxOps = 2, kMaxIterations = 4;
  if (problem.writes.size() == 1 && problem.reads.size() <= kMaxReads &&
      getArithmeticCycles(problem, machine, plan.lanes) <=
          kMaxOps * machine.rates.simpleOpCycles)
    plan.unroll = plan.crossAxis == kNoAxis ? kMaxIterations : plan.lanes.width;
}

/// Chooses a map's software prefetches. The hardware's prefetchers serve plain
/// reads well, but fall behind on the many rows of a square, and on stores in a
/// map that reads much less than it writes.
static void choosePrefetches(const Problem &problem, MapPlan &plan,
                             const Machine &machine) {
  // Stores set the pace of a map that writes this many times what it reads.
  constexpr double kMinWritesPerRead = 4;
  AxisSizes extents = problem.getEstimates();
  auto isBeyondLevel2 = [&](const Operand &operand) {
    return Traffic(operand, machine).isBeyondLevel2(extents);
  };
  double readBytes = 0;
  for (const Operand &read : problem.reads) {
    readBytes += read.getFootprint(extents);
    if (plan.transposes(read) && isBeyondLevel2(read))
      plan.squarePrefetch = machine.rates.squarePrefetchLines * kLineBytes;
  }
  const Operand &write = problem.writes.front();
  if (plan.crossAxis == kNoAxis && problem.tables.empty() &&
      isBeyondLevel2(write) &&
      kMinWritesPerRead * readBytes < write.getFootprint(extents))
    plan.writePrefetch = machine.rates.writePrefetchLines * kLineBytes;
}

/// The cheapest plans of a map, at most `count` of them and the best first.
static SmallVector<MapCost, 1>
findMapPlans(const Problem &problem, const Machine &machine, size_t count) {
  AxisSizes extents = problem.getEstimates();
  SmallVector<MapCost, 0> all = listMapPlans(problem, machine);
  SmallVector<std::pair<double, size_t>> ranked;
  for (auto [index, cost] : llvm::enumerate(all))
    ranked.emplace_back(cost.getCycles(extents), index);
  llvm::sort(ranked);

  SmallVector<MapCost, 1> best;
  for (auto [cycles, index] : ArrayRef(ranked).take_front(count)) {
    MapPlan &plan = best.emplace_back(std::move(all[index])).plan;
    chooseUnrolling(problem, plan, machine);
    choosePrefetches(problem, plan, machine);
  }
  return best;
}

MapCost codegen::findMapPlan(const Problem &problem, const Machine &machine) {
  return findMapPlans(problem, machine, 1).front();
}

/// Whether some operand outside the caches is not walked in its own order. Its
/// lines then serve several iterations only if the loops are blocked.
static bool needsBlocks(const Problem &problem, ArrayRef<Axis> loops) {
  return llvm::any_of(problem.getOperands(), [&](const Operand *operand) {
    return operand->buffer && !operand->isCached &&
           !llvm::is_sorted(operand->getOrder(), [&](Axis lhs, Axis rhs) {
             return llvm::find(loops, lhs) < llvm::find(loops, rhs);
           });
  });
}

/// Each step of a running sum along the innermost loop would wait for the store
/// before it. So a few rows take turns, in a loop inside that one.
static void interleaveRows(const Problem &problem, MapPlan &plan,
                           Schedule &schedule) {
  // This many rows hide most of the wait, and fit in the ways of an L1 cache
  // even if they all lie in one set.
  constexpr int64_t kRows = 4;
  if (schedule.order.empty() || plan.lanes.width > 1 ||
      !problem.isSummed[plan.loops.back()] ||
      !problem.writes.front().dependsOn(plan.loops.back()))
    return;
  Axis rows = schedule.order.back();
  llvm::erase(plan.loops, rows);
  plan.loops.push_back(rows);
  plan.unroll = schedule.bounds[rows] = schedule.grains[rows] = kRows;
}

static Priced<ElementwisePlan> scheduleMap(const Problem &problem,
                                           const MapCost &cost,
                                           const SearchOptions &options) {
  const Machine &machine = options.machine;
  MapPlan plan = cost.plan;
  Schedule schedule;
  schedule.order = llvm::filter_to_vector(
      plan.loops, [&](Axis axis) { return !problem.isSummed[axis]; });
  schedule.bounds.assign(problem.extents.size(), kWhole);
  schedule.grains.assign(problem.extents.size(), 1);
  for (Axis axis : plan.loops)
    schedule.grains[axis] = plan.getStep(axis);
  // Tasks that cut rows run side by side, so they should share no cache line.
  if (const Operand &write = problem.writes.front(); problem.ordered)
    for (Axis axis : schedule.order)
      if (hasUnitStride(write, axis))
        schedule.grains[axis] =
            roundUp(kLineBytes / write.getElementBytes(), plan.getStep(axis));

  interleaveRows(problem, plan, schedule);

  SmallVector<Traffic> operands;
  for (const Operand *operand : problem.getOperands())
    operands.emplace_back(*operand, machine);
  auto getCycles = [&](const AxisSizes &extents, const AxisSizes &sizes) {
    double memory = 0, tasks = countPieces(extents, sizes, plan.loops);
    for (const Traffic &operand : operands)
      memory +=
          operand.getCycles(operand.getBytes(extents), operand.getRun(sizes));
    return machine.overlap(
        cost.getCycles(extents) + tasks * machine.rates.taskCycles, memory);
  };

  if (!problem.ordered && needsBlocks(problem, plan.loops)) {
    for (Axis axis : plan.loops)
      schedule.bounds[axis] = plan.getStep(axis);
    growBounds(
        problem, schedule.bounds, schedule.grains, plan.loops,
        [&](const AxisSizes &extents, const AxisSizes &bounds) -> double {
          AxisSizes sizes = clamp(extents, bounds);
          double room = 0;
          for (const Traffic &operand : operands)
            room += operand.getRoom(sizes);
          return room > machine.getResidentBytes() ? INFINITY
                                                   : getCycles(extents, sizes);
        });
  }

  AxisSizes extents = problem.getEstimates();
  int64_t threads = options.getLikelyThreads();
  Workload work{getCycles(extents, clamp(extents, schedule.bounds)),
                getMemoryBytes(problem, machine, threads)};
  if (options.isStatic(problem.extents))
    threads = work.countUsefulThreads(machine, threads);
  double busiest = balanceTasks(
      problem, schedule, work.cycles, threads, options,
      [&](const AxisSizes &sizes) { return getCycles(extents, sizes); });
  chooseThreads(schedule, problem.extents, work, options,
                [&](ExtentNamer &names) {
                  return Partition(names, problem.extents, schedule);
                });
  return {{plan, schedule}, work.getTime(machine, busiest, threads)};
}

SmallVector<Priced<ElementwisePlan>, 1>
codegen::findElementwisePlans(Problem problem, const SearchOptions &options) {
  expectCached(problem, options.machine, options.getLikelyThreads());
  return llvm::map_to_vector<1>(
      findMapPlans(problem, options.machine, options.count),
      [&](const MapCost &cost) { return scheduleMap(problem, cost, options); });
}
