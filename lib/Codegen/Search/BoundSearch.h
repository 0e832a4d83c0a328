//===- BoundSearch.h - Growing blocks and tasks -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_SEARCH_BOUNDSEARCH_H
#define EINC_LIB_CODEGEN_SEARCH_BOUNDSEARCH_H

#include "Plan/Schedule.h"

namespace mlir::ein::codegen {

/// The size of the pieces, if an extent is cut into at most `count`.
inline int64_t getPieceSize(int64_t extent, int64_t count, int64_t grain) {
  return std::min(extent, roundUp(ceilDiv(extent, count), grain));
}

/// The likely extents, with room for dynamic ones to turn out larger.
AxisSizes getRoomyExtents(const Problem &problem);

/// Doubles the bounds of some axes, one at a time, while that lowers the cost.
/// An axis with a dynamic extent may grow beyond its likely value. An infinite
/// cost forbids the bounds.
void growBounds(
    const Problem &problem, AxisSizes &bounds, const AxisSizes &grains,
    ArrayRef<Axis> axes,
    function_ref<double(const AxisSizes &extents, const AxisSizes &bounds)>
        getCost);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_SEARCH_BOUNDSEARCH_H
