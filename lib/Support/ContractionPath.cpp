//===- ContractionPath.cpp - Reading and costing contraction orders -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Support/ContractionPath.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::ein;

llvm::Expected<ContractionPath>
ein::convertNumPyPath(ArrayRef<ArrayRef<int64_t>> steps, size_t numOperands) {
  auto list = llvm::to_vector(llvm::seq<unsigned>(numOperands));
  ContractionPath path;
  for (auto [index, step] : llvm::enumerate(steps)) {
    auto positions = llvm::to_vector(step);
    llvm::sort(positions);
    if (positions.empty() || positions.front() < 0 ||
        positions.back() >= llvm::size(list) ||
        llvm::adjacent_find(positions) != positions.end())
      return llvm::createStringError(
          "step %zu of the path must name distinct positions below %zu", index,
          list.size());
    unsigned result = list[positions.front()];
    for (int64_t position : llvm::drop_begin(positions)) {
      path.emplace_back(result, list[position]);
      result = numOperands + path.size() - 1;
    }
    for (int64_t position : llvm::reverse(positions))
      list.erase(list.begin() + position);
    list.push_back(result);
  }
  if (list.size() != 1)
    return llvm::createStringError("the path leaves %zu operands, not 1",
                                   list.size());
  return path;
}

using LabelSet = llvm::SmallSetVector<Label, 8>;

SmallVector<Labels> ein::getStepLabels(const Equation &equation,
                                       const ContractionPath &path) {
  // How many tensors that are still to be contracted, or the output, hold each.
  DenseMap<Label, int> holders;
  SmallVector<LabelSet, 0> tensors;
  for (const Labels &input : equation.inputs)
    for (Label label : tensors.emplace_back(input.begin(), input.end()))
      ++holders[label];
  for (Label label : equation.output)
    ++holders[label];

  SmallVector<Labels> results;
  for (auto [lhs, rhs] : path) {
    LabelSet kept;
    for (Label label : llvm::concat<const Label>(tensors[lhs], tensors[rhs])) {
      --holders[label];
      kept.insert(label);
    }
    kept.remove_if([&](Label label) { return holders[label] == 0; });
    for (Label label : kept)
      ++holders[label];
    results.emplace_back(kept.begin(), kept.end());
    tensors.push_back(std::move(kept));
  }
  return results;
}

PathCost ein::getPathCost(const Network &network, const ContractionPath &path) {
  auto getSize = [&](ArrayRef<Label> first, ArrayRef<Label> second = {}) {
    LabelSet labels(first.begin(), first.end());
    labels.insert_range(second);
    double size = 1;
    for (Label label : labels)
      size *= network.extents.lookup(label);
    return size;
  };
  SmallVector<Labels> tensors = network.equation.inputs;
  llvm::append_range(tensors, getStepLabels(network.equation, path));
  PathCost cost;
  for (auto [index, step] : llvm::enumerate(path)) {
    const Labels &lhs = tensors[step.first], &rhs = tensors[step.second];
    double size = getSize(tensors[network.equation.inputs.size() + index]);
    cost.multiplyAdds += getSize(lhs, rhs);
    cost.traffic += getSize(lhs) + getSize(rhs) + size;
  }
  return cost;
}
