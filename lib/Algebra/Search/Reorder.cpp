//===- Reorder.cpp - Improving a contraction tree -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SearchTree.h"

#include "llvm/ADT/bit.h"

#include <functional>
#include <map>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::search;

void search::anneal(SearchTree &tree, double sweeps, double coldness,
                    Effort &effort) {
  // This is the inverse temperature of the last sweep. There, a move that costs
  // 2% more is taken one time in three.
  constexpr double kLastColdness = 50;
  // The cycles of a move, apart from its legs, and of each leg that it visits.
  constexpr double kMoveCycles = 120, kLegCycles = 5;
  std::vector<TreeNode> &nodes = tree.nodes;
  const double *sizes = tree.sizes.data();
  double cooling = std::pow(kLastColdness / coldness, 1 / sweeps);
  // For each leg, `keptIn` is the last move whose new step had to keep it, and
  // `readIn` the last whose new step read it.
  std::vector<uint64_t> keptIn(tree.sizes.size()), readIn(tree.sizes.size());
  Legs legs(tree.sizes.size() + 1);
  uint64_t move = 0, visited = 0;
  for (; coldness < kLastColdness; coldness *= cooling) {
    for (TreeNode &outer : llvm::drop_begin(nodes, tree.numLeaves)) {
      unsigned bits = effort.random(), middle = outer.lhs, c = outer.rhs;
      if (nodes[middle].isLeaf() || (bits & 1 && !nodes[c].isLeaf()))
        std::swap(middle, c);
      TreeNode &inner = nodes[middle];
      if (inner.isLeaf())
        continue;
      unsigned a = bits & 2 ? inner.lhs : inner.rhs,
               b = inner.lhs ^ inner.rhs ^ a;
      ++move;
      for (const TreeNode *holder : {&nodes[b], &outer})
        for (unsigned leg : holder->legs)
          keptIn[leg] = move;
      double work = 1, size = 1, onlyInB = 1;
      size_t count = 0;
      for (unsigned operand : {a, c}) {
        for (unsigned leg : nodes[operand].legs) {
          bool isNew = std::exchange(readIn[leg], move) != move,
               isKept = isNew & (keptIn[leg] == move);
          double factors[] = {1, sizes[leg]};
          work *= factors[isNew];
          size *= factors[isKept];
          legs[count] = leg;
          count += isKept;
        }
      }
      for (unsigned leg : nodes[b].legs) {
        double factors[] = {sizes[leg], 1};
        onlyInB *= factors[readIn[leg] == move];
      }
      visited += 2 * count + 2 * nodes[b].legs.size() + outer.legs.size();
      double cost = tree.price(work, nodes[a].size, nodes[c].size, size) +
                    tree.price(size * onlyInB, size, nodes[b].size,
                               outer.isIntermediate ? outer.size : 0);
      double gain = (tree.getCost(inner) + tree.getCost(outer)) / cost;
      if (!(gain >= 1) && !(std::pow(gain, coldness) > std::ldexp(bits, -32)))
        continue;
      inner.legs.assign(legs.begin(), legs.begin() + count);
      std::tie(inner.size, inner.work, inner.lhs, inner.rhs) =
          std::tie(size, work, a, c);
      std::tie(outer.work, outer.lhs, outer.rhs) =
          std::tuple(size * onlyInB, middle, b);
    }
  }
  effort.cycles += kMoveCycles * static_cast<double>(move + 1) +
                   kLegCycles * static_cast<double>(visited);
}

double search::getReorderCycles(size_t numLeaves) {
  // The cycles to weigh one way of splitting a subset.
  constexpr double kSplitCycles = 12;
  return kSplitCycles * std::pow(3, numLeaves);
}

/// This is dynamic programming over the subsets of those tensors.
void search::reorderSubtree(SearchTree &tree, unsigned root, unsigned maxLeaves,
                            Effort &effort) {
  std::vector<TreeNode> &nodes = tree.nodes;
  std::vector<unsigned> leaves{root}, steps;
  while (leaves.size() < maxLeaves) {
    auto costliest = llvm::max_element(leaves, [&](unsigned a, unsigned b) {
      return tree.getCost(nodes[a]) < tree.getCost(nodes[b]);
    });
    const TreeNode &opened = nodes[*costliest];
    if (opened.isLeaf())
      break;
    steps.push_back(std::exchange(*costliest, opened.lhs));
    leaves.push_back(opened.rhs);
  }
  if (leaves.size() < 3)
    return;
  effort.cycles += getReorderCycles(leaves.size());

  // Legs that the same leaves hold are treated as one, and are keyed by a mask
  // of those leaves. Bit `leaves.size()` stands for the rest of the tree.
  unsigned all = (1U << leaves.size()) - 1;
  std::map<unsigned, unsigned> holders;
  for (auto [bit, leaf] : llvm::enumerate(leaves))
    for (unsigned leg : nodes[leaf].legs)
      holders[leg] |= 1U << bit;
  for (unsigned leg : nodes[root].legs)
    holders[leg] |= all + 1;
  std::map<unsigned, double> merged;
  for (auto [leg, mask] : holders)
    merged.try_emplace(mask, 1).first->second *= tree.sizes[leg];
  std::vector<std::pair<unsigned, double>> bundles(merged.begin(),
                                                   merged.end());
  auto isLeg = [](unsigned mask, unsigned subset) {
    return (mask & subset) &&
           ((mask & ~subset) || llvm::has_single_bit(subset));
  };

  struct Subset {
    double size = 1, work = 0, cost = 0;
    /// The cheapest way to contract this subset splits it into `part` and the
    /// rest.
    unsigned part = 0;
  };
  std::vector<Subset> subsets(all + 1);
  for (unsigned whole = 1; whole <= all; ++whole) {
    Subset &best = subsets[whole];
    for (auto [mask, extent] : bundles)
      best.size *= isLeg(mask, whole) ? extent : 1;
    double stored = whole == all && !nodes[root].isIntermediate ? 0 : best.size;
    for (unsigned lhs = (whole - 1) & whole; lhs > (whole ^ lhs);
         lhs = (lhs - 1) & whole) {
      unsigned rhs = whole ^ lhs;
      double cost = subsets[lhs].cost + subsets[rhs].cost +
                    tree.price(0, subsets[lhs].size, subsets[rhs].size, stored);
      if (best.part && cost + best.size >= best.cost)
        continue;
      double work = subsets[lhs].size;
      for (auto [mask, extent] : bundles)
        if (isLeg(mask, rhs) && !isLeg(mask, lhs))
          work *= extent;
      if (!best.part || cost + work < best.cost)
        best = {best.size, work, cost + work, lhs};
    }
  }
  if (!std::isfinite(subsets[all].cost))
    return;

  // The new steps take the places of the old ones, the root first.
  auto place = steps.begin();
  std::function<unsigned(unsigned)> build = [&](unsigned subset) {
    if (llvm::has_single_bit(subset))
      return leaves[llvm::countr_zero(subset)];
    const Subset &best = subsets[subset];
    unsigned node = *place++, lhs = build(subset ^ best.part),
             rhs = build(best.part);
    nodes[node] = {{},  best.size, best.work,
                   lhs, rhs,       nodes[node].isIntermediate};
    for (auto [leg, mask] : holders)
      if (isLeg(mask, subset))
        nodes[node].legs.push_back(leg);
    return node;
  };
  build(all);
}

void search::polish(SearchTree &tree, double maxCycles, Effort &effort) {
  constexpr unsigned kSubtreeLeaves = 8;
  // A step whose share of the cost is below `kLeastShare` is left alone. The
  // passes end once one fails to bring the cost below `kGainToGoOn` of what it
  // was.
  constexpr double kLeastShare = 2e-3, kGainToGoOn = 0.99;
  auto getSliceCost = [&] {
    double cost = 0;
    for (const TreeNode &node : tree.nodes)
      cost += tree.getCost(node);
    return cost;
  };
  for (double before = INFINITY, now = 0;
       (now = getSliceCost()) < kGainToGoOn * before; before = now)
    for (size_t step = tree.nodes.size(); step-- > tree.numLeaves;)
      if (effort.cycles < maxCycles &&
          tree.getCost(tree.nodes[step]) > kLeastShare * now)
        reorderSubtree(tree, step, kSubtreeLeaves, effort);
}
