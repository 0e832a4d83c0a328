//===- Reduction.h - Kernels that sum -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Every contraction and reduction runs the same loops:
//
//   for each task (a block of batch and column axes, and a range of rows)
//     for each block of the summed axes
//       pack the wide factor
//       for each block of rows
//         pack the other factor
//         run the tiles
//         after the last summed block, finish the staged sums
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
  Schedule schedule;
  /// If threads share the sum, they take pieces of this axis.
  Axis splitAxis = kNoAxis;
  int64_t splitCount = 1;
};

ReductionPlan planReduction(const Problem &problem, const Target &target,
                            Extent threads);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_REDUCTION_H
