//===- StepRunner.cpp - Running a step's blocks ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Prebuilt/BoxCopy.h"
#include "Prebuilt/Step.h"
#include "Runtime/Pool.h"
#include "Runtime/Scaling.h"
#include "Workspace.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::prebuilt;

namespace {
struct PackedOrigins {
  std::array<const char *, 2> addresses = {};
  std::array<uint64_t, 2> edges = {};
};

/// What the threads of one call share.
struct StepCall {
  const Step &step;
  std::array<char *, kNumRoles> tensors;
  /// The scalars of a scaled kernel: for a sum's first block, and for the
  /// others.
  Scalars first, later;
  char *scratch;
  /// The addresses that each member's packed factors came from, and their
  /// edges. They last from one run to the next.
  PackedOrigins *origins;
};
} // namespace

namespace mlir::ein::prebuilt {
/// Runs blocks of a step on one thread.
class StepRunner {
public:
  StepRunner(StepCall &call, unsigned member);

  /// Computes one run of tasks.
  static void work(void *call, int64_t run, unsigned member);

private:
  /// The copy of a tensor's block, which is planned again when its sizes
  /// change.
  struct Transfer {
    BoxCopy copy;
    /// The loops in which the block is a short last one, as a set of bits.
    std::optional<uint64_t> edges;
  };

  void runTasks(int64_t first, int64_t end);
  /// Moves to the block with some number along a list of loops.
  void seek(const LoopList &loops, int64_t number);
  void runBlock(char *out, bool startsSum, bool endsSum);
  const BoxCopy &getCopy(Role role, bool isStore);
  void pack(Role role, const char *from);
  void unpack(char *to);
  void convert(Element from, Element to, const char *source, char *target,
               int64_t count);
  char *getScratch(size_t place) {
    return scratch + step.scratchOffsets[place];
  }

  StepCall &call;
  const Step &step;
  const StepProblem &problem;
  const Blocks &blocks;
  char *scratch;
  /// For each loop, where the current block starts, and its size.
  std::array<int64_t, kMaxLoops> starts, sizes;
  uint64_t edges = 0;
  /// The offset of the current block in each tensor, in elements.
  std::array<int64_t, kNumRoles> offsets = {};
  /// The packing of each tensor, and then the unpacking of the result.
  std::array<Transfer, kNumRoles + 1> transfers;
  PackedOrigins origins;
  int64_t packedBytes = 0;
  /// The loops that each tensor's packed block spans, as a set of bits.
  std::array<uint64_t, kNumRoles> packedLoops = {};
};
} // namespace mlir::ein::prebuilt

StepRunner::StepRunner(StepCall &call, unsigned member)
    : call(call), step(call.step), problem(step.problem), blocks(step.blocks),
      scratch(call.scratch + member * step.scratchOffsets.back()),
      origins(call.origins[member]) {
  std::fill_n(starts.begin(), problem.loops.size(), 0);
  llvm::copy(blocks.sizes, sizes.begin());
  for (auto [loops, placement] : llvm::zip(packedLoops, blocks.placements))
    for (auto [slot, stride] : llvm::zip(blocks.slots, placement.strides))
      for (uint8_t loop : slot)
        loops |= uint64_t(stride != 0 || !blocks.form) << loop;
}

void StepRunner::seek(const LoopList &loops, int64_t number) {
  for (uint8_t index : loops) {
    const Loop &loop = problem.loops[index];
    int64_t size = blocks.sizes[index],
            count = llvm::divideCeilSigned(loop.extent, size),
            start = number % count * size;
    number /= count;
    for (auto [offset, stride] : llvm::zip(offsets, loop.strides))
      offset += (start - starts[index]) * stride;
    starts[index] = start;
    sizes[index] = std::min(size, loop.extent - start);
    edges = (edges & ~(uint64_t(1) << index)) | uint64_t(sizes[index] < size)
                                                    << index;
  }
}

const BoxCopy &StepRunner::getCopy(Role role, bool isStore) {
  Transfer &transfer = transfers[role + isStore];
  if (transfer.edges != (edges & packedLoops[role])) {
    transfer.edges = edges & packedLoops[role];
    blocks.describeCopy(problem, role, sizes.data(), isStore, transfer.copy);
    transfer.copy.plan(getInfo(problem.stored[role]).bytes, step.set);
    transfer.copy.prepare(step.set);
  }
  return transfer.copy;
}

void StepRunner::convert(Element from, Element to, const char *source,
                         char *target, int64_t count) {
  Nest nest;
  nest.extents.back() = count;
  step.set.table[getConversionIndex(from, to)](source, nullptr, target, nullptr,
                                               &nest);
}

/// A block is converted whole, with the padding between its rows. It passes
/// through the contraction's element type, so that it rounds or wraps as that
/// does.
void StepRunner::pack(Role role, const char *from) {
  char *packed = getScratch(role), *copied = getScratch(kNumRoles);
  packedBytes +=
      blocks.placements[role].span * getInfo(problem.getComputed()).bytes;
  if (!problem.needsConversion(role))
    return getCopy(role, /*isStore=*/false).run(from, packed);
  getCopy(role, /*isStore=*/false).run(from, copied);
  int64_t span = blocks.placements[role].span;
  Element stored = problem.stored[role], rounded = problem.getRounded(role);
  if (stored != rounded && rounded != problem.getComputed()) {
    char *between = getScratch(kNumRoles + 1);
    convert(std::exchange(stored, rounded), rounded, copied, between, span);
    copied = between;
  }
  convert(stored, problem.getComputed(), copied, packed, span);
}

void StepRunner::unpack(char *to) {
  char *block = getScratch(Out);
  Element now = problem.getComputed();
  size_t place = kNumRoles;
  for (Element next : {problem.getRounded(Out), problem.stored[Out]}) {
    if (getInfo(next).signless != getInfo(now).signless) {
      char *converted = getScratch(place++);
      convert(now, next, block, converted, blocks.placements[Out].span);
      block = converted;
    }
    now = next;
  }
  getCopy(Out, /*isStore=*/true).run(block, to);
}

void StepRunner::runBlock(char *out, bool startsSum, bool endsSum) {
  std::array<char *, kNumRoles> inPlace = {call.tensors[Lhs], call.tensors[Rhs],
                                           out};
  for (Role role : {Lhs, Rhs, Out})
    inPlace[role] += offsets[role] * getInfo(problem.stored[role]).bytes;
  if (!blocks.form)
    return getCopy(Lhs, /*isStore=*/false).run(inPlace[Lhs], inPlace[Out]);

  Nest nest;
  for (auto [extent, slot] : llvm::zip(nest.extents, blocks.slots)) {
    extent = 1;
    for (uint8_t loop : slot)
      extent *= sizes[loop];
  }
  std::array<char *, kNumRoles> used = inPlace;
  for (Role role : {Lhs, Rhs, Out}) {
    nest.strides[role] = blocks.placements[role].strides;
    if (!blocks.placements[role].isPacked)
      continue;
    used[role] = getScratch(role);
    if (role == Out)
      continue;
    uint64_t ownEdges = edges & packedLoops[role];
    if (origins.addresses[role] != inPlace[role] ||
        origins.edges[role] != ownEdges)
      pack(role, inPlace[role]);
    origins.addresses[role] = inPlace[role];
    origins.edges[role] = ownEdges;
  }

  // A packed result stays in scratch memory if its sum's blocks follow each
  // other.
  bool isPacked = blocks.placements[Out].isPacked, stays = blocks.inner.empty();
  if (isPacked && (startsSum ? problem.scaling == Scaling::AlphaBeta : !stays))
    pack(Out, inPlace[Out]);
  bool isScaled = !startsSum || problem.scaling != Scaling::None;
  step.set.getSum(*blocks.form, problem.getComputed(), problem.reduction,
                  isScaled)(used[Lhs], used[Rhs], used[Out],
                            startsSum ? &call.first : &call.later, &nest);
  if (isPacked && (endsSum || !stays))
    unpack(inPlace[Out]);
}

/// A task is one block of the result in one piece of the sum.
void StepRunner::runTasks(int64_t first, int64_t end) {
  int64_t numInner = step.countBlocks(blocks.inner),
          numOuter = step.countBlocks(blocks.outer),
          numSummed = step.countBlocks(blocks.summed);
  while (first < end) {
    int64_t group = first / numInner, piece = group / numOuter,
            last = std::min(end, (group + 1) * numInner);
    int64_t firstSummed = numSummed * piece / step.pieces,
            endSummed = numSummed * (piece + 1) / step.pieces;
    seek(blocks.outer, group);
    for (int64_t summed = firstSummed; summed < endSummed; ++summed) {
      seek(blocks.summed, summed);
      for (int64_t task = first; task < last; ++task) {
        seek(blocks.inner, task);
        runBlock(call.tensors[Out] + piece * step.pieceBytes,
                 summed == firstSummed, summed + 1 == endSummed);
      }
    }
    first = last;
  }
}

void StepRunner::work(void *data, int64_t run, unsigned member) {
  StepCall &call = *static_cast<StepCall *>(data);
  const Step &step = call.step;
  StepRunner runner(call, member);
  auto [share, extra] = std::div(step.pieces * step.countTasks(), step.runs);
  runner.runTasks(run * share + run * extra / step.runs,
                  (run + 1) * share + (run + 1) * extra / step.runs);
  call.origins[member] = runner.origins;
  if (runner.packedBytes)
    eincCountPacked(runner.packedBytes);
}

MaybeError Step::run(const char *lhs, const char *rhs, char *out,
                     const ScaleFactors &factors) const {
  int64_t scratchBytes = threads * scratchOffsets.back();
  Workspace workspace;
  if (MaybeError error = workspace.reserve(scratchBytes + pieces * pieceBytes))
    return error;
  char *partial = workspace.data() + scratchBytes;
  if (swapsFactors)
    std::swap(lhs, rhs);
  ScaleFactors own = rest ? ScaleFactors() : factors;
  PackedOrigins alone;
  std::vector<PackedOrigins> origins(threads > 1 ? threads : 0);
  StepCall call{
      *this,
      {const_cast<char *>(lhs), const_cast<char *>(rhs), rest ? partial : out},
      own.getScalars(problem.getComputed()),
      ScaleFactors{own.alpha, Number(1)}.getScalars(problem.getComputed()),
      workspace.data(),
      threads > 1 ? origins.data() : &alone};
  eincRunParts(StepRunner::work, &call, runs, threads);
  return rest ? rest->run(partial, nullptr, out, factors) : std::nullopt;
}
