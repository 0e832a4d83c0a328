//===- ReductionCost.h - The time of a reduction's plan -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_REDUCTIONCOST_H
#define EINC_LIB_CODEGEN_REDUCTIONCOST_H

#include "Map.h"
#include "Reduction.h"
#include "Traffic.h"

namespace mlir::ein::codegen {

/// Given a plan's lanes and copies, chooses its tile and prices its blocks.
class ReductionCost {
public:
  ReductionCost(const Problem &problem, ReductionPlan plan,
                const Target &target, bool needsWideRows);

  const ReductionPlan &getPlan() const { return plan; }
  /// What no choice of blocks can beat.
  double getLeastCycles() const { return leastCycles; }
  /// Whether other axes join this one within a block.
  bool isMergedInto(Axis axis) const;
  /// Whether the blocks that a task keeps take little enough memory.
  bool fitsKept(const Sizes &tasks, const Sizes &blocks) const;

  struct Estimate {
    /// On one thread. Infinite if a block overflows a cache.
    double cycles = 0;
    /// As in a plan.
    unsigned fetchedAhead = 0;
  };
  Estimate estimate(const Sizes &extents, const Sizes &tasks,
                    const Sizes &blocks) const;
  double getCycles(const Sizes &extents, const Sizes &tasks,
                   const Sizes &blocks) const {
    return estimate(extents, tasks, blocks).cycles;
  }

private:
  /// Axes that a block merges. Outside scratch memory, the inner must be whole.
  struct Merging {
    Merges merges;
    SmallVector<bool> needsWhole;
  };
  /// A factor or the result, and the map that copies it, if any.
  struct Stream {
    SmallVector<Traffic, 1> operands;
    std::optional<Traffic> scratch;
    MapPlan copy;
    Merging merging;
    /// How much longer a step takes if it reads this in place from afar.
    double slowdown = 1;

    double getRoom(const Sizes &sizes) const;
  };
  /// How often the loops go over a stream's operands, and in how many blocks.
  struct Visits {
    double passes, blocks;
  };

  Merging merge(Problem &part, ArrayRef<Operand> inPlace, ArrayRef<Axis> kept,
                ArrayRef<Axis> fixed) const;
  Sizes getMergedSizes(const Merging &merging, Sizes sizes) const;
  void planCopy(Stream &stream, Problem map, const Operand &scratch,
                ArrayRef<Operand> inPlace);
  double getCopyCycles(const Stream &stream, const Sizes &block) const;
  double getSlowdown(const Sizes &blocks, const Sizes &panel) const;
  bool fits(const Sizes &blocks, const Sizes &panel) const;
  /// What one tile reads of a block.
  Sizes getPanel(Sizes blocks) const;
  Visits countVisits(const Stream &stream, const Sizes &extents,
                     const Sizes &tasks, const Sizes &blocks) const;
  double getMovingCycles(const Stream &stream, const Sizes &extents,
                         const Sizes &blocks, const Sizes &panel, double passes,
                         bool isAhead) const;
  double getKeepingCycles(const Sizes &extents, const Sizes &tasks,
                          const Sizes &blocks) const;
  unsigned chooseFetchedAhead(const Sizes &extents, const Sizes &blocks,
                              ArrayRef<Visits> visits) const;

  const Problem &problem;
  ReductionPlan plan;
  const Target &target;
  /// The factors, then the result.
  SmallVector<Stream, 3> streams;
  Merging tileMerging;
  std::optional<TileCost> tiles;
  double leastCycles = 0;
  /// Of the tiles alone, in the largest blocks.
  double cyclesPerPoint = 0;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_REDUCTIONCOST_H
