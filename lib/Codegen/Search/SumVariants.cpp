//===- SumVariants.cpp - Rivals of the chosen plan ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Tuning is for the cases in which the cost model is wrong, so its own ranking
// of layouts is not enough. The other rivals are what the search finds under
// other assumptions.
//
//===----------------------------------------------------------------------===//

#include "Search/SumSearch.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

using Plans = SmallVector<Priced<SumPlan>, 0>;

/// The best plans whose tiles have other numbers of columns.
static Plans varyTiles(const Problem &problem, SearchOptions options) {
  Plans plans;
  for (int64_t columns : {2, 3, 4, 1, 6}) {
    options.tileColumns = columns;
    llvm::append_range(plans, findSumPlans(problem, options));
  }
  return plans;
}

/// The best plans for caches of other sizes. The largest have blocks that stay
/// only in the third-level cache.
static Plans varyBlocks(const Problem &problem, const SearchOptions &options) {
  Plans plans;
  for (double scale : {0.5, 2.0, 0.25, 4.0, 0.0625}) {
    SearchOptions scaled = options;
    scaled.machine.level2Bytes *= scale;
    llvm::append_range(plans, findSumPlans(problem, scaled));
  }
  return plans;
}

/// The plans with their tiles or tasks in the opposite order, or without one
/// kind of prefetch.
static Plans varyDetails(const Problem &problem,
                         ArrayRef<Priced<SumPlan>> found) {
  Plans plans;
  for (const Priced<SumPlan> &original : found) {
    auto copy = [&]() -> SumPlan & {
      return plans.emplace_back(original).plan;
    };
    Axes &loops = copy().tile.loops;
    std::reverse(loops.begin(), llvm::find_if(loops, [&](Axis axis) {
                   return problem.isSummed[axis];
                 }));
    copy().lookahead = {};
    int64_t &shares = copy().tile.prefetches.resultShares;
    shares = shares == 0;
    Axes &order = copy().schedule.order;
    std::reverse(order.begin(), order.end());
  }
  return plans;
}

Plans codegen::findSumVariants(const Problem &problem, SearchOptions options) {
  // Details are varied in this many of the best layouts.
  constexpr size_t kDetailedLayouts = 2;
  Plans layouts = findSumPlans(problem, options), plans;
  if (std::exchange(options.count, 1) == 1)
    return layouts;
  std::array<Plans, 4> kinds = {
      layouts, varyTiles(problem, options), varyBlocks(problem, options),
      varyDetails(problem, ArrayRef(layouts).take_front(kDetailedLayouts))};
  for (size_t index = 0, before = -1;
       std::exchange(before, plans.size()) != plans.size(); ++index)
    for (Plans &kind : kinds)
      if (index < kind.size())
        plans.push_back(std::move(kind[index]));
  return plans;
}
