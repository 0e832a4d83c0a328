//===- ChainSearch.cpp - Choosing the tasks of a chain --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Search/ChainSearch.h"
#include "Problem/Chaining.h"

#include "Search/ScheduleSearch.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// The most rows that a task should take for the sake of its products. Very
/// long rows need no more than make up for what every task reads again.
static double getAffordableRows(const Kernel &chain) {
  // So many bytes are one core's share of a typical L3 cache.
  constexpr double kAffordableBytes =
      double{kTypicalLevel3Bytes} / Topology().coresPerLevel3;
  double common = 0;
  for (auto [nest, axes] : llvm::zip(chain.nests, chain.shared)) {
    AxisSizes sizes = nest.getEstimates();
    for (Axis axis : axes)
      sizes[axis] = 1;
    for (const Operand *operand : nest.getOperands())
      if (!operand->dependsOn(axes.back()))
        common += operand->getFootprint(sizes);
  }
  return std::max(kAffordableBytes, common / 2) /
         std::max(static_cast<double>(getIntermediateBytes(chain).estimate()),
                  1.0);
}

ChainPlan codegen::draftChainPlan(const Kernel &chain, const Machine &machine) {
  // If the innermost shared axis gives a product its rows, a task takes enough
  // of them that reading the other factor again, as the keys of an attention,
  // costs little. The same goes for reading the partial sums of a carried sum.
  constexpr int64_t kMinRows = 24;
  ChainPlan plan;
  for (auto [nest, axes] : llvm::zip(chain.nests, chain.shared))
    if (isCarried(nest, axes) ||
        (nest.sum && llvm::any_of(nest.sum->factors,
                                  [axis = axes.back()](const Factor &factor) {
                                    return !factor.dependsOn(axis);
                                  })))
      plan.minIndices = kMinRows;
  plan.taskBytes = static_cast<int64_t>(machine.getResidentBytes());
  return plan;
}

/// Chooses the grain of the innermost shared axis, given that a task has room
/// for `room` of its indices. Whole register tiles should fit in it, whatever
/// the steps choose.
static int64_t chooseGrain(int64_t room) {
  // `kRoundSize` is a multiple of the usual vector widths and tile heights. It
  // is used if rounding to it changes a task by an eighth at most.
  constexpr int64_t kRoundSize = 48, kSmallGrain = 8;
  return room >= 8 * kRoundSize    ? kRoundSize
         : room >= 2 * kSmallGrain ? kSmallGrain
                                   : 1;
}

double codegen::estimateChainCycles(const Kernel &chain,
                                    const Machine &machine) {
  // The steps are not planned yet, so each vector counts as one cycle.
  double cycles = 0;
  for (const Problem &nest : chain.nests)
    cycles += getVolume(nest.getEstimates(), nest.getAxes()) /
              static_cast<double>(nest.getMaxLanes(machine.registers.bytes));
  return cycles;
}

/// The bytes, for each shared index, of the inputs whose rows several nests
/// read.
static double getRereadBytes(const Kernel &chain) {
  DenseMap<Value, const Problem *> firstReaders;
  DenseSet<Value> counted;
  double bytes = 0;
  for (auto [nest, axes] : llvm::zip(chain.nests, chain.shared)) {
    counted.insert(nest.writes.front().buffer);
    AxisSizes sizes = nest.getEstimates();
    for (Axis axis : axes)
      sizes[axis] = 1;
    for (const Operand *read : nest.getOperands())
      if (read->buffer && read->dependsOn(axes.back()) &&
          !llvm::is_contained(axes, read->getOrder().back()) &&
          firstReaders.try_emplace(read->buffer, &nest).first->second !=
              &nest &&
          counted.insert(read->buffer).second)
        bytes += read->getFootprint(sizes);
  }
  return bytes;
}

/// Makes the tasks so small that rows which are read again stay in the cache,
/// if those are larger than the intermediates, as in an argmax.
static void keepInputsResident(const Kernel &chain, ChainPlan &plan) {
  // With fewer rows, a task could not fill the register tile of a reduction.
  constexpr double kMinRows = 8;
  auto room = static_cast<double>(plan.taskBytes);
  auto own = static_cast<double>(getIntermediateBytes(chain).estimate());
  if (double reread = getRereadBytes(chain); reread > own && own > 0)
    plan.taskBytes = static_cast<int64_t>(
        std::min(room, own * std::max(room / reread, kMinRows)));
}

ChainPlan codegen::planChainTasks(const Kernel &chain,
                                  const SearchOptions &options) {
  ChainPlan plan = draftChainPlan(chain, options.machine);
  // Fewer rows than these would leave a register tile mostly empty.
  constexpr double kFewestRows = 4;
  plan.minIndices = static_cast<int64_t>(
      std::min(static_cast<double>(plan.minIndices),
               std::max(getAffordableRows(chain), kFewestRows)));
  // A matrix product gains more from large tasks, which share its other factor.
  if (plan.minIndices == 1)
    keepInputsResident(chain, plan);
  Shape extents = getSharedExtents(chain);
  Schedule &schedule = plan.schedule;
  schedule.bounds.assign(extents.size(), kWhole);
  schedule.grains.assign(extents.size(), 1);
  schedule.grains.back() = chooseGrain(
      std::min(plan.getBounds(chain).back().estimate(),
               extents.back().estimate() / options.getLikelyThreads()));
  // If only this axis is long, whole grains must not give the first thread more
  // than this multiple of an equal share.
  constexpr double kMaxImbalance = 1.125;
  if (int64_t share = std::max<int64_t>(
          ceilDiv(extents.back().estimate(), options.getLikelyThreads()), 1);
      options.threads != 1 &&
      llvm::all_of(llvm::drop_end(extents),
                   [](Extent extent) { return extent.estimate() == 1; }) &&
      static_cast<double>(roundUp(share, schedule.grains.back())) >
          kMaxImbalance * static_cast<double>(share))
    schedule.grains.back() = 1;
  if (options.threads != 1)
    schedule.spareAxes = llvm::to_vector(llvm::seq<Axis>(1, extents.size()));

  Workload work{estimateChainCycles(chain, options.machine)};
  chooseThreads(schedule, extents, work, options, [&](ExtentNamer &names) {
    return plan.getTasks(names, chain);
  });
  // Each run has its own partial sums, which one thread adds up in the end.
  constexpr int64_t kMaxCarryingRuns = 4;
  if (!findCarriedNests(chain).empty())
    schedule.runsPerThread = std::min(schedule.runsPerThread, kMaxCarryingRuns);
  return plan;
}
