//===- TilePrefetcher.h - Prefetches in the micro-kernel --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_EMIT_TILEPREFETCHER_H
#define EINC_LIB_CODEGEN_EMIT_TILEPREFETCHER_H

#include "Emit/PrefetchQueue.h"
#include "Emit/TilePosition.h"
#include "Plan/SumPlan.h"

namespace mlir::ein::codegen {

/// Emits the prefetches that a plan asks of the micro-kernel, at the places
/// where `TileEmitter` calls it.
class TilePrefetcher {
public:
  TilePrefetcher(KernelBuilder &builder, const Problem &block,
                 const SumPlan &plan, PrefetchQueue *queue)
      : builder(builder), block(block), tile(plan.tile),
        lookahead(plan.lookahead), queue(queue) {}

  /// Divides the tile's rows into `shares` groups, and prefetches the results
  /// in the group with index `share`.
  void prefetchResult(TilePosition position, Extent share, int64_t shares);
  /// At each step along the innermost summed axis, prefetches the vectors of a
  /// later step, and those of the same step in the next tile.
  void prefetchFactors(ArrayRef<Factor> factors, const TilePosition &position,
                       Axis axis);
  /// These prefetch lines from the queue, before the innermost loop or in its
  /// iteration `iteration`. Each iteration covers `steps` steps of the sum.
  void drainBeforeLoop();
  void drainInIteration(Extent iteration, int64_t steps);

private:
  void prefetchRow(const Operand &operand, const TilePosition &position,
                   size_t row);

  KernelBuilder &builder;
  const Problem &block;
  const Tile &tile;
  const LookaheadPlan &lookahead;
  PrefetchQueue *queue;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_TILEPREFETCHER_H
