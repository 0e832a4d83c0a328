//===- BlockSearch.cpp - Choosing a step's kernel and blocks --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each form of kernel is tried with a few ways to fill its slots. The search
// must take microseconds, so each way is built by rules and priced once, and
// a form is skipped if its arithmetic alone takes longer than the best so far.
//
//===----------------------------------------------------------------------===//

#include "Machine/CacheLine.h"
#include "Prebuilt/BlockCost.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::prebuilt;

namespace {
/// How readily a slot takes more than one loop, which may force packing.
enum class LoopMerging : uint8_t {
  Never,
  /// It does if it would otherwise be short, if a large tensor needs the loop
  /// to be read in whole cache lines, or if the loop continues the strides of
  /// the slot's guide (see `getGuide`).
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
  bool admits(size_t slot, const Loop &loop) const;
  int64_t getGrain(size_t slot) const;
  int64_t getReserve(size_t slot) const;
  int64_t getRoom(size_t slot) const;
  Role getGuide(size_t slot) const;
  bool fill(size_t slot, LoopMerging merging, Blocks &blocks);
  uint8_t chooseOneLoop(size_t slot, const LoopList &free) const;
  bool findStrides(Role role, Blocks &blocks) const;
  bool gainsByPacking(Role role, const Blocks &blocks) const;
  void layOutPacked(Role role, Blocks &blocks) const;

  const StepAnalysis &step;
  const StepProblem &problem;
  size_t formIndex;
  const Form &form;
  /// Whether the lanes run along long rows of a large factor, each vector of
  /// which is used once, as when a few vectors multiply a wide matrix.
  bool streamsRows = false;
  /// For each slot, `available` is the product of the extents of all loops that
  /// it admits. `planned` is its size in a block, or its reserve until it is
  /// filled.
  std::array<int64_t, kNumLoops> available, planned;
  uint64_t taken = 0;
};
} // namespace

BlockBuilder::BlockBuilder(const StepAnalysis &step, size_t formIndex)
    : step(step), problem(step.problem), formIndex(formIndex),
      form(step.set.getFormsFor(problem.getComputed())[formIndex]) {
  for (auto [slot, volume] : llvm::enumerate(available)) {
    volume = 1;
    for (const Loop &loop : problem.loops)
      volume *= admits(slot, loop) ? loop.extent : 1;
  }
  // A row of this many bytes is long enough for the hardware to prefetch it.
  constexpr int64_t kLongRowBytes = 1024;
  if (form.lanes != 2 || step.largest == Out ||
      step.footprints[step.largest] <= static_cast<double>(static_cast<int64_t>(
                                           step.set.machine.level2Bytes)) ||
      (form.kind == Form::Kind::Matrix && available[1] > form.loops[1].tile))
    return;
  const Loop &row = problem.loops[step.byStride[step.largest][0]];
  streamsRows = admits(2, row) && row.strides[step.largest] == 1 &&
                row.extent * step.bytes >= kLongRowBytes;
}

bool BlockBuilder::admits(size_t slot, const Loop &loop) const {
  const Form::KernelLoop &own = form.loops[slot];
  return own.isSummed() == loop.isSummed &&
         (own.walks[Lhs] != Walk::None || loop.strides[Lhs] == 0) &&
         (own.walks[Rhs] != Walk::None || loop.strides[Rhs] == 0);
}

int64_t BlockBuilder::getGrain(size_t slot) const {
  return form.loops[slot].tile *
         (static_cast<int>(slot) == form.lanes ? step.lanes : 1);
}

double BlockBuilder::getLeastCycles() const {
  double cycles = step.work * getUpdateCycles(form, problem.getComputed());
  for (auto [slot, volume] : llvm::enumerate(available)) {
    bool isLanes = static_cast<int>(slot) == form.lanes;
    // Another form serves better if a vectorized or tiled loop has extent 1.
    if (volume == 1 &&
        (isLanes ||
         (form.kind != Form::Kind::Streaming && form.loops[slot].tile > 1 &&
          form.kind != Form::Kind::MatrixAcrossBatch)))
      return INFINITY;
    int64_t step = isLanes ? this->step.lanes : form.loops[slot].tile;
    cycles *= static_cast<double>(llvm::alignTo(volume, step)) /
              static_cast<double>(volume * (isLanes ? step : 1));
  }
  return cycles;
}

/// The size that is set aside for a slot while those before it are filled.
int64_t BlockBuilder::getReserve(size_t slot) const {
  // This many rows or columns repay packing the other factor.
  constexpr int64_t kMatrixSide = 64;
  // A streaming kernel reads this many rows at once, which the hardware's
  // prefetchers can follow. Its outer loops get room for as many.
  constexpr int64_t kStreams = 8;
  const Form::KernelLoop &loop = form.loops[slot];
  if (streamsRows && slot + 1 == kNumLoops)
    return kStreams;
  if (form.kind != Form::Kind::Streaming)
    return slot == 0 && form.lanes != 0 ? 1 : kMatrixSide;
  if (loop.tile > 1 || (loop.isSummed() && slot + 1 == kNumLoops))
    return std::max(loop.tile, loop.isSummed() ? kStreams : 1);
  int64_t needed = 1;
  for (auto [index, other] : llvm::enumerate(problem.loops))
    if (slot == 0 && admits(slot, other) &&
        !admits(std::max(form.lanes, 0), other))
      needed = std::max(needed, step.lineSizes[index]);
  return needed;
}

/// The largest size of a slot with which each tensor's block keeps its share of
/// the cache.
int64_t BlockBuilder::getRoom(size_t slot) const {
  // The shares of the second-level cache for `Lhs`, `Rhs` and `Out`, in 32nds,
  // with a row for each `Form::Kind`. A matrix product's `Rhs` gets the most,
  // since the micro-kernel rereads it for each row of register tiles.
  constexpr int64_t kShares[][kNumRoles] = {
      {5, 12, 8}, {8, 8, 8}, {8, 8, 4}, {2, 2, 2}};
  // A tile's rows of `Lhs` stay in the first-level cache up to this many bytes.
  constexpr int64_t kMaxRowBytes = 2048, kMaxRowSteps = 384;
  int64_t room = form.kind == Form::Kind::Matrix && slot + 1 == kNumLoops
                     ? std::min(kMaxRowBytes / step.bytes, kMaxRowSteps)
                     : INT64_MAX;
  // The hardware's prefetchers follow at most this many rows at once.
  constexpr int64_t kMaxStreams = 16;
  if (streamsRows && slot + 1 == kNumLoops)
    room = kMaxStreams;
  auto kind =
      static_cast<size_t>(streamsRows ? Form::Kind::MatrixOfDots : form.kind);
  for (Role role : {Lhs, Rhs, Out}) {
    if (form.loops[slot].walks[role] == Walk::None)
      continue;
    int64_t bytes = step.bytes;
    for (auto [other, loop] : llvm::enumerate(form.loops))
      if (other != slot && loop.walks[role] != Walk::None)
        bytes *= planned[other];
    room = std::min(room, static_cast<int64_t>(step.set.machine.level2Bytes) /
                              32 * kShares[kind][role] / bytes);
  }
  return std::max(room, getGrain(slot));
}

/// A slot's *guide* is the tensor whose strides order its loops: the largest
/// that needs the stride 1 along the slot, or else the largest that depends on
/// it.
Role BlockBuilder::getGuide(size_t slot) const {
  auto getWeight = [&](Role role) {
    return std::pair(form.loops[slot].walks[role], step.footprints[role]);
  };
  return std::max({Lhs, Rhs, Out}, [&](Role lhs, Role rhs) {
    return getWeight(lhs) < getWeight(rhs);
  });
}

/// The best loop to be alone in a slot. `free` is in the order of the guide.
uint8_t BlockBuilder::chooseOneLoop(size_t slot, const LoopList &free) const {
  // From this many tiles or steps on, a longer loop gains little.
  constexpr int64_t kEnough = 8;
  auto getMerit = [&](uint8_t index) {
    const Loop &loop = problem.loops[index];
    bool isDirect = true;
    for (Role role : {Lhs, Rhs, Out})
      isDirect &= form.loops[slot].walks[role] != Walk::Unit ||
                  role != getGuide(slot) || loop.strides[role] == 1;
    bool isOuter = getGrain(slot) == 1 && !loop.isSummed;
    return std::tuple(isDirect, isOuter && step.lineSizes[index] > 1,
                      std::min(loop.extent, kEnough * getGrain(slot)));
  };
  return *llvm::max_element(free, [&](uint8_t lhs, uint8_t rhs) {
    return getMerit(lhs) < getMerit(rhs);
  });
}

/// Returns whether loops that the slot had room for were left out.
bool BlockBuilder::fill(size_t slot, LoopMerging merging, Blocks &blocks) {
  // A slot with fewer indices than this wastes much of a kernel's time.
  constexpr int64_t kShortSlot = 32;
  Role guide = getGuide(slot);
  auto getStride = [&](uint8_t loop) {
    return problem.loops[loop].strides[guide];
  };
  LoopList free;
  for (auto [index, loop] : llvm::enumerate(problem.loops))
    if (!(taken >> index & 1) && admits(slot, loop))
      free.insertSorted(index, [&](uint8_t other) {
        return static_cast<uint64_t>(std::abs(getStride(other))) - 1;
      });
  size_t numFree = free.size();
  int64_t room = getRoom(slot), volume = 1;
  if (merging == LoopMerging::Never && numFree > 1) {
    uint8_t only = chooseOneLoop(slot, free);
    free.clear();
    free.push_back(only);
  } else {
    // Other tensors' innermost loops come first, even beyond the room.
    for (uint8_t loop : free)
      if (volume * step.lineSizes[loop] <= 2 * room)
        volume *= blocks.sizes[loop] = step.lineSizes[loop];
  }

  LoopList &own = blocks.slots[slot];
  int64_t next = 0;
  for (uint8_t loop : free) {
    int64_t &size = blocks.sizes[loop], extent = problem.loops[loop].extent;
    bool isWanted = own.empty() || size > 1 || merging == LoopMerging::Always ||
                    getStride(loop) == next ||
                    volume < std::max(kShortSlot, 2 * getGrain(slot));
    if (int64_t others = volume / size, most = room / others;
        isWanted && most > size) {
      // The pieces are of about equal size, and of whole tiles where they can
      // be.
      int64_t grain = others == 1 ? getGrain(slot) : 1;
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
  planned[slot] = volume;
  return own.size() < numFree;
}

/// Sets a tensor's strides in place, or returns false if it cannot be used so.
bool BlockBuilder::findStrides(Role role, Blocks &blocks) const {
  for (auto [slot, loops] : llvm::enumerate(blocks.slots)) {
    if (loops.empty())
      continue;
    int64_t stride = problem.loops[loops[0]].strides[role], next = stride;
    if (form.loops[slot].walks[role] == Walk::Unit && stride != 1)
      return false;
    for (uint8_t loop : loops) {
      if (problem.loops[loop].strides[role] != next)
        return false;
      next *= blocks.sizes[loop];
    }
    blocks.placements[role].strides[slot] = stride;
  }
  return true;
}

/// Whether to pack a factor that could be read in place. That pays if the
/// micro-kernel rereads it often, and its steps lie far apart or its vectors
/// may straddle cache lines.
bool BlockBuilder::gainsByPacking(Role role, const Blocks &blocks) const {
  // A block below `kSmallBytes` stays in the first-level cache whatever its
  // strides. A larger one repays packing if it is read `kManyPasses` times.
  constexpr int64_t kSmallBytes = 8192, kManyPasses = 6;
  // Steps that are this many bytes apart each touch lines of their own.
  constexpr int64_t kFarBytes = 256;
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
             kSmallBytes &&
         (!isBroadcast ||
          std::abs(blocks.placements[role].strides[3]) * step.bytes >
              kFarBytes);
}

void BlockBuilder::layOutPacked(Role role, Blocks &blocks) const {
  // Slots follow the tensor's own order, except that any with the stride 1 in
  // the kernel is innermost. That spares a transposition where it can.
  std::array<std::pair<uint64_t, size_t>, kNumLoops> order;
  for (auto [slot, loops] : llvm::enumerate(blocks.slots)) {
    uint64_t shortest = UINT64_MAX;
    for (uint8_t loop : loops)
      if (int64_t stride = problem.loops[loop].strides[role])
        shortest = std::min<uint64_t>(shortest, std::abs(stride));
    order[slot] = {form.loops[slot].walks[role] == Walk::Unit ? 0 : shortest,
                   slot};
  }
  llvm::sort(order);

  int64_t line = kLineBytes / step.bytes, span = 1;
  Blocks::Placement &placement = blocks.placements[role];
  placement = {/*isPacked=*/true};
  for (auto [shortest, slot] : order) {
    if (shortest == UINT64_MAX)
      break;
    // Rows that are an even number of lines apart use only some of a cache's
    // sets. One line of padding mends that, and is cheap beyond four lines.
    if (planned[slot] > 1 && span > line)
      span = llvm::alignTo(span, line);
    if (planned[slot] > 1 && span > 4 * line && span / line % 2 == 0)
      span += line;
    placement.strides[slot] = std::exchange(span, span * planned[slot]);
  }
  placement.span = span;
}

bool BlockBuilder::build(LoopMerging merging, Blocks &blocks) {
  blocks.form = formIndex;
  blocks.sizes.clear();
  for (size_t loop = 0; loop < problem.loops.size(); ++loop)
    blocks.sizes.push_back(1);
  for (size_t slot = 0; slot < kNumLoops; ++slot) {
    blocks.slots[slot].clear();
    planned[slot] = std::min(available[slot], getReserve(slot));
  }

  // The lanes are filled first, but a matrix product's sum before even those.
  taken = 0;
  size_t first =
      form.lanes < 0 || (form.kind == Form::Kind::Matrix && !streamsRows)
          ? kNumLoops - 1
          : form.lanes;
  bool leavesLoops = fill(first, merging, blocks);
  for (size_t slot = kNumLoops; slot-- > 0;) {
    // The outer loops of a kernel have any strides, and one loop each is
    // enough.
    bool isOuter = getGrain(slot) == 1 && slot + 1 < kNumLoops;
    if (slot != first)
      leavesLoops |=
          fill(slot,
               isOuter && merging != LoopMerging::Always ? LoopMerging::Never
                                                         : merging,
               blocks);
  }

  for (Role role : {Lhs, Rhs, Out}) {
    blocks.placements[role] = {};
    if ((role != Rhs || problem.hasRhs) &&
        (problem.needsConversion(role) || !findStrides(role, blocks) ||
         gainsByPacking(role, blocks)))
      layOutPacked(role, blocks);
  }
  orderAndPrice(step, form, planned, blocks);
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
      blocks.slots[0].push_back(loop);
  blocks.orderLoops(problem, Out, /*sumsLast=*/true);
  blocks.cycles = 2 * step.footprints[Out] / kCachedBytesPerCycle;
  return blocks;
}

Blocks prebuilt::chooseBlocks(const StepProblem &problem,
                              const KernelSet &set) {
  // Searching on would take longer than running blocks of this many cycles.
  constexpr double kNotWorthSearching = 1500;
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
      if (least >= best.cycles || best.cycles < kNotWorthSearching)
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
      if (form.hasTwoFactors() == problem.hasRhs && isTried(form))
        tryForm(analysis, index);
  };
  tryForms(step, [](const Form &form) { return form.lanes < 0; });
  tryForms(step, [](const Form &form) { return form.lanes >= 0; });
  if (problem.hasRhs && best.cycles >= kNotWorthSearching) {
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
