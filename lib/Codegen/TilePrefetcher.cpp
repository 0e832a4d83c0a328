//===- TilePrefetcher.cpp - Fetching what tiles will need -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TilePrefetcher.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

void TilePrefetcher::fetchRow(const Operand &operand, const Spot &spot,
                              size_t row) {
  int64_t vectorBytes = tile.lanes.width * operand.getElementBytes();
  size_t perLine = tile.hasWideRows() ? ceilDiv(kLineBytes, vectorBytes) : 1;
  for (size_t column = 0; column < spot.columns.size(); column += perLine)
    prefetch(builder, operand, spot.getWindow(tile, row, column), Cache::First);
}

void TilePrefetcher::fetchResult(Spot spot, Extent share, int64_t shares) {
  const Operand &result = problem.writes.front();
  if (sumsLanes || result.isCached)
    return;
  Extent last = spot.rows.back();
  spot.rows.truncate(ceilDiv(llvm::size(spot.rows), shares));
  for (auto [index, row] : llvm::enumerate(spot.rows)) {
    if (shares > 1)
      row = minOf(share * llvm::size(spot.rows) + static_cast<int64_t>(index),
                  last);
    fetchRow(result, spot, index);
  }
}

void TilePrefetcher::fetchColumns(ArrayRef<Factor> factors, Spot spot,
                                  Axis axis) {
  constexpr int64_t kStepsAhead = 5, kMinRows = 4;
  if (sumsLanes || tile.rows < kMinRows || estimates[axis] < 4 * kStepsAhead)
    return;
  spot.window = spot.window.shift(axis, builder.constant(kStepsAhead));
  for (const Factor &factor : factors)
    for (const Operand &read : factor.reads)
      if (read.buffer && read.dependsOn(tile.lanes.axis) &&
          !read.dependsOn(tile.rowAxis) &&
          read.getFootprint(estimates) >
              static_cast<double>(builder.getTarget().level1Bytes))
        fetchRow(read, spot, 0);
}

void TilePrefetcher::fetchNextRows(ArrayRef<Factor> factors,
                                   const Window &window, Axis axis) {
  if (nextBlock.empty())
    return;
  for (const Factor &factor : factors)
    for (const Operand &read : factor.reads)
      if (read.buffer && !read.isCached && !read.dependsOn(tile.lanes.axis) &&
          read.dependsOn(tile.rowAxis) && hasUnitStride(read, axis))
        fetchShare(read, window);
}

void TilePrefetcher::fetchShare(const Operand &read, const Window &window) {
  constexpr int64_t kMaxShare = 4;
  Position way = nextBlock;
  Extent pass = builder.constant(0);
  int64_t passes = 1;
  for (Axis axis : loops) {
    int64_t trips = ceilDiv(estimates[axis], tile.getStep(axis));
    if (read.dependsOn(axis)) {
      // Rows change at the last loop that is outside all those over columns.
      if (passes == 1 && trips > 1)
        way = {{axis, builder.constant(tile.getStep(axis))}};
      continue;
    }
    passes *= trips;
    pass = pass * trips;
    for (auto [along, index] : window.position)
      if (along == axis)
        pass = pass + index / tile.getStep(axis);
  }
  int64_t share = ceilDiv(tile.rows, passes);
  if (share > kMaxShare)
    return;
  Window next = window;
  llvm::append_range(next.position, way);
  for (int64_t index = 0; index < share; ++index) {
    Extent row = minOf(pass * share + index, tile.rows - 1);
    prefetch(builder, read, next.shift(tile.rowAxis, row), Cache::Second);
  }
}
