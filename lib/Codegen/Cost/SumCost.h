//===- SumCost.h - The time of a sum in cache blocks ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_COST_SUMCOST_H
#define EINC_LIB_CODEGEN_COST_SUMCOST_H

#include "Cost/TileCost.h"
#include "Cost/Traffic.h"
#include "Cost/VectorCost.h"
#include "Plan/SumPlan.h"

namespace mlir::ein::codegen {

/// Given a plan's lanes, layouts and register tile, estimates its time for any
/// sizes of tasks and cache blocks.
class SumCost {
public:
  /// `planCopy` gives the plan of a map that packs a block or finishes one.
  SumCost(const Problem &problem, SumPlan plan, const Machine &machine,
          function_ref<MapCost(const Problem &)> planCopy);

  /// The cost of register tiles, and the sizes of the largest box they may see.
  const TileCost &getTileCost() const { return *tiles; }
  const AxisSizes &getTileSizes() const { return tileSizes; }
  /// Sets the register tile, which must be done before any of the estimates
  /// below.
  void setTile(const Tile &tile);

  const SumPlan &getPlan() const { return plan; }
  /// The cycles of the micro-kernel and the copies with all data in the
  /// first-level cache, which no choice of blocks can beat.
  double getLeastCycles() const { return copyCycles + tileCycles; }
  /// Whether the micro-kernel walks other axes as a continuation of this one.
  bool isMergedInto(Axis axis) const;
  /// Whether the blocks that a task keeps take little enough memory.
  bool fitsKeptBlocks(const AxisSizes &tasks, const AxisSizes &blocks) const;

  struct Estimate {
    /// The time on one thread, which is infinite if a block overflows a cache.
    double cycles = 0;
    /// For each factor, whether that time assumes its next block is prefetched.
    std::array<bool, 2> isPrefetched = {};
  };
  /// `isShared` tells for each factor whether it is packed once for all tasks.
  Estimate estimate(const AxisSizes &extents, const AxisSizes &tasks,
                    const AxisSizes &blocks,
                    std::array<bool, 2> isShared = {}) const;
  double getCycles(const AxisSizes &extents, const AxisSizes &tasks,
                   const AxisSizes &blocks,
                   std::array<bool, 2> isShared = {}) const {
    return estimate(extents, tasks, blocks, isShared).cycles;
  }

private:
  /// The axes that a nest merges in a block. If an operand that is read in
  /// place has the outer axis, the block must hold the inner axis whole.
  struct Merging {
    Merges merges;
    SmallVector<bool> needsWhole;
  };

  /// The data of one factor, or of the result and the epilogue's reads.
  struct Stream {
    SmallVector<Traffic, 1> operands;
    /// If blocks pass through scratch memory: that memory, the map that copies
    /// them, and the axes which that map merges.
    std::optional<Traffic> scratch;
    std::optional<MapCost> copy;
    Merging merging;
    /// The factor by which reading the stream in place slows the micro-kernel.
    double slowdown = 1;

    /// The bytes of cache that the micro-kernel needs for a box of the stream.
    double getRoom(const AxisSizes &sizes) const;
  };

  /// How many times the loops go over a stream, and in how many blocks each.
  struct Visits {
    double passes, blocks;
  };

  Merging merge(Problem &part, ArrayRef<Operand> inPlace, ArrayRef<Axis> kept,
                ArrayRef<Axis> fixed) const;
  AxisSizes getMergedSizes(const Merging &merging, AxisSizes sizes) const;
  double getCopyCycles(const Stream &stream, const AxisSizes &block) const;
  /// The part of a block that one register tile reads: BLIS's micro-panels.
  AxisSizes getPanel(AxisSizes blocks) const;
  bool fitsCache(const AxisSizes &blocks, const AxisSizes &panel) const;
  /// The factor by which waiting for the second-level cache slows each step.
  double getSlowdown(const AxisSizes &blocks, const AxisSizes &panel) const;
  Visits countVisits(const Stream &stream, const AxisSizes &extents,
                     const AxisSizes &tasks, const AxisSizes &blocks) const;
  /// The cycles to bring a stream's operands in for all passes.
  double getMovingCycles(const Stream &stream, const AxisSizes &extents,
                         const AxisSizes &blocks, const AxisSizes &panel,
                         double passes, bool isPrefetched) const;
  /// The cycles to reload the packed blocks and buffered sums that a task comes
  /// back to, if they have left the caches in the meantime.
  double getKeepingCycles(const AxisSizes &extents, const AxisSizes &tasks,
                          const AxisSizes &blocks) const;
  std::array<bool, 2> findPrefetchable(const AxisSizes &extents,
                                       const AxisSizes &blocks,
                                       ArrayRef<Visits> visits) const;

  const Problem &problem;
  SumPlan plan;
  const Machine &machine;
  /// There is one stream for each factor, and a last one for the result.
  SmallVector<Stream, 3> streams;
  Merging tileMerging;
  AxisSizes tileSizes;
  std::optional<TileCost> tiles;
  /// The cycles of all copies and of all tiles, if the problem were one block.
  double copyCycles = 0, tileCycles = 0;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_COST_SUMCOST_H
