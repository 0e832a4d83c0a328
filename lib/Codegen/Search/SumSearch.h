//===- SumSearch.h - Choosing the plan for a sum ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The search has five steps, each in a file of its own:
//
// 1. `SumLayouts` lists each axis for the lanes with each set of copies.
// 2. `TileSearch` gives each of those its best register tile.
// 3. `SumBlocks` grows its cache blocks.
// 4. `SumThreads` divides the work among threads.
// 5. `SumDetails` completes the cheapest: unrolling, prefetches and copies.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_SEARCH_SUMSEARCH_H
#define EINC_LIB_CODEGEN_SEARCH_SUMSEARCH_H

#include "Cost/SumCost.h"
#include "Search/SearchOptions.h"

namespace mlir::ein::codegen {

/// Plans for a nest with a sum, the chosen one first.
SmallVector<Priced<SumPlan>, 0> findSumPlans(Problem problem,
                                             const SearchOptions &options);

/// The same plans, interleaved with others that differ in their tiles, blocks
/// and orders of loops. Some of those may be equal, or invalid.
SmallVector<Priced<SumPlan>, 0> findSumVariants(const Problem &problem,
                                                SearchOptions options);

/// Lists incomplete plans, in which only the axes' roles, the lanes and the
/// layouts of scratch memory are chosen.
SmallVector<SumPlan, 0> listLayouts(const Problem &problem,
                                    const Machine &machine);

/// Cuts packed blocks into panels as wide as the tile, where that helps.
void choosePanels(const Problem &problem, const SumCost &cost, SumPlan &plan);

/// Whether it may pay for a task to keep several blocks in scratch memory. It
/// may if the column factor is too large for one block, and the plan packs the
/// rows or buffers the sums.
bool mayKeepBlocks(const Problem &problem, const SumPlan &plan,
                   const Machine &machine);

/// Adds blocks and tasks to the plan that `cost` prices. The cycles are those
/// on one thread. Without `keepsBlocks`, a task has one block of columns, and
/// one block of buffered sums at a time.
Priced<SumPlan> chooseBlocks(const Problem &problem, const SumCost &cost,
                             bool keepsBlocks);

/// Cuts the tasks for the threads, and decides whether those split the sum and
/// share packed blocks. Takes the cycles on one thread, and returns those of
/// the busiest.
double shareWork(const Problem &problem, const SumCost &cost, SumPlan &plan,
                 double cycles, const SearchOptions &options);

/// Shrinks the blocks to tasks that were cut for threads, and spends the room
/// that this leaves in the caches on longer sums.
void lengthenSums(const Problem &problem, const SumCost &cost, SumPlan &plan);

/// Makes the remaining decisions for a plan whose blocks are final, and which
/// takes so many cycles on one thread.
void chooseDetails(const Problem &problem, SumPlan &plan,
                   const SumCost::Estimate &estimate,
                   const SearchOptions &options);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_SEARCH_SUMSEARCH_H
