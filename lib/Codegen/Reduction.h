//===- Reduction.h - Kernels that sum -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Every contraction and reduction runs the same loops:
//
//   for each task (a block of batch axes, and ranges of columns and rows)
//     for each block of the summed axes: a slab
//       for each block of columns: a strip
//         pack the wide factor
//         for each block of rows
//           in the first strip, pack the other factor
//           run the tiles, which also fetch what the next blocks read
//           in the last slab, finish the staged sums
//
// The families of kernels differ in the axis of their lanes, in the tile, and
// in which of the three copies they make.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_REDUCTION_H
#define EINC_LIB_CODEGEN_REDUCTION_H

#include "Schedule.h"
#include "ScratchLayout.h"
#include "Tile.h"

namespace mlir::ein::codegen {

/// What a task comes back to, as the axes along which it has several blocks.
struct Kept {
  /// The strips, which all use the same packing of the other factor.
  Axes columns;
  /// The blocks of that packing, each of which needs a slot.
  Axes rows;
  /// The blocks of the stage that need a slot each, to last through the slabs.
  Axes sums;
};

struct ReductionPlan {
  /// The factor that the lanes run along.
  size_t wide = 0;
  /// Axes that both factors have, that only the wide one has, and the others.
  Axes batchAxes, columnAxes, rowAxes, summedAxes;
  /// For each factor, and for the sums. Empty if they are used in place.
  SmallVector<ScratchLayout, 2> packings;
  ScratchLayout stage;
  Tile tile;
  /// The most that a block holds of each axis.
  Sizes blocks;
  /// Bit `i` is set if the tiles fetch the next block of factor `i`.
  unsigned fetchedAhead = 0;
  Schedule schedule;
  /// If threads share the sum, they take pieces of this axis.
  Axis splitAxis = kNoAxis;
  int64_t splitCount = 1;

  bool packsRows() const { return packings.size() == 2 && packings[1 - wide]; }
  /// Whether staged sums must last from one slab to the next.
  bool continuesStage(const Problem &problem, const Sizes &blocks) const;
  Kept getKept(const Problem &problem, const Sizes &tasks,
               const Sizes &blocks) const;
};

ReductionPlan planReduction(const Problem &problem, const Target &target,
                            Extent threads);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_REDUCTION_H
