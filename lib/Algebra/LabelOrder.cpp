//===- LabelOrder.cpp - The layout of intermediates -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Algebra/LabelOrder.h"

using namespace mlir;
using namespace mlir::ein;

/// The order in which a step would like to read one of its operands.
///
/// Kernels run their lanes along the result's last labels and take the summed
/// ones from just outside those. The other labels lead, in the result's order,
/// which also lets steps that share a batch run block by block.
static Labels orderForConsumer(Labels labels, const Labels &sibling,
                               const Labels &result) {
  auto holds = [](const Labels &tensor, Label label) {
    return llvm::is_contained(tensor, label);
  };
  // The result's trailing labels that come from this operand alone.
  size_t firstInLanes = result.size();
  while (firstInLanes > 0 && holds(labels, result[firstInLanes - 1]) &&
         !holds(sibling, result[firstInLanes - 1]))
    --firstInLanes;
  auto getPlace = [&](Label label) -> std::pair<int, size_t> {
    size_t position = llvm::find(result, label) - result.begin();
    if (position == result.size())
      return {1, llvm::find(sibling, label) - sibling.begin()};
    return {position < firstInLanes ? 0 : 2, position};
  };
  llvm::stable_sort(labels, [&](Label lhs, Label rhs) {
    return getPlace(lhs) < getPlace(rhs);
  });
  return labels;
}

std::vector<Labels> ein::orderStepLabels(const Network &network,
                                         const ContractionPath &path) {
  size_t numInputs = network.equation.inputs.size();
  std::vector<Labels> tensors = network.equation.inputs;
  llvm::append_range(tensors, getStepLabels(network.equation, path));
  tensors.back() = network.equation.output;
  for (size_t step = path.size(); step-- > 0;) {
    auto [lhs, rhs] = path[step];
    for (auto [operand, sibling] : {std::pair(lhs, rhs), std::pair(rhs, lhs)})
      if (operand >= numInputs)
        tensors[operand] = orderForConsumer(tensors[operand], tensors[sibling],
                                            tensors[numInputs + step]);
  }
  return {tensors.begin() + numInputs, tensors.end()};
}
