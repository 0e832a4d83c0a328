//===- Step.cpp - One or two operands on prebuilt kernels -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Prebuilt/Step.h"
#include "Machine/Division.h"
#include "Prebuilt/LogBlock.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::prebuilt;

Step::Step(StepProblem whole, const KernelSet &set, unsigned maxThreads,
           bool maySplitSum)
    : set(set) {
  std::optional<StepProblem> grouped = whole.groupIntoWords(set.dots);
  adopt(std::move(whole));
  if (grouped && blocks.cycles >= set.machine.rates.prebuilt.searchCycles)
    adoptIfFaster(std::move(*grouped));
  cycles = blocks.cycles;
  int64_t threads = getUsefulThreads(set.machine, cycles, maxThreads);
  int64_t pieces =
      maySplitSum ? countLeastPieces(problem, set.machine, blocks, threads) : 1;
  partition =
      choosePartition(problem, set, blocks, threads, pieces, maySplitSum);
  if (partition.pieces > 1)
    splitSum(threads);
  layOutWorkspace();
  span = estimateSpan();
  if (blocks.form && set.table)
    for (bool isScaled : {false, true})
      kernels[isScaled] =
          problem.words ? set.table[getDotIndex(*blocks.form,
                                                *problem.words->dot, isScaled)]
                        : set.getSum(*blocks.form, problem.getComputed(),
                                     problem.getKernelSemiring(), isScaled);
}

void Step::adopt(StepProblem chosen) {
  problem = std::move(chosen);
  blocks = chooseBlocks(problem, set);
  if (blocks.swapsFactors)
    problem.swapFactors();
  swapsFactors ^= blocks.swapsFactors;
}

void Step::adoptIfFaster(StepProblem other) {
  Blocks tried = chooseBlocks(other, set);
  if (tried.cycles >= blocks.cycles)
    return;
  problem = std::move(other);
  blocks = tried;
  swapsFactors = blocks.swapsFactors;
  if (swapsFactors)
    problem.swapFactors();
}

/// Partial sums have a layout of their own, so the blocks are chosen again.
void Step::splitSum(int64_t threads) {
  StepProblem partial = problem, rest = partial.keepPartialSums();
  adopt(std::move(partial));
  int64_t pieces =
      std::min(partition.pieces, blocks.count(problem, blocks.summed));
  partition = choosePartition(problem, set, blocks, threads, pieces,
                              /*mayAddPieces=*/true);
  pieceBytes = static_cast<int64_t>(problem.getPartialSumBytes());
  int64_t stride = pieceBytes / getInfo(problem.getComputed()).bytes;
  rest.loops.push_back({partition.pieces, {stride, 0, 0}, /*isSummed=*/true});
  adding = std::make_unique<Step>(std::move(rest), set, threads,
                                  /*maySplitSum=*/false);
}

std::pair<int64_t, int64_t> Step::getSharedBlocks(Role role,
                                                  int64_t firstOuter) const {
  if (!partition.isShared[role])
    return {0, 0};
  int64_t all = blocks.count(problem, blocks.listFactorLoops(problem, role));
  if (role == Lhs)
    return {0, firstOuter == 0 ? all : 0};
  // The loops that `Rhs` lacks are the innermost of `outer`.
  int64_t outerPerColumn = 1, numOuter = blocks.count(problem, blocks.outer);
  for (uint8_t loop : blocks.outer)
    if (problem.loops[loop].strides[Rhs] == 0)
      outerPerColumn *= blocks.count(problem, loop);
  int64_t perColumn = all / (numOuter / outerPerColumn),
          endOuter = std::min(firstOuter + partition.outerPerRound, numOuter);
  return {firstOuter / outerPerColumn * perColumn,
          endOuter / outerPerColumn * perColumn};
}

void Step::layOutWorkspace() {
  std::array<int64_t, kNumRoles + 3> bytes = {};
  bytes.back() = LogBlock::getScratchBytes(problem, set, blocks);
  for (Role role : {Lhs, Rhs, Out}) {
    if (role == Out || !partition.isShared[role])
      bytes[role] = blocks.getPackedBytes(problem, role);
    if (problem.needsConversion(role))
      bytes[kNumRoles] = bytes[kNumRoles + 1] = std::max(
          bytes[kNumRoles], blocks.placements[role].span *
                                std::max(getInfo(problem.stored[role]).bytes,
                                         getInfo(problem.getComputed()).bytes));
  }
  for (auto [index, size] : llvm::enumerate(bytes))
    scratchOffsets[index + 1] =
        scratchOffsets[index] +
        static_cast<int64_t>(llvm::alignTo(size, kLineBytes));

  commonOffsets[Lhs] = partition.threads * scratchOffsets.back();
  for (Role role : {Lhs, Rhs})
    commonOffsets[role + 1] =
        commonOffsets[role] + getSharedBlocks(role, /*firstOuter=*/0).second *
                                  blocks.getPackedBytes(problem, role);
  commonOffsets.back() = commonOffsets[Out] + partition.pieces * pieceBytes;
}

/// No partition gets around the bandwidth of memory, or makes a core of a
/// sibling thread, so the search for one leaves both out.
double Step::estimateSpan() const {
  if (partition.threads == 1)
    return partition.span;
  double bytes = 0;
  for (Role role : {Lhs, Rhs, Out}) {
    auto own = static_cast<double>(problem.getStoredBytes(role));
    for (const Loop &loop : problem.loops)
      own *= static_cast<double>(loop.strides[role] != 0 ? loop.extent : 1);
    bytes += own;
  }
  return std::max(partition.span,
                  getSharedCycles(set.machine, cycles,
                                  bytes > set.machine.level3Bytes ? bytes : 0,
                                  partition.threads));
}
