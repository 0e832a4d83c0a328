//===- TilePrefetcher.cpp - Fetching what tiles will need -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TilePrefetcher.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// So many misses at once leave a core enough buffers for its own loads.
constexpr double kBurst = 4;

TilePrefetcher::TilePrefetcher(KernelBuilder &builder, const Problem &problem,
                               const Tile &tile, Axis inmost, FetchDuty duty)
    : builder(builder), problem(problem), tile(tile), inmost(inmost),
      queue(duty.queue), estimates(problem.getEstimates()),
      sumsLanes(problem.isSummed[tile.lanes.axis]),
      linesPerLoop(static_cast<double>(duty.lines)),
      stepsPerLoop(ceilDiv(estimates[inmost], tile.getStep(inmost))) {
  for (Axis axis : problem.getAxes())
    if (axis != inmost)
      linesPerLoop /=
          static_cast<double>(ceilDiv(estimates[axis], tile.getStep(axis)));
}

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

void TilePrefetcher::fetchNextDots(ArrayRef<Factor> factors, Spot spot) {
  constexpr int64_t kMaxPitch = 1024;
  if (!sumsLanes || tile.rows > 1 || tile.sumsInTurn || queue ||
      factors.size() == 1)
    return;
  spot.window =
      spot.window.shift(tile.columnAxis, builder.constant(tile.columns));
  for (const Factor &factor : factors)
    for (const Operand &read : factor.reads)
      if (int64_t pitch = read.getPitch(tile.columnAxis);
          read.buffer && !read.isCached && pitch >= kLineBytes &&
          pitch <= kMaxPitch)
        fetchRow(read, spot, 0);
}

void TilePrefetcher::fetchBeforeLoop() {
  if (queue && linesPerLoop <= kBurst)
    queue->fetch(static_cast<int64_t>(std::ceil(linesPerLoop)));
}

void TilePrefetcher::fetchInTrip(Extent start, int64_t steps) {
  if (!queue || linesPerLoop <= kBurst)
    return;
  auto getLines = [&](int64_t period) {
    return linesPerLoop / static_cast<double>(ceilDiv(stepsPerLoop, period));
  };
  int64_t period = steps;
  while (getLines(2 * period) <= kBurst)
    period *= 2;
  Extent trip = start / (tile.getStep(inmost) * steps), isDue;
  if (int64_t trips = period / steps; trips == 1 || trip.getConstant()) {
    isDue = builder.constant(trip.estimate() % trips == 0);
  } else {
    // A remainder would allow for a sign, in several more instructions.
    Value phase =
        arith::AndIOp::create(builder, builder.getInteger(trip),
                              builder.getInteger(builder.constant(trips - 1)));
    isDue = eq(builder.read(phase, {0, trips - 1}), 0);
  }
  builder.when(isDue, [&] {
    queue->fetch(std::min(static_cast<int64_t>(std::ceil(getLines(period))),
                          PrefetchQueue::kMaxFetch));
  });
}
