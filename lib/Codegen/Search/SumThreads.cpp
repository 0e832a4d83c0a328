//===- SumThreads.cpp - Dividing a sum among threads ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Threads can divide the result into tasks, and the sum into pieces that a
// later launch adds up. Small tasks pack the same blocks again and again,
// unless an earlier launch packs those once. This file prices the combinations
// of the three.
//
//===----------------------------------------------------------------------===//

#include "Search/ScheduleSearch.h"
#include "Search/SumSearch.h"

#include "Dialect/Ein/EinOps.h"
#include "Machine/Division.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// A second launch must lower the time below these fractions, to split the sum
/// and to share packed blocks, as the estimates are not exact.
constexpr double kGainToSplit = 0.98, kGainToShare = 0.97;

namespace {
/// A cut of a summed axis, whose pieces `ways` groups of threads take.
struct Split {
  Axis axis = kNoAxis;
  int64_t ways = 1;
  /// Whether the sum is so long that it gets more pieces, for accuracy.
  bool isLong = false;
};

/// One way to divide a sum among some threads.
struct Assignment {
  Schedule schedule;
  Split split;
  std::array<bool, 2> isShared = {};
  /// The time until the last thread is done.
  double cycles = INFINITY;

  bool sharesBlocks() const { return isShared[0] || isShared[1]; }
};

class SumDivider {
public:
  SumDivider(const Problem &problem, const SumCost &cost, const SumPlan &plan,
             double cycles, const SearchOptions &options)
      : problem(problem), cost(cost), plan(plan), options(options),
        machine(options.machine), extents(problem.getEstimates()),
        work{cycles,
             getMemoryBytes(problem, machine, options.getLikelyThreads())},
        resultBytes(
            getVolume(extents, plan.schedule.order) *
            static_cast<double>(getElementBytes(problem.sum->getType()))) {}

  /// Writes the best division into `result`, and returns its time.
  double divide(SumPlan &result) const;

private:
  int64_t countPieces(Split split) const;
  double getCycles(AxisSizes tasks, Split split,
                   std::array<bool, 2> isShared) const;
  /// The cycles of the launches before and after the main one.
  double getOverhead(int64_t threads, Split split,
                     std::array<bool, 2> isShared) const;
  /// Cuts the tasks for one choice of a split and of shared factors.
  Assignment assign(int64_t threads, Split split,
                    std::array<bool, 2> isShared) const;
  SmallVector<Split> listSplits(int64_t threads) const;
  bool mayShare(size_t factor, int64_t threads) const;
  Assignment chooseSplit(int64_t threads, std::array<bool, 2> isShared,
                         double toBeat) const;
  Assignment choose(int64_t threads) const;

  const Problem &problem;
  const SumCost &cost;
  const SumPlan &plan;
  const SearchOptions &options;
  const Machine &machine;
  AxisSizes extents;
  Workload work;
  double resultBytes;
};
} // namespace

int64_t SumDivider::countPieces(Split split) const {
  return split.isLong
             ? countPiecesForAccuracy(
                   codegen::countPieces(extents, plan.blocks, plan.summedAxes),
                   split.ways)
             : split.ways;
}

double SumDivider::getCycles(AxisSizes tasks, Split split,
                             std::array<bool, 2> isShared) const {
  tasks[split.axis] = ceilDiv(extents[split.axis], split.ways);
  return cost.getCycles(extents, tasks, clamp(tasks, plan.blocks), isShared);
}

double SumDivider::getOverhead(int64_t threads, Split split,
                               std::array<bool, 2> isShared) const {
  double cycles = isShared[0] || isShared[1] ? machine.rates.launchCycles : 0;
  if (split.axis != kNoAxis)
    cycles += getAddingCycles(
        machine, resultBytes * static_cast<double>(split.ways), threads);
  return cycles;
}

Assignment SumDivider::assign(int64_t threads, Split split,
                              std::array<bool, 2> isShared) const {
  Assignment result{plan.schedule, split, isShared};
  result.schedule.squareGroups = {plan.rowAxes, plan.columnAxes};
  auto ways = static_cast<double>(split.ways);
  double busiest =
      balanceTasks(problem, result.schedule, work.cycles / ways,
                   threads / split.ways, options, [&](const AxisSizes &tasks) {
                     return getCycles(tasks, split, isShared);
                   });
  result.cycles = work.getTime(machine, busiest / ways, threads) +
                  getOverhead(threads, split, isShared);
  return result;
}

/// Lists the splits worth pricing. If the sum is long, they are only those that
/// make it accurate.
SmallVector<Split> SumDivider::listSplits(int64_t threads) const {
  // Whole grains may pad the axis by at most this factor.
  constexpr double kMaxPadding = 16.0 / 15;
  SmallVector<Split> accurate, fast;
  if (options.isOneLaunch)
    return fast;
  auto add = [&](SmallVector<Split> &splits, Split split) {
    int64_t extent = extents[split.axis],
            padded = roundUp(extent, countPieces(split) *
                                         plan.schedule.grains[split.axis]);
    if (static_cast<double>(padded) <=
            kMaxPadding * static_cast<double>(extent) &&
        llvm::none_of(splits,
                      [&](Split other) { return other.ways == split.ways; }))
      splits.push_back(split);
  };
  bool isFloat = isa<FloatType>(getPartType(problem.sum->getType()));
  // Each group has 1, 2, 3, 4, 6, 9 and so on threads, which share the result.
  for (int64_t group = 1; group == 1 || threads / group > 1;
       group += std::max<int64_t>(group / 2, 1)) {
    int64_t ways = threads / group;
    for (Axis axis : plan.summedAxes) {
      if (plan.tile.lanes.folds(axis) || problem.isInner(axis))
        continue;
      Split twoLevels{axis, ways, /*isLong=*/true};
      if (int64_t pieces = countPieces(twoLevels);
          isFloat && pieces > 1 &&
          resultBytes * static_cast<double>(pieces) <=
              machine.getResidentBytes() *
                  static_cast<double>(ceilDiv(ways, 2)))
        add(accurate, twoLevels);
      // Pieces have one size, so fewer of them may cover the axis.
      int64_t filled = ceilDiv(extents[axis], ceilDiv(extents[axis], ways));
      if (filled > 1 && resultBytes * static_cast<double>(filled) <=
                            static_cast<double>(kMaxPartialBytes * threads))
        add(fast, {axis, filled});
    }
  }
  return accurate.empty() ? fast : accurate;
}

bool SumDivider::mayShare(size_t factor, int64_t threads) const {
  // Short blocks at the edges and padding enlarge a factor by about this much.
  constexpr double kPadding = 1.25;
  if (options.isOneLaunch || !plan.packings[factor])
    return false;
  auto bytes = static_cast<double>(getElementBytes(problem.sum->getType()));
  for (const Axes &group : plan.packings[factor]->layout.groups)
    bytes *= getVolume(extents, group);
  return kPadding * bytes <= getSharedPackingBytes(machine, threads);
}

/// The best assignment with some shared factors. It may be a worse one if none
/// takes fewer cycles than `toBeat`.
Assignment SumDivider::chooseSplit(int64_t threads,
                                   std::array<bool, 2> isShared,
                                   double toBeat) const {
  int64_t busy = work.countUsefulThreads(machine, threads);
  SmallVector<Split> splits = listSplits(busy);
  bool mustSplit = !splits.empty() && splits.front().isLong;
  // Cutting tasks only adds to the cycles, which bounds the time from below.
  double uncut = getCycles(clamp(extents, plan.schedule.bounds), {}, isShared);
  auto getLeastTime = [&](Split split) {
    auto used = static_cast<double>(busy - busy % split.ways);
    return work.getTime(machine, uncut / used, busy) +
           getOverhead(busy, split, isShared);
  };

  Assignment best;
  if (!mustSplit && (std::isinf(toBeat) || getLeastTime({}) < toBeat))
    best = assign(options.isStatic(problem.extents) ? busy : threads, {},
                  isShared);
  for (Split split : splits) {
    double limit = kGainToSplit * best.cycles;
    if (getLeastTime(split) > std::min(limit, toBeat))
      continue;
    if (Assignment tried = assign(busy, split, isShared); tried.cycles <= limit)
      best = std::move(tried);
  }
  return best;
}

Assignment SumDivider::choose(int64_t threads) const {
  Assignment best = chooseSplit(threads, {}, INFINITY);
  int64_t busy = work.countUsefulThreads(machine, threads);
  for (std::array<bool, 2> isShared :
       {std::array{false, true}, {true, false}, {true, true}}) {
    if ((isShared[0] && !mayShare(0, busy)) ||
        (isShared[1] && !mayShare(1, busy)))
      continue;
    double limit = kGainToShare * best.cycles;
    if (Assignment tried = chooseSplit(threads, isShared, limit);
        tried.cycles < limit)
      best = std::move(tried);
  }
  return best;
}

double SumDivider::divide(SumPlan &result) const {
  // A plan for any number of threads provides for the largest usual servers.
  constexpr int64_t kMostThreads = 128;
  int64_t likely = options.getLikelyThreads();
  int64_t most = work.countUsefulThreads(
      machine, options.threads ? likely : std::max(likely, kMostThreads));
  Assignment best = choose(likely),
             widest = most > likely ? choose(most) : best;
  // If only many threads need a split, the few get it too where it costs them
  // as little as it must gain elsewhere.
  if (best.split.axis == kNoAxis && widest.split.axis != kNoAxis) {
    Split split = widest.split;
    split.ways = std::min(split.ways, likely);
    if (Assignment tried = assign(likely, split, best.isShared);
        kGainToSplit * tried.cycles < best.cycles)
      best = std::move(tried);
  }

  result.schedule = best.schedule;
  Split split = best.split;
  result.splitAxis = split.axis;
  if (split.axis != kNoAxis && !options.threads) {
    result.minSplitIndices = std::max<int64_t>(
        extents[split.axis] / std::max(split.ways, widest.split.ways), 1);
    split.ways = 1;
  }
  result.splitCount = countPieces(split);

  if (!widest.sharesBlocks())
    return best.cycles;
  // If the run decides on the threads, it shares from the fewest that gain.
  int64_t least = options.isStatic(problem.extents) ? 1 : most;
  while (least > 1 && choose(least / 2).sharesBlocks())
    least /= 2;
  auto bytesPerThread =
      static_cast<int64_t>(getSharedPackingBytes(machine, most)) / most;
  for (auto [packing, isShared] : llvm::zip(result.packings, widest.isShared))
    if (isShared)
      packing->sharing = {bytesPerThread, least};
  return best.cycles;
}

double codegen::shareWork(const Problem &problem, const SumCost &cost,
                          SumPlan &plan, double cycles,
                          const SearchOptions &options) {
  SumPlan undivided = plan;
  return SumDivider(problem, cost, undivided, cycles, options).divide(plan);
}
