//===- BlockCost.cpp - The estimated time of a step's blocks --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Prebuilt/BlockCost.h"
#include "Prebuilt/BoxCopy.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::prebuilt;

StepAnalysis::StepAnalysis(const StepProblem &problem, const KernelSet &set)
    : problem(problem), set(set), bytes(getInfo(problem.getComputed()).bytes),
      lanes(getLanes(problem.getComputed(), set.machine.registers)) {
  for (Role role : {Lhs, Rhs, Out})
    footprints[role] = static_cast<double>(getInfo(problem.stored[role]).bytes);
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
  constexpr double kLargeShare = 1.0 / 8, kLevel1Bytes = 32 << 10;
  constexpr int64_t kRunBytes = 128;
  for (Role role : {Lhs, Rhs, Out}) {
    if (footprints[role] <
        std::max(kLargeShare * footprints[largest], kLevel1Bytes))
      continue;
    int64_t needed = kRunBytes / getInfo(problem.stored[role]).bytes;
    for (uint8_t loop : byStride[role]) {
      int64_t size = std::min(needed, problem.loops[loop].extent);
      lineSizes[loop] = std::max(lineSizes[loop], size);
      needed = llvm::divideCeilSigned(needed, size);
    }
  }
}

int64_t StepAnalysis::getRun(Role role,
                             const BoundedList<int64_t> &sizes) const {
  int64_t run = 1;
  for (uint8_t loop : byStride[role]) {
    if (std::abs(problem.loops[loop].strides[role]) > run)
      break;
    run *= sizes[loop];
  }
  return run * getInfo(problem.stored[role]).bytes;
}

double prebuilt::getUpdateCycles(const Form &form, Element element) {
  // A core starts two floating-point multiply-adds in each cycle, or one of
  // integers. Each load adds a delay, which the multiply-adds that use it
  // share.
  constexpr double kMultiplyAddCycles = 0.5, kExposedLoadCycles = 0.15,
                   kVectorLoadCycles = 0.8;
  const ElementInfo &info = getInfo(element);
  double parts = info.kind == 'c' ? 2 : 1;
  double arithmetic =
      kMultiplyAddCycles * (info.kind == 'i' ? 2 : parts * parts);
  if (form.kind == Form::Kind::Streaming) {
    const Form::KernelLoop &along = form.loops[std::max(form.lanes, 0)];
    auto loaded =
        static_cast<double>(kNumRoles - 1 - (along.walks[Lhs] == Walk::None) -
                            (along.walks[Rhs] == Walk::None));
    return std::max(arithmetic, loaded * parts * parts * kVectorLoadCycles);
  }
  double loads = 1 / static_cast<double>(form.loops[1].tile) +
                 (form.kind == Form::Kind::Matrix ? 0.5 : 1) /
                     static_cast<double>(form.loops[2].tile);
  return arithmetic + parts * parts * loads * kExposedLoadCycles *
                          (form.kind == Form::Kind::Matrix ? 1 : 2);
}

/// The cycles of one call of a kernel, with its data in the first-level cache.
static double getKernelCycles(const StepAnalysis &step, const Form &form,
                              const std::array<int64_t, kNumLoops> &sizes) {
  // These are in cycles: the latency of a multiply-add, and the cost of
  // starting a register tile, of storing a vector, and of adding up a vector's
  // lanes.
  constexpr double kLatency = 4, kTileCycles = 6, kStoreCycles = 1.5,
                   kLaneSumCycles = 4;
  // Below this many steps, the next tile starts while one waits for its sums.
  constexpr double kOverlappedSteps = 8;
  double updates = 1, steps = 1, vectors = 1, tiles = 1;
  for (auto [slot, loop] : llvm::enumerate(form.loops)) {
    bool isLanes = static_cast<int>(slot) == form.lanes;
    int64_t count =
        isLanes ? llvm::divideCeilSigned(sizes[slot], step.lanes) : sizes[slot];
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
  double latency = steps > kOverlappedSteps * tiles ? kLatency * parts : 1;
  if (form.kind == Form::Kind::Matrix)
    latency = std::max(latency,
                       parts * static_cast<double>(form.loops[1].tile) * 0.75);
  return std::max(updates * getUpdateCycles(form, step.problem.getComputed()),
                  steps * latency) +
         vectors * parts * (sumsLanes ? kLaneSumCycles : kStoreCycles) +
         tiles * (form.lanes < 0 ? 1 : kTileCycles);
}

/// How many times a tensor's block changes, in the order that the blocks have.
/// A short last block counts as its fraction of a full one.
static double countVisits(const StepProblem &problem, const Blocks &blocks,
                          Role role) {
  double visits = 1;
  bool hasMoved = false;
  for (const LoopList *list : {&blocks.inner, &blocks.summed, &blocks.outer}) {
    for (uint8_t index : *list) {
      const Loop &loop = problem.loops[index];
      hasMoved |= loop.strides[role] != 0;
      if (hasMoved)
        visits *= static_cast<double>(loop.extent) /
                  static_cast<double>(blocks.sizes[index]);
    }
  }
  return visits;
}

void prebuilt::orderAndPrice(const StepAnalysis &step, const Form &form,
                             const std::array<int64_t, kNumLoops> &slotSizes,
                             Blocks &blocks) {
  // The cycles to move to a block and call its kernel, and to start its copy.
  constexpr double kBlockCycles = 120, kCopyCycles = 60;
  // Starting a run of addresses costs as much as this many more bytes.
  constexpr double kCachedRunBytes = 32, kMemoryRunBytes = 192;
  // When arithmetic and transfers overlap, this share of the shorter one adds
  // to the time. A written cache line costs this factor more, as it is also
  // read.
  constexpr double kExposedShare = 0.4, kWriteFactor = 1.5;
  const StepProblem &problem = step.problem;

  // The cycles for one visit of each tensor: to copy it, and to bring it in.
  std::array<double, kNumRoles> copying = {}, moving = {};
  double numBlocks = step.work;
  for (int64_t size : slotSizes)
    numBlocks /= static_cast<double>(size);
  for (Role role : {Lhs, Rhs, Out}) {
    int64_t storedBytes = getInfo(problem.stored[role]).bytes;
    auto bytes = static_cast<double>(storedBytes);
    for (uint8_t loop : step.byStride[role])
      bytes *= static_cast<double>(blocks.sizes[loop]);
    auto run = static_cast<double>(step.getRun(role, blocks.sizes));
    moving[role] =
        step.footprints[role] <= step.set.machine.level2Bytes
            ? bytes / kCachedBytesPerCycle * (1 + kCachedRunBytes / run)
            : bytes / kMemoryBytesPerCycle * (1 + kMemoryRunBytes / run);
    moving[role] *= role == Out ? kWriteFactor : 1;
    if (!blocks.placements[role].isPacked)
      continue;
    BoxCopy copy;
    blocks.describeCopy(problem, role, blocks.sizes.begin(), role == Out, copy);
    double cycles = kCopyCycles + copy.plan(storedBytes, step.set);
    copying[role] =
        std::max(cycles, moving[role]) +
        kExposedShare * std::min(cycles, std::exchange(moving[role], 0));
  }
  double arithmetic =
      numBlocks * (kBlockCycles + getKernelCycles(step, form, slotSizes));

  auto price = [&](bool sumsLast) {
    blocks.orderLoops(problem, step.largest, sumsLast);
    double copies = 0, memory = 0;
    for (Role role : {Lhs, Rhs, Out}) {
      double visits = countVisits(problem, blocks, role);
      // A result that is visited again must also be packed again.
      bool returns =
          role == Out && !blocks.inner.empty() && !blocks.summed.empty();
      copies += visits * copying[role] * (returns ? 2 : 1);
      memory += visits * moving[role];
    }
    return copies + std::max(arithmetic, memory) +
           kExposedShare * std::min(arithmetic, memory);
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
