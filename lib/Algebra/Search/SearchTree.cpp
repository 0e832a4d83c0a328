//===- SearchTree.cpp - A contraction tree that a search edits ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SearchTree.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::search;

/// Sizes are capped at this many elements, so that their sums stay finite.
constexpr double kMaxSize = 1e250;

double SearchTree::getSize(const Legs &legs) const {
  double size = 1;
  for (unsigned leg : legs)
    size *= sizes[leg];
  return std::min(size, kMaxSize);
}

void SearchTree::measure() {
  for (TreeNode &node : nodes)
    node.size = getSize(node.legs);
  std::vector<const TreeNode *> seenBy(sizes.size());
  for (TreeNode &node : llvm::drop_begin(nodes, numLeaves)) {
    for (unsigned leg : nodes[node.lhs].legs)
      seenBy[leg] = &node;
    node.work = nodes[node.lhs].size;
    for (unsigned leg : nodes[node.rhs].legs)
      node.work *= seenBy[leg] == &node ? 1 : sizes[leg];
    node.work = std::min(node.work, kMaxSize);
  }
}

double SearchTree::getCost(const TreeNode &node) const {
  return node.isLeaf()
             ? 0
             : price(node.work, nodes[node.lhs].size, nodes[node.rhs].size,
                     node.isIntermediate ? node.size : 0);
}

namespace {
/// Tells which steps depend on a sliced leg. The others run only once.
struct Dependence {
  explicit Dependence(const SearchTree &tree);
  /// Marks the steps above a leaf, and returns the cost of the newly marked.
  double markAbove(unsigned leaf, std::vector<bool> &marks) const;

  const SearchTree &tree;
  std::vector<unsigned> parents;
  std::vector<bool> isRepeated;
  /// The cost of the steps in one slice, and of the others.
  double repeated = 0, once = 0, slices = 1;
};
} // namespace

Dependence::Dependence(const SearchTree &tree)
    : tree(tree), parents(tree.nodes.size(), TreeNode::kLeaf),
      isRepeated(tree.nodes.size()) {
  for (auto [index, node] : llvm::enumerate(tree.nodes))
    if (!node.isLeaf())
      parents[node.lhs] = parents[node.rhs] = index;
  for (unsigned leaf = 0; leaf < tree.numLeaves; ++leaf)
    if (llvm::any_of(tree.nodes[leaf].legs, [&](unsigned leg) {
          return tree.sizes[leg] < tree.extents[leg];
        }))
      repeated += markAbove(leaf, isRepeated);
  for (auto [index, node] : llvm::enumerate(tree.nodes))
    once += isRepeated[index] ? 0 : tree.getCost(node);
  for (auto [extent, size] : llvm::zip(tree.extents, tree.sizes))
    slices *= std::ceil(extent / size);
}

double Dependence::markAbove(unsigned leaf, std::vector<bool> &marks) const {
  double cost = 0;
  for (unsigned node = parents[leaf]; node != TreeNode::kLeaf && !marks[node];
       node = parents[node]) {
    marks[node] = true;
    cost += tree.getCost(tree.nodes[node]);
  }
  return cost;
}

double SearchTree::getCost() const {
  // Calling a step's kernel takes about as long as this many multiply-adds.
  constexpr double kCallWork = 2000;
  Dependence steps(*this);
  return steps.once +
         steps.slices * (steps.repeated +
                         kCallWork * static_cast<double>(
                                         llvm::count(steps.isRepeated, true)));
}

bool SearchTree::fits() const {
  return llvm::none_of(
      nodes, [&](const TreeNode &node) { return exceedsLimit(node); });
}

void SearchTree::appendPath(ContractionPath &path,
                            std::vector<unsigned> numbers,
                            size_t numOperands) const {
  // Children come before their parents in the reverse of this order.
  std::vector<unsigned> order, pending{static_cast<unsigned>(nodes.size() - 1)};
  while (!pending.empty()) {
    unsigned node = pending.back();
    pending.pop_back();
    if (!nodes[node].isLeaf()) {
      order.push_back(node);
      pending.insert(pending.end(), {nodes[node].lhs, nodes[node].rhs});
    }
  }
  numbers.resize(nodes.size());
  for (unsigned node : llvm::reverse(order)) {
    numbers[node] = numOperands + path.size();
    path.emplace_back(numbers[nodes[node].lhs], numbers[nodes[node].rhs]);
  }
}

/// The size of a leg's slices after one more cut: about half, and a divisor of
/// its extent if one is near, so that all slices have one shape.
static double halve(double size, double extent) {
  // A size up to `kSmallSize` is always rounded to a divisor of the extent. At
  // most `kMaxTries` candidates are tested.
  constexpr double kSmallSize = 8, kMaxTries = 4096;
  double half = std::floor(size / 2),
         least = size <= kSmallSize ? 1 : std::max(half / 2, half - kMaxTries);
  for (double divisor = half; divisor >= least; --divisor)
    if (std::fmod(extent, divisor) == 0)
      return divisor;
  return std::ceil(size / 2);
}

SlicedLeg search::chooseCut(const SearchTree &tree, std::mt19937 *noise) {
  // For each leg, the cost of the steps that a cut shrinks, and the elements of
  // the intermediates that are too large and have it.
  std::vector<double> shrunk(tree.sizes.size()), excess(tree.sizes.size());
  std::vector<const TreeNode *> seenBy(tree.sizes.size());
  Dependence steps(tree);
  double total = 1 + steps.repeated + steps.once / steps.slices;
  for (const TreeNode &node : tree.nodes) {
    if (tree.exceedsLimit(node))
      for (unsigned leg : node.legs)
        excess[leg] += node.size;
    if (node.isLeaf())
      continue;
    double cost = tree.getCost(node);
    for (unsigned child : {node.lhs, node.rhs})
      for (unsigned leg : tree.nodes[child].legs)
        shrunk[leg] += std::exchange(seenBy[leg], &node) == &node ? 0 : cost;
  }
  // Even a cut that adds no work makes the steps smaller and slower by about
  // this share, and by twice as much if it leaves fewer indices than fill a
  // vector.
  constexpr double kLeastOverhead = 0.025, kVectorSize = 16;
  SlicedLeg best;
  double bestMerit = -1;
  for (auto [leg, size] : llvm::enumerate(tree.sizes)) {
    if (excess[leg] == 0 || size == 1)
      continue;
    double smaller = halve(size, tree.extents[leg]), factor = size / smaller;
    std::vector<bool> marks = steps.isRepeated;
    double joining = 0;
    for (unsigned leaf = 0; leaf < tree.numLeaves; ++leaf)
      if (llvm::is_contained(tree.nodes[leaf].legs, leg))
        joining += steps.markAbove(leaf, marks);
    // Each step that depends on a slice now runs more often, and only those
    // that have the leg get smaller.
    double added = (factor - 1) * (steps.repeated + joining - shrunk[leg]) +
                   joining * (1 - 1 / steps.slices);
    double overhead =
        std::log2(1 + std::max(added, 0.0) / total) / std::log2(factor);
    double luck = noise ? std::exp2(std::ldexp((*noise)(), -31)) : 1;
    if (double merit =
            luck * excess[leg] /
            (overhead + kLeastOverhead * (smaller < kVectorSize ? 2 : 1));
        merit > bestMerit)
      std::tie(best, bestMerit) = std::pair(SlicedLeg(leg, smaller), merit);
  }
  return best;
}
