//===- PathSearch.cpp - The search for a contraction order ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A few operands are ordered exactly, by dynamic programming over subsets. For
// more, greedy searches propose a tree, annealing improves it, and the same
// exact search reorders its small subtrees. Noise is seeded and effort is
// counted in steps, not in seconds, so the result does not depend on the
// machine.

#include "Support/ContractionPath.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/bit.h"

#include <cmath>
#include <map>
#include <numeric>
#include <queue>
#include <random>

using namespace mlir;
using namespace mlir::ein;

constexpr unsigned kMaxExactOperands = 12;
constexpr unsigned kSubtreeLeaves = 8;
/// The multiply-adds that a core does while it moves one element.
constexpr double kTrafficWeight = 12;
/// Makes an intermediate over the memory limit worse than any arithmetic.
constexpr double kOverLimitWeight = 1e12;
/// Keeps sums of sizes finite.
constexpr double kMaxSize = 1e280;

namespace {
/// Sorted indices of labels.
using Legs = std::vector<unsigned>;

struct Node {
  Legs legs;
  double size = 1;
  /// Absent in a leaf.
  std::optional<std::pair<unsigned, unsigned>> children;
};

/// The operands, then the steps in any order. The root comes last.
using Tree = std::vector<Node>;

class PathSearch {
public:
  PathSearch(const Network &network, double trafficWeight, double maxElements);
  ContractionPath run();

private:
  double getSize(const Legs &legs) const;
  double getStepCost(double work, double lhs, double rhs, double result) const;
  double getCost(const Tree &tree, unsigned step) const;
  double getCost(const Tree &tree) const;
  Tree searchGreedily(double operandWeight, double noise, unsigned seed) const;
  void anneal(Tree &tree) const;
  void reorderSubtree(Tree &tree, unsigned root, unsigned maxLeaves) const;

  double trafficWeight, maxElements;
  std::vector<double> extents;
  Tree operands;
  Legs output;
};
} // namespace

static Legs unite(const Legs &lhs, const Legs &rhs) {
  Legs all;
  std::set_union(lhs.begin(), lhs.end(), rhs.begin(), rhs.end(),
                 std::back_inserter(all));
  return all;
}

PathSearch::PathSearch(const Network &network, double trafficWeight,
                       double maxElements)
    : trafficWeight(trafficWeight), maxElements(maxElements) {
  std::unordered_map<Label, unsigned> indices;
  for (Label label : network.equation.getLabels()) {
    indices[label] = extents.size();
    extents.push_back(std::max(1.0, network.extents.at(label)));
  }
  auto getLegs = [&](const Labels &labels) {
    Legs legs;
    for (Label label : labels)
      legs = unite(legs, {indices[label]});
    return legs;
  };
  output = getLegs(network.equation.output);
  for (const Labels &input : network.equation.inputs)
    operands.push_back({getLegs(input), getSize(getLegs(input)), {}});
}

double PathSearch::getSize(const Legs &legs) const {
  double size = 1;
  for (unsigned leg : legs)
    size *= extents[leg];
  return std::min(size, kMaxSize);
}

double PathSearch::getStepCost(double work, double lhs, double rhs,
                               double result) const {
  return work + trafficWeight * (lhs + rhs + result) +
         (result > maxElements ? kOverLimitWeight * result : 0);
}

double PathSearch::getCost(const Tree &tree, unsigned step) const {
  const auto &children = tree[step].children;
  if (!children)
    return 0;
  const Node &lhs = tree[children->first], &rhs = tree[children->second];
  return getStepCost(getSize(unite(lhs.legs, rhs.legs)), lhs.size, rhs.size,
                     step + 1 == tree.size() ? 0 : tree[step].size);
}

double PathSearch::getCost(const Tree &tree) const {
  double cost = 0;
  for (unsigned step = 0; step < tree.size(); ++step)
    cost += getCost(tree, step);
  return cost;
}

/// Repeatedly contracts the neighbours that shrink the network most.
Tree PathSearch::searchGreedily(double operandWeight, double noise,
                                unsigned seed) const {
  // A label that very many tensors hold would make all of them neighbours.
  constexpr size_t kMaxNeighbours = 16;
  Tree tree = operands;
  std::vector<std::vector<unsigned>> holders(extents.size());
  auto join = [&](unsigned lhs, unsigned rhs) {
    Legs legs = unite(tree[lhs].legs, tree[rhs].legs);
    llvm::erase_if(legs, [&](unsigned leg) {
      return !llvm::binary_search(output, leg) &&
             llvm::all_of(holders[leg],
                          [&](unsigned t) { return t == lhs || t == rhs; });
    });
    return Node{legs, getSize(legs), {{lhs, rhs}}};
  };

  std::mt19937 random(seed);
  using Candidate = std::tuple<double, unsigned, unsigned>;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue;
  auto propose = [&](unsigned node) {
    for (unsigned leg : tree[node].legs) {
      for (unsigned other : ArrayRef(holders[leg]).take_back(kMaxNeighbours)) {
        if (other == node)
          continue;
        double growth = join(other, node).size -
                        operandWeight * (tree[other].size + tree[node].size);
        double jitter = noise * std::ldexp(random(), -32);
        queue.emplace(std::asinh(growth) + jitter, other, node);
      }
    }
  };
  std::vector<bool> used(2 * tree.size());
  auto contract = [&](unsigned lhs, unsigned rhs) {
    tree.push_back(join(lhs, rhs));
    for (unsigned child : {lhs, rhs}) {
      used[child] = true;
      for (unsigned leg : tree[child].legs)
        llvm::erase(holders[leg], child);
    }
    for (unsigned leg : tree.back().legs)
      holders[leg].push_back(tree.size() - 1);
  };

  for (unsigned node = 0; node < operands.size(); ++node)
    for (unsigned leg : tree[node].legs)
      holders[leg].push_back(node);
  for (unsigned node = 0; node < operands.size(); ++node)
    propose(node);
  for (; !queue.empty();) {
    auto [score, lhs, rhs] = queue.top();
    queue.pop();
    if (used[lhs] || used[rhs])
      continue;
    contract(lhs, rhs);
    propose(tree.size() - 1);
  }

  // What remains shares no label: take outer products, smallest first.
  std::multimap<double, unsigned> rest;
  for (unsigned node = 0; node < tree.size(); ++node)
    if (!used[node])
      rest.emplace(tree[node].size, node);
  while (rest.size() > 1) {
    unsigned lhs = rest.extract(rest.begin()).mapped();
    contract(lhs, rest.extract(rest.begin()).mapped());
    rest.emplace(tree.back().size, tree.size() - 1);
  }
  return tree;
}

/// Turns `(a b) c` into `(a c) b` at step after step, also where that costs a
/// little more, though ever less often.
void PathSearch::anneal(Tree &tree) const {
  // Effort is the number of legs visited.
  constexpr double kMaxEffort = 5e7, kEffortPerOperand = 3e5,
                   kEffortPerMove = 30;
  constexpr double kFirstColdness = 2, kLastColdness = 50;
  double budget = std::min(
      kMaxEffort, kEffortPerOperand * static_cast<double>(operands.size()));
  std::vector<double> costs;
  for (unsigned node = 0; node < tree.size(); ++node)
    costs.push_back(getCost(tree, node));
  std::mt19937 random;
  std::vector<uint8_t> isNeeded(extents.size());
  for (double effort = 0; effort < budget;) {
    double coldness = kFirstColdness *
                      std::pow(kLastColdness / kFirstColdness, effort / budget);
    for (unsigned step = operands.size(); step < tree.size(); ++step) {
      unsigned bits = random();
      auto [inner, c] = *tree[step].children;
      if (!tree[inner].children || (bits & 1 && tree[c].children))
        std::swap(inner, c);
      if (!tree[inner].children)
        continue;
      auto [a, b] = *tree[inner].children;
      if (bits & 2)
        std::swap(a, b);

      Legs legs = unite(tree[a].legs, tree[c].legs);
      double innerWork = getSize(legs);
      auto mark = [&, b = b](uint8_t value) {
        for (unsigned node : {b, step})
          for (unsigned leg : tree[node].legs)
            isNeeded[leg] = value;
      };
      effort += kEffortPerMove +
                static_cast<double>(legs.size() + tree[b].legs.size() +
                                    tree[step].legs.size());
      mark(1);
      llvm::erase_if(legs, [&](unsigned leg) { return !isNeeded[leg]; });
      mark(0);
      double size = getSize(legs);
      double innerCost =
          getStepCost(innerWork, tree[a].size, tree[c].size, size);
      double outerCost =
          getStepCost(getSize(unite(legs, tree[b].legs)), size, tree[b].size,
                      step + 1 == tree.size() ? 0 : tree[step].size);
      double gain = (costs[inner] + costs[step]) / (innerCost + outerCost);
      if (gain < 1 && std::pow(gain, coldness) < std::ldexp(bits, -32))
        continue;
      tree[inner] = {legs, size, {{a, c}}};
      tree[step].children = {inner, b};
      std::tie(costs[inner], costs[step]) = std::pair(innerCost, outerCost);
    }
  }
}

/// Gives the top of the subtree, down to `maxLeaves` tensors, its best order.
void PathSearch::reorderSubtree(Tree &tree, unsigned root,
                                unsigned maxLeaves) const {
  std::vector<unsigned> leaves{root}, steps;
  while (leaves.size() < maxLeaves) {
    auto costliest = llvm::max_element(leaves, [&](unsigned a, unsigned b) {
      return getCost(tree, a) < getCost(tree, b);
    });
    const auto &children = tree[*costliest].children;
    if (!children)
      break;
    steps.push_back(std::exchange(*costliest, children->first));
    leaves.push_back(children->second);
  }
  if (leaves.size() < 3)
    return;

  // Legs with the same holders act as one. Bit `leaves.size()` is the outside.
  unsigned all = (1U << leaves.size()) - 1;
  std::map<unsigned, unsigned> holders;
  for (auto [bit, leaf] : llvm::enumerate(leaves))
    for (unsigned leg : tree[leaf].legs)
      holders[leg] |= 1U << bit;
  for (unsigned leg : tree[root].legs)
    holders[leg] |= all + 1;
  std::map<unsigned, double> merged;
  for (auto [leg, mask] : holders)
    merged.try_emplace(mask, 1).first->second *= extents[leg];
  std::vector<std::pair<unsigned, double>> bundles(merged.begin(),
                                                   merged.end());
  auto isLeg = [](unsigned mask, unsigned subset) {
    return (mask & subset) &&
           ((mask & ~subset) || llvm::has_single_bit(subset));
  };

  std::vector<double> sizes(all + 1, 1), costs(all + 1, 0);
  std::vector<unsigned> splits(all + 1);
  for (unsigned subset = 1; subset <= all; ++subset) {
    for (auto [mask, extent] : bundles)
      if (isLeg(mask, subset))
        sizes[subset] = std::min(sizes[subset] * extent, kMaxSize);
    double stored =
        subset == all && root + 1 == tree.size() ? 0 : sizes[subset];
    for (unsigned lhs = (subset - 1) & subset; lhs > (subset ^ lhs);
         lhs = (lhs - 1) & subset) {
      unsigned rhs = subset ^ lhs;
      double cost = costs[lhs] + costs[rhs] +
                    getStepCost(0, sizes[lhs], sizes[rhs], stored);
      if (splits[subset] && cost + sizes[subset] >= costs[subset])
        continue;
      double work = sizes[lhs];
      for (auto [mask, extent] : bundles)
        if (isLeg(mask, rhs) && !isLeg(mask, lhs))
          work *= extent;
      cost += std::min(work, kMaxSize);
      if (!splits[subset] || cost < costs[subset]) {
        costs[subset] = cost;
        splits[subset] = lhs;
      }
    }
  }

  // The new steps take the places of the old ones, the root first.
  auto place = steps.begin();
  std::function<unsigned(unsigned)> build = [&](unsigned subset) {
    if (llvm::has_single_bit(subset))
      return leaves[llvm::countr_zero(subset)];
    unsigned node = *place++, lhs = build(subset ^ splits[subset]);
    tree[node] = {{}, sizes[subset], {{lhs, build(splits[subset])}}};
    for (auto [leg, mask] : holders)
      if (isLeg(mask, subset))
        tree[node].legs.push_back(leg);
    return node;
  };
  build(all);
}

static ContractionPath getPath(const Tree &tree, unsigned numOperands) {
  // Children come before parents in the reverse of this order.
  std::vector<unsigned> order, pending{static_cast<unsigned>(tree.size() - 1)};
  while (!pending.empty()) {
    unsigned node = pending.back();
    pending.pop_back();
    if (const auto &children = tree[node].children) {
      order.push_back(node);
      pending.insert(pending.end(), {children->first, children->second});
    }
  }
  std::vector<unsigned> numbers(tree.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  ContractionPath path;
  for (unsigned node : llvm::reverse(order)) {
    if (const auto &children = tree[node].children)
      path.emplace_back(numbers[children->first], numbers[children->second]);
    numbers[node] = numOperands + path.size() - 1;
  }
  return path;
}

ContractionPath PathSearch::run() {
  unsigned count = operands.size();
  Tree best = searchGreedily(1, 0, 0);
  if (count <= kMaxExactOperands) {
    reorderSubtree(best, best.size() - 1, count);
    return getPath(best, count);
  }

  constexpr unsigned kGreedyEffort = 6000, kMaxTrials = 32,
                     kReorderEffort = 1000;
  constexpr unsigned kWeights = 8, kNoises = 5;
  for (unsigned trial = 1; trial < std::min(kMaxTrials, kGreedyEffort / count);
       ++trial) {
    Tree tree = searchGreedily(0.25 * (1 + trial % kWeights),
                               0.2 * (trial % kNoises), trial);
    if (getCost(tree) < getCost(best))
      best = std::move(tree);
  }
  std::vector<Tree> finalists{best, best};
  anneal(finalists.back());
  for (Tree &tree : finalists) {
    unsigned effort = 0;
    for (double before = INFINITY; getCost(tree) < 0.999 * before;) {
      before = getCost(tree);
      for (unsigned step = tree.size(); step-- > count;)
        if (getCost(tree, step) > 1e-6 * before && ++effort < kReorderEffort)
          reorderSubtree(tree, step, kSubtreeLeaves);
    }
  }
  return getPath(finalists[getCost(finalists[1]) < getCost(finalists[0])],
                 count);
}

ContractionPath ein::findContractionPath(const Network &network,
                                         double maxElements) {
  ContractionPath leanest = PathSearch(network, 0, maxElements).run();
  if (network.equation.inputs.size() > kMaxExactOperands)
    return leanest;
  // The weight of traffic is rough, so more arithmetic must promise a clear
  // gain.
  ContractionPath fastest =
      PathSearch(network, kTrafficWeight, maxElements).run();
  PathCost lean = getPathCost(network, leanest),
           fast = getPathCost(network, fastest);
  auto getTime = [](const PathCost &cost) {
    return cost.multiplyAdds + kTrafficWeight * cost.traffic;
  };
  bool worthIt = fast.multiplyAdds <= 1.1 * lean.multiplyAdds ||
                 getTime(fast) < 0.7 * getTime(lean);
  return worthIt ? fastest : leanest;
}
