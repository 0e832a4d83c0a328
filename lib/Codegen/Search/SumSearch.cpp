//===- SumSearch.cpp - Choosing the plan for a sum ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Search/SumSearch.h"
#include "Search/MapSearch.h"
#include "Search/TileSearch.h"

#include "Machine/Division.h"

#include "llvm/Support/DebugLog.h"

#include <cmath>
#include <deque>

#define DEBUG_TYPE "ein-plan-kernels"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// The cost of each layout with its best register tile.
static std::deque<SumCost> chooseTiles(const Problem &problem,
                                       const SearchOptions &options) {
  const Machine &machine = options.machine;
  std::deque<SumCost> costs;
  for (SumPlan &plan : listLayouts(problem, machine)) {
    SumCost &cost = costs.emplace_back(
        problem, std::move(plan), machine,
        [&](const Problem &map) { return findMapPlan(map, machine); });
    auto find = [&](bool needsWideRows) {
      return findTile(problem, cost.getTileCost(), cost.getTileSizes(), options,
                      needsWideRows);
    };
    Tile tile = find(/*needsWideRows=*/false);
    cost.setTile(tile);
    // A tile that spans three axes needs large blocks, which may cost more than
    // it gains. So the best tile of two axes remains a candidate too.
    if (!problem.isSummed[tile.lanes.axis] && !tile.hasWideRows() &&
        tile.columns > 1 && tile.rows > 1)
      costs.emplace_back(cost).setTile(find(/*needsWideRows=*/true));
  }
  return costs;
}

namespace {
/// A plan whose blocks and tasks are chosen.
struct Draft {
  const SumCost *cost;
  SumPlan plan;
  /// The cycles on one thread, and those of the busiest thread.
  double serialCycles, cycles;
};
} // namespace

static Draft makeDraft(const Problem &problem, const SumCost &cost,
                       bool keepsBlocks, const SearchOptions &options) {
  // Tasks that keep blocks are few, so one slow core delays the end more. This
  // factor on their time only breaks ties.
  constexpr double kFewTasksPenalty = 1.01;
  auto [plan, serialCycles] = chooseBlocks(problem, cost, keepsBlocks);
  double cycles = std::isinf(serialCycles)
                      ? INFINITY
                      : shareWork(problem, cost, plan, serialCycles, options);
  LDBG() << "lanes along loop " << getLoop(plan.tile.lanes.axis) << ", tile "
         << plan.tile.rows << "x" << plan.tile.columns << ", keeps blocks "
         << keepsBlocks << ": " << cycles << " cycles";
  return {&cost, std::move(plan), serialCycles,
          cycles * (keepsBlocks ? kFewTasksPenalty : 1)};
}

/// The cycles on one thread that another layout must be below, to be a rival of
/// a draft. One that is slower there may still lose less to many threads, if
/// the sizes and the threads are known.
static double getCyclesToBeat(const Problem &problem, const Draft &draft,
                              const SearchOptions &options) {
  // This factor limits the search where memory keeps the threads waiting.
  constexpr double kMaxSlowdown = 2;
  if (std::isinf(draft.serialCycles) || !options.isStatic(problem.extents))
    return draft.serialCycles;
  int64_t threads = getUsefulThreads(options.machine, draft.serialCycles,
                                     options.getLikelyThreads());
  return std::clamp(draft.cycles * static_cast<double>(threads - 1),
                    draft.serialCycles, kMaxSlowdown * draft.serialCycles);
}

static Priced<SumPlan> complete(const Problem &problem, Draft draft,
                                const SearchOptions &options) {
  SumPlan &plan = draft.plan;
  lengthenSums(problem, *draft.cost, plan);
  AxisSizes extents = problem.getEstimates(),
            tasks = clamp(extents, plan.schedule.bounds);
  SumCost::Estimate estimate =
      draft.cost->estimate(extents, tasks, clamp(tasks, plan.blocks));
  estimate.cycles = draft.serialCycles;
  // Tasks never read a factor that every run shares.
  if (options.isStatic(problem.extents))
    for (auto [isPrefetched, isShared] :
         llvm::zip(estimate.isPrefetched, plan.getSharedFactors()))
      isPrefetched &= !isShared;
  choosePanels(problem, *draft.cost, plan);
  chooseDetails(problem, plan, estimate, options);
  return {std::move(plan), draft.cycles};
}

SmallVector<Priced<SumPlan>, 0>
codegen::findSumPlans(Problem problem, const SearchOptions &options) {
  if (options.mayBeCached)
    expectCached(problem, options.machine, options.getLikelyThreads());
  std::deque<SumCost> costs = chooseTiles(problem, options);
  auto ranked = llvm::to_vector(llvm::make_pointer_range(costs));
  llvm::stable_sort(ranked, [](const SumCost *lhs, const SumCost *rhs) {
    return lhs->getLeastCycles() < rhs->getLeastCycles();
  });

  // The choice is made once no later layout can beat it. Those layouts are
  // still priced if the caller asks for more plans.
  SmallVector<Draft, 0> drafts;
  bool isChosen = false;
  for (const SumCost *cost : ranked) {
    isChosen |= !drafts.empty() &&
                cost->getLeastCycles() >
                    getCyclesToBeat(problem, drafts.front(), options);
    if (isChosen && options.count == 1)
      break;
    for (bool keepsBlocks : {false, true}) {
      if (keepsBlocks &&
          !mayKeepBlocks(problem, cost->getPlan(), options.machine))
        continue;
      drafts.push_back(makeDraft(problem, *cost, keepsBlocks, options));
      if (!isChosen && drafts.back().cycles < drafts.front().cycles)
        std::swap(drafts.front(), drafts.back());
    }
  }
  llvm::stable_sort(llvm::drop_begin(drafts),
                    [](const Draft &lhs, const Draft &rhs) {
                      return lhs.cycles < rhs.cycles;
                    });

  SmallVector<Priced<SumPlan>, 0> plans;
  for (Draft &draft : MutableArrayRef(drafts).take_front(options.count))
    if (plans.empty() || !std::isinf(draft.cycles))
      plans.push_back(complete(problem, std::move(draft), options));
  return plans;
}
