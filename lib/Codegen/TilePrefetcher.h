//===- TilePrefetcher.h - Fetching what tiles will need ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_TILEPREFETCHER_H
#define EINC_LIB_CODEGEN_TILEPREFETCHER_H

#include "PrefetchQueue.h"
#include "Spot.h"

namespace mlir::ein::codegen {

/// About how many lines of a queue the tiles of one block are to fetch.
struct FetchDuty {
  PrefetchQueue *queue = nullptr;
  int64_t lines = 0;
};

class TilePrefetcher {
public:
  /// `inmost` is the inmost loop of a tile's sum.
  TilePrefetcher(KernelBuilder &builder, const Problem &problem,
                 const Tile &tile, Axis inmost, FetchDuty duty);

  /// The place of a tile's result, or one of so many shares of it.
  void fetchResult(Spot spot, Extent share, int64_t shares);
  /// At each step along the inmost summed axis: the vectors of a later step.
  /// Hardware alone brings them from the second cache too late for a tall tile.
  void fetchColumns(ArrayRef<Factor> factors, Spot spot, Axis axis);
  /// At each step of short dot products: the same vectors of the next tile.
  /// Together they read a page out of order, which misleads the hardware.
  void fetchNextDots(ArrayRef<Factor> factors, Spot spot);
  /// Before the inmost loop, and in each of its trips: lines of the queue.
  void fetchBeforeLoop();
  void fetchInTrip(Extent start, int64_t steps);

private:
  void fetchRow(const Operand &operand, const Spot &spot, size_t row);

  KernelBuilder &builder;
  const Problem &problem;
  const Tile &tile;
  Axis inmost;
  PrefetchQueue *queue;
  Sizes estimates;
  bool sumsLanes;
  /// The lines that each run of the inmost loop owes, and its steps.
  double linesPerLoop;
  int64_t stepsPerLoop;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_TILEPREFETCHER_H
