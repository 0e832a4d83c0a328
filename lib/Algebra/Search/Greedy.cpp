//===- Greedy.cpp - Contracting the best pair first -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SearchTree.h"

#include <map>
#include <numeric>
#include <queue>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::search;

template <typename T>
using MinHeap = std::priority_queue<T, std::vector<T>, std::greater<>>;

namespace {
/// Adds steps to a tree that has only leaves, and tracks who holds each leg.
class Builder {
public:
  explicit Builder(SearchTree &tree);

  /// Returns the step that would contract two tensors, without adding it to the
  /// tree.
  const TreeNode &preview(unsigned lhs, unsigned rhs);
  unsigned contract(unsigned lhs, unsigned rhs);
  /// Visits the unused tensors that share a leg with one, each once.
  void forEachNeighbour(unsigned node,
                        llvm::function_ref<void(unsigned)> visit);

  SearchTree &tree;
  std::vector<bool> isUsed;

private:
  /// For each leg, the tensors that hold it or have done so, and how many still
  /// do. The result counts as one of those.
  std::vector<std::vector<unsigned>> holders;
  std::vector<int> numHolders, marks;
  TreeNode step;
};
} // namespace

Builder::Builder(SearchTree &tree)
    : tree(tree), isUsed(2 * tree.numLeaves), holders(tree.sizes.size()),
      numHolders(tree.sizes.size()), marks(tree.sizes.size()) {
  tree.nodes.resize(tree.numLeaves);
  for (auto [index, node] : llvm::enumerate(tree.nodes)) {
    for (unsigned leg : node.legs) {
      holders[leg].push_back(index);
      ++numHolders[leg];
    }
  }
  for (unsigned leg : tree.output)
    ++numHolders[leg];
}

const TreeNode &Builder::preview(unsigned lhs, unsigned rhs) {
  auto legs =
      llvm::concat<const unsigned>(tree.nodes[lhs].legs, tree.nodes[rhs].legs);
  for (unsigned leg : legs)
    ++marks[leg];
  step.legs.clear();
  step.work = 1;
  for (unsigned leg : legs) {
    int count = std::exchange(marks[leg], 0);
    step.work *= count > 0 ? tree.sizes[leg] : 1;
    if (count > 0 && numHolders[leg] > count)
      step.legs.push_back(leg);
  }
  std::tie(step.size, step.lhs, step.rhs) =
      std::tuple(tree.getSize(step.legs), lhs, rhs);
  return step;
}

unsigned Builder::contract(unsigned lhs, unsigned rhs) {
  unsigned node = tree.nodes.size();
  tree.nodes.push_back(preview(lhs, rhs));
  for (unsigned child : {lhs, rhs}) {
    isUsed[child] = true;
    for (unsigned leg : tree.nodes[child].legs)
      --numHolders[leg];
  }
  for (unsigned leg : tree.nodes[node].legs) {
    holders[leg].push_back(node);
    ++numHolders[leg];
  }
  return node;
}

void Builder::forEachNeighbour(unsigned node,
                               llvm::function_ref<void(unsigned)> visit) {
  // A label that very many tensors share would make all of them neighbours, so
  // only this many count for each. Rarer labels still find the close
  // neighbours.
  constexpr size_t kMaxPerLeg = 16;
  std::vector<unsigned> found;
  for (unsigned leg : tree.nodes[node].legs) {
    std::vector<unsigned> &all = holders[leg];
    size_t live = 0;
    for (size_t index = all.size(); index-- > 0 && live < kMaxPerLeg;) {
      if (isUsed[all[index]]) {
        all.erase(all.begin() + index);
      } else if (all[index] != node) {
        found.push_back(all[index]);
        ++live;
      }
    }
  }
  llvm::sort(found);
  std::for_each(found.begin(), llvm::unique(found), visit);
}

std::vector<unsigned> search::simplify(SearchTree &tree,
                                       ContractionPath &path) {
  // A step of this many multiply-adds takes little longer than calling its
  // kernel.
  constexpr double kNegligibleWork = 8192;
  Builder builder(tree);
  // Take the smallest tensors first. In a chain of matrices that ends in a
  // vector, each step is then a product with a vector.
  MinHeap<std::pair<double, unsigned>> pending;
  for (auto [index, node] : llvm::enumerate(tree.nodes))
    pending.emplace(node.size, index);
  // The last step is left to the search, since its result is no intermediate.
  while (!pending.empty() && tree.numLeaves - path.size() > 2) {
    auto [size, node] = pending.top();
    pending.pop();
    if (builder.isUsed[node])
      continue;
    std::pair<double, unsigned> best(INFINITY, 0);
    builder.forEachNeighbour(
        node, [&, size = size, node = node](unsigned other) {
          const TreeNode &step = builder.preview(node, other);
          if (step.work <= kNegligibleWork &&
              step.size <= std::min(std::max(size, tree.nodes[other].size),
                                    tree.maxElements))
            best = std::min(best, std::pair(step.size, other));
        });
    if (std::isinf(best.first))
      continue;
    path.emplace_back(node, best.second);
    pending.emplace(best.first, builder.contract(node, best.second));
  }

  std::vector<unsigned> numbers;
  for (auto [index, node] : llvm::enumerate(std::exchange(tree.nodes, {}))) {
    if (builder.isUsed[index])
      continue;
    numbers.push_back(index);
    tree.nodes.push_back(std::move(node));
    tree.nodes.back().lhs = TreeNode::kLeaf;
  }
  tree.numLeaves = numbers.size();
  return numbers;
}

void search::buildGreedily(SearchTree &tree, double operandWeight, double noise,
                           Effort &effort) {
  // Weighing a pair and keeping it in the heap takes about this many cycles.
  constexpr double kPairCycles = 600;
  Builder builder(tree);
  MinHeap<std::tuple<double, unsigned, unsigned>> pairs;
  auto propose = [&](unsigned node) {
    builder.forEachNeighbour(node, [&](unsigned other) {
      double growth =
          builder.preview(other, node).size -
          operandWeight * (tree.nodes[other].size + tree.nodes[node].size);
      pairs.emplace(std::asinh(growth) +
                        noise * std::ldexp(effort.random(), -32),
                    other, node);
      effort.cycles += kPairCycles;
    });
  };
  llvm::for_each(llvm::seq<unsigned>(tree.numLeaves), propose);
  while (!pairs.empty()) {
    auto [score, lhs, rhs] = pairs.top();
    pairs.pop();
    if (!builder.isUsed[lhs] && !builder.isUsed[rhs])
      propose(builder.contract(lhs, rhs));
  }

  // The remaining tensors share no label. Join them by outer products, starting
  // with the smallest.
  std::multimap<double, unsigned> rest;
  for (auto [index, node] : llvm::enumerate(tree.nodes))
    if (!builder.isUsed[index])
      rest.emplace(node.size, index);
  while (rest.size() > 1) {
    unsigned lhs = rest.extract(rest.begin()).mapped();
    unsigned node = builder.contract(lhs, rest.extract(rest.begin()).mapped());
    rest.emplace(tree.nodes[node].size, node);
  }
  tree.nodes.back().isIntermediate = false;
  tree.measure();
}

void search::buildFromPath(SearchTree &tree, const ContractionPath &path) {
  Builder builder(tree);
  for (auto [lhs, rhs] : path)
    builder.contract(lhs, rhs);
  tree.nodes.back().isIntermediate = false;
  tree.measure();
}
