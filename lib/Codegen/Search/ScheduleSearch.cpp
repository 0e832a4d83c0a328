//===- ScheduleSearch.cpp - Choosing blocks and tasks ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Search/ScheduleSearch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

// The estimates are not exact, so a change must lower the time below these
// fractions of what it was. They were fitted along with the machine model.
constexpr double kGainToGrow = 0.997, kGainToCutAxis = 0.99,
                 kGainToCutAgain = 0.995, kGainToPreferAxis = 0.999;
/// The factor by which smaller tasks may raise the time, for better balance.
constexpr double kLossForMoreTasks = 1.005;

int64_t codegen::getUsefulThreads(double cycles, int64_t threads,
                                  const Machine &machine) {
  return static_cast<int64_t>(
      std::clamp(cycles / machine.rates.minCyclesPerThread, 1.0,
                 static_cast<double>(threads)));
}

/// Long work is divided into several runs of tasks for each thread, so that a
/// core which is slow, or busy with something else, leaves some of its share to
/// the others.
static int64_t getRunsPerThread(double cycles, int64_t threads,
                                const Machine &machine) {
  // With this many, the last run delays the end by about 6% at most.
  constexpr double kMaxRuns = 16;
  return static_cast<int64_t>(std::clamp(
      cycles / machine.rates.minCyclesPerRun / static_cast<double>(threads),
      1.0, kMaxRuns));
}

AxisSizes codegen::getRoomyExtents(const Problem &problem) {
  // A dynamic extent gets good blocks up to this multiple of its likely value.
  constexpr int64_t kHeadroom = 8;
  AxisSizes extents = problem.getEstimates();
  for (auto [size, extent] : llvm::zip(extents, problem.extents))
    if (!extent.getConstant())
      size *= kHeadroom;
  return extents;
}

/// The size of the pieces, if an extent is cut into at most `count`.
static int64_t getPieceSize(int64_t extent, int64_t count, int64_t grain) {
  return std::min(extent, roundUp(ceilDiv(extent, count), grain));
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

/// The share of all work that the busiest thread does.
static double getBusiestShare(const AxisSizes &extents, const AxisSizes &sizes,
                              ArrayRef<Axis> order, int64_t threads) {
  double tasks = countPieces(extents, sizes, order);
  // Only the last piece of an axis is short, so the first thread has the most.
  double left = std::ceil(tasks / static_cast<double>(threads)), share = 0,
         scale = 1;
  for (Axis axis : order) {
    tasks /= static_cast<double>(ceilDiv(extents[axis], sizes[axis]));
    double pieces = std::floor(left / tasks);
    double fraction =
        static_cast<double>(sizes[axis]) / static_cast<double>(extents[axis]);
    share += scale * std::min(1.0, pieces * fraction);
    scale *= std::clamp(1 - pieces * fraction, 0.0, fraction);
    left -= pieces * tasks;
  }
  return order.empty() ? 1 : std::max(share, 1 / static_cast<double>(threads));
}

/// Halves the tasks while they are fewer than wanted and that costs little.
static void refineTasks(const AxisSizes &extents, Schedule &schedule,
                        int64_t wanted,
                        function_ref<double(const AxisSizes &)> getCycles) {
  AxisSizes sizes = clamp(extents, schedule.bounds);
  auto halve = [&](Axis axis) {
    return getPieceSize(sizes[axis], 2, schedule.grains[axis]);
  };
  double limit = kLossForMoreTasks * getCycles(sizes);
  while (countPieces(extents, sizes, schedule.order) <
         static_cast<double>(wanted)) {
    Axis best = kNoAxis;
    double bestCycles = limit;
    for (Axis axis : schedule.order) {
      AxisSizes tried = sizes;
      tried[axis] = halve(axis);
      if (double cycles = getCycles(tried);
          tried[axis] < sizes[axis] && cycles < kGainToPreferAxis * bestCycles)
        std::tie(best, bestCycles) = std::pair(axis, cycles);
    }
    if (best == kNoAxis)
      return;
    sizes[best] = schedule.bounds[best] = halve(best);
  }
}

static bool areStatic(ArrayRef<Extent> extents) {
  return llvm::all_of(extents,
                      [](Extent extent) { return extent.getConstant(); });
}

double
codegen::balanceTasks(const Problem &problem, Schedule &schedule, double cycles,
                      const SearchOptions &options,
                      function_ref<double(const AxisSizes &)> getCycles) {
  bool isStatic = options.threads && areStatic(problem.extents);
  int64_t threads =
      isStatic ? getUsefulThreads(cycles, options.threads, options.machine)
               : options.getLikelyThreads();
  if (threads == 1)
    return cycles;
  AxisSizes extents = problem.getEstimates();
  if (int64_t runs = getRunsPerThread(cycles, threads, options.machine);
      runs > 1)
    refineTasks(extents, schedule, runs * threads, getCycles);

  AxisSizes sizes = clamp(extents, schedule.bounds);
  auto getTime = [&](const AxisSizes &tried) {
    return getCycles(tried) *
           getBusiestShare(extents, tried, schedule.order, threads);
  };
  // Returns the least time that cutting one axis further gives, and its sizes.
  auto cutBest = [&](Axis axis) {
    std::pair best(getTime(sizes), sizes);
    int64_t pieces = ceilDiv(extents[axis], sizes[axis]);
    for (int64_t wanted :
         {pieces + 1, 2 * pieces, 3 * pieces, 4 * pieces,
          roundUp(pieces, threads), roundUp(pieces, threads) + threads}) {
      AxisSizes tried = sizes;
      tried[axis] = getPieceSize(extents[axis], wanted, schedule.grains[axis]);
      if (double time = getTime(tried); time < best.first * kGainToCutAxis)
        best = {time, tried};
    }
    return best;
  };

  if (!isStatic) {
    // Each spare axis adds divisions to every launch.
    constexpr size_t kMaxSpareAxes = 3;
    SmallVector<std::pair<double, size_t>> ranked;
    for (auto [index, axis] : llvm::enumerate(schedule.order))
      ranked.emplace_back(cutBest(axis).first, index);
    llvm::sort(ranked);
    for (auto [time, index] : ArrayRef(ranked).take_front(kMaxSpareAxes))
      schedule.spareAxes.push_back(schedule.order[index]);
    return ranked.empty() ? cycles : ranked.front().first;
  }
  for (bool improved = true; improved;) {
    std::pair best(getTime(sizes), sizes);
    for (Axis axis : schedule.order)
      if (auto tried = cutBest(axis);
          tried.first < best.first * kGainToCutAgain)
        best = tried;
    improved = std::exchange(sizes, best.second) != best.second;
  }
  for (Axis axis : schedule.order)
    schedule.bounds[axis] = sizes[axis] < extents[axis] ? sizes[axis] : kWhole;
  return getTime(sizes);
}

void codegen::chooseThreads(Schedule &schedule, const Shape &extents,
                            double cycles, const SearchOptions &options,
                            function_ref<Partition(ExtentNamer &)> getTasks) {
  if (options.threads == 1)
    return;
  double points = 1;
  for (Extent extent : extents)
    points *= static_cast<double>(std::max<int64_t>(extent.estimate(), 1));
  schedule.threads = options.threads;
  schedule.pointsPerThread = static_cast<int64_t>(
      std::clamp(points * options.machine.rates.minCyclesPerThread / cycles,
                 1.0, static_cast<double>(kWhole)));

  ExtentNamer names(extents.front().getPool());
  Partition tasks = getTasks(names);
  if (tasks.busyThreads.is(1)) {
    schedule.threads = schedule.pointsPerThread = 1;
    schedule.spareAxes.clear();
    return;
  }
  if (tasks.busyThreads.is(options.threads))
    schedule.pointsPerThread = 1;
  if (tasks.busyThreads != tasks.numTasks)
    schedule.runsPerThread =
        getRunsPerThread(cycles, tasks.busyThreads.estimate(), options.machine);
}
