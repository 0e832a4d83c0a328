//===- Sequence.cpp - A contraction of several steps ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Einsums/Sequence.h"
#include "Machine/CacheLine.h"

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

Sequence::Sequence(const Contraction &whole, unsigned threads)
    : whole(whole), threads(threads),
      tree(whole.getNetwork(), whole.order, whole.maxElements),
      element(getIntermediateElement(whole.element)), sizes(whole.extents) {
  for (auto [loop, slice] : llvm::enumerate(whole.order.slices)) {
    sizes[slice.label] = slice.size;
    if (!whole.result.findStride(slice.label))
      summedLoops.push_back(loop);
  }
}

int64_t Sequence::countIterations(size_t loop) const {
  auto [label, size] = whole.order.slices[loop];
  return llvm::divideCeilSigned(whole.extents[label], size);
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

void Sequence::addWholeTensor(const StridedTensor &layout) {
  PlacedTensor &tensor = tensors.emplace_back(PlacedTensor{layout});
  for (auto [loop, slice] : llvm::enumerate(whole.order.slices))
    if (std::optional<int64_t> stride = layout.findStride(slice.label))
      tensor.byteStrides.emplace_back(loop, *stride * slice.size *
                                                getInfo(layout.element).bytes);
}

MaybeError Sequence::layOutTensors() {
  for (const StridedTensor &operand : whole.operands)
    addWholeTensor(operand);
  for (const ContractionTree::PairStep &step : llvm::drop_end(tree.steps)) {
    PlacedTensor &tensor = tensors.emplace_back(PlacedTensor{{element, {}}});
    for (Label label : step.labels)
      tensor.layout.axes.push_back({label, 0});
    std::optional<int64_t> count = tensor.layout.layOutDensely(sizes);
    if (!count)
      return describeTooLarge();
    tensor.bytes = *count * getInfo(element).bytes;
  }
  if (summedLoops.empty() || whole.result.element == element) {
    addWholeTensor(whole.result);
    return std::nullopt;
  }
  StridedTensor sums{element, whole.result.axes};
  std::optional<int64_t> count = sums.layOutDensely(whole.extents);
  if (!count)
    return describeTooLarge();
  addWholeTensor(sums);
  tensors.back().bytes = *count * getInfo(element).bytes;
  Contraction store{element, {}, {sums}, whole.result, {}, whole.scaling};
  store.canonicalize(whole.extents);
  auto contractor = Contractor::get(std::move(store), threads);
  if (!contractor)
    return contractor.getError();
  finish = std::move(*contractor);
  return std::nullopt;
}

MaybeError Sequence::placeIntermediates() {
  // Each intermediate starts a cache line of this many bytes.
  // The start and the end of each intermediate that is live. Any partial sums
  // of the result come first.
  std::map<int64_t, int64_t> live;
  workspaceBytes =
      static_cast<int64_t>(llvm::alignTo(tensors.back().bytes, kLineBytes));
  live[-1] = workspaceBytes;
  for (auto [index, step] : llvm::enumerate(llvm::drop_end(tree.steps))) {
    PlacedTensor &tensor = tensors[tree.numOperands + index];
    for (auto [start, end] : live) {
      if (start - tensor.offset >= tensor.bytes)
        break;
      tensor.offset = end;
    }
    int64_t end = 0;
    if (llvm::AddOverflow(tensor.offset + kLineBytes - 1, tensor.bytes, end))
      return describeTooLarge();
    live[tensor.offset] = end / kLineBytes * kLineBytes;
    workspaceBytes = std::max(workspaceBytes, end);
    for (unsigned input : step.inputs)
      if (input >= tree.numOperands && !tree.isKept(input - tree.numOperands))
        live.erase(tensors[input].offset);
  }
  // Asking the system takes longer than a small contraction, which fits anyway.
  constexpr int64_t kSmallBytes = 64 << 20;
  if (workspaceBytes > kSmallBytes && workspaceBytes > getMemoryCapacity())
    return describeTooLarge();
  return std::nullopt;
}

MaybeError Sequence::planStep(const ContractionTree::PairStep &node,
                              bool isLast) {
  Contraction full{
      element, {}, {}, tensors[tree.numOperands + steps.size()].layout, {}};
  for (unsigned input : node.inputs)
    full.operands.push_back(tensors[input].layout);
  if (node.inputs.size() == 2)
    full.order.path = {{0, 1}};
  PlannedStep &step = steps.emplace_back();
  for (auto [loop, slice] : llvm::enumerate(whole.order.slices))
    if (whole.extents[slice.label] % slice.size != 0 &&
        llvm::any_of(full.operands,
                     [label = slice.label](const StridedTensor &operand) {
                       return operand.findStride(label).has_value();
                     }))
      step.raggedLoops.push_back(loop);

  size_t numShapes = size_t(1) << step.raggedLoops.size();
  for (size_t version = 0;
       version < numShapes * (isLast && !summedLoops.empty() ? 2 : 1);
       ++version) {
    Contraction part = full;
    part.scaling = version >= numShapes ? Scaling::AlphaBeta
                   : isLast && !finish  ? whole.scaling
                                        : Scaling::None;
    for (auto [bit, loop] : llvm::enumerate(step.raggedLoops)) {
      auto [label, size] = whole.order.slices[loop];
      sizes[label] = version >> bit & 1 ? whole.extents[label] % size : size;
    }
    part.canonicalize(sizes);
    auto contractor = Contractor::get(std::move(part), threads);
    if (!contractor)
      return contractor.getError();
    step.contractors.push_back(std::move(*contractor));
  }
  for (size_t loop : step.raggedLoops)
    sizes[whole.order.slices[loop].label] = whole.order.slices[loop].size;
  cycles += step.contractors.front()->getCycles() * tree.repeats[node.depth];
  return std::nullopt;
}

MaybeError Sequence::plan() {
  MaybeError error = layOutTensors();
  if (!error)
    error = placeIntermediates();
  for (const ContractionTree::PairStep &node : tree.steps)
    if (!error)
      error = planStep(node, &node == &tree.steps.back());
  return error;
}

MaybeError Sequence::run(ArrayRef<const char *> operands, char *result,
                         const ScaleFactors &factors, CompilePolicy policy,
                         Interrupt interrupt) const {
  // The caller is asked whether to stop after about this many cycles, or 30 ms.
  constexpr double kCyclesBetweenPolls = 1e8;
  Workspace workspace;
  if (MaybeError error = workspace.reserve(workspaceBytes))
    return error;
  Sizes iterations(whole.order.slices.size());
  auto locate = [&](size_t number) {
    const PlacedTensor &tensor = tensors[number];
    char *address = number < operands.size()
                        ? const_cast<char *>(operands[number])
                    : tensor.bytes > 0 ? workspace.data() + tensor.offset
                                       : result;
    for (auto [loop, byteStride] : tensor.byteStrides)
      address += iterations[loop] * byteStride;
    return address;
  };
  ScaleFactors first = finish ? ScaleFactors() : factors,
               later{first.alpha, Number(1)};
  double done = 0, polledAt = 0;
  auto runStep = [&](size_t index) -> MaybeError {
    if (done - polledAt > kCyclesBetweenPolls && interrupt &&
        interrupt((polledAt = done) / cycles))
      return Error{ErrorKind::Interrupted, "interrupted"};
    const PlannedStep &step = steps[index];
    done += step.contractors.front()->getCycles();
    bool isLast = index + 1 == steps.size(),
         adds = isLast && llvm::any_of(summedLoops, [&](size_t loop) {
                  return iterations[loop] > 0;
                });
    size_t version = adds;
    for (size_t loop : llvm::reverse(step.raggedLoops))
      version = 2 * version + (iterations[loop] + 1 == countIterations(loop));
    const std::vector<unsigned> &inputs = tree.steps[index].inputs;
    std::array<const char *, 2> addresses{locate(inputs.front()),
                                          locate(inputs.back())};
    return step.contractors[version]->run(
        ArrayRef(addresses).take_front(inputs.size()),
        locate(operands.size() + index),
        adds     ? later
        : isLast ? first
                 : ScaleFactors(),
        policy, interrupt);
  };

  // The loops advance as the digits of a counter do. Only the steps within the
  // outermost loop that has moved run again.
  for (size_t depth = 0;;) {
    auto start = llvm::partition_point(
        tree.steps, [&](const auto &step) { return step.depth < depth; });
    for (size_t index = start - tree.steps.begin(); index < steps.size();
         ++index)
      if (MaybeError error = runStep(index))
        return error;
    for (depth = iterations.size();
         depth > 0 && ++iterations[depth - 1] == countIterations(depth - 1);
         --depth)
      iterations[depth - 1] = 0;
    if (depth == 0)
      break;
  }
  const char *sums = workspace.data();
  return finish ? finish->run(sums, result, factors, policy, interrupt)
                : std::nullopt;
}
