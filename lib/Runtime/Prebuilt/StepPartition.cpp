//===- StepPartition.cpp - How threads share a step -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The search starts from the blocks that suit one thread. While the threads'
// shares are unequal, it tries a cut of each of the kernel's loops and more
// pieces of the sum, and keeps whichever shortens the estimated span most. The
// tasks so become as square as the costs of packing ask for.
//
//===----------------------------------------------------------------------===//

#include "Prebuilt/StepPartition.h"
#include "EvenShares.h"
#include "Machine/Division.h"
#include "Prebuilt/BlockCost.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::prebuilt;

/// Shares count as equal if the largest is at most this multiple of the mean.
constexpr double kTolerableImbalance = 1.1;

/// A smaller gain than this factor is within the error of an estimate.
constexpr double kLeastGain = 1.02;

/// Each thread keeps its partial sums within its L2 cache. One thread may use
/// as much as two, which a core still finds close by.
static double getMaxPartialBytes(const Machine &machine, int64_t threads) {
  return machine.level2Bytes * std::max(static_cast<double>(threads),
                                        machine.rates.beyondLevel2Multiple);
}

int64_t prebuilt::countLeastPieces(const StepProblem &problem,
                                   const Machine &machine, const Blocks &blocks,
                                   int64_t threads) {
  if (blocks.summed.empty())
    return 1;
  int64_t summed = blocks.count(problem, blocks.summed);
  auto fits = [&, bytes = problem.getPartialSumBytes()](int64_t pieces,
                                                        int64_t caches) {
    return static_cast<double>(pieces) * bytes <=
           getMaxPartialBytes(machine, caches);
  };
  // If accuracy needs fewer pieces than there are threads, cutting the result
  // may be the cheaper way to occupy the rest.
  int64_t pieces = countPiecesForAccuracy(static_cast<double>(summed), 1);
  if (pieces > threads)
    pieces = countPiecesForAccuracy(static_cast<double>(summed), threads);
  if (pieces > 1 && fits(pieces, threads))
    return pieces;
  auto dividesEvenly = [&](int64_t count) {
    return static_cast<double>(llvm::alignTo(count, threads)) <=
           kTolerableImbalance * static_cast<double>(count);
  };
  return !dividesEvenly(blocks.countResultBlocks(problem)) &&
                 dividesEvenly(summed) && fits(threads, /*caches=*/1)
             ? threads
             : 1;
}

namespace {
/// A partition, and the work of its busiest thread over the mean.
struct PricedPartition : StepPartition {
  double imbalance = 1;
};

/// Prices the partitions of blocks whose sizes are fixed.
class PartitionCost {
public:
  PartitionCost(const StepAnalysis &step, const Blocks &blocks,
                int64_t threads);

  /// The best partition with so many pieces, with or without shared factors.
  PricedPartition getBest(int64_t pieces) const;

private:
  PricedPartition price(int64_t pieces, std::array<bool, 2> isShared,
                        int64_t outerPerRound) const;
  double getWorkBefore(int64_t task) const;
  int64_t countTasksPerVisit(Role role) const;
  bool canShare(Role role) const;
  double getSharedBytes(Role role) const;

  const StepProblem &problem;
  const Machine &machine;
  const Blocks &blocks;
  int64_t threads, numInner, numOuter, numSummed;
  BlockCost cost;
  PerRole visits;
};
} // namespace

PartitionCost::PartitionCost(const StepAnalysis &step, const Blocks &blocks,
                             int64_t threads)
    : problem(step.problem), machine(step.set.machine), blocks(blocks),
      threads(threads), numInner(blocks.count(problem, blocks.inner)),
      numOuter(blocks.count(problem, blocks.outer)),
      numSummed(blocks.count(problem, blocks.summed)), cost(step, blocks),
      visits(countVisits(problem, blocks)) {}

/// The fraction of the result that lies in the blocks before some block. As the
/// last block along a loop is shorter, no later range of as many holds more.
double PartitionCost::getWorkBefore(int64_t task) const {
  double fraction = 0;
  for (const LoopList *list : {&blocks.inner, &blocks.outer}) {
    for (uint8_t loop : *list) {
      int64_t extent = problem.loops[loop].extent, size = blocks.sizes[loop],
              count = blocks.count(problem, loop), start = task % count * size;
      task /= count;
      fraction =
          (static_cast<double>(start) +
           fraction * static_cast<double>(std::min(size, extent - start))) /
          static_cast<double>(extent);
    }
  }
  return fraction + static_cast<double>(task);
}

/// The successive tasks that use a block of a factor while it is in the cache.
int64_t PartitionCost::countTasksPerVisit(Role role) const {
  int64_t tasks = 1;
  for (const LoopList *list : {&blocks.inner, &blocks.summed, &blocks.outer}) {
    for (uint8_t loop : *list) {
      if (problem.loops[loop].strides[role] != 0)
        return tasks;
      tasks *= list == &blocks.summed ? 1 : blocks.count(problem, loop);
    }
  }
  return tasks;
}

/// A shared block is known by its place in the factor, so its layout must not
/// depend on the edge of any other loop.
bool PartitionCost::canShare(Role role) const {
  if (!problem.hasRhs || !blocks.placements[role].isPacked)
    return false;
  uint64_t packed = blocks.getPackedLoops(role);
  for (auto [index, loop] : llvm::enumerate(problem.loops))
    if ((packed >> index & 1) && loop.strides[role] == 0 &&
        blocks.sizes[index] < loop.extent)
      return false;
  return true;
}

double PartitionCost::getSharedBytes(Role role) const {
  return static_cast<double>(blocks.getPackedBytes(problem, role)) *
         static_cast<double>(
             blocks.count(problem, blocks.listFactorLoops(problem, role)));
}

PricedPartition PartitionCost::price(int64_t pieces,
                                     std::array<bool, 2> isShared,
                                     int64_t outerPerRound) const {
  const Rates &rates = machine.rates;
  auto real = [](int64_t count) { return static_cast<double>(count); };
  int64_t rounds = llvm::divideCeilSigned(numOuter, outerPerRound),
          perPiece = numInner * outerPerRound, tasks = pieces * perPiece,
          team = std::min(threads, tasks);

  // A part packs its first block of `Rhs` anew, so it should hold all the tasks
  // that use that block.
  bool packsRhs = blocks.placements[Rhs].isPacked && !isShared[Rhs];
  int64_t partsPerThread =
      std::min(getPartsPerThread(machine, blocks.cycles / real(rounds), team),
               std::max<int64_t>(tasks / (packsRhs ? numInner : 1) / team, 1));
  int64_t parts = team * partsPerThread;

  // A thread that is done steals, and so ends at most one part after the mean.
  auto getWork = [&](int64_t count) {
    return (real(count / perPiece) * getWorkBefore(perPiece) +
            getWorkBefore(count % perPiece)) *
           real(llvm::divideCeilSigned(numSummed, pieces)) / real(numSummed);
  };
  int64_t perThread = llvm::divideCeilSigned(tasks, team),
          perPart = llvm::divideCeilSigned(tasks, parts);
  double share =
      real(rounds) * std::min(getWork(perThread),
                              getWork(tasks) / real(team) + getWork(perPart));

  BlockCost own = cost;
  PerRole ownVisits = visits;
  double sharedPacking = 0;
  for (Role role : {Lhs, Rhs}) {
    // A thread pays in full for a visit that it shares with its neighbour.
    int64_t reuse = countTasksPerVisit(role);
    ownVisits[role] *= real(countPeriodsInShare(perThread, reuse)) *
                       real(reuse) / real(perThread);
    if (!isShared[role])
      continue;
    int64_t packs =
                blocks.count(problem, blocks.listFactorLoops(problem, role)),
            launches = role == Rhs ? rounds : 1;
    sharedPacking +=
        std::exchange(own.packing[role], 0) *
        real(launches * llvm::divideCeilSigned(packs, launches * team));
    own.moving[role] =
        real(blocks.getPackedBytes(problem, role)) / rates.memoryBytesPerCycle;
  }

  double span = share * own.getCycles(machine, ownVisits) + sharedPacking +
                real(rounds) * (sharedPacking > 0 ? 2 : 1) * rates.launchCycles;
  if (pieces > 1)
    span += getAddingCycles(
        machine, real(pieces) * problem.getPartialSumBytes(), threads);
  return {{team, parts, pieces, isShared, outerPerRound, span},
          share * real(threads)};
}

PricedPartition PartitionCost::getBest(int64_t pieces) const {
  PricedPartition best = price(pieces, {}, numOuter);
  double room = getSharedPackingBytes(machine, threads);
  if (room == 0)
    return best;
  auto consider = [&](std::array<bool, 2> isShared, int64_t outerPerRound) {
    PricedPartition tried = price(pieces, isShared, outerPerRound);
    if (tried.span * kLeastGain < best.span)
      best = tried;
  };
  // A *column* is all the blocks of `Rhs` that one block of the result needs.
  // A round holds whole columns, with all the tasks that use them.
  auto considerRhs = [&](bool sharesLhs, double left) {
    int64_t columns = 1;
    for (uint8_t loop : blocks.outer)
      if (problem.loops[loop].strides[Rhs] != 0)
        columns *= blocks.count(problem, loop);
    auto most = static_cast<int64_t>(static_cast<double>(columns) *
                                     std::min(left / getSharedBytes(Rhs), 1.0));
    if (most > 0)
      consider({sharesLhs, true},
               numOuter / columns *
                   llvm::divideCeilSigned(
                       columns, llvm::divideCeilSigned(columns, most)));
  };
  bool mayShareRhs = canShare(Rhs);
  if (mayShareRhs)
    considerRhs(/*sharesLhs=*/false, room);
  if (canShare(Lhs) && getSharedBytes(Lhs) <= room) {
    consider({true, false}, numOuter);
    if (mayShareRhs)
      considerRhs(/*sharesLhs=*/true, room - getSharedBytes(Lhs));
  }
  return best;
}

/// Cuts the outermost loop of a group into at most `count` blocks. No other
/// loop could be cut without a tensor in place having to be packed. Returns
/// false if the blocks would be no smaller.
static bool cutGroup(const StepAnalysis &step, size_t group, int64_t count,
                     Blocks &blocks) {
  const StepProblem &problem = step.problem;
  const Form &form = step.getForm(blocks);
  LoopList &loops = blocks.groups[group];
  uint8_t loop = loops.back();
  auto size = static_cast<int64_t>(
      llvm::alignTo(llvm::divideCeil(problem.loops[loop].extent, count),
                    loops.size() > 1 ? 1 : step.getGrain(form, group)));
  if (size >= blocks.sizes[loop])
    return false;
  blocks.sizes[loop] = size;
  if (size == 1)
    loops.take(loops.size() - 1);
  for (Role role : {Lhs, Rhs, Out})
    if (blocks.placements[role].isPacked)
      blocks.layOutPacked(problem, form, role);
  blocks.orderLoops(problem, step.largest, /*sumsLast=*/blocks.inner.empty());
  return true;
}

/// Calls `tryCount` with some larger values for `count`, which is a factor of
/// `total`. They bring the total nearer to a multiple of `takers`.
template <typename Callback>
static void proposeCounts(int64_t count, int64_t total, int64_t takers,
                          Callback tryCount) {
  // The search tries this many multiples, as whole tiles may not fit the first.
  constexpr int64_t kMultiples = 3;
  // Doubling leaves the other loops their turn while the total is far too low.
  if (2 * total <= takers)
    return tryCount(2 * count);
  int64_t others = total / count, last = count;
  for (int64_t more = 1; more <= kMultiples; ++more) {
    last = std::max((total / takers + more) * takers / others, last + 1);
    tryCount(last);
  }
}

/// The blocks of a plain copy are so small that any useful thread gets many.
static StepPartition partitionCopy(const StepProblem &problem,
                                   const Machine &machine, const Blocks &blocks,
                                   int64_t threads) {
  StepPartition partition;
  int64_t tasks = blocks.countResultBlocks(problem);
  partition.threads = std::min(threads, tasks);
  partition.parts = std::min(
      tasks, partition.threads *
                 getPartsPerThread(machine, blocks.cycles, partition.threads));
  partition.outerPerRound = tasks;
  partition.span = blocks.cycles / static_cast<double>(partition.threads) +
                   machine.rates.launchCycles;
  return partition;
}

StepPartition prebuilt::choosePartition(const StepProblem &problem,
                                        const KernelSet &set, Blocks &blocks,
                                        int64_t threads, int64_t pieces,
                                        bool mayAddPieces) {
  if (threads == 1)
    return {/*threads=*/1,
            /*parts=*/1,     pieces,
            /*isShared=*/{}, blocks.count(problem, blocks.outer),
            blocks.cycles};
  if (!blocks.form)
    return partitionCopy(problem, set.machine, blocks, threads);

  StepAnalysis step(problem, set);
  auto mostPieces = static_cast<int64_t>(
      getMaxPartialBytes(set.machine, threads) / problem.getPartialSumBytes());
  PricedPartition best = PartitionCost(step, blocks, threads).getBest(pieces);
  for (bool gains = true; gains && best.imbalance > kTolerableImbalance;) {
    const Blocks start = blocks;
    pieces = best.pieces;
    int64_t tasks = pieces * start.countResultBlocks(problem),
            summed = start.count(problem, start.summed);
    double spanToBeat = best.span / kLeastGain;
    gains = false;
    auto consider = [&](const Blocks &tried, int64_t triedPieces) {
      PricedPartition priced =
          PartitionCost(step, tried, threads).getBest(triedPieces);
      if (priced.span >= spanToBeat)
        return;
      best = priced;
      spanToBeat = priced.span;
      blocks = tried;
      gains = true;
    };

    for (size_t group = 0; group < kNumLoops; ++group) {
      if (start.groups[group].empty())
        continue;
      // Shorter blocks of the sum can only make its pieces more equal.
      uint8_t loop = start.groups[group].back();
      bool isSummed = problem.loops[loop].isSummed;
      if (isSummed && summed % pieces == 0)
        continue;
      proposeCounts(start.count(problem, loop), isSummed ? summed : tasks,
                    isSummed ? pieces : threads, [&](int64_t count) {
                      Blocks tried = start;
                      if (cutGroup(step, group, count, tried))
                        consider(tried, pieces);
                    });
    }
    if (int64_t most = std::min(summed, mostPieces);
        mayAddPieces && pieces < most)
      proposeCounts(pieces, tasks, threads, [&](int64_t count) {
        consider(start, std::min(count, most));
      });
  }
  return best;
}
