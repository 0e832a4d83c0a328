//===- Sequence.cpp - A contraction of several steps ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Einsums/Sequence.h"
#include "Machine/Division.h"
#include "Runtime/Pool.h"

#include <map>

using namespace mlir;
using namespace mlir::ein;

bool Sequence::isOneStep(const Contraction &contraction) {
  const std::vector<StridedTensor> &operands = contraction.operands;
  if (operands.size() != 2)
    return operands.size() == 1;
  // Each label is in at least one operand, so count the others that have it.
  Sizes holders(contraction.extents.size());
  for (const StridedTensor *tensor :
       {&operands[0], &operands[1], &contraction.result})
    for (const StridedTensor::StridedAxis &axis : tensor->axes)
      ++holders[axis.label];
  return !llvm::is_contained(holders, 1);
}

Sequence::Sequence(const Contraction &whole, const prebuilt::KernelSet &set,
                   unsigned threads)
    : whole(whole), set(set), threads(threads),
      tree(whole.getNetwork(), whole.order, whole.maxElements),
      element(getIntermediateElement(whole.element)), sizes(whole.extents),
      steps(tree.steps.size()) {
  for (auto [label, size] : whole.order.slices) {
    sizes[label] = size;
    loops.push_back({llvm::divideCeilSigned(whole.extents[label], size),
                     !whole.result.findStride(label)});
  }
}

size_t Sequence::findFirstStep(size_t depth) const {
  return llvm::partition_point(
             tree.steps, [&](const auto &step) { return step.depth < depth; }) -
         tree.steps.begin();
}

static bool exceedsCapacity(double bytes) {
  // Asking the system takes longer than a small contraction, which fits anyway.
  constexpr double kSmallBytes = 64 << 20;
  return bytes > kSmallBytes &&
         bytes > static_cast<double>(getMemoryCapacity());
}

Error Sequence::describeTooLarge() const {
  constexpr double kGiB = 1 << 30;
  auto bytes = static_cast<double>(getInfo(element).bytes);
  return {ErrorKind::OutOfMemory,
          invalid("the einsum's intermediates need ",
                  tree.getPeak() * bytes / kGiB,
                  " GiB, but the process may have ",
                  static_cast<double>(getMemoryCapacity()) / kGiB,
                  " GiB; give a memory limit, such as optimize=('greedy', ",
                  llvm::bit_floor(static_cast<uint64_t>(
                      getMemoryCapacity() / getInfo(element).bytes / 16)),
                  ")")
              .message};
}

Sequence::PlacedTensor Sequence::placeWhole(const StridedTensor &layout) const {
  PlacedTensor tensor{layout};
  for (auto [loop, slice] : llvm::enumerate(whole.order.slices))
    if (std::optional<int64_t> stride = layout.findStride(slice.label))
      tensor.byteStrides.emplace_back(loop, *stride * slice.size *
                                                getInfo(layout.element).bytes);
  return tensor;
}

MaybeError Sequence::layOutTensors() {
  for (const StridedTensor &operand : whole.operands)
    tensors.push_back(placeWhole(operand));
  for (const ContractionTree::PairStep &step : llvm::drop_end(tree.steps)) {
    PlacedTensor &tensor = tensors.emplace_back(PlacedTensor{{element, {}}});
    for (Label label : step.labels)
      tensor.layout.axes.push_back({label, 0});
    std::optional<int64_t> count = tensor.layout.layOutDensely(sizes);
    if (!count)
      return describeTooLarge();
    tensor.bytes = *count * getInfo(element).bytes;
  }
  tensors.push_back(placeWhole(whole.result));
  return sumsSlices() && whole.result.element != getTotalElement()
             ? bufferSums(/*pieces=*/1)
             : std::nullopt;
}

/// Sends the last step's sums to the start of the workspace.
MaybeError Sequence::bufferSums(int64_t pieces) {
  StridedTensor sums{getTotalElement(), whole.result.axes};
  std::optional<int64_t> count = sums.layOutDensely(whole.extents);
  int64_t elementBytes = getInfo(sums.element).bytes;
  if (!count || *count * elementBytes > INT64_MAX / pieces - kLineBytes)
    return describeTooLarge();
  pieceBytes =
      static_cast<int64_t>(llvm::alignTo(*count * elementBytes, kLineBytes));
  tensors.back() = placeWhole(sums);
  tensors.back().bytes = pieces * pieceBytes;

  Sizes extents = whole.extents;
  sums.axes.push_back(
      {static_cast<Label>(extents.size()), pieceBytes / elementBytes});
  extents.push_back(pieces);
  Contraction store{sums.element, {}, {sums}, whole.result, {}, whole.scaling};
  store.semiring = whole.semiring;
  store.canonicalize(extents);
  auto contractor = Contractor::get(std::move(store), set, threads);
  if (!contractor)
    return contractor.getError();
  finish = std::move(*contractor);
  return std::nullopt;
}

MaybeError Sequence::planStep(size_t index, int64_t stepThreads) {
  const ContractionTree::PairStep &node = tree.steps[index];
  bool isLast = index + 1 == steps.size();
  Contraction full{isLast ? getTotalElement() : element,
                   {},
                   {},
                   tensors[tree.numOperands + index].layout,
                   {}};
  full.semiring = whole.semiring;
  for (unsigned input : node.inputs)
    full.operands.push_back(tensors[input].layout);
  if (node.inputs.size() == 2)
    full.order.path = {{0, 1}};
  PlannedStep &step = steps[index];
  step.raggedLoops.clear();
  step.contractors.clear();
  for (auto [loop, slice] : llvm::enumerate(whole.order.slices))
    if (whole.extents[slice.label] % slice.size != 0 &&
        llvm::any_of(full.operands,
                     [label = slice.label](const StridedTensor &operand) {
                       return operand.findStride(label).has_value();
                     }))
      step.raggedLoops.push_back(loop);

  size_t numShapes = size_t(1) << step.raggedLoops.size();
  for (size_t version = 0;
       version < numShapes * (isLast && sumsSlices() ? 2 : 1); ++version) {
    Contraction part = full;
    part.scaling = version >= numShapes ? Scaling::AlphaBeta
                   : isLast && !finish  ? whole.scaling
                                        : Scaling::None;
    for (auto [bit, loop] : llvm::enumerate(step.raggedLoops)) {
      auto [label, size] = whole.order.slices[loop];
      sizes[label] = version >> bit & 1 ? whole.extents[label] % size : size;
    }
    part.canonicalize(sizes);
    auto contractor = Contractor::get(std::move(part), set, stepThreads);
    if (!contractor)
      return contractor.getError();
    step.contractors.push_back(std::move(*contractor));
  }
  for (size_t loop : step.raggedLoops)
    sizes[whole.order.slices[loop].label] = whole.order.slices[loop].size;
  return std::nullopt;
}

/// Chooses the strands, from steps that are planned for all threads.
MaybeError Sequence::dealSteps() {
  double callCycles = set.machine.rates.prebuilt.callCycles;
  std::vector<StepTime> times;
  times.reserve(steps.size());
  for (auto [step, node] : llvm::zip(steps, tree.steps)) {
    const Contractor &contractor = *step.contractors.front();
    times.push_back({callCycles + contractor.getCycles(),
                     callCycles + contractor.getSpan()});
    cycles += node.depth == 0 ? times.back().cycles : 0;
  }
  auto elementBytes = static_cast<double>(getInfo(element).bytes);
  double resultBytes = elementBytes;
  for (const StridedTensor::StridedAxis &axis : whole.result.axes)
    resultBytes *= static_cast<double>(whole.extents[axis.label]);
  StrandProblem problem{
      set.machine, tree,         loops,       times,
      threads,     elementBytes, resultBytes, eincMayNestLaunches()};
  subtrees = SubtreeStrands::choose(problem);
  slices = SliceStrands::choose(problem);
  cycles += slices.work;

  bool hasPieces = slices.countPieces() > 1;
  MaybeError error =
      hasPieces ? bufferSums(slices.countPieces()) : std::nullopt;
  auto deal = [&](size_t index, int64_t threadsEach) {
    steps[index].isDealt = true;
    // Most steps are too small to have been planned for more threads.
    if (!error && ((hasPieces && index + 1 == steps.size()) ||
                   getUsefulThreads(set.machine, times[index].cycles, threads) >
                       threadsEach))
      error = planStep(index, threadsEach);
  };
  for (const std::vector<size_t> &strand : subtrees.steps)
    for (size_t index : strand)
      deal(index, subtrees.threadsEach);
  for (size_t index :
       llvm::seq(findFirstStep(slices.firstLoop + 1), steps.size()))
    deal(index, slices.threadsEach);
  return error;
}

namespace {
/// Gives each block of memory the first gap that is free when it is asked for.
class Arena {
public:
  /// Nothing if the block would end beyond `int64_t`.
  std::optional<int64_t> allocate(int64_t bytes) {
    int64_t offset = 0, end = 0;
    for (auto [liveStart, liveEnd] : live) {
      if (liveStart - offset >= bytes)
        break;
      offset = liveEnd;
    }
    if (llvm::AddOverflow(offset, bytes, end) || end > INT64_MAX - kLineBytes)
      return std::nullopt;
    live[offset] = end = static_cast<int64_t>(llvm::alignTo(end, kLineBytes));
    size = std::max(size, end);
    return offset;
  }
  void release(int64_t offset) { live.erase(offset); }
  int64_t getSize() const { return size; }

private:
  /// The start and the end of each block that is live.
  std::map<int64_t, int64_t> live;
  int64_t size = 0;
};
} // namespace

MaybeError Sequence::placeIntermediates() {
  Arena common;
  bool fits = !finish || common.allocate(tensors.back().bytes);
  // A result lies in its strand's memory unless a step outside reads it.
  auto place = [&](size_t index, Arena &own) {
    if (index + 1 == steps.size())
      return;
    PlacedTensor &tensor = tensors[tree.numOperands + index];
    bool isSubtree = tree.steps[index].depth == 0;
    tensor.isInStrand = steps[index].isDealt &&
                        steps[tree.consumers[index]].isDealt &&
                        !(isSubtree && tree.isKept(index));
    std::optional<int64_t> offset =
        (tensor.isInStrand ? own : common).allocate(tensor.bytes);
    fits &= offset.has_value();
    tensor.offset = offset.value_or(0);
    for (unsigned input : tree.steps[index].inputs)
      if (input >= tree.numOperands && !tree.isKept(input - tree.numOperands))
        (tensors[input].isInStrand ? own : common)
            .release(tensors[input].offset);
  };
  std::vector<Arena> subtreeArenas(subtrees.steps.size());
  for (auto [strand, arena] : llvm::zip(subtrees.steps, subtreeArenas))
    for (size_t index : strand)
      place(index, arena);
  Arena sliceArena;
  for (size_t index = 0; index < steps.size(); ++index)
    if (!steps[index].isDealt || tree.steps[index].depth > 0)
      place(index, sliceArena);

  workspaceBytes = common.getSize();
  auto append = [&](Sizes &offsets, int64_t &end, const Arena &arena) {
    offsets.push_back(end);
    fits &= !llvm::AddOverflow(end, arena.getSize(), end);
    workspaceBytes = std::max(workspaceBytes, end);
  };
  int64_t end = common.getSize();
  for (const Arena &arena : subtreeArenas)
    append(subtreeOffsets, end, arena);
  end = common.getSize();
  for (int64_t strand = 0; slices.count() > 1 && strand < slices.count();
       ++strand)
    append(sliceOffsets, end, sliceArena);

  if (!fits || exceedsCapacity(static_cast<double>(workspaceBytes)))
    return describeTooLarge();
  return std::nullopt;
}

MaybeError Sequence::plan() {
  if (tree.repeats.back() > static_cast<double>(INT64_MAX / 2))
    return invalid("the einsum has ", tree.repeats.back(),
                   " slices, over the limit of int64");
  MaybeError error = layOutTensors();
  // Steps on intermediates that cannot fit may be beyond planning, too.
  if (!error && exceedsCapacity(tree.getPeak() *
                                static_cast<double>(getInfo(element).bytes)))
    error = describeTooLarge();
  for (size_t index = 0; !error && index < steps.size(); ++index)
    error = planStep(index, threads);
  if (!error)
    error = dealSteps();
  return error ? error : placeIntermediates();
}

std::vector<std::string> Sequence::explain() const {
  std::vector<std::string> lines;
  auto describeStrands = [](int64_t count, int64_t threadsEach) {
    return std::to_string(count) + " strands of " +
           std::to_string(threadsEach) +
           (threadsEach == 1 ? " thread" : " threads");
  };
  if (!subtrees.steps.empty())
    lines.push_back("subtrees in " + describeStrands(llvm::size(subtrees.steps),
                                                     subtrees.threadsEach));
  if (slices.count() > 1)
    lines.push_back(std::to_string(std::llround(
                        tree.repeats.back() / tree.repeats[slices.firstLoop])) +
                    " slices in " +
                    describeStrands(slices.count(), slices.threadsEach));
  for (auto [index, node] : llvm::enumerate(tree.steps)) {
    std::string line = "%" + std::to_string(tree.numOperands + index) + " =";
    for (unsigned input : node.inputs)
      line += " %" + std::to_string(input);
    if (node.depth > 0)
      line += ", " + std::to_string(std::llround(tree.repeats[node.depth])) +
              " times";
    lines.push_back(line + (steps[index].isDealt ? ", in a strand: " : ": ") +
                    steps[index].contractors.front()->explain().front());
  }
  if (finish)
    lines.push_back("result: " + finish->explain().front());
  return lines;
}
