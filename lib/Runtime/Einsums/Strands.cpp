//===- Strands.cpp - Dealing steps and slices out to threads --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Einsums/Strands.h"
#include "EvenShares.h"
#include "Machine/Division.h"
#include "Platform/Memory.h"

#include <numeric>
#include <queue>

using namespace mlir;
using namespace mlir::ein;

/// Strands take more memory, so they must be faster by at least this factor.
constexpr double kLeastStrandGain = 1.05;

/// The most bytes that strands may take, if they would like `wanted`.
static double getAllowedBytes(int64_t threads, double wanted) {
  // Steps on intermediates of this many bytes are long enough to share well.
  constexpr double kBytesPerThread = 32 << 20;
  // Strands leave most of the process's memory to its other data.
  constexpr double kCapacityShare = 0.25;
  double allowed = kBytesPerThread * static_cast<double>(threads);
  // Asking the system takes longer than a small contraction, which fits anyway.
  if (wanted <= kBytesPerThread)
    return allowed;
  return std::min(allowed,
                  kCapacityShare * static_cast<double>(getMemoryCapacity()));
}

/// The cycles of a step on some of the threads.
static double estimateOn(const Machine &machine, StepTime time,
                         int64_t threads) {
  int64_t useful = getUsefulThreads(machine, time.cycles, threads);
  if (useful == 1)
    return time.cycles;
  return std::max(time.span, getSharedCycles(machine, time.cycles,
                                             /*memoryBytes=*/0, useful) +
                                 machine.rates.launchCycles);
}

/// The most elements that the results of some steps take at once.
template <typename Steps>
static double getPeak(const ContractionTree &tree, const Steps &steps,
                      size_t leastDepth) {
  double live = 0, peak = 0;
  for (size_t step : steps) {
    if (step + 1 == tree.steps.size())
      break;
    peak = std::max(peak, live += tree.steps[step].size);
    for (unsigned input : tree.steps[step].inputs)
      if (size_t from = input - tree.numOperands;
          input >= tree.numOperands && !tree.isKept(from) &&
          tree.steps[from].depth >= leastDepth)
        live -= tree.steps[from].size;
  }
  return peak;
}

/// Follows Geist and Ng's rule for sparse elimination trees. The heaviest
/// subtree gives up its root, which then runs in turn on all threads, for as
/// long as that shortens the span. The rest go to the least busy strand.
static SubtreeStrands dealSubtrees(const StrandProblem &problem,
                                   size_t numSteps, int64_t mostStrands,
                                   int64_t threadsEach) {
  const ContractionTree &tree = problem.tree;
  using Subtree = std::pair<double, size_t>;
  std::priority_queue<Subtree> subtrees;
  std::vector<double> weights(numSteps);
  double dealt = 0, inTurn = 0;
  for (size_t step = 0; step < numSteps; ++step) {
    double own = estimateOn(problem.machine, problem.times[step], threadsEach);
    dealt += own;
    weights[step] += own;
    if (step + 1 < tree.steps.size() && tree.consumers[step] < numSteps)
      weights[tree.consumers[step]] += weights[step];
    else
      subtrees.emplace(weights[step], step);
  }

  // `roots` lists the steps in the order in which they are given up.
  std::vector<size_t> roots;
  size_t numInTurn = 0;
  for (double best = INFINITY; !subtrees.empty() && inTurn < best;) {
    auto [heaviest, root] = subtrees.top();
    // Where strands take several subtrees, they differ by about half of one.
    double longest =
        static_cast<int64_t>(subtrees.size()) <= mostStrands
            ? heaviest
            : std::max(heaviest,
                       dealt / static_cast<double>(mostStrands) + heaviest / 2);
    if (subtrees.size() > 1 && inTurn + longest < best)
      std::tie(best, numInTurn) = std::pair(inTurn + longest, roots.size());
    subtrees.pop();
    roots.push_back(root);
    inTurn += problem.times[root].span;
    dealt -= heaviest;
    for (unsigned input : tree.steps[root].inputs) {
      if (input < tree.numOperands)
        continue;
      size_t child = input - tree.numOperands;
      subtrees.emplace(weights[child], child);
      dealt += weights[child];
    }
  }

  SubtreeStrands strands{{}, threadsEach};
  std::vector<bool> runsInTurn(numSteps);
  for (size_t root : ArrayRef(roots).take_front(numInTurn)) {
    runsInTurn[root] = true;
    strands.span += problem.times[root].span;
  }
  std::vector<Subtree> chosen;
  for (size_t step = 0; step < numSteps; ++step)
    if (!runsInTurn[step] &&
        (step + 1 == tree.steps.size() || tree.consumers[step] >= numSteps ||
         runsInTurn[tree.consumers[step]]))
      chosen.emplace_back(weights[step], step);
  if (chosen.size() < 2)
    return {{}, threadsEach, INFINITY};
  std::sort(chosen.rbegin(), chosen.rend());
  std::vector<double> loads(std::min<size_t>(chosen.size(), mostStrands));
  std::vector<std::optional<size_t>> owners(numSteps);
  for (auto [weight, root] : chosen) {
    auto idlest = llvm::min_element(loads);
    *idlest += weight;
    owners[root] = idlest - loads.begin();
  }
  for (size_t step = numSteps; step-- > 0;)
    if (!runsInTurn[step] && !owners[step])
      owners[step] = owners[tree.consumers[step]];
  strands.steps.resize(loads.size());
  for (auto [step, owner] : llvm::enumerate(owners))
    if (owner)
      strands.steps[*owner].push_back(step);
  strands.span +=
      *llvm::max_element(loads) + problem.machine.rates.launchCycles;
  return strands;
}

SubtreeStrands SubtreeStrands::choose(const StrandProblem &problem) {
  const ContractionTree &tree = problem.tree;
  SubtreeStrands best;
  size_t numSteps = 0;
  double cycles = 0;
  for (; numSteps < tree.steps.size() && tree.steps[numSteps].depth == 0;
       ++numSteps) {
    cycles += problem.times[numSteps].cycles;
    best.span += problem.times[numSteps].span;
  }
  int64_t threads = getUsefulThreads(problem.machine, cycles, problem.threads);
  for (int64_t each = 1;
       each <= problem.getMostThreadsEach(threads) && numSteps > 1; each *= 2) {
    SubtreeStrands tried =
        dealSubtrees(problem, numSteps, threads / each, each);
    if (tried.span * kLeastStrandGain >= best.span)
      continue;
    double bytes = 0;
    for (const std::vector<size_t> &steps : tried.steps)
      bytes += getPeak(tree, steps, /*leastDepth=*/0) * problem.elementBytes;
    if (bytes <= getAllowedBytes(threads, bytes))
      best = std::move(tried);
  }
  return best;
}

namespace {
/// The cycles of all the steps at each depth, for one run of each.
struct DepthTimes {
  DepthTimes(const StrandProblem &problem, int64_t threadsEach)
      : serial(problem.loops.size() + 1), onAll(serial), onStrand(serial) {
    for (auto [step, time] : llvm::zip(problem.tree.steps, problem.times)) {
      serial[step.depth] += time.cycles;
      onAll[step.depth] += time.span;
      onStrand[step.depth] += estimateOn(problem.machine, time, threadsEach);
    }
  }

  std::vector<double> serial, onAll, onStrand;
};
} // namespace

/// Fills in the span and the work. A strand computes each step that its first
/// slice needs, so several strands may compute the same one.
static void price(const StrandProblem &problem, const DepthTimes &times,
                  SliceStrands &strands) {
  const Rates &rates = problem.machine.rates;
  ArrayRef<double> repeats = problem.tree.repeats;
  size_t first = strands.firstLoop;
  for (size_t depth = 1; depth <= first; ++depth) {
    strands.span += repeats[depth] * times.onAll[depth];
    strands.work += repeats[depth] * times.serial[depth];
  }
  if (first == problem.loops.size())
    return;
  KeptAndSummed<int64_t> counts = countSlices(problem.loops.drop_front(first)),
                         periods = {1, 1};
  for (size_t depth = problem.loops.size(); depth > first; --depth) {
    double runs = repeats[first];
    for (auto [count, shares, period] :
         llvm::zip(counts, strands.shares, periods))
      runs *= static_cast<double>(
          countPeriodsInShare(llvm::divideCeilSigned(count, shares), period));
    strands.span += runs * times.onStrand[depth];
    strands.work +=
        runs * times.serial[depth] * static_cast<double>(strands.count());
    const SliceLoop &loop = problem.loops[depth - 1];
    periods[loop.isSummed] *= loop.count;
  }
  strands.span += repeats[first] * rates.launchCycles;
  if (strands.countPieces() > 1)
    strands.span += getAddingCycles(problem.machine,
                                    static_cast<double>(strands.countPieces()) *
                                        problem.resultBytes,
                                    problem.threads);
}

SliceStrands SliceStrands::choose(const StrandProblem &problem) {
  const ContractionTree &tree = problem.tree;
  size_t numLoops = problem.loops.size();
  SliceStrands best{numLoops};
  if (numLoops == 0)
    return best;
  price(problem, DepthTimes(problem, problem.threads), best);
  int64_t threads =
      getUsefulThreads(problem.machine, best.work, problem.threads);
  if (threads == 1)
    return best;

  // The bytes of one strand's intermediates, for each choice of `firstLoop`.
  std::vector<double> strandBytes;
  for (size_t first = 0; first < numLoops; ++first) {
    size_t start =
        llvm::partition_point(
            tree.steps, [&](const auto &step) { return step.depth <= first; }) -
        tree.steps.begin();
    strandBytes.push_back(
        problem.elementBytes *
        getPeak(tree, llvm::seq(start, tree.steps.size()), first + 1));
  }
  double allowed = getAllowedBytes(
      threads, static_cast<double>(threads) *
                   (*llvm::max_element(strandBytes) + problem.resultBytes));

  double spanToBeat = best.span / kLeastStrandGain;
  for (int64_t each = 1; each <= problem.getMostThreadsEach(threads);
       each *= 2) {
    DepthTimes times(problem, each);
    for (size_t first = 0; first < numLoops; ++first) {
      auto [kept, summed] = countSlices(problem.loops.drop_front(first));
      for (int64_t pieces = 1; pieces <= std::min(summed, threads / each);
           ++pieces) {
        SliceStrands tried{first,
                           {std::min(kept, threads / each / pieces), pieces}};
        double bytes =
            static_cast<double>(tried.count()) * strandBytes[first] +
            (pieces > 1 ? static_cast<double>(pieces) * problem.resultBytes
                        : 0);
        if (tried.count() == 1 || bytes > allowed)
          continue;
        tried.threadsEach = problem.mayNest ? threads / tried.count() : 1;
        price(problem, times, tried);
        if (tried.span < spanToBeat)
          std::tie(best, spanToBeat) = std::pair(tried, tried.span);
      }
    }
  }
  return best;
}
