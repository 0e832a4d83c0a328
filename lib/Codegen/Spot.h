//===- Spot.h - Where one tile lies -----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_SPOT_H
#define EINC_LIB_CODEGEN_SPOT_H

#include "Tile.h"
#include "VectorAccess.h"

namespace mlir::ein::codegen {

struct Spot {
  /// The first vector.
  Window window;
  /// The distance of each row and column from the first. At an edge, those that
  /// do not exist repeat the last that does.
  Shape rows, columns;
  /// How many columns exist, or with wide rows how many lanes the last one has.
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
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_SPOT_H
