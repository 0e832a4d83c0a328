//===- ContractionTree.cpp - The steps of a sliced einsum -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Algebra/ContractionTree.h"
#include "Algebra/LabelOrder.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ein;

ContractionTree::ContractionTree(const Network &network,
                                 const ContractionOrder &order,
                                 double maxElements)
    : numOperands(network.equation.inputs.size()), repeats{1} {
  std::unordered_map<Label, double> sizes = network.extents;
  std::unordered_map<Label, size_t> depths;
  for (auto [label, size] : order.slices) {
    double extent = std::exchange(sizes.at(label), static_cast<double>(size));
    depths[label] = repeats.size();
    repeats.push_back(repeats.back() *
                      std::ceil(extent / static_cast<double>(size)));
  }
  auto getVolume = [&](Labels labels) {
    llvm::sort(labels);
    labels.erase(llvm::unique(labels), labels.end());
    double volume = 1;
    for (Label label : labels)
      volume *= sizes.at(label);
    return volume;
  };
  auto addStep = [&](std::vector<unsigned> inputs, const Labels &labels) {
    PairStep step{std::move(inputs), labels};
    Labels all;
    for (unsigned input : step.inputs) {
      bool isOperand = input < numOperands;
      llvm::append_range(all, isOperand ? network.equation.inputs[input]
                                        : steps[input - numOperands].labels);
      step.depth = std::max(step.depth,
                            isOperand ? 0 : steps[input - numOperands].depth);
    }
    for (Label label : all)
      if (auto found = depths.find(label); found != depths.end())
        step.depth = std::max(step.depth, found->second);
    step.work = getVolume(all);
    step.size = getVolume(labels);
    steps.push_back(std::move(step));
    return static_cast<unsigned>(numOperands + steps.size() - 1);
  };

  // `tensors` maps the numbers of the path to those of the tree. An operand's
  // own sum comes right before the step that needs it.
  Network shared{{getSharedLabels(network.equation), network.equation.output},
                 {}};
  std::vector<unsigned> tensors(numOperands);
  std::iota(tensors.begin(), tensors.end(), 0);
  auto getInput = [&](unsigned number) {
    return number < numOperands && sumsAlone(network.equation.inputs[number],
                                             shared.equation.inputs[number])
               ? addStep({number}, shared.equation.inputs[number])
               : tensors[number];
  };
  for (auto [pair, labels] :
       llvm::zip(order.path, orderStepLabels(shared, order.path)))
    tensors.push_back(
        addStep({getInput(pair.first), getInput(pair.second)}, labels));
  if (numOperands == 1)
    addStep({0}, network.equation.output);
  findConsumers();
  if (order.slices.empty())
    return;
  limitKeptResults(maxElements);
  sortByDepth();
}

void ContractionTree::findConsumers() {
  consumers.assign(steps.size() - 1, 0);
  for (auto [index, step] : llvm::enumerate(steps))
    for (unsigned input : step.inputs)
      if (input >= numOperands)
        consumers[input - numOperands] = index;
}

void ContractionTree::limitKeptResults(double maxElements) {
  // The results that are kept from slice to slice may together take
  // `kKeptLimits` times the memory limit. Up to `kFewElements` are always
  // allowed.
  constexpr double kKeptLimits = 4, kFewElements = 1 << 16;
  for (;;) {
    double total = 0;
    std::optional<size_t> cheapest;
    auto getWorkPerElement = [&](size_t step) {
      return steps[step].work / steps[step].size;
    };
    for (size_t step = 0; step < steps.size(); ++step)
      total += isKept(step) ? steps[step].size : 0;
    // Keep the results that are far smaller than the average, since computing
    // them again would free next to no memory.
    for (size_t step = 0; step < steps.size(); ++step)
      if (isKept(step) &&
          steps[step].size * static_cast<double>(steps.size()) >= total &&
          (!cheapest || getWorkPerElement(step) < getWorkPerElement(*cheapest)))
        cheapest = step;
    if (!cheapest || total <= std::max(kKeptLimits * maxElements, kFewElements))
      return;
    steps[*cheapest].depth = steps[consumers[*cheapest]].depth;
  }
}

void ContractionTree::sortByDepth() {
  std::vector<size_t> order(steps.size()), places(steps.size());
  std::iota(order.begin(), order.end(), 0);
  llvm::stable_sort(order, [&](size_t lhs, size_t rhs) {
    return steps[lhs].depth < steps[rhs].depth;
  });
  std::vector<PairStep> sorted;
  for (size_t old : order) {
    places[old] = sorted.size();
    for (unsigned &input : sorted.emplace_back(std::move(steps[old])).inputs)
      if (input >= numOperands)
        input = numOperands + places[input - numOperands];
  }
  steps = std::move(sorted);
  findConsumers();
}

double ContractionTree::getWork() const {
  double work = 0;
  for (const PairStep &step : steps)
    work += step.work * repeats[step.depth];
  return work;
}

double ContractionTree::getLargest() const {
  double largest = 0;
  for (const PairStep &step : llvm::drop_end(steps))
    largest = std::max(largest, step.size);
  return largest;
}

double ContractionTree::getPeak() const {
  double live = 0, peak = 0;
  for (const PairStep &step : llvm::drop_end(steps)) {
    peak = std::max(peak, live += step.size);
    for (unsigned input : step.inputs)
      if (input >= numOperands && !isKept(input - numOperands))
        live -= steps[input - numOperands].size;
  }
  return peak;
}

std::optional<std::string>
ContractionTree::describeExcess(double maxElements,
                                int64_t elementBytes) const {
  if (getLargest() <= maxElements)
    return std::nullopt;
  auto bytes = static_cast<double>(elementBytes);
  return invalid("the memory limit of ", maxElements, " elements (",
                 maxElements * bytes, " bytes) would take over ",
                 kMaxWorkForMemory, " times the work, so an intermediate has ",
                 getLargest(), " elements (", getLargest() * bytes,
                 " bytes), for ", getWork(), " multiply-adds")
      .message;
}
