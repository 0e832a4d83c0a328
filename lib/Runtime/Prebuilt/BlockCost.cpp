//===- BlockCost.cpp - The estimated time of a step's blocks --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Prebuilt/BlockCost.h"
#include "Prebuilt/BoxCopy.h"
#include "Prebuilt/LogBlock.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::prebuilt;

StepAnalysis::StepAnalysis(const StepProblem &problem, const KernelSet &set)
    : problem(problem), set(set), bytes(getInfo(problem.getComputed()).bytes),
      lanes(getLanes(problem.getComputed(), set.machine.registers)),
      update(problem.getUpdate()) {
  for (Role role : {Lhs, Rhs, Out})
    footprints[role] = static_cast<double>(problem.getStoredBytes(role));
  for (auto [index, loop] : llvm::enumerate(problem.loops)) {
    work *= static_cast<double>(loop.extent);
    lineSizes.push_back(1);
    for (Role role : {Lhs, Rhs, Out}) {
      if (role == Out ? loop.isSummed : loop.strides[role] == 0)
        continue;
      footprints[role] *= static_cast<double>(loop.extent);
      byStride[role].insertSorted(index, [&](uint8_t other) {
        return std::abs(problem.loops[other].strides[role]);
      });
    }
  }
  largest =
      static_cast<Role>(llvm::max_element(footprints) - footprints.begin());

  // A tensor counts as large if it has at least this fraction of the largest
  // one's bytes, and overflows the first-level cache.
  constexpr double kLargeShare = 1.0 / 8;
  constexpr int64_t kRunBytes = 2 * kLineBytes;
  for (Role role : {Lhs, Rhs, Out}) {
    if (footprints[role] <
        std::max(kLargeShare * footprints[largest], set.machine.level1Bytes))
      continue;
    int64_t needed = kRunBytes / getInfo(problem.stored[role]).bytes /
                     problem.countAdjacent(role);
    for (uint8_t loop : byStride[role]) {
      int64_t size = std::min(needed, problem.loops[loop].extent);
      lineSizes[loop] = std::max(lineSizes[loop], size);
      needed = llvm::divideCeilSigned(needed, size);
    }
  }
}

int64_t StepAnalysis::getRun(Role role,
                             const BoundedList<int64_t> &sizes) const {
  int64_t run = problem.countAdjacent(role);
  for (uint8_t loop : byStride[role]) {
    if (std::abs(problem.loops[loop].strides[role]) > run)
      break;
    run *= sizes[loop];
  }
  return run * getInfo(problem.stored[role]).bytes;
}

double StepAnalysis::getUpdateCycles(const Form &form) const {
  const auto &rates = set.machine.rates.prebuilt;
  double parts = getInfo(problem.getComputed()).kind == 'c' ? 2 : 1;
  double arithmetic = update.cycles * parts * parts;
  if (form.kind == Form::Kind::Streaming) {
    const Form::KernelLoop &along = form.loops[std::max(form.lanes, 0)];
    auto loaded =
        static_cast<double>(kNumRoles - 1 - (along.walks[Lhs] == Walk::None) -
                            (along.walks[Rhs] == Walk::None));
    return std::max(arithmetic,
                    loaded * parts * parts * rates.streamedLoadCycles);
  }
  // A portable dot product keeps its products in one more register.
  auto [shorter, longer] = std::minmax(form.loops[1].tile, form.loops[2].tile);
  if (problem.words && !update.architecture &&
      shorter * longer + shorter + 2 > set.machine.registers.count)
    arithmetic *= set.machine.rates.spillingTileSlowdown;
  // Each load adds a delay, which the multiply-adds that use it share.
  double loads = 1 / static_cast<double>(form.loops[1].tile) +
                 (form.kind == Form::Kind::Matrix ? 0.5 : 1) /
                     static_cast<double>(form.loops[2].tile);
  return arithmetic + parts * parts * loads * rates.exposedLoadCycles *
                          (form.kind == Form::Kind::Matrix ? 1 : 2);
}

/// The cycles of one call of a kernel, with its data in the first-level cache.
static double getKernelCycles(const StepAnalysis &step, const Form &form,
                              const std::array<int64_t, kNumLoops> &sizes) {
  const Rates &rates = step.set.machine.rates;
  double updates = 1, steps = 1, vectors = 1, tiles = 1;
  for (auto [group, loop] : llvm::enumerate(form.loops)) {
    bool isLanes = static_cast<int>(group) == form.lanes;
    int64_t count = isLanes ? llvm::divideCeilSigned(sizes[group], step.lanes)
                            : sizes[group];
    // A remainder along the lanes uses narrower register tiles. Along any other
    // loop, it costs as much as a full tile.
    int64_t rest = count % loop.tile, half = (loop.tile + 1) / 2;
    int64_t groups =
        count / loop.tile + (isLanes ? rest / half + rest % half : rest > 0);
    auto padded = static_cast<double>(isLanes ? count : groups * loop.tile);
    updates *= padded;
    steps *= static_cast<double>(groups);
    if (!loop.isSummed()) {
      vectors *= padded;
      tiles *= static_cast<double>(groups);
    }
  }
  double parts = getInfo(step.problem.getComputed()).kind == 'c' ? 2 : 1;
  bool sumsLanes = form.lanes >= 0 && form.loops[form.lanes].isSummed();
  double latency = steps > rates.prebuilt.overlappedSteps * tiles
                       ? rates.multiplyAddLatency * parts
                       : 1;
  if (form.kind == Form::Kind::Matrix)
    latency =
        std::max(latency, parts * static_cast<double>(form.loops[1].tile) *
                              rates.prebuilt.tileRowCycles);
  return std::max(updates * step.getUpdateCycles(form), steps * latency) +
         vectors * parts *
             (sumsLanes ? rates.prebuilt.laneSumCycles : rates.storeCycles) +
         tiles * (form.lanes < 0 ? 1 : rates.prebuilt.tileCycles);
}

BlockCost::BlockCost(const StepAnalysis &step, const Blocks &blocks) {
  const StepProblem &problem = step.problem;
  const Machine &machine = step.set.machine;
  const Rates &rates = machine.rates;
  std::array<int64_t, kNumLoops> groupSizes;
  double numBlocks = step.work;
  for (auto [group, size] : llvm::enumerate(groupSizes)) {
    size = blocks.getGroupSize(group);
    numBlocks /= static_cast<double>(size);
  }
  arithmetic =
      numBlocks * (rates.prebuilt.blockCycles +
                   getKernelCycles(step, step.getForm(blocks), groupSizes));
  if (problem.semiring == Semiring::Log)
    arithmetic += numBlocks * LogBlock::getCycles(
                                  step.set, step.getForm(blocks), groupSizes);

  for (Role role : {Lhs, Rhs, Out}) {
    int64_t storedBytes = getInfo(problem.stored[role]).bytes;
    auto bytes = static_cast<double>(problem.getStoredBytes(role));
    for (uint8_t loop : step.byStride[role])
      bytes *= static_cast<double>(blocks.sizes[loop]);
    auto run = static_cast<double>(step.getRun(role, blocks.sizes));
    double transfer = step.footprints[role] <= machine.level2Bytes
                          ? bytes / rates.level2BytesPerCycle *
                                (1 + rates.cachedRunBytes / run)
                          : machine.getMemoryCycles(bytes, run);
    transfer *= role == Out ? rates.writeFactor : 1;
    if (!blocks.placements[role].isPacked) {
      moving[role] = transfer;
      continue;
    }
    BoxCopy copy;
    blocks.describeCopy(problem, role, blocks.sizes.begin(), role == Out, copy);
    packing[role] = machine.overlap(
        rates.prebuilt.packCycles + copy.plan(storedBytes, step.set), transfer);
    // Words are made as they are copied, but a conversion is a second pass.
    if (role != Out && !problem.words && problem.needsConversion(role))
      packing[role] += static_cast<double>(blocks.placements[role].span) /
                       static_cast<double>(step.lanes) *
                       (rates.loadCycles + rates.storeCycles);
  }
}

double BlockCost::getCycles(const Machine &machine,
                            const PerRole &visits) const {
  double copies = 0, transfers = 0;
  for (Role role : {Lhs, Rhs, Out}) {
    copies += visits[role] * packing[role];
    transfers += visits[role] * moving[role];
  }
  return copies + machine.overlap(arithmetic, transfers);
}

PerRole prebuilt::countVisits(const StepProblem &problem,
                              const Blocks &blocks) {
  PerRole visits = {1, 1, 1};
  std::array<bool, kNumRoles> hasMoved = {};
  for (const LoopList *list : {&blocks.inner, &blocks.summed, &blocks.outer}) {
    for (uint8_t index : *list) {
      const Loop &loop = problem.loops[index];
      double count = static_cast<double>(loop.extent) /
                     static_cast<double>(blocks.sizes[index]);
      for (Role role : {Lhs, Rhs, Out}) {
        hasMoved[role] |= loop.strides[role] != 0;
        visits[role] *= hasMoved[role] ? count : 1;
      }
    }
  }
  // A packed result that the sum comes back to is copied both in and out.
  if (blocks.placements[Out].isPacked && !blocks.inner.empty() &&
      !blocks.summed.empty())
    visits[Out] *= 2;
  return visits;
}

void prebuilt::orderAndPrice(const StepAnalysis &step, Blocks &blocks) {
  const StepProblem &problem = step.problem;
  BlockCost cost(step, blocks);
  auto price = [&](bool sumsLast) {
    blocks.orderLoops(problem, step.largest, sumsLast);
    return cost.getCycles(step.set.machine, countVisits(problem, blocks));
  };
  // Partial sums must not pass through a type that would round them.
  blocks.cycles = price(/*sumsLast=*/true);
  if (!problem.hasRhs || blocks.summed.empty() || blocks.outer.empty() ||
      problem.needsConversion(Out))
    return;
  if (double cycles = price(/*sumsLast=*/false); cycles < blocks.cycles)
    blocks.cycles = cycles;
  else
    blocks.orderLoops(problem, step.largest, /*sumsLast=*/true);
}
