//===- TilePosition.h - Where a register tile lies --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_EMIT_TILEPOSITION_H
#define EINC_LIB_CODEGEN_EMIT_TILEPOSITION_H

#include "Emit/VectorAccess.h"
#include "Plan/Tile.h"

namespace mlir::ein::codegen {

/// Tells which elements of a cache block one register tile covers.
struct TilePosition {
  /// The tile's first vector.
  Window window;
  /// The distance of each row and column from the first. At a dynamic edge,
  /// those that do not exist repeat the last that does.
  Shape rows, columns;
  /// How many columns exist. If the columns run along the lanes, this is the
  /// number of lanes that the last one has instead.
  Extent columnCount;

  Window getWindow(const Tile &tile, size_t row, size_t column) const {
    Window result = window.shift(tile.rowAxis, rows[row])
                        .shift(tile.columnAxis, columns[column]);
    if (tile.hasWideRows())
      result.count = column + 1 == columns.size()
                         ? columnCount
                         : columnCount.getPool().constant(tile.lanes.step);
    return result;
  }
  /// The window of an accumulator, if those are counted row by row.
  Window getWindow(const Tile &tile, size_t index) const {
    return getWindow(tile, index / columns.size(), index % columns.size());
  }
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_TILEPOSITION_H
