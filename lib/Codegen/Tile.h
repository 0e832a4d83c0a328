//===- Tile.h - The sums that registers hold ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_TILE_H
#define EINC_LIB_CODEGEN_TILE_H

#include "Codegen/Target.h"
#include "Lanes.h"

namespace mlir::ein::codegen {

/// Rows and columns of vectors that accumulate together, so that each value
/// loaded serves a whole row or column. The columns may run along the lanes'
/// axis. If that axis is summed, each vector ends as one element of the result.
struct Tile {
  Lanes lanes;
  Axis rowAxis = kNoAxis, columnAxis = kNoAxis;
  int64_t rows = 1, columns = 1;
  /// Whether each column of a single row ends its sum before the next starts.
  bool sumsInTurn = false;

  /// How far a tile reaches along an axis.
  int64_t getStep(Axis axis) const;
  bool hasWideRows() const { return columnAxis == lanes.axis; }
  /// An edge of unknown width takes tiles this wide, and then single columns.
  int64_t getEdgeColumns() const { return ceilDiv(columns, 2); }
};

/// Estimates the time of a problem's tiles, with operands in the first cache.
class TileCost {
public:
  TileCost(const Problem &problem, const Lanes &lanes);

  /// Cycles for one step of the sum.
  double getStepCycles(const Tile &tile, int64_t columns) const;
  /// Cycles for a box. A step takes at least `slowdown` times its usual time.
  double getCycles(const Tile &tile, const Sizes &sizes,
                   double slowdown = 1) const;
  /// The best tile for a box. One of many rows has a divisor of `multiples`.
  Tile choose(const Sizes &sizes, const Sizes &multiples, const Target &target,
              bool needsWideRows) const;

private:
  struct Side {
    SmallVector<bool> dependsOn;
    double cycles;
  };

  double getFinishCycles(const Tile &tile, int64_t columns) const;
  double getSpreadPenalty(const Tile &tile) const;
  double getFetchPenalty(const Tile &tile, const Sizes &sizes) const;
  bool fits(const Tile &tile, const Target &target) const;

  Lanes lanes;
  bool sumsLanes;
  int64_t parts;
  /// The axes outside the lanes' folded ones. Summed axes end with the inmost.
  Axes parallel, summed;
  SmallVector<Side, 2> sides;
  double multiplyCycles;
  /// Cycles to finish one vector that runs along each axis.
  SmallVector<double> storeCycles;
  SmallVector<bool> isStatic;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_TILE_H
