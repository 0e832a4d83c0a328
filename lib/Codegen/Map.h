//===- Map.h - Kernels that sum nothing -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Maps are elementwise ops, copies, transposes and outer products, and also the
// packing and the epilogue of a reduction.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_MAP_H
#define EINC_LIB_CODEGEN_MAP_H

#include "Codegen/Target.h"
#include "Lanes.h"
#include "Schedule.h"

namespace mlir::ein::codegen {

struct MapPlan {
  Lanes lanes;
  /// Reads that run along this axis are transposed, a square at a time.
  Axis crossAxis = kNoAxis;
  /// Outermost first.
  Axes loops;
  /// Estimated cycles for one vector, or for one square.
  double stepCycles = 0;
  /// Whether to fetch ahead the lines that are written, and those transposed.
  bool fetchesWrites = false, fetchesSquares = false;

  int64_t getStep(Axis axis) const;
  bool transposes(const Operand &read) const;
  /// Estimated cycles for a box whose operands are in the first cache.
  double getCycles(const Sizes &sizes) const;
};

MapPlan planMap(const Problem &problem, const Target &target);
Schedule scheduleMap(const Problem &problem, const MapPlan &plan,
                     const Target &target, Extent threads);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_MAP_H
