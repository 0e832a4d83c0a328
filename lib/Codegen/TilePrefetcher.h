//===- TilePrefetcher.h - Fetching what tiles will need ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_TILEPREFETCHER_H
#define EINC_LIB_CODEGEN_TILEPREFETCHER_H

#include "Spot.h"

namespace mlir::ein::codegen {

class TilePrefetcher {
public:
  /// `loops` are those around a tile, outermost first.
  TilePrefetcher(KernelBuilder &builder, const Problem &problem,
                 const Tile &tile, Axes loops, Position nextBlock)
      : builder(builder), problem(problem), tile(tile), loops(std::move(loops)),
        nextBlock(std::move(nextBlock)), estimates(problem.getEstimates()),
        sumsLanes(problem.isSummed[tile.lanes.axis]) {}

  /// The place of a tile's result, or one of so many shares of it.
  void fetchResult(Spot spot, Extent share, int64_t shares);
  /// At each step along the inmost summed axis: the vectors of a later step.
  /// Hardware alone brings them from the second cache too late for a tall tile.
  void fetchColumns(ArrayRef<Factor> factors, Spot spot, Axis axis);
  /// Every few steps along that axis: the rows that later tiles read in place.
  /// A burst of such misses would stall the core, so the tiles that pass over
  /// the present rows each fetch a share of the next.
  void fetchNextRows(ArrayRef<Factor> factors, const Window &window, Axis axis);

private:
  void fetchRow(const Operand &operand, const Spot &spot, size_t row);
  void fetchShare(const Operand &read, const Window &window);

  KernelBuilder &builder;
  const Problem &problem;
  const Tile &tile;
  Axes loops;
  Position nextBlock;
  Sizes estimates;
  bool sumsLanes;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_TILEPREFETCHER_H
