//===- BlockSearch.cpp - Choosing a step's kernel and blocks --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each form of kernel is tried with a few ways to fill its groups. The search
// must take microseconds, so each way is built by rules and priced once, and
// a form is skipped if its arithmetic alone takes longer than the best so far.
//
//===----------------------------------------------------------------------===//

#include "Prebuilt/BlockCost.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::prebuilt;

namespace {
/// How readily a group takes more than one loop, which may force packing.
enum class LoopMerging : uint8_t {
  Never,
  /// It does if it would otherwise be short, if a large tensor needs the loop
  /// to be read in whole cache lines, or if the loop continues the strides of
  /// the group's guide (see `getGuide`).
  IfNeeded,
  Always,
};

/// Builds the blocks for one form.
class BlockBuilder {
public:
  BlockBuilder(const StepAnalysis &step, size_t formIndex);

  /// The cycles of the arithmetic alone, or infinity if the form does not
  /// apply.
  double getLeastCycles() const;
  /// Returns false if merging more readily would give the same blocks.
  bool build(LoopMerging merging, Blocks &blocks);

private:
  bool admits(size_t group, const Loop &loop) const;
  int64_t getGrain(size_t group) const { return step.getGrain(form, group); }
  int64_t getReserve(size_t group) const;
  int64_t getRoom(size_t group) const;
  Role getGuide(size_t group) const;
  bool fill(size_t group, LoopMerging merging, Blocks &blocks);
  uint8_t chooseOneLoop(size_t group, const LoopList &free) const;
  bool findStrides(Role role, Blocks &blocks) const;
  bool gainsByPacking(Role role, const Blocks &blocks) const;

  const StepAnalysis &step;
  const StepProblem &problem;
  const Machine &machine;
  size_t formIndex;
  const Form &form;
  /// Whether the lanes run along long rows of a large factor, each vector of
  /// which is used once, as when a few vectors multiply a wide matrix.
  bool streamsRows = false;
  /// For each group, `available` is the product of the extents of all loops
  /// that it admits. `planned` is its size in a block, or its reserve until it
  /// is filled.
  std::array<int64_t, kNumLoops> available, planned;
  uint64_t taken = 0;
};
} // namespace

BlockBuilder::BlockBuilder(const StepAnalysis &step, size_t formIndex)
    : step(step), problem(step.problem), machine(step.set.machine),
      formIndex(formIndex),
      form(step.set.getFormsFor(problem.getComputed())[formIndex]) {
  for (auto [group, volume] : llvm::enumerate(available)) {
    volume = 1;
    for (const Loop &loop : problem.loops)
      volume *= admits(group, loop) ? loop.extent : 1;
  }
  if (form.lanes != 2 || step.largest == Out ||
      problem.semiring == Semiring::Log ||
      step.footprints[step.largest] <= machine.level2Bytes ||
      (form.kind == Form::Kind::Matrix && available[1] > form.loops[1].tile))
    return;
  const Loop &row = problem.loops[step.byStride[step.largest][0]];
  streamsRows = admits(2, row) && row.strides[step.largest] == 1 &&
                row.extent * step.bytes >= machine.rates.prebuilt.longRowBytes;
}

bool BlockBuilder::admits(size_t group, const Loop &loop) const {
  const Form::KernelLoop &own = form.loops[group];
  return own.isSummed() == loop.isSummed &&
         (own.walks[Lhs] != Walk::None || loop.strides[Lhs] == 0) &&
         (own.walks[Rhs] != Walk::None || loop.strides[Rhs] == 0);
}

double BlockBuilder::getLeastCycles() const {
  double cycles = step.work * step.getUpdateCycles(form);
  for (auto [group, volume] : llvm::enumerate(available)) {
    bool isLanes = static_cast<int>(group) == form.lanes;
    // Another form serves better if a vectorized or tiled loop has extent 1.
    if (volume == 1 &&
        (isLanes ||
         (form.kind != Form::Kind::Streaming && form.loops[group].tile > 1 &&
          form.kind != Form::Kind::MatrixAcrossBatch)))
      return INFINITY;
    int64_t step = isLanes ? this->step.lanes : form.loops[group].tile;
    cycles *= static_cast<double>(llvm::alignTo(volume, step)) /
              static_cast<double>(volume * (isLanes ? step : 1));
  }
  return cycles;
}

/// The size that is set aside for a group while those before it are filled.
int64_t BlockBuilder::getReserve(size_t group) const {
  // This many rows or columns repay packing the other factor.
  constexpr int64_t kMatrixSide = 64;
  // A streaming kernel reads half as many rows at once as the hardware's
  // prefetchers can follow. Its outer loops get room for as many.
  auto streams = static_cast<int64_t>(machine.rates.prefetchedPages / 2);
  const Form::KernelLoop &loop = form.loops[group];
  if (streamsRows && group + 1 == kNumLoops)
    return streams;
  // In `log`, this many terms repay the logarithm that ends each block's sum.
  constexpr int64_t kTermsPerLogarithm = 128;
  if (problem.semiring == Semiring::Log && group + 1 == kNumLoops)
    return kTermsPerLogarithm;
  if (form.kind != Form::Kind::Streaming)
    return group == 0 && form.lanes != 0 ? 1 : kMatrixSide;
  if (loop.tile > 1 || (loop.isSummed() && group + 1 == kNumLoops))
    return std::max(loop.tile, loop.isSummed() ? streams : 1);
  int64_t needed = 1;
  for (auto [index, other] : llvm::enumerate(problem.loops))
    if (group == 0 && admits(group, other) &&
        !admits(std::max(form.lanes, 0), other))
      needed = std::max(needed, step.lineSizes[index]);
  return needed;
}

/// The largest size of a group with which each tensor's block keeps its share
/// of the cache.
int64_t BlockBuilder::getRoom(size_t group) const {
  // A tile's rows of `Lhs` must stay in the first-level cache. Beyond this many
  // steps, a longer sum saves little, and leaves `Rhs` room for few columns.
  constexpr int64_t kMaxRowSteps = 384;
  int64_t room =
      form.kind == Form::Kind::Matrix && group + 1 == kNumLoops
          ? std::min(machine.rates.prebuilt.tileRowBytes / step.bytes,
                     kMaxRowSteps)
          : INT64_MAX;
  if (streamsRows && group + 1 == kNumLoops)
    room = static_cast<int64_t>(machine.rates.prefetchedPages);
  auto kind =
      static_cast<size_t>(streamsRows ? Form::Kind::MatrixOfDots : form.kind);
  for (Role role : {Lhs, Rhs, Out}) {
    if (form.loops[group].walks[role] == Walk::None)
      continue;
    int64_t bytes = step.bytes;
    for (auto [other, loop] : llvm::enumerate(form.loops))
      if (other != group && loop.walks[role] != Walk::None)
        bytes *= planned[other];
    room = std::min(room, static_cast<int64_t>(machine.level2Bytes) / 32 *
                              machine.rates.prebuilt.level2Shares[kind][role] /
                              bytes);
  }
  return std::max(room, getGrain(group));
}

/// A group's *guide* is the tensor whose strides order its loops: the largest
/// that needs the stride 1 along the group, or else the largest that depends on
/// it.
Role BlockBuilder::getGuide(size_t group) const {
  auto getWeight = [&](Role role) {
    return std::pair(form.loops[group].walks[role], step.footprints[role]);
  };
  return std::max({Lhs, Rhs, Out}, [&](Role lhs, Role rhs) {
    return getWeight(lhs) < getWeight(rhs);
  });
}

/// The best loop to be alone in a group. `free` is in the order of the guide.
uint8_t BlockBuilder::chooseOneLoop(size_t group, const LoopList &free) const {
  // From this many tiles or steps on, a longer loop gains little.
  constexpr int64_t kEnough = 8;
  auto getMerit = [&](uint8_t index) {
    const Loop &loop = problem.loops[index];
    bool isDirect = true;
    for (Role role : {Lhs, Rhs, Out})
      isDirect &= form.loops[group].walks[role] != Walk::Unit ||
                  role != getGuide(group) || loop.strides[role] == 1;
    bool isOuter = getGrain(group) == 1 && !loop.isSummed;
    return std::tuple(isDirect, isOuter && step.lineSizes[index] > 1,
                      std::min(loop.extent, kEnough * getGrain(group)));
  };
  return *llvm::max_element(free, [&](uint8_t lhs, uint8_t rhs) {
    return getMerit(lhs) < getMerit(rhs);
  });
}

/// Returns whether loops that the group had room for were left out.
bool BlockBuilder::fill(size_t group, LoopMerging merging, Blocks &blocks) {
  // A group with fewer indices than this wastes much of a kernel's time.
  constexpr int64_t kShortGroup = 32;
  Role guide = getGuide(group);
  auto getStride = [&](uint8_t loop) {
    return problem.loops[loop].strides[guide];
  };
  LoopList free;
  for (auto [index, loop] : llvm::enumerate(problem.loops))
    if (!(taken >> index & 1) && admits(group, loop))
      free.insertSorted(index, [&](uint8_t other) {
        return static_cast<uint64_t>(std::abs(getStride(other))) - 1;
      });
  size_t numFree = free.size();
  int64_t room = getRoom(group), volume = 1;
  if (merging == LoopMerging::Never && numFree > 1) {
    uint8_t only = chooseOneLoop(group, free);
    free.clear();
    free.push_back(only);
  } else {
    // Other tensors' innermost loops come first, even beyond the room.
    for (uint8_t loop : free)
      if (volume * step.lineSizes[loop] <= 2 * room)
        volume *= blocks.sizes[loop] = step.lineSizes[loop];
  }

  LoopList &own = blocks.groups[group];
  int64_t next = 0;
  for (uint8_t loop : free) {
    int64_t &size = blocks.sizes[loop], extent = problem.loops[loop].extent;
    bool isWanted = own.empty() || size > 1 || merging == LoopMerging::Always ||
                    getStride(loop) == next ||
                    volume < std::max(kShortGroup, 2 * getGrain(group));
    if (int64_t others = volume / size, most = room / others;
        isWanted && most > size) {
      // The pieces are of about equal size, and of whole tiles where they can
      // be.
      int64_t grain = others == 1 ? getGrain(group) : 1;
      int64_t count = llvm::divideCeilSigned(
          extent, std::max(most / grain, int64_t(1)) * grain);
      size = std::min<int64_t>(
          extent, llvm::alignTo(llvm::divideCeil(extent, count), grain));
      volume = others * size;
    }
    if (size == 1)
      continue;
    own.push_back(loop);
    taken |= uint64_t(1) << loop;
    next = getStride(loop) * extent;
  }
  planned[group] = volume;
  return own.size() < numFree;
}

/// Sets a tensor's strides in place, or returns false if it cannot be used so.
bool BlockBuilder::findStrides(Role role, Blocks &blocks) const {
  for (auto [group, loops] : llvm::enumerate(blocks.groups)) {
    if (loops.empty())
      continue;
    int64_t stride = problem.loops[loops[0]].strides[role], next = stride;
    if (form.loops[group].walks[role] == Walk::Unit && stride != 1)
      return false;
    for (uint8_t loop : loops) {
      if (problem.loops[loop].strides[role] != next)
        return false;
      // In a short last block, the next loop would not continue this one.
      if (next != 0 && loop != loops.back() &&
          problem.loops[loop].extent % blocks.sizes[loop] != 0)
        return false;
      next *= blocks.sizes[loop];
    }
    blocks.placements[role].strides[group] = stride;
  }
  return true;
}

/// Whether to pack a factor that could be read in place. That pays if the
/// micro-kernel rereads it often, and its steps lie far apart or its vectors
/// may straddle cache lines.
bool BlockBuilder::gainsByPacking(Role role, const Blocks &blocks) const {
  // A block that is not small repays packing if it is read this many times.
  constexpr int64_t kManyPasses = 6;
  // Steps that are this many bytes apart each touch lines of their own.
  constexpr int64_t kFarBytes = 4 * kLineBytes;
  if (role == Out || form.kind == Form::Kind::Streaming)
    return false;
  size_t own = role == Lhs ? 1 : 2, other = 3 - own;
  int64_t reuse = role == Rhs && form.kind == Form::Kind::Matrix
                      ? available[other]
                      : planned[other];
  bool isBroadcast = form.kind == Form::Kind::Matrix && role == Lhs;
  return reuse >= (isBroadcast ? 2 : kManyPasses) * getGrain(other) &&
         planned[own] * planned[3] * (form.lanes == 0 ? planned[0] : 1) *
                 step.bytes >
             machine.rates.prebuilt.smallBlockBytes &&
         (!isBroadcast ||
          std::abs(blocks.placements[role].strides[3]) * step.bytes >
              kFarBytes);
}

bool BlockBuilder::build(LoopMerging merging, Blocks &blocks) {
  blocks.form = formIndex;
  blocks.sizes.clear();
  for (size_t loop = 0; loop < problem.loops.size(); ++loop)
    blocks.sizes.push_back(1);
  for (size_t group = 0; group < kNumLoops; ++group) {
    blocks.groups[group].clear();
    planned[group] = std::min(available[group], getReserve(group));
  }

  // The lanes are filled first, but a matrix product's sum before even those.
  taken = 0;
  size_t first =
      form.lanes < 0 || (form.kind == Form::Kind::Matrix && !streamsRows)
          ? kNumLoops - 1
          : form.lanes;
  bool leavesLoops = fill(first, merging, blocks);
  for (size_t group = kNumLoops; group-- > 0;) {
    // The outer loops of a kernel have any strides, and one loop each is
    // enough.
    bool isOuter = getGrain(group) == 1 && group + 1 < kNumLoops;
    if (group != first)
      leavesLoops |=
          fill(group,
               isOuter && merging != LoopMerging::Always ? LoopMerging::Never
                                                         : merging,
               blocks);
  }

  for (Role role : {Lhs, Rhs, Out}) {
    blocks.placements[role] = {};
    if ((role != Rhs || problem.hasRhs) &&
        (problem.needsConversion(role) || !findStrides(role, blocks) ||
         gainsByPacking(role, blocks)))
      blocks.layOutPacked(problem, form, role);
  }
  orderAndPrice(step, blocks);
  return leavesLoops;
}

/// A plain copy has no kernel of its own. Its blocks grow along the innermost
/// loops of the source and the destination in turn.
static Blocks chooseCopyBlocks(const StepAnalysis &step) {
  // The block of either tensor takes this share of the second-level cache.
  constexpr int64_t kBlocksInCache = 16;
  const StepProblem &problem = step.problem;
  int64_t bytes = getInfo(problem.stored[Out]).bytes;
  Blocks blocks;
  for (size_t loop = 0; loop < problem.loops.size(); ++loop)
    blocks.sizes.push_back(1);
  int64_t room = static_cast<int64_t>(step.set.machine.level2Bytes) /
                 kBlocksInCache / bytes,
          volume = 1;
  for (bool grows = true; grows && 2 * volume <= room;) {
    grows = false;
    Role role = step.getRun(Lhs, blocks.sizes) < step.getRun(Out, blocks.sizes)
                    ? Lhs
                    : Out;
    for (Role tried : {role, Out})
      for (uint8_t loop : step.byStride[tried]) {
        int64_t &size = blocks.sizes[loop], extent = problem.loops[loop].extent;
        if (grows || size == extent)
          continue;
        volume /= size;
        volume *= size = std::min(2 * size, extent);
        grows = true;
      }
  }
  for (uint8_t loop : step.byStride[Out])
    if (blocks.sizes[loop] > 1)
      blocks.groups[0].push_back(loop);
  blocks.orderLoops(problem, Out, /*sumsLast=*/true);
  const Rates &rates = step.set.machine.rates;
  bool isBeyondLevel2 = step.footprints[Out] > rates.beyondLevel2Multiple *
                                                   step.set.machine.level2Bytes;
  blocks.cycles =
      2 * step.footprints[Out] /
      (isBeyondLevel2 ? rates.memoryBytesPerCycle : rates.level2BytesPerCycle);
  return blocks;
}

Blocks prebuilt::chooseBlocks(const StepProblem &problem,
                              const KernelSet &set) {
  StepAnalysis step(problem, set);
  if (problem.isPlainCopy())
    return chooseCopyBlocks(step);

  Blocks best, tried;
  best.cycles = INFINITY;
  auto tryForm = [&](const StepAnalysis &analysis, size_t form) {
    BlockBuilder builder(analysis, form);
    double least = builder.getLeastCycles();
    for (LoopMerging merging :
         {LoopMerging::Never, LoopMerging::IfNeeded, LoopMerging::Always}) {
      if (least >= best.cycles ||
          best.cycles < set.machine.rates.prebuilt.searchCycles)
        break;
      bool leavesLoops = builder.build(merging, tried);
      tried.swapsFactors = &analysis != &step;
      if (tried.cycles < best.cycles)
        best = tried;
      if (!leavesLoops)
        break;
    }
  };

  // Scalar code always applies, and is good enough for tiny steps.
  const Forms &forms = set.getFormsFor(problem.getComputed());
  auto tryForms = [&](const StepAnalysis &analysis, auto isTried) {
    for (auto [index, form] : llvm::enumerate(forms))
      if (isTried(form) && analysis.problem.hasKernel(form))
        tryForm(analysis, index);
  };
  tryForms(step, [](const Form &form) { return form.lanes < 0; });
  tryForms(step, [](const Form &form) { return form.lanes >= 0; });
  if (problem.hasRhs &&
      best.cycles >= set.machine.rates.prebuilt.searchCycles) {
    StepProblem swapped = problem;
    swapped.swapFactors();
    tryForms(StepAnalysis(swapped, set), [](const Form &form) {
      return llvm::any_of(form.loops, [](const Form::KernelLoop &loop) {
        return loop.walks[Lhs] != loop.walks[Rhs];
      });
    });
  }
  return best;
}
