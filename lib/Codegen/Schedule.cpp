//===- Schedule.cpp - Cutting a problem into tasks ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Schedule.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

Sizes codegen::clamp(const Sizes &sizes, const Sizes &bounds) {
  Sizes result = sizes;
  for (auto [size, bound] : llvm::zip(result, bounds))
    size = std::min(size, bound);
  return result;
}

int64_t codegen::getUsefulThreads(double cycles, int64_t threads) {
  return static_cast<int64_t>(std::clamp(cycles / kMinCyclesPerThread, 1.0,
                                         static_cast<double>(threads)));
}

int64_t codegen::getRunsPerThread(double cycles, int64_t threads) {
  constexpr double kMinCyclesPerRun = 200'000, kMaxRuns = 16;
  return static_cast<int64_t>(std::clamp(
      cycles / kMinCyclesPerRun / static_cast<double>(threads), 1.0, kMaxRuns));
}

Sizes codegen::getLimits(const Problem &problem) {
  return llvm::map_to_vector(problem.extents, [](Extent extent) {
    return extent.getConstant().value_or(kWhole);
  });
}

Sizes codegen::getRoomyExtents(const Problem &problem) {
  constexpr int64_t kHeadroom = 8;
  Sizes extents = problem.getEstimates();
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
    const Problem &problem, Sizes &bounds, const Sizes &grains,
    ArrayRef<Axis> axes,
    function_ref<double(const Sizes &, const Sizes &)> getCost) {
  auto grow = [&](const Sizes &extents) {
    for (double cost = getCost(extents, bounds);;) {
      Sizes best;
      double bestCost = cost * 0.997;
      for (Axis axis : axes) {
        int64_t count = ceilDiv(extents[axis], bounds[axis]);
        if (count <= 1)
          continue;
        Sizes grown = bounds;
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
  Sizes extents = problem.getEstimates();
  grow(extents);

  // What is left of the caches serves extents that turn out larger.
  Sizes larger = extents, roomy = getRoomyExtents(problem);
  for (Axis axis : axes)
    larger[axis] = roomy[axis];
  if (larger != extents)
    grow(larger);
}

/// The share of all work that the busiest thread does.
static double getBusiestShare(const Sizes &extents, const Sizes &sizes,
                              ArrayRef<Axis> order, int64_t threads) {
  double tasks = countPieces(extents, sizes, order);
  // The first tasks are the largest, so they make the longest run.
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

/// Halves the tasks, while they are too few and that costs next to nothing.
static void refineTasks(const Sizes &extents, Schedule &schedule,
                        ArrayRef<Axis> axes, int64_t wanted,
                        function_ref<double(const Sizes &)> getCycles) {
  Sizes sizes = clamp(extents, schedule.bounds);
  auto halve = [&](Axis axis) {
    return getPieceSize(sizes[axis], 2, schedule.grains[axis]);
  };
  double limit = 1.005 * getCycles(sizes);
  while (countPieces(extents, sizes, schedule.order) <
         static_cast<double>(wanted)) {
    Axis best = kNoAxis;
    double bestCycles = limit;
    for (Axis axis : axes) {
      Sizes tried = sizes;
      tried[axis] = halve(axis);
      if (double cycles = getCycles(tried);
          tried[axis] < sizes[axis] && cycles < 0.999 * bestCycles)
        std::tie(best, bestCycles) = std::pair(axis, cycles);
    }
    if (best == kNoAxis)
      return;
    sizes[best] = schedule.bounds[best] = halve(best);
  }
}

double codegen::planThreads(const Problem &problem, Schedule &schedule,
                            ArrayRef<Axis> axes, Extent threads,
                            function_ref<double(const Sizes &)> getCycles) {
  if (threads.is(1))
    return schedule.cycles;
  bool isStatic =
      threads.getConstant() && llvm::all_of(problem.extents, [](Extent extent) {
        return extent.getConstant();
      });
  int64_t count = isStatic
                      ? getUsefulThreads(schedule.cycles, threads.estimate())
                      : threads.estimate();
  if (count == 1)
    return schedule.cycles;
  Sizes extents = problem.getEstimates();
  if (int64_t runs = getRunsPerThread(schedule.cycles, count); runs > 1)
    refineTasks(extents, schedule, axes, runs * count, getCycles);
  Sizes sizes = clamp(extents, schedule.bounds);
  auto getTime = [&](const Sizes &tried) {
    return getCycles(tried) *
           getBusiestShare(extents, tried, schedule.order, count);
  };
  auto cutBest = [&](Axis axis) {
    std::pair best(getTime(sizes), sizes);
    int64_t pieces = ceilDiv(extents[axis], sizes[axis]);
    for (int64_t wanted :
         {pieces + 1, 2 * pieces, 3 * pieces, 4 * pieces,
          roundUp(pieces, count), roundUp(pieces, count) + count}) {
      Sizes tried = sizes;
      tried[axis] = getPieceSize(extents[axis], wanted, schedule.grains[axis]);
      if (double time = getTime(tried); time < best.first * 0.99)
        best = {time, tried};
    }
    return best;
  };

  if (!isStatic) {
    constexpr size_t kMaxSpareAxes = 3;
    SmallVector<std::pair<double, size_t>> ranked;
    for (auto [index, axis] : llvm::enumerate(axes))
      ranked.emplace_back(cutBest(axis).first, index);
    llvm::sort(ranked);
    for (auto [time, index] : ArrayRef(ranked).take_front(kMaxSpareAxes))
      schedule.spareAxes.push_back(axes[index]);
    return ranked.empty() ? schedule.cycles : ranked.front().first;
  }
  for (bool improved = true; improved;) {
    std::pair best(getTime(sizes), sizes);
    for (Axis axis : axes)
      if (auto tried = cutBest(axis); tried.first < best.first * 0.995)
        best = tried;
    improved = std::exchange(sizes, best.second) != best.second;
  }
  schedule.bounds = sizes;
  return getTime(sizes);
}
