//===- Emitters.h - From plans to IR --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_EMITTERS_H
#define EINC_LIB_CODEGEN_EMITTERS_H

#include "KernelBuilder.h"
#include "Map.h"
#include "Reduction.h"
#include "TilePrefetcher.h"

namespace mlir::ein::codegen {

/// Emits a whole map, on the running thread.
void emitMap(KernelBuilder &builder, const Problem &problem,
             const MapPlan &plan);
/// Emits a map in tasks.
void emitMap(KernelBuilder &builder, const Problem &problem,
             const MapPlan &plan, const Schedule &schedule, Extent threads);

/// Where the plan splits the sum, this redirects it to a buffer of partial
/// sums, and returns the problem that adds those up.
std::optional<Problem> splitSum(KernelBuilder &builder, Problem &problem,
                                ReductionPlan &plan);

void emitReduction(KernelBuilder &builder, const Problem &problem,
                   const ReductionPlan &plan, Extent threads);

/// Emits all tiles of a problem. Where `continues` holds, the sums start from
/// what the one write holds.
void emitTiles(KernelBuilder &builder, const Problem &problem, const Tile &tile,
               Extent continues, FetchDuty duty);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMITTERS_H
