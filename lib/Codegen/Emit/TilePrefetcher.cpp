//===- TilePrefetcher.cpp - Prefetches in the micro-kernel ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emit/TilePrefetcher.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

void TilePrefetcher::prefetchRow(const Operand &operand,
                                 const TilePosition &position, size_t row) {
  if (!operand.buffer)
    return;
  int64_t vectorBytes = tile.lanes.width * operand.getElementBytes();
  size_t perLine = tile.hasWideRows() ? ceilDiv(kLineBytes, vectorBytes) : 1;
  for (size_t column = 0; column < position.columns.size(); column += perLine)
    prefetch(builder, operand, position.getWindow(tile, row, column),
             CacheLevel::First);
}

void TilePrefetcher::prefetchResult(TilePosition position, Extent share,
                                    int64_t shares) {
  Extent last = position.rows.back();
  position.rows.truncate(ceilDiv(llvm::size(position.rows), shares));
  for (auto [index, row] : llvm::enumerate(position.rows)) {
    if (shares > 1)
      row =
          minOf(share * llvm::size(position.rows) + static_cast<int64_t>(index),
                last);
    prefetchRow(block.writes.front(), position, index);
  }
}

void TilePrefetcher::prefetchFactors(ArrayRef<Factor> factors,
                                     const TilePosition &position, Axis axis) {
  // For each listed factor, this prefetches the reads that depend on both axes,
  // `distance` indices ahead on the axis `along`.
  auto prefetchAhead = [&](const AxisSizes &listed, Axis needed, Axis along,
                           int64_t distance) {
    TilePosition ahead = position;
    ahead.window = position.window.shift(along, builder.constant(distance));
    for (int64_t factor : listed)
      for (const Operand &read : factors[factor].reads)
        if (read.dependsOn(needed) && read.dependsOn(along))
          prefetchRow(read, ahead, 0);
  };
  const TilePrefetches &planned = tile.prefetches;
  prefetchAhead(planned.aheadFactors, tile.lanes.axis, axis,
                planned.stepsAhead * tile.getStep(axis));
  prefetchAhead(planned.nextTileFactors, tile.columnAxis, tile.columnAxis,
                tile.getStep(tile.columnAxis));
}

void TilePrefetcher::drainBeforeLoop() {
  if (queue && lookahead.period == 0)
    queue->drain(lookahead.lines);
}

void TilePrefetcher::drainInIteration(Extent iteration, int64_t steps) {
  if (!queue || lookahead.period == 0)
    return;
  auto iterations = static_cast<int64_t>(llvm::bit_floor<uint64_t>(
      std::max<int64_t>(lookahead.period / steps, 1)));
  Extent isDue;
  if (iterations == 1 || iteration.getConstant()) {
    isDue = builder.constant(iteration.estimate() % iterations == 0);
  } else {
    // A mask is cheaper than a remainder, which would allow for a sign.
    Value phase = arith::AndIOp::create(
        builder, builder.getInteger(iteration),
        builder.getInteger(builder.constant(iterations - 1)));
    isDue = eq(builder.read(phase, {0, iterations - 1}), 0);
  }
  builder.when(isDue, [&] { queue->drain(lookahead.lines); });
}
