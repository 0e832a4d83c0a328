//===- Tile.h - The register tile and its micro-kernel ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PLAN_TILE_H
#define EINC_LIB_CODEGEN_PLAN_TILE_H

#include "Plan/Lanes.h"

namespace mlir::ein::codegen {

/// What the micro-kernel prefetches for itself and for the next tile.
struct TilePrefetches {
  /// The tile's own results are prefetched in this many shares, one in each
  /// iteration of its outermost summed loop. With 1 they are prefetched before
  /// the sum starts, and with 0 not at all.
  int64_t resultShares = 0;
  /// The factors whose vectors are prefetched `stepsAhead` steps before use.
  AxisSizes aheadFactors;
  int64_t stepsAhead = 0;
  /// The factors for which each step prefetches the same step of the next tile.
  AxisSizes nextTileFactors;
};

/// A register tile: rows and columns of vectors that accumulate together, so
/// that each value loaded serves a whole row or column. If the lanes run along
/// a summed axis, each vector ends as one element of the result.
struct Tile {
  Lanes lanes;
  Axis rowAxis = kNoAxis, columnAxis = kNoAxis;
  int64_t rows = 1, columns = 1;
  /// Whether each column of a single row finishes its sum before the next
  /// starts, instead of all advancing together.
  bool sumsInTurn = false;
  /// The order of the loops over tiles, and of the summed loops within one.
  Axes loops = {};
  /// The innermost summed loop is unrolled if it has at most this many
  /// iterations.
  int64_t unroll = 1;
  /// Otherwise each of its iterations takes this many steps, in a tile of full
  /// size.
  int64_t stepsPerIteration = 1;
  /// Whether the innermost loop addresses each read from one base pointer,
  /// which LLVM cannot replace by several. See `anchor`.
  bool anchorsReads = false;
  /// Whether full tiles mask their last vector, to serve most edges as well.
  bool masksEdges = false;
  TilePrefetches prefetches = {};

  void mapFields(Fields &fields, int64_t numFactors);
  /// Checks the tile against a cache block that stands for every block.
  bool check(const Problem &block, Checker &checker);

  /// How many indices of an axis a tile covers.
  int64_t getStep(Axis axis) const;
  /// Whether the columns are successive vectors along the lanes' own axis.
  bool hasWideRows() const { return columnAxis == lanes.axis; }
  /// An edge of unknown width is covered by tiles with this many columns, and
  /// then by single columns.
  int64_t getEdgeColumns() const { return ceilDiv(columns, 2); }
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PLAN_TILE_H
