//===- SumDetails.cpp - Copies, unrolling and prefetches ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// These decisions depend on the sizes of one cache block, and do not change
// the estimated time. Their thresholds were fitted with the machine model.
//
//===----------------------------------------------------------------------===//

#include "Plan/Blocking.h"
#include "Plan/LineRuns.h"
#include "Search/MapSearch.h"
#include "Search/ScheduleSearch.h"
#include "Search/SumSearch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// Plans a copy with its axes merged, as the emitter will run it. Each folded
/// axis is then expanded into the axes that merged into it, since the emitter
/// does not merge folded axes.
static MapPlan planCopy(const Problem &map, const Machine &machine) {
  Problem merged = map;
  SmallVector<Axes> members;
  for (Axis axis : llvm::seq<Axis>(map.extents.size()))
    members.push_back({axis});
  for (auto [outer, inner] : merged.mergeAxes())
    members[inner].insert(members[inner].begin(), members[outer].begin(),
                          members[outer].end());

  MapPlan plan = findMapPlan(merged, machine).plan;
  for (Axis axis : std::exchange(plan.lanes.folded, {}))
    llvm::append_range(plan.lanes.folded, members[axis]);
  return plan;
}

/// Chooses the axis along which threads divide a shared block. It is the
/// outermost that has many steps, so that they write long runs, or else the one
/// with the most.
static Axis chooseSharingAxis(const Scratch &packing, const AxisSizes &block) {
  constexpr int64_t kManySteps = 16;
  Axis best = kNoAxis;
  int64_t most = 1;
  for (const Axes &group :
       ArrayRef(packing.layout.groups).drop_back(packing.layout.panelWidth > 0))
    for (Axis axis : packing.copy.lanes.dropFolded(group))
      if (int64_t steps =
              std::min(block[axis] / packing.copy.getStep(axis), kManySteps);
          steps > most)
        std::tie(best, most) = std::pair(axis, steps);
  return best;
}

/// Short dot products that advance together read a page out of order, which
/// misleads the prefetchers. If they share no value, each can finish in turn.
static bool shouldSumInTurn(const Problem &problem, const SumPlan &plan,
                            const Machine &machine) {
  constexpr int64_t kMaxSteps = 16;
  const Tile &tile = plan.tile;
  AxisSizes extents = problem.getEstimates();
  auto isStreamed = [&](const Operand &read) {
    return !read.isCached && read.dependsOn(tile.columnAxis) &&
           read.getFootprint(extents) > machine.level2Bytes;
  };
  ArrayRef<Factor> factors = problem.sum->factors;
  return plan.summedAxes == Axes{tile.lanes.axis} && tile.rows == 1 &&
         extents[tile.lanes.axis] <= kMaxSteps * tile.lanes.step &&
         factors.size() == 2 &&
         llvm::all_of(factors, [&](const Factor &factor) {
           return llvm::any_of(factor.reads, isStreamed);
         });
}

namespace {
/// Decides how the micro-kernel runs on one cache block.
class MicroKernelPlanner {
public:
  MicroKernelPlanner(Problem block, SumPlan &plan, const Machine &machine)
      : block(std::move(block)), plan(plan), tile(plan.tile), machine(machine),
        sizes(this->block.getEstimates()),
        summed(getLoops(llvm::filter_to_vector(
            this->block.getSummedAxes(),
            [&](Axis axis) { return !this->block.isInner(axis); }))),
        innermost(summed.empty() ? kNoAxis : summed.back()),
        sumsLanes(this->block.isSummed[tile.lanes.axis]) {}

  void chooseLoops();
  void chooseUnrolling();
  void choosePrefetches();
  /// Spreads so many prefetches from the queue evenly over the block's steps.
  void paceLookahead(int64_t lines);

private:
  Axes getLoops(Axes axes) const {
    return block.orderLoops(tile.lanes.dropFolded(std::move(axes)));
  }
  /// The factors that have a read from memory for which a condition holds.
  AxisSizes findFactors(function_ref<bool(const Operand &)> condition) const;

  Problem block;
  SumPlan &plan;
  Tile &tile;
  const Machine &machine;
  AxisSizes sizes;
  /// The summed loops, outermost first, and the last of them. An inner sum
  /// counts as one step.
  Axes summed;
  Axis innermost;
  bool sumsLanes;
};
} // namespace

void MicroKernelPlanner::chooseLoops() {
  tile.loops = getLoops(block.getParallelAxes());
  // Tiles with the same lanes of the batch share their panels of both factors,
  // so they should follow each other.
  Axis along = tile.lanes.axis;
  if (llvm::all_of(block.sum->factors, [&](const Factor &factor) {
        return factor.dependsOn(along) && factor.reads.front().hasPanels(along);
      }))
    std::stable_partition(tile.loops.begin(), tile.loops.end(),
                          [&](Axis axis) { return axis == along; });
  llvm::append_range(tile.loops, summed);
  llvm::append_range(tile.loops, getLoops(block.getInnerAxes()));
  tile.masksEdges = machine.registers.hasCheapMasks;
}

void MicroKernelPlanner::chooseUnrolling() {
  // A tile of this many vectors leaves few registers and issue slots to spare.
  constexpr int64_t kLargeTile = 16;
  // From this many steps on, such a tile takes two in each iteration. On a core
  // that two threads share, even the loop's own instructions count.
  constexpr int64_t kLongSum = 32;
  auto countVectors = [&](Axis axis, int64_t planned) {
    int64_t step = axis == tile.lanes.axis ? tile.lanes.step : 1;
    return std::clamp<int64_t>(ceilDiv(getLimits(block)[axis], step), 1,
                               planned);
  };
  int64_t updates = countVectors(tile.rowAxis, tile.rows) *
                    countVectors(tile.columnAxis, tile.columns) *
                    getNumParts(block.sum->getType());
  if (tile.sumsInTurn)
    return;
  // An inner sum is repeated only for the two digits of a byte, whose shifts
  // then become constants.
  if (block.sum->subtotal) {
    tile.unroll = 2;
    return;
  }
  bool isLarge = updates >= kLargeTile;
  tile.anchorsReads = isLarge && sizes[innermost] > 2 * tile.getStep(innermost);
  if (isLarge && !sumsLanes && sizes[innermost] >= kLongSum)
    tile.stepsPerIteration = 2;
  else
    tile.unroll = std::clamp<int64_t>(kMaxUnrolledUpdates / updates, 1,
                                      kMaxUnrolledIterations);
}

AxisSizes MicroKernelPlanner::findFactors(
    function_ref<bool(const Operand &)> condition) const {
  AxisSizes found;
  for (auto [index, factor] : llvm::enumerate(block.sum->factors))
    if (llvm::any_of(factor.reads, [&](const Operand &read) {
          return read.buffer && condition(read);
        }))
      found.push_back(static_cast<int64_t>(index));
  return found;
}

void MicroKernelPlanner::choosePrefetches() {
  TilePrefetches &prefetches = tile.prefetches;
  if (!sumsLanes && !block.writes.front().isCached)
    prefetches.resultShares = summed.size() > 1 ? sizes[summed.front()] : 1;

  // The hardware brings vectors from the second-level cache too late for a tile
  // with this many rows. Prefetching pays if the sum is this many times as long
  // as its distance.
  constexpr int64_t kMinRows = 4, kMinDistances = 4;
  int64_t stepsAhead = machine.rates.prefetchSteps;
  if (!sumsLanes && tile.rows >= kMinRows &&
      sizes[innermost] >= kMinDistances * stepsAhead)
    prefetches.aheadFactors = findFactors([&](const Operand &read) {
      return read.dependsOn(tile.lanes.axis) && !read.dependsOn(tile.rowAxis) &&
             read.getFootprint(sizes) > machine.level1Bytes;
    });
  if (!prefetches.aheadFactors.empty())
    prefetches.stepsAhead = stepsAhead;

  if (sumsLanes && tile.rows == 1 && !tile.sumsInTurn &&
      plan.lookahead.capacity == 0 && block.sum->factors.size() == 2)
    prefetches.nextTileFactors = findFactors([&](const Operand &read) {
      int64_t stride = read.getByteStride(tile.columnAxis);
      return !read.isCached && stride >= kLineBytes &&
             stride <= machine.rates.misleadingStrideBytes;
    });
}

void MicroKernelPlanner::paceLookahead(int64_t lines) {
  auto linesPerLoop = static_cast<double>(lines);
  for (Axis axis : block.getAxes())
    if (axis != innermost && !block.isInner(axis))
      linesPerLoop /=
          static_cast<double>(ceilDiv(sizes[axis], tile.getStep(axis)));
  int64_t steps = ceilDiv(sizes[innermost], tile.getStep(innermost));
  auto getLines = [&](int64_t period) {
    return linesPerLoop /
           static_cast<double>(period ? ceilDiv(steps, period) : 1);
  };
  // The period is the longest one whose share of the lines can be prefetched at
  // once without stalling the core.
  int64_t &period = plan.lookahead.period;
  if (linesPerLoop > machine.rates.prefetchBurstLines)
    for (period = tile.stepsPerIteration;
         getLines(2 * period) <= machine.rates.prefetchBurstLines;)
      period *= 2;
  plan.lookahead.lines = static_cast<int64_t>(std::clamp<double>(
      std::ceil(getLines(period)), 1, LookaheadPlan::kMaxLines));
}

/// Chooses what goes into the prefetch queue, and the queue's capacity. Returns
/// the lines that the tiles of one block must take from it.
static int64_t chooseLookahead(const Problem &problem, const Blocking &blocking,
                               SumPlan &plan, std::array<bool, 2> isPrefetched,
                               const Machine &machine) {
  AxisSizes likely = getLikelySizes(blocking.blocks),
            extents = problem.getEstimates();
  auto rowBlocks = static_cast<int64_t>(
      countPieces(getLikelySizes(blocking.tasks.cuts), likely, plan.rowAxes));

  LookaheadPlan &lookahead = plan.lookahead;
  lookahead.includesPackedRows = !blocking.kept.rows.empty();
  if (lookahead.includesPackedRows)
    lookahead.capacity = LineRuns::countLines(
        blocking.getSlotBytes(*plan.packings[plan.getRowFactor()]));
  int64_t linesPerBlock = lookahead.capacity, number = -1;
  for (auto [index, factor] : llvm::enumerate(problem.sum->factors)) {
    for (const Operand &read : factor.reads) {
      ++number;
      if (!isPrefetched[index] ||
          !Traffic(read, machine).isBeyondLevel2(extents))
        continue;
      lookahead.reads.push_back(number);
      // All blocks of rows share the prefetching of the next block of columns.
      LineRuns runs(read, likely);
      bool hasColumns = static_cast<int64_t>(index) == plan.columnFactor;
      linesPerBlock +=
          ceilDiv(runs.countLines(likely), hasColumns ? rowBlocks : 1);
      lookahead.capacity += runs.countLines(blocking.capacities);
    }
  }
  lookahead.capacity =
      std::min(lookahead.capacity,
               static_cast<int64_t>(machine.level2Bytes) / kLineBytes);
  return linesPerBlock;
}

/// Chooses the threads, copies, unrolling and prefetches of `plan`. For a split
/// sum, `problem` and `blocked` have an extra axis that numbers the pieces.
/// Otherwise `blocked` is `plan` itself.
static void chooseBlockDetails(const Problem &problem, SumPlan &blocked,
                               SumPlan &plan, Workload work,
                               std::array<bool, 2> isPrefetched,
                               const SearchOptions &options) {
  const Machine &machine = options.machine;
  Schedule &schedule = blocked.schedule;
  chooseThreads(schedule, problem.extents, work, options,
                [&](ExtentNamer &names) {
                  return Partition(names, problem.extents, schedule);
                });
  plan.schedule.threads = schedule.threads;
  plan.schedule.pointsPerThread = schedule.pointsPerThread;
  plan.schedule.pointsPerExtraThread = schedule.pointsPerExtraThread;
  plan.schedule.runsPerThread = schedule.runsPerThread;

  ExtentNamer names(problem.getPool(), options.getLikelyThreads());
  Blocking blocking(names, problem, blocked);
  Box block = blocking.getAnyBlock();
  for (auto [index, packing] : llvm::enumerate(plan.packings)) {
    if (!packing)
      continue;
    packing->copy = planCopy(blocking.getPacking(index, block), machine);
    if (plan.getSharedFactors()[index])
      packing->sharing.axis =
          chooseSharingAxis(*packing, getLikelySizes(blocking.blocks));
  }
  if (plan.sumBuffer)
    plan.sumBuffer->copy = planCopy(blocking.getEpilogue(block), machine);

  int64_t lines =
      chooseLookahead(problem, blocking, plan, isPrefetched, machine);
  MicroKernelPlanner planner(blocking.getTiles(block), plan, machine);
  planner.chooseLoops();
  planner.chooseUnrolling();
  planner.choosePrefetches();
  if (plan.lookahead.capacity > 0)
    planner.paceLookahead(lines);
}

void codegen::chooseDetails(const Problem &problem, SumPlan &plan,
                            const SumCost::Estimate &estimate,
                            const SearchOptions &options) {
  plan.tile.sumsInTurn = shouldSumInTurn(problem, plan, options.machine);
  int64_t threads = options.getLikelyThreads();
  Workload work{estimate.cycles,
                getMemoryBytes(problem, options.machine, threads)};
  if (plan.splitAxis == kNoAxis)
    return chooseBlockDetails(problem, plan, plan, work, estimate.isPrefetched,
                              options);

  // The number of pieces may follow the threads, so those come first.
  allowThreads(plan.schedule, problem.extents, work, options);
  ExtentNamer names(problem.getPool(), threads);
  SplitSum split(names, problem, plan);
  chooseBlockDetails(split.pieces, split.plan, plan, work,
                     estimate.isPrefetched, options);
  SearchOptions once = options;
  once.count = 1;
  once.isOneLaunch = true;
  // With many threads, nearly all partial sums lie in other cores' caches.
  once.mayBeCached = work.countUsefulThreads(options.machine, threads) <= 2;
  plan.rest = {findSumPlans(split.rest, once).front().plan};
}
