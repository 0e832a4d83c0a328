//===- Sequence.cpp - A contraction of several steps ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Sequence.h"

#include "Support/LabelOrder.h"

#include <map>
#include <numeric>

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
    for (const StridedTensor::Axis &axis : tensor->axes)
      ++holders[axis.label];
  return !llvm::is_contained(holders, 1);
}

static Error describeTooLarge() {
  return {ErrorKind::OutOfMemory,
          "an intermediate of the einsum is over the limit of int64 bytes"};
}

MaybeError Sequence::plan(const Contraction &whole, unsigned threads) {
  // Halves keep their intermediates in single precision.
  Element element =
      whole.element == Element::F16 || whole.element == Element::BF16
          ? Element::F32
          : whole.element;
  std::vector<StridedTensor> tensors = whole.operands;
  auto addStep = [&](std::vector<TensorId> inputs, const Labels &labels,
                     bool isLast) -> MaybeError {
    Contraction step;
    step.element = element;
    for (TensorId input : inputs)
      step.operands.push_back(tensors[input]);
    if (inputs.size() == 2)
      step.path = {{0, 1}};
    step.result.element = element;
    for (Label label : labels)
      step.result.axes.push_back({label, 0});
    std::optional<int64_t> count = step.result.layOutDensely(whole.extents);
    if (!count)
      return describeTooLarge();
    tensors.push_back(step.result);
    if (isLast)
      std::tie(step.result, step.scaling) =
          std::tie(whole.result, whole.scaling);
    step.canonicalize(whole.extents);
    auto contractor = Contractor::get(std::move(step), threads);
    if (!contractor)
      return contractor.getError();
    cycles += (*contractor)->getCycles();
    steps.push_back({std::move(*contractor), std::move(inputs), 0,
                     isLast ? 0 : *count * getInfo(element).bytes});
    return std::nullopt;
  };

  // The labels that only one operand has are summed first. `current` maps the
  // numbers of the path to the tensors that then stand for them.
  Network network = whole.getNetwork();
  std::vector<TensorId> current(whole.operands.size());
  for (auto [index, labels] : llvm::enumerate(network.equation.inputs)) {
    current[index] = index;
    if (labels.size() == tensors[index].axes.size())
      continue;
    if (MaybeError error = addStep({current[index]}, labels, /*isLast=*/false))
      return error;
    current[index] = tensors.size() - 1;
  }
  for (auto [index, pair, labels] :
       llvm::enumerate(whole.path, orderStepLabels(network, whole.path))) {
    if (MaybeError error = addStep({current[pair.first], current[pair.second]},
                                   labels, index + 1 == whole.path.size()))
      return error;
    current.push_back(tensors.size() - 1);
  }
  return placeIntermediates(whole.operands.size());
}

MaybeError Sequence::placeIntermediates(size_t numOperands) {
  // Each intermediate starts a cache line of this many bytes.
  constexpr int64_t kLineBytes = 64;
  // The start and the end of each intermediate that is live.
  std::map<int64_t, int64_t> live;
  for (Step &step : llvm::drop_end(steps)) {
    for (auto [start, end] : live) {
      if (start - step.offset >= step.bytes)
        break;
      step.offset = end;
    }
    int64_t end = 0;
    if (llvm::AddOverflow(step.offset + kLineBytes - 1, step.bytes, end))
      return describeTooLarge();
    live[step.offset] = end / kLineBytes * kLineBytes;
    workspaceBytes = std::max(workspaceBytes, end);
    for (TensorId input : step.inputs)
      if (input >= numOperands)
        live.erase(steps[input - numOperands].offset);
  }
  return std::nullopt;
}

MaybeError Sequence::run(ArrayRef<const char *> operands, char *result,
                         const Factors &factors, CompilePolicy policy,
                         Interrupt interrupt) const {
  // The caller is asked whether to stop after about this many cycles, or 30 ms.
  constexpr double kCyclesBetweenPolls = 1e8;
  Workspace workspace;
  if (MaybeError error = workspace.reserve(workspaceBytes))
    return error;
  double cyclesSincePoll = 0;
  for (const Step &step : steps) {
    if (cyclesSincePoll > kCyclesBetweenPolls) {
      if (interrupt && interrupt())
        return Error{ErrorKind::Interrupted, "interrupted"};
      cyclesSincePoll = 0;
    }
    cyclesSincePoll += step.contractor->getCycles();

    std::array<const char *, 2> inputs;
    for (auto [address, input] : llvm::zip(inputs, step.inputs))
      address = input < operands.size()
                    ? operands[input]
                    : workspace.data() + steps[input - operands.size()].offset;
    bool isLast = &step == &steps.back();
    if (MaybeError error = step.contractor->run(
            ArrayRef(inputs).take_front(step.inputs.size()),
            isLast ? result : workspace.data() + step.offset,
            isLast ? factors : Factors(), policy, interrupt))
      return error;
  }
  return std::nullopt;
}
