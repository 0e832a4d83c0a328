//===- Emitters.h - From plans to vector code -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Emitters follow a checked plan and make no decision of their own. What they
// derive, such as the edge tiles that a size needs, follows from the plan.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_EMIT_EMITTERS_H
#define EINC_LIB_CODEGEN_EMIT_EMITTERS_H

#include "Emit/KernelBuilder.h"
#include "Plan/SumPlan.h"

namespace mlir::ein::codegen {

class PrefetchQueue;

/// Emits a whole map, in tasks.
void emitElementwise(KernelBuilder &builder, const Problem &problem,
                     const ElementwisePlan &plan);

/// Emits a box of a map, on the running thread.
void emitMap(KernelBuilder &builder, Problem problem, const MapPlan &plan);

/// Does the same for a map that packs a factor, and counts the packed bytes.
void emitPacking(KernelBuilder &builder, const Problem &map,
                 const MapPlan &plan);

/// Emits a whole sum, in tasks. If the plan shares packed blocks or splits the
/// sum, that takes several launches, and the builder gets the next one.
void emitSum(KernelBuilder &builder, const Problem &problem,
             const SumPlan &plan);

/// Emits the micro-kernel on all register tiles of a cache block. Where
/// `continues` holds, the sums start from what the block's one write holds.
/// `queue` is null unless the plan has a lookahead.
void emitTiles(KernelBuilder &builder, const Problem &block,
               const SumPlan &plan, Extent continues, PrefetchQueue *queue);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_EMITTERS_H
