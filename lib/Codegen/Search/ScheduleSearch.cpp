//===- ScheduleSearch.cpp - Choosing tasks and threads --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Search/ScheduleSearch.h"

#include "Machine/Division.h"
#include "Search/BoundSearch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

// The estimates are not exact, so a change must lower the time below these
// fractions of what it was. They were fitted along with the machine's rates.
constexpr double kGainToCutAxis = 0.99, kGainToCutAgain = 0.995,
                 kGainToPreferAxis = 0.999;
/// The factor by which smaller tasks may raise the time, for better balance.
constexpr double kLossForMoreTasks = 1.005;
/// From this many threads on, two axes can be cut at once.
constexpr int64_t kMinGridThreads = 4;

int64_t Workload::countUsefulThreads(const Machine &machine,
                                     int64_t threads) const {
  return getUsefulThreads(
      machine, cycles,
      limitThreadsByMemory(machine, cycles, memoryBytes, threads));
}

double Workload::getTime(const Machine &machine, double busiest,
                         int64_t threads) const {
  return getSharedCycles(machine, busiest * static_cast<double>(threads),
                         memoryBytes, threads);
}

/// The share of all work that the busiest of some threads does, if they take
/// equal runs of the tasks of some sizes.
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

namespace {
/// Searches for the sizes of tasks with which some threads finish first.
class TaskCutter {
public:
  TaskCutter(const Problem &problem, const Schedule &schedule, int64_t threads,
             function_ref<double(const AxisSizes &)> estimate)
      : extents(problem.getEstimates()), schedule(schedule), threads(threads),
        estimate(estimate) {}

  /// The sizes of a task, and the time of the busiest thread.
  using Choice = Priced<AxisSizes>;

  /// Halves the tasks while they are fewer than wanted and that costs little.
  AxisSizes refine(AxisSizes sizes, int64_t wanted);
  /// The best that cutting one axis further gives.
  Choice cutOneAxis(const AxisSizes &sizes, Axis axis);
  /// The best that cutting any axes further gives.
  Choice cutGrid(AxisSizes sizes);

private:
  double countTasks(const AxisSizes &sizes) const {
    return countPieces(extents, sizes, schedule.order);
  }
  double getCycles(const AxisSizes &sizes);
  Choice price(const AxisSizes &sizes) {
    return {sizes, getCycles(sizes) * getBusiestShare(extents, sizes,
                                                      schedule.order, threads)};
  }
  /// Halves the axis for which `getCost` is least, and below `limit`. Returns
  /// whether there is one.
  bool halveBest(AxisSizes &sizes, double limit,
                 function_ref<double(const AxisSizes &)> getCost);
  /// Cuts one axis at a time, for as long as that gains.
  Choice descend(const AxisSizes &sizes);

  AxisSizes extents;
  const Schedule &schedule;
  int64_t threads;
  function_ref<double(const AxisSizes &)> estimate;
  std::map<AxisSizes, double> knownCycles;
};
} // namespace

double TaskCutter::getCycles(const AxisSizes &sizes) {
  auto [entry, isNew] = knownCycles.try_emplace(sizes);
  if (isNew)
    entry->second = estimate(sizes);
  return entry->second;
}

bool TaskCutter::halveBest(AxisSizes &sizes, double limit,
                           function_ref<double(const AxisSizes &)> getCost) {
  Choice best{sizes, limit};
  for (Axis axis : schedule.order) {
    AxisSizes tried = sizes;
    tried[axis] = getPieceSize(sizes[axis], 2, schedule.grains[axis]);
    if (tried[axis] == sizes[axis])
      continue;
    if (double cost = getCost(tried); cost < kGainToPreferAxis * best.cycles)
      best = {tried, cost};
  }
  return std::exchange(sizes, best.plan) != best.plan;
}

AxisSizes TaskCutter::refine(AxisSizes sizes, int64_t wanted) {
  double limit = kLossForMoreTasks * getCycles(sizes);
  while (countTasks(sizes) < static_cast<double>(wanted) &&
         halveBest(sizes, limit,
                   [&](const AxisSizes &tried) { return getCycles(tried); }))
    continue;
  return sizes;
}

TaskCutter::Choice TaskCutter::cutOneAxis(const AxisSizes &sizes, Axis axis) {
  int64_t pieces = ceilDiv(extents[axis], sizes[axis]);
  SmallVector<int64_t, 12> counts{pieces + 1,
                                  2 * pieces,
                                  3 * pieces,
                                  4 * pieces,
                                  roundUp(pieces, threads),
                                  roundUp(pieces, threads) + threads};
  // In a grid, the best counts just fill a few rounds of one task per thread.
  if (double share = countTasks(sizes) / static_cast<double>(threads);
      threads >= kMinGridThreads)
    for (double rounds : {1, 2, 3, 5, 8})
      if (share < rounds)
        counts.push_back(
            static_cast<int64_t>(static_cast<double>(pieces) * rounds / share));

  Choice best = price(sizes);
  for (int64_t count : counts) {
    AxisSizes tried = sizes;
    tried[axis] = getPieceSize(extents[axis], count, schedule.grains[axis]);
    if (Choice choice = price(tried);
        choice.cycles < best.cycles * kGainToCutAxis)
      best = std::move(choice);
  }
  return best;
}

TaskCutter::Choice TaskCutter::descend(const AxisSizes &sizes) {
  Choice best = price(sizes);
  for (AxisSizes start; std::exchange(start, best.plan) != best.plan;)
    for (Axis axis : schedule.order)
      if (Choice tried = cutOneAxis(start, axis);
          tried.cycles < best.cycles * kGainToCutAgain)
        best = std::move(tried);
  return best;
}

TaskCutter::Choice TaskCutter::cutGrid(AxisSizes sizes) {
  // A descent gives all threads to the first axis that it cuts, so that each
  // reads the whole of whatever lacks that axis. Halving the cheapest axis in
  // turn keeps the tasks compact instead. Further descents start along that
  // way, once at most this many threads are left for each task.
  constexpr double kMaxThreadsPerTask = 16;
  Choice best = descend(sizes);
  if (threads < kMinGridThreads)
    return best;
  // The cost counts each task as a full one, and so includes uneven cuts.
  auto getCost = [&](const AxisSizes &tried) {
    return getCycles(tried) * countTasks(tried) *
           getVolume(tried, schedule.order);
  };
  while (countTasks(sizes) < static_cast<double>(threads) &&
         halveBest(sizes, INFINITY, getCost))
    if (countTasks(sizes) * kMaxThreadsPerTask >= static_cast<double>(threads))
      if (Choice tried = descend(sizes);
          tried.cycles < best.cycles * kGainToCutAgain)
        best = std::move(tried);
  return best;
}

/// Lists the axes that the run should cut, and returns the time that the best
/// of them gives.
static double listSpareAxes(TaskCutter &cutter, const AxisSizes &sizes,
                            Schedule &schedule) {
  // Each spare axis adds divisions to every launch.
  constexpr size_t kMaxSpareAxes = 3;
  SmallVector<std::pair<double, size_t>> ranked;
  for (auto [index, axis] : llvm::enumerate(schedule.order))
    ranked.emplace_back(cutter.cutOneAxis(sizes, axis).cycles, index);
  llvm::sort(ranked);
  SmallVector<Axes, 2> missing = schedule.squareGroups;
  for (auto [time, index] : ranked) {
    Axis axis = schedule.order[index];
    size_t before = missing.size();
    llvm::erase_if(missing, [&](const Axes &group) {
      return llvm::is_contained(group, axis);
    });
    if (schedule.spareAxes.size() < kMaxSpareAxes || missing.size() < before)
      schedule.spareAxes.push_back(axis);
  }
  if (!missing.empty())
    schedule.squareGroups.clear();
  return ranked.front().first;
}

double
codegen::balanceTasks(const Problem &problem, Schedule &schedule, double cycles,
                      int64_t threads, const SearchOptions &options,
                      function_ref<double(const AxisSizes &)> getCycles) {
  bool isStatic = options.isStatic(problem.extents),
       isAlone = schedule.order.empty() || (threads == 1 && options.threads);
  if (isStatic || isAlone || (options.threads && threads < kMinGridThreads))
    schedule.squareGroups.clear();
  AxisSizes extents = problem.getEstimates(),
            sizes = clamp(extents, schedule.bounds);
  if (isAlone)
    return getCycles(sizes);

  TaskCutter cutter(problem, schedule, threads, getCycles);
  if (int64_t runs = getPartsPerThread(options.machine, cycles, threads);
      runs > 1) {
    AxisSizes refined = cutter.refine(sizes, runs * threads);
    for (Axis axis : schedule.order)
      if (refined[axis] < sizes[axis])
        sizes[axis] = schedule.bounds[axis] = refined[axis];
  }
  if (!isStatic) {
    double time = listSpareAxes(cutter, sizes, schedule);
    return threads < kMinGridThreads ? time : cutter.cutGrid(sizes).cycles;
  }
  auto [best, time] = cutter.cutGrid(sizes);
  for (Axis axis : schedule.order)
    schedule.bounds[axis] = best[axis] < extents[axis] ? best[axis] : kWhole;
  return time;
}

void codegen::allowThreads(Schedule &schedule, const Shape &extents,
                           Workload work, const SearchOptions &options) {
  if (options.isStatic(extents)) {
    schedule.threads =
        work.countUsefulThreads(options.machine, options.threads);
    return;
  }
  schedule.threads = options.threads;
  if (options.threads == 1)
    return;
  double points = 1;
  for (auto [axis, extent] : llvm::enumerate(extents))
    if (axis != schedule.uncountedAxis)
      points *= static_cast<double>(std::max<int64_t>(extent.estimate(), 1));
  // These let the run follow the rule of `getUsefulThreads`.
  auto countPoints = [&](double cycles) {
    return static_cast<int64_t>(std::clamp(points * cycles / work.cycles, 1.0,
                                           static_cast<double>(kWhole)));
  };
  schedule.pointsPerThread =
      countPoints(options.machine.rates.minCyclesPerThread);
  if (options.threads != 2)
    schedule.pointsPerExtraThread =
        countPoints(getCyclesPerExtraThread(options.machine));
}

void codegen::chooseThreads(Schedule &schedule, const Shape &extents,
                            Workload work, const SearchOptions &options,
                            function_ref<Partition(ExtentNamer &)> getTasks) {
  allowThreads(schedule, extents, work, options);
  ExtentNamer names(extents.front().getPool(), options.getLikelyThreads());
  Partition tasks = getTasks(names);
  bool isSerial = tasks.busyThreads.is(1);
  if (isSerial || tasks.busyThreads.is(options.threads)) {
    schedule.pointsPerThread = 1;
    schedule.pointsPerExtraThread = 0;
  }
  if (isSerial) {
    schedule.threads = 1;
    schedule.spareAxes.clear();
    schedule.squareGroups.clear();
    return;
  }
  if (tasks.busyThreads != tasks.numTasks)
    schedule.runsPerThread = getPartsPerThread(options.machine, work.cycles,
                                               tasks.busyThreads.estimate());
}
