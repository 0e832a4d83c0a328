//===- OrderSearch.cpp - Ordering and slicing an einsum -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A few operands are ordered exactly. For more, the network is simplified,
// greedy searches propose a tree, and ever longer runs of annealing improve it
// while the contraction is worth more of them. A tree that exceeds the memory
// limit is then cut and reordered in turn. A contraction that runs once, and
// briefly, gets no more search than it takes itself.
//
//===----------------------------------------------------------------------===//

#include "Algebra/ContractionTree.h"
#include "SearchTree.h"

#include <map>
#include <numeric>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::search;

/// The exact search takes milliseconds for this many tensors.
constexpr size_t kMaxExactLeaves = 12;
/// The multiply-adds that a core does while it moves one real element. The
/// figure for large networks also suits complex ones, which are usual there.
constexpr double kTrafficWeight = 12, kNetworkTrafficWeight = 4;
/// These weigh an intermediate that is over the memory limit. The first makes
/// it worse than any arithmetic. The second only discourages it, while more
/// labels are still to be sliced.
constexpr double kForbiddingWeight = 1e12, kLeaningWeight = 8;
/// The inverse temperatures at which annealing starts. A hot start rebuilds
/// most of a tree, and a warm one little of it.
constexpr double kHot = 2, kWarm = 8;

namespace {
class OrderSearch {
public:
  OrderSearch(const Network &network, const OrderOptions &options);
  ContractionOrder run();

private:
  bool isExact() const { return start.numLeaves <= kMaxExactLeaves; }
  /// Returns the cycles after which more search would take longer than it could
  /// save.
  double getPatience(const SearchTree &tree) const;
  /// Returns how many cycles of search the contraction of this tree is worth.
  double getBudget(const SearchTree &tree) const;
  SearchTree orderExactly(SearchTree tree);
  SearchTree orderByAnnealing(SearchTree tree);
  void improve(SearchTree &tree, double sweeps);
  void cutUntilItFits(SearchTree &tree, double sweeps, bool isNoisy);
  SearchTree slice(const SearchTree &whole);
  void boundDynamicLegs(SearchTree &tree);
  ContractionOrder getOrder(const SearchTree &tree) const;

  const Network &network;
  const OrderOptions &options;
  /// The label of each leg.
  Labels labels;
  /// The dynamic legs that are sliced even if their estimates fit in one slice.
  Legs bounded;
  /// The leaves after the steps of `prefix`, and their numbers in a path.
  SearchTree start;
  ContractionPath prefix;
  std::vector<unsigned> leafNumbers;
  Effort effort;
};
} // namespace

OrderSearch::OrderSearch(const Network &network, const OrderOptions &options)
    : network(network), options(options) {
  for (auto [label, extent] : network.extents)
    if (extent > 1 || llvm::is_contained(network.dynamic, label))
      labels.push_back(label);
  llvm::sort(labels);
  for (Label label : labels)
    start.extents.push_back(network.extents.at(label));
  start.sizes = start.extents;
  auto getLegs = [&](const Labels &term) {
    Legs legs;
    for (Label label : term)
      if (auto place = llvm::lower_bound(labels, label);
          place != labels.end() && *place == label)
        legs.push_back(place - labels.begin());
    llvm::sort(legs);
    return legs;
  };
  start.output = getLegs(network.equation.output);
  for (auto [all, shared] :
       llvm::zip(network.equation.inputs, getSharedLabels(network.equation))) {
    TreeNode &leaf = start.nodes.emplace_back(TreeNode{getLegs(shared)});
    leaf.isIntermediate = sumsAlone(all, shared);
  }
  start.numLeaves = start.nodes.size();
  start.maxElements = std::max(options.maxElements, 1.0);
  start.measure();
  leafNumbers.resize(start.numLeaves);
  std::iota(leafNumbers.begin(), leafNumbers.end(), 0);
  // The search cannot slice the steps that `simplify` takes out, so it runs
  // only if none of them can exceed the memory limit.
  bool hidesNothing =
      (network.dynamic.empty() || std::isinf(options.maxElements)) &&
      start.fits();
  if (!isExact() && options.path.empty() && hidesNothing)
    leafNumbers = simplify(start, prefix);
}

double OrderSearch::getPatience(const SearchTree &tree) const {
  // Do not cut the search short if the order will be used again, or if it has
  // to meet a memory limit.
  if (options.runs > 1 || std::isfinite(options.maxElements))
    return INFINITY;
  // The steps of a brief contraction are small. They take about this many
  // cycles for each multiply-add of their cost, and this many to be planned.
  constexpr double kCyclesPerCost = 0.5, kCyclesPerStep = 2e4;
  return kCyclesPerCost * tree.getCost() +
         kCyclesPerStep * static_cast<double>(start.numLeaves);
}

double OrderSearch::getBudget(const SearchTree &tree) const {
  // A core does about this many multiply-adds of a tree's cost in one cycle,
  // and the search may take this share of their time.
  constexpr double kCostPerCycle = 8, kShare = 0.5;
  // Finding a good tree takes at least `kLeastPerLeaf` cycles for each tensor,
  // and more than `kMostPerLeaf` seldom finds a better one. Both totals are
  // capped for large networks.
  constexpr double kLeastPerLeaf = 4e5, kMostPerLeaf = 6e6, kLeast = 5e7,
                   kMost = 2e9;
  auto leaves = static_cast<double>(start.numLeaves);
  return std::clamp(
      kShare * options.runs * tree.getCost() / kCostPerCycle,
      std::min({kLeastPerLeaf * leaves, kLeast, getPatience(tree)}),
      std::min(kMostPerLeaf * leaves, kMost));
}

SearchTree OrderSearch::orderExactly(SearchTree lean) {
  // The cost of memory traffic is only a rough estimate. So a tree may do over
  // a tenth more arithmetic than the one with the least only if its cost is
  // lower by `kClearGain`.
  constexpr double kHarmlessWork = 1.1, kClearGain = 0.7;
  lean.trafficWeight = 0;
  SearchTree fast = lean;
  fast.trafficWeight = kTrafficWeight;
  for (SearchTree *tree : {&lean, &fast})
    reorderSubtree(*tree, tree->nodes.size() - 1, kMaxExactLeaves, effort);
  fast.trafficWeight = 0;
  bool isHarmless = fast.getCost() <= kHarmlessWork * lean.getCost();
  lean.trafficWeight = fast.trafficWeight = kTrafficWeight;
  return isHarmless || fast.getCost() < kClearGain * lean.getCost() ? fast
                                                                    : lean;
}

SearchTree OrderSearch::orderByAnnealing(SearchTree best) {
  // The greedy searches try this many weights and amounts of noise, within this
  // share of the effort.
  constexpr unsigned kWeights = 8, kNoises = 5;
  constexpr double kGreedyShare = 0.15;
  // Each run of annealing has twice the sweeps of the one before, up to a
  // length at which a fresh start gains more.
  constexpr double kFirstSweeps = 50, kMaxSweeps = 6400;
  best.trafficWeight = kNetworkTrafficWeight;
  auto keepIfBetter = [&](SearchTree &tree) {
    if (tree.getCost() < best.getCost())
      best = std::move(tree);
  };
  for (unsigned trial = 1; trial < kWeights * kNoises &&
                           effort.cycles < kGreedyShare * getBudget(best);
       ++trial) {
    SearchTree tree = best;
    buildGreedily(tree, 0.25 * (1 + trial % kWeights), 0.2 * (trial % kNoises),
                  effort);
    keepIfBetter(tree);
  }
  for (double sweeps = kFirstSweeps, last = 0;
       effort.cycles + last < getBudget(best);
       sweeps = std::min(2 * sweeps, kMaxSweeps)) {
    double before = effort.cycles;
    SearchTree tree = best;
    anneal(tree, sweeps, kHot, effort);
    keepIfBetter(tree);
    last = effort.cycles - before;
  }
  polish(best, getPatience(best), effort);
  return best;
}

void OrderSearch::improve(SearchTree &tree, double sweeps) {
  if (!options.path.empty())
    return;
  if (isExact())
    reorderSubtree(tree, tree.nodes.size() - 1, kMaxExactLeaves, effort);
  else
    anneal(tree, sweeps, kWarm, effort);
}

void OrderSearch::cutUntilItFits(SearchTree &tree, double sweeps,
                                 bool isNoisy) {
  // Beyond this cost no order could be run, and more cuts would overflow it.
  constexpr double kHopelessCost = 1e100;
  tree.excessWeight = kLeaningWeight;
  while (!tree.fits() && tree.getCost() < kHopelessCost) {
    auto [leg, size] = chooseCut(tree, isNoisy ? &effort.random : nullptr);
    tree.sizes[leg] = size;
    tree.measure();
    if (!tree.fits())
      improve(tree, sweeps);
  }
  tree.excessWeight = kForbiddingWeight;
  improve(tree, sweeps);
}

SearchTree OrderSearch::slice(const SearchTree &whole) {
  // Annealing does `kSweeps` sweeps after each cut. The number of rounds of
  // cutting is bounded too, since a small network has few choices.
  constexpr double kSweeps = 60;
  constexpr int kMaxExactRounds = 24;
  // Steps that are not sliced run faster than their cost suggests, so they are
  // preferred even if they cost this factor more.
  constexpr double kWholeStepsBonus = 1.5;
  SearchTree best = whole;
  cutUntilItFits(best, kSweeps, /*isNoisy=*/false);
  if (!options.path.empty())
    return best;
  if (isExact()) {
    SearchTree unsliced = whole;
    unsliced.excessWeight = kForbiddingWeight;
    unsliced = orderExactly(unsliced);
    if (unsliced.fits() &&
        unsliced.getCost() <= kWholeStepsBonus * best.getCost())
      return unsliced;
  }
  // Each round takes back some cuts at random, and cuts again.
  double spent = effort.cycles;
  for (int round = 0; effort.cycles - spent < getBudget(best) &&
                      (!isExact() || round < kMaxExactRounds);
       ++round) {
    SearchTree tree = best;
    Legs cut;
    for (auto [leg, size] : llvm::enumerate(tree.sizes))
      if (size < tree.extents[leg])
        cut.push_back(leg);
    for (size_t count = cut.empty() ? 0 : 1 + round % 3; count > 0; --count) {
      unsigned leg = cut[effort.random() % cut.size()];
      tree.sizes[leg] = tree.extents[leg];
    }
    tree.measure();
    tree.excessWeight = kLeaningWeight;
    improve(tree, 4 * kSweeps);
    cutUntilItFits(tree, 2 * kSweeps, /*isNoisy=*/round % 2 == 1);
    if (tree.fits() && tree.getCost() < best.getCost())
      best = std::move(tree);
  }
  if (!isExact())
    polish(best, getPatience(best), effort);
  return best;
}

/// A dynamic extent may be far longer than its estimate. So each one that an
/// intermediate has is sliced too, as coarsely as the limit allows.
void OrderSearch::boundDynamicLegs(SearchTree &tree) {
  for (auto [leg, label] : llvm::enumerate(labels))
    if (llvm::is_contained(network.dynamic, label) &&
        llvm::any_of(tree.nodes, [leg = leg](const TreeNode &node) {
          return node.isIntermediate && llvm::is_contained(node.legs, leg);
        }))
      bounded.push_back(leg);
  // No tensor has an axis of more indices than this.
  constexpr double kLongestAxis = 1LL << 48;
  for (bool grows = true; std::exchange(grows, false);) {
    for (unsigned leg : bounded) {
      tree.sizes[leg] *= 2;
      tree.measure();
      if (tree.fits() && tree.sizes[leg] <= kLongestAxis)
        grows = true;
      else
        tree.sizes[leg] /= 2;
    }
  }
}

ContractionOrder OrderSearch::getOrder(const SearchTree &tree) const {
  ContractionOrder order{options.path.empty() ? prefix : options.path.vec(),
                         {}};
  if (options.path.empty())
    tree.appendPath(order.path, leafNumbers, network.equation.inputs.size());
  // The label on which most work depends has the outermost loop, which leaves
  // the most work outside the inner ones.
  std::multimap<double, SlicedLabel> byWork;
  for (auto [leg, size] : llvm::enumerate(tree.sizes)) {
    if (size >= tree.extents[leg] && !llvm::is_contained(bounded, leg))
      continue;
    SlicedLabel slice{labels[leg], static_cast<int64_t>(size)};
    double work = 0;
    for (const ContractionTree::PairStep &step :
         ContractionTree(network, {order.path, {slice}}).steps)
      work += step.depth > 0 ? step.work : 0;
    byWork.emplace(-work * std::ceil(tree.extents[leg] / size), slice);
  }
  llvm::append_range(order.slices, llvm::make_second_range(byWork));
  return order;
}

ContractionOrder OrderSearch::run() {
  SearchTree whole = start;
  if (!options.path.empty()) {
    buildFromPath(whole, options.path.vec());
  } else {
    buildGreedily(whole, 1, 0, effort);
    whole.trafficWeight = kNetworkTrafficWeight;
    // `orderExactly` runs the exact search twice, so it needs twice the cycles
    // of one.
    bool affordsExact = isExact() && 2 * getReorderCycles(start.numLeaves) <=
                                         getPatience(whole);
    whole.trafficWeight = 0;
    if (start.numLeaves > 2)
      whole = affordsExact ? orderExactly(whole) : orderByAnnealing(whole);
  }
  if (std::isinf(options.maxElements))
    return getOrder(whole);

  auto getWork = [&](const ContractionOrder &order) {
    return ContractionTree(network, order, options.maxElements).getWork();
  };
  double maxWork = kMaxWorkForMemory * getWork(getOrder(whole));
  SearchTree best = whole.fits() ? whole : slice(whole);
  if (best.fits() && getWork(getOrder(best)) <= maxWork) {
    boundDynamicLegs(best);
    return getOrder(best);
  }
  // The memory limit cannot be met. Keep slicing only while the added work
  // stays within its bound.
  ContractionOrder order = getOrder(whole);
  double largest = ContractionTree(network, order).getLargest();
  for (whole.excessWeight = 0; !whole.fits();) {
    auto [leg, size] = chooseCut(whole);
    whole.sizes[leg] = size;
    whole.measure();
    ContractionOrder finer = getOrder(whole);
    ContractionTree tree(network, finer, options.maxElements);
    if (!(tree.getWork() <= maxWork))
      break;
    if (tree.getLargest() < largest)
      std::tie(order, largest) = std::pair(finer, tree.getLargest());
  }
  return order;
}

ContractionOrder ein::findContractionOrder(const Network &network,
                                           const OrderOptions &options) {
  if (network.equation.inputs.size() < 2)
    return {};
  return OrderSearch(network, options).run();
}
