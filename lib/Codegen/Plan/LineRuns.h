//===- LineRuns.h - The cache lines of a block ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PLAN_LINERUNS_H
#define EINC_LIB_CODEGEN_PLAN_LINERUNS_H

#include "Problem/Problem.h"

namespace mlir::ein::codegen {

/// Describes a block of an operand as runs of successive cache lines, which is
/// the form in which it is queued for prefetching.
struct LineRuns {
  /// `likely` are the usual sizes of a block, which decide where runs end.
  LineRuns(const Operand &operand, const AxisSizes &likely);

  /// The lines that a run of some bytes may touch, wherever it starts.
  static int64_t countLines(int64_t bytes) {
    return ceilDiv(bytes, kLineBytes) + 1;
  }
  /// Estimates the lines of a block with some sizes.
  int64_t countLines(const AxisSizes &sizes) const;

  Operand operand;
  /// The axes that a run spans, and those that repeat it, outermost first.
  Axes inner, outer;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PLAN_LINERUNS_H
