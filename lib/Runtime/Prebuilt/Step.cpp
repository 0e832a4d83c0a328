//===- Step.cpp - One or two operands on prebuilt kernels -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Prebuilt/Step.h"
#include "Machine/CacheLine.h"
#include "Prebuilt/BoxCopy.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::prebuilt;

Result<StepProblem> StepProblem::get(const Contraction &contraction) {
  StepProblem problem;
  problem.hasRhs = contraction.operands.size() == 2;
  problem.element = contraction.element;
  problem.scaling = contraction.scaling;
  problem.reduction = contraction.reduction;
  std::vector<Loop> &loops = problem.loops;
  loops.reserve(contraction.extents.size());
  for (int64_t extent : contraction.extents)
    loops.push_back({extent, {}, /*isSummed=*/true});
  auto add = [&](Role role, const StridedTensor &tensor) {
    problem.stored[role] = tensor.element;
    for (auto [label, stride] : tensor.axes) {
      loops[label].strides[role] = stride;
      loops[label].isSummed &= role != Out;
    }
  };
  problem.stored[Rhs] = contraction.element;
  add(Lhs, contraction.operands.front());
  if (problem.hasRhs)
    add(Rhs, contraction.operands.back());
  add(Out, contraction.result);

  auto continues = [](const Loop &outer, const Loop &inner) {
    return outer.isSummed == inner.isSummed &&
           llvm::all_of(llvm::seq<size_t>(kNumRoles), [&](size_t role) {
             return outer.strides[role] == inner.strides[role] * inner.extent;
           });
  };
  double work = 1;
  for (const Loop &loop : loops)
    work *= static_cast<double>(loop.extent);
  if (work > static_cast<double>(INT64_MAX / 2))
    return invalid("a step of the einsum has ", work,
                   " terms, over the limit of int64");
  for (size_t outer = loops.size(); outer-- > 0;) {
    auto inner = llvm::find_if(loops, [&](const Loop &loop) {
      return &loop != &loops[outer] && continues(loops[outer], loop);
    });
    if (inner != loops.end()) {
      inner->extent *= loops[outer].extent;
      loops.erase(loops.begin() + outer);
    }
  }
  return problem;
}

bool StepProblem::isPlainCopy() const {
  auto isUnconverted = [&](Role role) {
    return getInfo(stored[role]).signless == getInfo(element).signless;
  };
  return !hasRhs && scaling == Scaling::None && isUnconverted(Lhs) &&
         isUnconverted(Out) &&
         llvm::none_of(loops, [](const Loop &loop) { return loop.isSummed; });
}

void StepProblem::swapFactors() {
  std::swap(stored[Lhs], stored[Rhs]);
  for (Loop &loop : loops)
    std::swap(loop.strides[Lhs], loop.strides[Rhs]);
}

void Blocks::orderLoops(const StepProblem &problem, Role guide, bool sumsLast) {
  for (LoopList *list : {&outer, &summed, &inner})
    list->clear();
  // The blocks of `guide` are visited in memory order, and each is reused as
  // often as possible before the next.
  auto getKey = [&](uint8_t index) {
    const Loop &loop = problem.loops[index];
    return std::tuple(problem.hasRhs && loop.strides[Rhs] != 0,
                      std::abs(loop.strides[guide]),
                      std::abs(loop.strides[Out]));
  };
  for (auto [index, loop] : llvm::enumerate(problem.loops))
    if (sizes[index] < loop.extent)
      (loop.isSummed                         ? summed
       : !sumsLast && loop.strides[Rhs] == 0 ? inner
                                             : outer)
          .insertSorted(index, getKey);
}

void Blocks::describeCopy(const StepProblem &problem, Role role,
                          const int64_t *blockSizes, bool isStore,
                          BoxCopy &copy) const {
  copy.clear();
  for (auto [slot, packed] : llvm::zip(slots, placements[role].strides)) {
    int64_t stride = packed;
    for (uint8_t loop : slot) {
      int64_t size = blockSizes[loop],
              inPlace = problem.loops[loop].strides[role];
      if (!form)
        copy.addAxis({size, inPlace, problem.loops[loop].strides[Out]});
      else if (stride != 0)
        copy.addAxis(
            {size, isStore ? stride : inPlace, isStore ? inPlace : stride});
      stride *= size;
    }
  }
}

/// The least cycles of work that repay waking a thread, and claiming a run of
/// tasks. They are those of the compiler's machine model.
constexpr double kMinCyclesPerThread = 20'000, kMinCyclesPerRun = 200'000;

/// Whether threads that take equal tasks are idle for under a tenth of the
/// time.
static bool isBalanced(int64_t tasks, int64_t threads) {
  return static_cast<int64_t>(llvm::alignTo(tasks, threads)) * 10 <= tasks * 11;
}

Step::Step(StepProblem whole, const KernelSet &set, unsigned maxThreads)
    : set(set) {
  adopt(std::move(whole));
  threads =
      static_cast<int64_t>(std::clamp(blocks.cycles / kMinCyclesPerThread, 1.0,
                                      static_cast<double>(maxThreads)));
  if (int64_t count = choosePieces(); count > 1)
    splitSum(count);
  cutForThreads();
  layOutScratch();

  // With this many runs for each thread, a slow core delays the end little.
  constexpr double kMaxRunsPerThread = 8;
  // A run packs `Rhs` anew, so it should hold all blocks that share it.
  int64_t tasks = pieces * countTasks(),
          groups = blocks.placements[Rhs].isPacked
                       ? pieces * countBlocks(blocks.outer)
                       : tasks;
  double wanted =
      std::min(blocks.cycles / kMinCyclesPerRun, static_cast<double>(groups)) /
      static_cast<double>(threads);
  threads = std::min(threads, tasks);
  if (threads > 1)
    runs = threads *
           static_cast<int64_t>(std::clamp(wanted, 1.0, kMaxRunsPerThread));
}

void Step::adopt(StepProblem chosen) {
  problem = std::move(chosen);
  blocks = chooseBlocks(problem, set);
  if (blocks.swapsFactors)
    problem.swapFactors();
  swapsFactors ^= blocks.swapsFactors;
}

int64_t Step::countBlocks(const LoopList &loops) const {
  int64_t count = 1;
  for (uint8_t loop : loops)
    count *=
        llvm::divideCeilSigned(problem.loops[loop].extent, blocks.sizes[loop]);
  return count;
}

/// A sum with a small result is split so that threads can share it, and so that
/// a long one is added up in two levels, which loses fewer digits.
int64_t Step::choosePieces() const {
  // The partial results take at most this many bytes, to stay in the caches.
  constexpr double kMaxPartialBytes = 1 << 20;
  // Up to this many blocks, adding them one by one loses at most two digits.
  constexpr int64_t kMaxBlocksInTurn = 256;
  int64_t count = countBlocks(blocks.summed);
  auto bytes = static_cast<double>(getInfo(problem.getComputed()).bytes);
  for (const Loop &loop : problem.loops)
    bytes *= static_cast<double>(loop.isSummed ? 1 : loop.extent);
  int64_t wanted = 1;
  if (count > kMaxBlocksInTurn)
    wanted = static_cast<int64_t>(
        llvm::alignTo(static_cast<int64_t>(std::sqrt(count)), threads));
  if (static_cast<double>(wanted) * bytes > kMaxPartialBytes)
    wanted = 1;
  if (wanted == 1 && !isBalanced(countTasks(), threads) &&
      isBalanced(count, threads) &&
      static_cast<double>(threads) * bytes <= kMaxPartialBytes)
    wanted = threads;
  return wanted;
}

void Step::splitSum(int64_t count) {
  StepProblem partial = problem, adding;
  adding.element = problem.element;
  adding.reduction = problem.reduction;
  adding.scaling = std::exchange(partial.scaling, Scaling::None);
  adding.stored = {problem.getComputed(), problem.element, problem.stored[Out]};
  partial.stored[Out] = problem.getComputed();
  adding.keepsPrecision[Out] = problem.keepsPrecision[Out];
  partial.keepsPrecision[Out] = adding.keepsPrecision[Lhs] = true;

  LoopList order;
  for (auto [index, loop] : llvm::enumerate(problem.loops))
    if (!loop.isSummed)
      order.insertSorted(index, [&](uint8_t other) {
        return std::abs(problem.loops[other].strides[Out]);
      });
  int64_t volume = 1;
  for (uint8_t index : order) {
    Loop &loop = partial.loops[index];
    adding.loops.push_back(
        {loop.extent, {volume, 0, loop.strides[Out]}, false});
    loop.strides[Out] = std::exchange(volume, volume * loop.extent);
  }
  adopt(std::move(partial));
  pieces = std::min(count, countBlocks(blocks.summed));
  pieceBytes = volume * getInfo(problem.getComputed()).bytes;
  adding.loops.push_back({pieces, {volume, 0, 0}, /*isSummed=*/true});
  rest = std::make_unique<Step>(std::move(adding), set, /*threads=*/1);
}

/// Cuts blocks further until the threads have equal shares. Only the outermost
/// loop of a slot is cut, which leaves every placement valid.
void Step::cutForThreads() {
  const Form *form = blocks.form
                         ? &set.getFormsFor(problem.getComputed())[*blocks.form]
                         : nullptr;
  int64_t lanes = getLanes(problem.getComputed(), set.machine.registers);
  for (size_t tries = 0;
       tries < kNumLoops && !isBalanced(pieces * countTasks(), threads);
       ++tries) {
    // The loop that holds the most register tiles loses least by a cut.
    std::optional<uint8_t> best;
    int64_t bestGrain = 1, bestTiles = 1;
    for (auto [index, slot] : llvm::enumerate(blocks.slots)) {
      if (slot.empty() || problem.loops[slot.back()].isSummed)
        continue;
      int64_t grain = !form || slot.size() > 1 ? 1
                      : static_cast<int>(index) == form->lanes
                          ? form->loops[index].tile * lanes
                          : form->loops[index].tile;
      int64_t tiles = llvm::divideCeilSigned(blocks.sizes[slot.back()], grain);
      if (tiles > bestTiles)
        std::tie(best, bestGrain, bestTiles) =
            std::tuple(slot.back(), grain, tiles);
    }
    if (!best)
      return;
    int64_t extent = problem.loops[*best].extent, &size = blocks.sizes[*best];
    int64_t count = llvm::alignTo(llvm::divideCeil(extent, size) + 1, threads);
    bool wasCut = size < extent;
    size = std::min<int64_t>(
        size, llvm::alignTo(llvm::divideCeil(extent, count), bestGrain));
    if (!wasCut && size < extent)
      (problem.hasRhs && problem.loops[*best].strides[Rhs] == 0 &&
               !blocks.inner.empty()
           ? blocks.inner
           : blocks.outer)
          .push_back(*best);
  }
}

void Step::layOutScratch() {
  std::array<int64_t, kNumRoles + 2> bytes = {};
  int64_t computedBytes = getInfo(problem.getComputed()).bytes;
  for (Role role : {Lhs, Rhs, Out}) {
    int64_t span = blocks.placements[role].span;
    bytes[role] = span * computedBytes;
    if (problem.needsConversion(role))
      bytes[kNumRoles] = bytes[kNumRoles + 1] = std::max(
          bytes[kNumRoles],
          span * std::max(getInfo(problem.stored[role]).bytes, computedBytes));
  }
  for (auto [index, size] : llvm::enumerate(bytes))
    scratchOffsets[index + 1] =
        scratchOffsets[index] +
        static_cast<int64_t>(llvm::alignTo(size, kLineBytes));
}
