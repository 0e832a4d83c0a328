//===- SequenceRunner.cpp - Running a sequence's steps --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Strands run in rounds, each of which is one launch. A strand stops after a
// round's worth of steps, and goes on from there in the next. In between, the
// calling thread reports progress and looks for errors and interruptions.
//
//===----------------------------------------------------------------------===//

#include "Einsums/Sequence.h"
#include "EvenShares.h"
#include "Runtime/Pool.h"

using namespace mlir;
using namespace mlir::ein;

/// The caller is asked whether to stop after about this many cycles, or 30 ms.
constexpr double kCyclesBetweenPolls = 1e8;

namespace {
/// Where a series of steps has got to.
struct alignas(kLineBytes) Strand {
  SliceCounter counter;
  /// The memory for the intermediates that only this strand uses.
  char *memory = nullptr;
  /// Its piece of the result's sum.
  int64_t piece = 0;
  /// The steps of its subtrees. A strand without any runs the steps of slices.
  ArrayRef<size_t> subtreeSteps = {};
  /// The step that comes next, as an index of `subtreeSteps` or of the tree.
  size_t next = 0;
  bool isDone = false;
  /// The estimated cycles of work since the caller last collected them.
  double work = 0;
  MaybeError error = std::nullopt;
};
} // namespace

namespace mlir::ein {
/// One call of a sequence.
class SequenceRunner {
public:
  SequenceRunner(const Sequence &sequence, ArrayRef<const char *> operands,
                 char *result, char *workspace, const ScaleFactors &factors,
                 CompilePolicy policy, Interrupt interrupt);

  MaybeError run();

private:
  MaybeError waitForDealtSteps() const;
  MaybeError poll();
  char *locate(size_t tensor, const Strand &strand) const;
  MaybeError runStep(size_t index, Strand &strand, bool isTimed) const;
  void advance(Strand &strand, bool isFirst) const;
  MaybeError runStrands();
  MaybeError runSubtrees();
  MaybeError runDealtSlices();

  const Sequence &sequence;
  ArrayRef<const char *> operands;
  char *result, *workspace;
  /// The factors of the last step: for its first slice, and for the others.
  ScaleFactors first, later;
  CompilePolicy policy;
  Interrupt interrupt;
  /// The steps that run in turn, and those that run side by side at present.
  Strand caller;
  std::vector<Strand> strands;
  /// The estimated cycles of work when the caller was last asked.
  double polledAt = 0;
};
} // namespace mlir::ein

/// A counter over all slices of the loops that run in turn.
static SliceCounter countInTurn(ArrayRef<SliceLoop> loops, size_t numInTurn) {
  auto [kept, summed] = countSlices(loops.take_front(numInTurn));
  return {loops.take_front(numInTurn),
          /*firstLoop=*/0,
          {{{0, kept}, {0, summed}}},
          Sizes(loops.size())};
}

SequenceRunner::SequenceRunner(const Sequence &sequence,
                               ArrayRef<const char *> operands, char *result,
                               char *workspace, const ScaleFactors &factors,
                               CompilePolicy policy, Interrupt interrupt)
    : sequence(sequence), operands(operands), result(result),
      workspace(workspace), first(sequence.finish ? ScaleFactors() : factors),
      later{first.alpha, Number(1)}, policy(policy), interrupt(interrupt),
      caller{countInTurn(sequence.loops, sequence.slices.firstLoop)} {}

/// Only the calling thread can be interrupted while it waits for the compiler.
MaybeError SequenceRunner::waitForDealtSteps() const {
  for (const Sequence::PlannedStep &step : sequence.steps)
    for (const std::shared_ptr<Contractor> &contractor : step.contractors)
      if (MaybeError error =
              step.isDealt ? contractor->waitForCode(interrupt) : std::nullopt)
        return error;
  return std::nullopt;
}

MaybeError SequenceRunner::poll() {
  if (!interrupt || caller.work - polledAt <= kCyclesBetweenPolls)
    return std::nullopt;
  polledAt = caller.work;
  if (interrupt(std::min(polledAt / sequence.cycles, 1.0)))
    return Error{ErrorKind::Interrupted, "interrupted"};
  return std::nullopt;
}

char *SequenceRunner::locate(size_t number, const Strand &strand) const {
  const Sequence::PlacedTensor &tensor = sequence.tensors[number];
  char *address =
      number < operands.size() ? const_cast<char *>(operands[number])
      : tensor.bytes == 0
          ? result
          : (tensor.isInStrand ? strand.memory : workspace) + tensor.offset;
  if (number + 1 == sequence.tensors.size())
    address += strand.piece * sequence.pieceBytes;
  for (auto [loop, byteStride] : tensor.byteStrides)
    address += strand.counter.getIterations()[loop] * byteStride;
  return address;
}

MaybeError SequenceRunner::runStep(size_t index, Strand &strand,
                                   bool isTimed) const {
  const Sequence::PlannedStep &step = sequence.steps[index];
  bool isLast = index + 1 == sequence.steps.size(),
       adds = isLast &&
              (caller.counter.continuesSum() || strand.counter.continuesSum());
  size_t version = adds;
  for (size_t loop : llvm::reverse(step.raggedLoops))
    version = 2 * version + (strand.counter.getIterations()[loop] + 1 ==
                             sequence.loops[loop].count);
  const std::vector<unsigned> &inputs = sequence.tree.steps[index].inputs;
  std::array<const char *, 2> both{locate(inputs.front(), strand),
                                   locate(inputs.back(), strand)};
  ArrayRef<const char *> from = ArrayRef(both).take_front(inputs.size());
  char *to = locate(operands.size() + index, strand);
  ScaleFactors factors = adds ? later : isLast ? first : ScaleFactors();
  strand.work += sequence.set.machine.rates.prebuilt.callCycles +
                 step.contractors.front()->getCycles();
  Contractor &contractor = *step.contractors[version];
  if (policy == CompilePolicy::Background && !isTimed)
    return contractor.runUntimed(from, to, factors);
  return contractor.run(from, to, factors, policy,
                        step.isDealt ? nullptr : interrupt);
}

/// Runs a strand for one round. A long call has at least a few rounds, so that
/// it reports its progress however many threads it has.
void SequenceRunner::advance(Strand &strand, bool isFirst) const {
  constexpr double kLeastRounds = 4;
  auto numStrands = static_cast<double>(strands.size());
  double roundCycles =
      std::clamp(sequence.cycles / kLeastRounds, kCyclesBetweenPolls,
                 kCyclesBetweenPolls * numStrands) /
      numStrands;
  bool runsSubtrees = !strand.subtreeSteps.empty();
  while (!strand.isDone && !strand.error && strand.work < roundCycles) {
    size_t index =
        runsSubtrees ? strand.subtreeSteps[strand.next] : strand.next;
    // Timing a step takes the runtime's lock, for which all threads would queue
    // if each timed its short steps.
    strand.error = runStep(
        index, strand,
        isFirst || sequence.steps[index].contractors.front()->getCycles() >
                       sequence.set.machine.rates.minCyclesPerRun);
    if (++strand.next <
        (runsSubtrees ? strand.subtreeSteps.size() : sequence.steps.size()))
      continue;
    // Only the steps within the outermost loop that has moved run again.
    std::optional<size_t> moved = strand.counter.advance();
    strand.isDone = !moved;
    if (moved)
      strand.next = sequence.findFirstStep(*moved + 1);
  }
}

MaybeError SequenceRunner::runStrands() {
  auto runPart = [](void *data, int64_t part, unsigned) {
    SequenceRunner &runner = *static_cast<SequenceRunner *>(data);
    Strand &strand = runner.strands[part];
    try {
      runner.advance(strand, /*isFirst=*/part == 0);
    } catch (const std::bad_alloc &) {
      strand.error = Error{ErrorKind::OutOfMemory, "out of memory"};
    }
  };
  for (;;) {
    eincRunParts(runPart, this, llvm::size(strands), sequence.threads);
    for (Strand &strand : strands) {
      if (strand.error)
        return strand.error;
      caller.work += std::exchange(strand.work, 0);
    }
    if (llvm::all_of(strands, std::mem_fn(&Strand::isDone)))
      return std::nullopt;
    if (MaybeError error = poll())
      return error;
  }
}

MaybeError SequenceRunner::runSubtrees() {
  strands.clear();
  for (auto [steps, offset] :
       llvm::zip(sequence.subtrees.steps, sequence.subtreeOffsets))
    strands.push_back({countInTurn(sequence.loops, /*numInTurn=*/0),
                       workspace + offset, /*piece=*/0, steps});
  return runStrands();
}

/// Runs the inner loops, for the present slice of those around them.
MaybeError SequenceRunner::runDealtSlices() {
  const SliceStrands &slices = sequence.slices;
  auto [kept, summed] =
      countSlices(ArrayRef(sequence.loops).drop_front(slices.firstLoop));
  auto [keptShares, pieces] = slices.shares;
  strands.clear();
  for (int64_t number = 0; number < slices.count(); ++number) {
    int64_t piece = number % pieces;
    SliceCounter counter(sequence.loops, slices.firstLoop,
                         {getEvenShare(kept, number / pieces, keptShares),
                          getEvenShare(summed, piece, pieces)},
                         caller.counter.getIterations());
    strands.push_back(
        {std::move(counter), workspace + sequence.sliceOffsets[number], piece,
         /*subtreeSteps=*/{}, sequence.findFirstStep(slices.firstLoop + 1)});
  }
  return runStrands();
}

MaybeError SequenceRunner::run() {
  MaybeError error =
      policy == CompilePolicy::Wait ? waitForDealtSteps() : std::nullopt;
  if (!error && !sequence.subtrees.steps.empty())
    error = runSubtrees();
  for (size_t depth = 0; !error;) {
    for (size_t index = sequence.findFirstStep(depth);
         !error && index < sequence.steps.size(); ++index)
      if (!sequence.steps[index].isDealt && !(error = poll()))
        error = runStep(index, caller, /*isTimed=*/true);
    if (!error && sequence.slices.count() > 1 && !(error = poll()))
      error = runDealtSlices();
    std::optional<size_t> moved = caller.counter.advance();
    if (!moved)
      break;
    depth = *moved + 1;
  }
  return error;
}

MaybeError Sequence::run(ArrayRef<const char *> operands, char *result,
                         const ScaleFactors &factors, CompilePolicy policy,
                         Interrupt interrupt) const {
  Workspace workspace;
  if (MaybeError error = workspace.reserve(workspaceBytes))
    return error;
  MaybeError error = SequenceRunner(*this, operands, result, workspace.data(),
                                    factors, policy, interrupt)
                         .run();
  // The pieces depend on the limit on threads, so code that adds them could
  // make a call wait for the compiler only because that has changed.
  if (policy == CompilePolicy::Wait)
    policy = CompilePolicy::Never;
  const char *sums = workspace.data();
  return error || !finish
             ? error
             : finish->run(sums, result, factors, policy, interrupt);
}
