//===- ContractionPath.cpp - Paths and the labels of their steps ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Algebra/ContractionPath.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ein;

Result<ContractionPath>
ein::convertNumPyPath(ArrayRef<std::vector<int64_t>> steps,
                      size_t numOperands) {
  std::vector<unsigned> list(numOperands);
  std::iota(list.begin(), list.end(), 0);
  ContractionPath path;
  for (auto [index, step] : llvm::enumerate(steps)) {
    std::vector<int64_t> positions = step;
    llvm::sort(positions);
    if (positions.empty() || positions.front() < 0 ||
        positions.back() >= llvm::size(list) ||
        llvm::adjacent_find(positions) != positions.end())
      return invalid("step ", index,
                     " of the path must name distinct positions below ",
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
    return invalid("the path leaves ", list.size(), " operands, not 1");
  return path;
}

std::vector<std::vector<int64_t>>
ein::toNumPyPath(const ContractionPath &path) {
  std::vector<unsigned> list(path.size() + 1);
  std::iota(list.begin(), list.end(), 0);
  std::vector<std::vector<int64_t>> steps;
  for (auto [lhs, rhs] : path) {
    // The list stays sorted, as each result has the highest number so far.
    auto [first, second] =
        std::minmax({llvm::lower_bound(list, lhs) - list.begin(),
                     llvm::lower_bound(list, rhs) - list.begin()});
    list.push_back(path.size() + 1 + steps.size());
    list.erase(list.begin() + second);
    list.erase(list.begin() + first);
    steps.push_back({first, second});
  }
  return steps;
}

/// The labels of either list, each once and in their order of appearance.
static Labels uniteLabels(ArrayRef<Label> first, ArrayRef<Label> second = {}) {
  Labels all;
  for (Label label : llvm::concat<const Label>(first, second))
    if (!llvm::is_contained(all, label))
      all.push_back(label);
  return all;
}

std::vector<Labels> ein::getSharedLabels(const Equation &equation) {
  std::unordered_map<Label, int> holders;
  std::vector<Labels> shared;
  for (const Labels &input : equation.inputs)
    for (Label label : shared.emplace_back(uniteLabels(input)))
      ++holders[label];
  for (Label label : equation.output)
    ++holders[label];
  for (Labels &labels : shared)
    llvm::erase_if(labels, [&](Label label) { return holders[label] == 1; });
  return shared;
}

std::vector<Labels> ein::getStepLabels(const Equation &equation,
                                       const ContractionPath &path) {
  // This counts, for each label, the tensors that hold it and are still to be
  // contracted. The output counts as one.
  std::unordered_map<Label, int> holders;
  std::vector<Labels> tensors;
  for (const Labels &input : equation.inputs)
    for (Label label : tensors.emplace_back(uniteLabels(input)))
      ++holders[label];
  for (Label label : equation.output)
    ++holders[label];

  std::vector<Labels> results;
  for (auto [lhs, rhs] : path) {
    Labels kept = uniteLabels(tensors[lhs], tensors[rhs]);
    for (Label label : llvm::concat<const Label>(tensors[lhs], tensors[rhs]))
      --holders[label];
    llvm::erase_if(kept, [&](Label label) { return holders[label] == 0; });
    for (Label label : kept)
      ++holders[label];
    results.push_back(kept);
    tensors.push_back(std::move(kept));
  }
  return results;
}
