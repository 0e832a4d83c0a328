//===- StepRunner.cpp - Running a step's blocks ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "EvenShares.h"
#include "Prebuilt/BoxCopy.h"
#include "Prebuilt/LogBlock.h"
#include "Prebuilt/Step.h"
#include "Runtime/Pool.h"
#include "Runtime/Scaling.h"
#include "Workspace.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::prebuilt;

namespace {
/// Where a thread's packed factors came from, and which edges they have. Its
/// next part need not pack them again.
struct alignas(kLineBytes) PackedOrigins {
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
  char *workspace;
  /// One for each member of the team.
  PackedOrigins *origins;
  /// The blocks of `Blocks::outer` that the present round covers.
  int64_t firstOuter = 0, numOuter = 0;
  /// The range of each shared factor's blocks that is packed for this round.
  std::array<std::pair<int64_t, int64_t>, 2> shared = {};
};
} // namespace

namespace mlir::ein::prebuilt {
/// Runs blocks of a step on one thread.
class StepRunner {
public:
  StepRunner(StepCall &call, unsigned member);

  ~StepRunner();

  /// The parts of the launch that packs shared blocks, and of the one that
  /// computes.
  static void packPart(void *call, int64_t part, unsigned member);
  static void computePart(void *call, int64_t part, unsigned member);

private:
  /// The copy of a tensor's block, which is planned again when its sizes
  /// change.
  struct Transfer {
    BoxCopy copy;
    /// The loops in which the block is a short last one, as a set of bits, and
    /// the part of the block that is copied.
    std::optional<std::pair<uint64_t, WordPart>> planned;
    /// A copy that makes words may find the strides unfit.
    bool isPossible = true;
  };

  void runTasks(int64_t first, int64_t end);
  /// Moves to the block with some number along a list of loops.
  void seek(const LoopList &loops, int64_t number);
  void runBlock(int64_t piece, bool startsSum, bool endsSum);
  LogBlock startLogBlock();
  const BoxCopy &getCopy(Role role, bool isStore,
                         WordPart part = WordPart::All);
  char *findInPlace(Role role) const;
  char *findShared(Role role) const;
  const char *getFactor(Role role);
  void pack(Role role, const char *from, char *packed);
  bool endsInShortWord() const;
  const BoxCopy *getWordCopy(Role role, WordCopy words);
  void copyWords(Role role, const char *from, char *to);
  void packWords(Role role, const char *from, char *packed);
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
  /// For each loop, the number of the current block, and its size.
  std::array<int64_t, kMaxLoops> numbers, sizes;
  /// The loops in which the current block is a short last one, as bits.
  uint64_t edges = 0;
  /// The offset of the current block in each tensor, in elements.
  std::array<int64_t, kNumRoles> offsets = {};
  /// The packing of each tensor, the unpacking of the result, and the packing
  /// of each factor's last word.
  std::array<Transfer, kNumRoles + 3> transfers;
  /// The packing of each factor's words in one pass.
  std::array<Transfer, 2> wordTransfers;
  PackedOrigins &origins;
  /// In the semiring `log`, the address and the edges of each factor's block
  /// whose exponentials are in scratch memory.
  std::array<std::optional<std::pair<char *, uint64_t>>, 2> exponentiated;
  int64_t packedBytes = 0;
  /// The loops that each tensor's packed block spans, as a set of bits.
  std::array<uint64_t, kNumRoles> packedLoops;
  /// The loops that number each shared factor's blocks.
  std::array<LoopList, 2> sharedLoops;
};
} // namespace mlir::ein::prebuilt

StepRunner::StepRunner(StepCall &call, unsigned member)
    : call(call), step(call.step), problem(step.problem), blocks(step.blocks),
      scratch(call.workspace + member * step.scratchOffsets.back()),
      origins(call.origins[member]) {
  std::fill_n(numbers.begin(), problem.loops.size(), 0);
  llvm::copy(blocks.sizes, sizes.begin());
  for (Role role : {Lhs, Rhs, Out})
    packedLoops[role] = blocks.getPackedLoops(role);
  for (Role role : {Lhs, Rhs})
    if (step.partition.isShared[role])
      sharedLoops[role] = blocks.listFactorLoops(problem, role);
}

StepRunner::~StepRunner() {
  if (packedBytes > 0)
    eincCountPacked(packedBytes);
}

void StepRunner::seek(const LoopList &loops, int64_t number) {
  for (uint8_t index : loops) {
    const Loop &loop = problem.loops[index];
    int64_t size = blocks.sizes[index], count = blocks.count(problem, index),
            own = number % count;
    number /= count;
    for (auto [offset, stride] : llvm::zip(offsets, loop.strides))
      offset += (own - numbers[index]) * size * stride;
    numbers[index] = own;
    sizes[index] = std::min(size, loop.extent - own * size);
    edges = (edges & ~(uint64_t(1) << index)) | uint64_t(sizes[index] < size)
                                                    << index;
  }
}

char *StepRunner::findInPlace(Role role) const {
  return call.tensors[role] +
         offsets[role] * getInfo(problem.stored[role]).bytes;
}

char *StepRunner::findShared(Role role) const {
  int64_t number = 0;
  for (uint8_t loop : llvm::reverse(sharedLoops[role]))
    number = number * blocks.count(problem, loop) + numbers[loop];
  return call.workspace + step.commonOffsets[role] +
         (number - call.shared[role].first) *
             blocks.getPackedBytes(problem, role);
}

const BoxCopy &StepRunner::getCopy(Role role, bool isStore, WordPart part) {
  Transfer &transfer =
      transfers[role + (part == WordPart::LastWord ? kNumRoles + 1 : isStore)];
  if (std::pair wanted(edges & packedLoops[role], part);
      transfer.planned != wanted) {
    transfer.planned = wanted;
    blocks.describeCopy(problem, role, sizes.data(), isStore, transfer.copy,
                        part);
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

bool StepRunner::endsInShortWord() const {
  uint8_t loop = problem.words->loop;
  return problem.words->rest != 0 &&
         numbers[loop] + 1 == blocks.count(problem, loop);
}

void StepRunner::copyWords(Role role, const char *from, char *to) {
  uint8_t loop = problem.words->loop;
  if (!endsInShortWord())
    return getCopy(role, /*isStore=*/false).run(from, to);
  std::fill_n(to, blocks.placements[role].span * problem.getStoredBytes(role),
              0);
  int64_t full = sizes[loop] - 1, bytes = getInfo(problem.stored[role]).bytes;
  if (full > 0)
    getCopy(role, /*isStore=*/false, WordPart::FullWords).run(from, to);
  getCopy(role, /*isStore=*/false, WordPart::LastWord)
      .run(from + full * problem.loops[loop].strides[role] * bytes,
           to + full * blocks.getPackedStride(role, loop, sizes.data()) *
                    problem.countAdjacent(role) * bytes);
}

/// Returns the copy that makes the words of the current block in one pass, or
/// null if the factor's strides do not allow that.
const BoxCopy *StepRunner::getWordCopy(Role role, WordCopy words) {
  Transfer &transfer = wordTransfers[role];
  WordPart part = words.rows > 1 ? WordPart::FirstPlane : WordPart::All;
  if (std::pair wanted(edges & packedLoops[role], part);
      transfer.planned != wanted) {
    transfer.planned = wanted;
    blocks.describeCopy(problem, role, sizes.data(), /*isStore=*/false,
                        transfer.copy, part);
    transfer.isPossible =
        transfer.copy.prepare(words, problem.words->steps[role], step.set);
  }
  return transfer.isPossible ? &transfer.copy : nullptr;
}

/// Elements that must be extended or joined, and cannot be in one pass, are
/// first copied as they are.
void StepRunner::packWords(Role role, const char *from, char *packed) {
  int64_t adjacent = problem.countAdjacent(role);
  WordCopy words{problem.stored[role], problem.words->getElement(role),
                 problem.getDepth(role) / adjacent};
  if (words.rows == 1 &&
      getInfo(words.stored).bytes == getInfo(words.wanted).bytes)
    return copyWords(role, from, packed);
  if (const BoxCopy *copy =
          endsInShortWord() ? nullptr : getWordCopy(role, words))
    return copy->run(from, packed);
  copyWords(role, from, getScratch(kNumRoles));
  int64_t span = blocks.placements[role].span;
  Nest nest{{1, 1, 1, span * adjacent}, {}};
  nest.strides[Lhs].front() = span;
  step.set.table[getWordCopyIndex(words)](getScratch(kNumRoles), nullptr,
                                          packed, nullptr, &nest);
}

/// A block is converted whole, with the padding between its rows. It passes
/// through the contraction's element type, so that it rounds or wraps as that
/// does.
void StepRunner::pack(Role role, const char *from, char *packed) {
  char *copied = getScratch(kNumRoles);
  packedBytes +=
      blocks.placements[role].span * getInfo(problem.getComputed()).bytes;
  if (problem.getDepth(role) > 1)
    return packWords(role, from, packed);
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

/// The current block of a factor as the kernel reads it, packed if need be.
const char *StepRunner::getFactor(Role role) {
  const char *inPlace = findInPlace(role);
  if (!blocks.placements[role].isPacked)
    return inPlace;
  if (step.partition.isShared[role])
    return findShared(role);
  uint64_t ownEdges = edges & packedLoops[role];
  if (origins.addresses[role] != inPlace || origins.edges[role] != ownEdges) {
    pack(role, inPlace, getScratch(role));
    origins.addresses[role] = inPlace;
    origins.edges[role] = ownEdges;
  }
  return getScratch(role);
}

LogBlock StepRunner::startLogBlock() {
  LogBlock block{problem, step.set, blocks, getScratch(kNumRoles + 2), {}};
  for (Role role : {Lhs, Rhs}) {
    std::pair origin(findInPlace(role), edges & packedLoops[role]);
    block.isPrepared[role] =
        std::exchange(exponentiated[role], origin) == origin;
  }
  return block;
}

void StepRunner::runBlock(int64_t piece, bool startsSum, bool endsSum) {
  char *out = findInPlace(Out) + piece * step.pieceBytes;
  if (!blocks.form)
    return getCopy(Lhs, /*isStore=*/false).run(findInPlace(Lhs), out);

  Nest nest;
  for (auto [extent, group] : llvm::zip(nest.extents, blocks.groups)) {
    extent = 1;
    for (uint8_t loop : group)
      extent *= sizes[loop];
  }
  for (Role role : {Lhs, Rhs, Out})
    nest.strides[role] = blocks.placements[role].strides;
  const char *lhs = getFactor(Lhs), *rhs = getFactor(Rhs);

  // A packed result stays in scratch memory if its sum's blocks follow each
  // other.
  bool isPacked = blocks.placements[Out].isPacked, stays = blocks.inner.empty();
  if (isPacked && (startsSum ? problem.scaling == Scaling::AlphaBeta : !stays))
    pack(Out, out, getScratch(Out));
  bool isScaled = !startsSum || problem.scaling != Scaling::None;
  char *sums = isPacked ? getScratch(Out) : out;
  if (problem.semiring == Semiring::Log)
    startLogBlock().run(lhs, rhs, sums, nest, /*continues=*/isScaled);
  else
    step.kernels[isScaled](lhs, rhs, sums,
                           startsSum ? &call.first : &call.later, &nest);
  if (isPacked && (endsSum || !stays))
    unpack(out);
}

/// The tasks are numbered within the present round.
void StepRunner::runTasks(int64_t first, int64_t end) {
  int64_t numInner = blocks.count(problem, blocks.inner),
          numSummed = blocks.count(problem, blocks.summed),
          pieces = step.partition.pieces;
  while (first < end) {
    int64_t outer = first / numInner, piece = outer / call.numOuter,
            last = std::min(end, (outer + 1) * numInner);
    auto [firstSummed, endSummed] = getEvenShare(numSummed, piece, pieces);
    seek(blocks.outer, call.firstOuter + outer % call.numOuter);
    for (int64_t summed = firstSummed; summed < endSummed; ++summed) {
      seek(blocks.summed, summed);
      for (int64_t task = first; task < last; ++task) {
        seek(blocks.inner, task);
        runBlock(piece, summed == firstSummed, summed + 1 == endSummed);
      }
    }
    first = last;
  }
}

void StepRunner::computePart(void *data, int64_t part, unsigned member) {
  StepCall &call = *static_cast<StepCall *>(data);
  const Step &step = call.step;
  int64_t tasks = step.partition.pieces * call.numOuter *
                  step.blocks.count(step.problem, step.blocks.inner);
  auto [first, end] = getEvenShare(tasks, part, step.partition.parts);
  StepRunner(call, member).runTasks(first, end);
}

/// Each thread packs an equal range of each factor's blocks. Those of `Rhs` are
/// then the ones that it and its neighbours read.
void StepRunner::packPart(void *data, int64_t part, unsigned member) {
  StepCall &call = *static_cast<StepCall *>(data);
  StepRunner runner(call, member);
  for (Role role : {Lhs, Rhs}) {
    auto [lowest, beyond] = call.shared[role];
    auto [first, end] =
        getEvenShare(beyond - lowest, part, call.step.partition.threads);
    for (int64_t block = first; block < end; ++block) {
      runner.seek(runner.sharedLoops[role], lowest + block);
      runner.pack(role, runner.findInPlace(role), runner.findShared(role));
    }
  }
}

MaybeError Step::run(const char *lhs, const char *rhs, char *out,
                     const ScaleFactors &factors) const {
  Workspace workspace;
  if (MaybeError error = workspace.reserve(commonOffsets.back()))
    return error;
  char *partial = workspace.data() + commonOffsets[Out];
  if (swapsFactors)
    std::swap(lhs, rhs);
  ScaleFactors own = adding ? ScaleFactors() : factors;
  int64_t threads = partition.threads;
  PackedOrigins alone;
  std::vector<PackedOrigins> origins(threads > 1 ? threads : 0);
  StepCall call{
      *this,
      {const_cast<char *>(lhs), const_cast<char *>(rhs),
       adding ? partial : out},
      own.getScalars(problem.getComputed()),
      ScaleFactors{own.alpha, Number(1)}.getScalars(problem.getComputed()),
      workspace.data(),
      threads > 1 ? origins.data() : &alone};
  for (int64_t numOuter = blocks.count(problem, blocks.outer);
       call.firstOuter < numOuter; call.firstOuter += call.numOuter) {
    call.numOuter =
        std::min(partition.outerPerRound, numOuter - call.firstOuter);
    if (partition.isShared[Lhs] || partition.isShared[Rhs]) {
      for (Role role : {Lhs, Rhs})
        call.shared[role] = getSharedBlocks(role, call.firstOuter);
      eincRunParts(StepRunner::packPart, &call, threads, threads);
    }
    eincRunParts(StepRunner::computePart, &call, partition.parts, threads);
  }
  return adding ? adding->run(partial, nullptr, out, factors) : std::nullopt;
}
