//===- TileCost.h - The time of a micro-kernel ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_COST_TILECOST_H
#define EINC_LIB_CODEGEN_COST_TILECOST_H

#include "Cost/Traffic.h"
#include "Plan/Tile.h"

namespace mlir::ein::codegen {

/// The innermost summed loop is unrolled if that gives at most this many
/// updates, and iterations.
constexpr int64_t kMaxUnrolledUpdates = 32, kMaxUnrolledIterations = 8;

/// Estimates the time of any register tile with given lanes, if its operands
/// are in the first-level cache.
class TileCost {
public:
  TileCost(const Problem &problem, const Lanes &lanes, const Machine &machine);

  /// The cycles for one step of the sum, in a tile with so many columns.
  double getStepCycles(const Tile &tile, int64_t columns) const;
  /// The cycles for all tiles of a box, if each step takes `slowdown` times its
  /// usual time.
  double getCycles(const Tile &tile, const AxisSizes &sizes,
                   double slowdown = 1) const;
  /// The factor by which the tile's shape slows it beyond those cycles. It
  /// serves to choose among tiles, before the cache blocks are known.
  double getPenalty(const Tile &tile, const AxisSizes &sizes) const;
  /// Whether the tile's sums and the values that they share fit in registers.
  bool fitsRegisters(const Tile &tile) const;

  /// A factor, as the micro-kernel sees it.
  struct Side {
    SmallVector<bool> dependsOn;
    /// The cycles to load and compute one vector of it.
    double cycles;
    /// A computed factor may be read through windows that overlap. For each
    /// axis along which they do, these are the steps of the innermost sum from
    /// one window to the next. They are 0 for the other axes.
    AxisSizes windowSteps = {};
  };

  Lanes lanes;
  bool sumsLanes;
  SmallVector<Side, 2> sides;
  /// The axes that are not folded into the lanes, outermost first.
  Axes parallel, summed;
  /// Whether each axis has a static extent.
  SmallVector<bool> isStatic;

private:
  /// The vectors of a factor that a tile computes, on average, for one step.
  double countVectors(const Side &side, const Tile &tile,
                      int64_t columns) const;
  double getFinishCycles(const Tile &tile, int64_t columns) const;
  double getSpreadPenalty(const Tile &tile) const;
  double getStarvationPenalty(const Tile &tile, const AxisSizes &sizes) const;

  double getStreamPenalty(const Tile &tile, const AxisSizes &sizes) const;

  const Machine *machine;
  /// The operands that the tiles use in place although they lie beyond L2.
  SmallVector<Traffic, 0> beyondLevel2;
  /// The vectors that one element takes: two if it is complex.
  int64_t parts;
  double multiplyCycles;
  /// The cycles until an accumulator can be updated again.
  double latency;
  /// The cycles of the positions along the sum, which serve a whole tile.
  double positionCycles = 0;
  /// The steps of the inner sum, whose axes `summed` lacks, or 0 without one.
  double innerSteps = 0;
  /// The static extent of the innermost summed axis, or 1.
  int64_t innermostSteps = 1;
  /// The registers that an update needs for a product before it adds that.
  int64_t productRegisters = 0;
  /// For each axis, the cycles of the epilogue on a vector that runs along it.
  SmallVector<double> epilogueCycles;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_COST_TILECOST_H
