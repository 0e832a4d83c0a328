//===- ReductionBlocks.h - A reduction's blocks and tasks -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_REDUCTIONBLOCKS_H
#define EINC_LIB_CODEGEN_REDUCTIONBLOCKS_H

#include "ReductionCost.h"

namespace mlir::ein::codegen {

/// Whether a plan makes copies, and is so large that it would make them again.
bool mayKeepBlocks(const Problem &problem, const ReductionPlan &plan,
                   const Target &target);

/// Completes the plan that `cost` prices. Without `keepsBlocks`, a task has one
/// strip, and one stage in use at a time.
ReductionPlan chooseBlocks(const Problem &problem, const ReductionCost &cost,
                           bool keepsBlocks);

/// Shares the tasks among threads or, if that is faster, the sum. Returns the
/// cycles that the busiest thread takes.
double shareWork(const Problem &problem, const ReductionCost &cost,
                 ReductionPlan &plan, Extent threads);

/// Shrinks the blocks to tasks that were cut for threads, and spends the room
/// that this leaves in the caches on longer sums.
void lengthenSums(const Problem &problem, const ReductionCost &cost,
                  ReductionPlan &plan);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_REDUCTIONBLOCKS_H
