//===- MapPlan.h - The plan for a nest without a sum ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Elementwise ops, copies, transposes and outer products are maps. So are the
// packing of a sum's factors, and an epilogue that reads buffered sums.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PLAN_MAPPLAN_H
#define EINC_LIB_CODEGEN_PLAN_MAPPLAN_H

#include "Plan/Lanes.h"
#include "Plan/Schedule.h"

namespace mlir::ein::codegen {

/// The most lanes on each side of a square that is transposed. A larger square
/// would not fit in 32 vector registers.
constexpr int64_t kMaxSquareLanes = 16;

/// How one thread runs a box of a map.
struct MapPlan {
  Lanes lanes;
  /// Reads that are contiguous along this axis, and not along the lanes, are
  /// loaded as a square of vectors and transposed in registers.
  Axis crossAxis = kNoAxis;
  /// The order of the loops, outermost first.
  Axes loops = {};
  /// The innermost loop is unrolled if it has at most this many iterations.
  /// With a cross axis, that loop goes over the rows of a square.
  int64_t unroll = 1;
  /// How many bytes ahead to prefetch the results, or 0 for not at all.
  int64_t writePrefetch = 0;
  /// The same for each row of a square that is loaded.
  int64_t squarePrefetch = 0;

  void mapFields(Fields &fields);
  /// Checks the plan against a box of the map that stands for every box.
  bool check(const Problem &box, Checker &checker);

  /// How many indices of an axis one iteration of its loop covers.
  int64_t getStep(Axis axis) const;
  bool transposes(const Operand &read) const;
  /// Whether a vector would reach from one panel of the operand into the next.
  bool straddlesPanels(const Operand &write) const;
};

/// The plan for a whole map.
struct ElementwisePlan {
  MapPlan map;
  Schedule schedule;

  void mapFields(Fields &fields);
  bool check(const Problem &problem, Checker &checker);
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PLAN_MAPPLAN_H
