//===- RowLookup.h - Gathers that need only one address ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PLAN_ROWLOOKUP_H
#define EINC_LIB_CODEGEN_PLAN_ROWLOOKUP_H

#include "Dialect/EinRT/EinRTOps.h"
#include "Plan/Lanes.h"
#include "Problem/Lookup.h"

namespace mlir::ein::codegen {

/// Whether some scalars are the same in all lanes.
inline bool areUniform(ValueRange scalars, ArrayRef<Operand> reads,
                       const Lanes &lanes) {
  Axes axes = lanes.folded;
  axes.push_back(lanes.axis);
  return !varyAlong(scalars, reads, axes);
}

/// Describes a gather whose computed indices are the same in all lanes, as in a
/// lookup of rows. It can be loaded like any strided read.
inline std::optional<Lookup> findRowLookup(const Problem &problem,
                                           ArrayRef<Operand> reads,
                                           einrt::GatherOp op,
                                           const Lanes &lanes) {
  Lookup lookup(problem, reads, op, problem.tables.find(op)->second,
                op.getIndices());
  if (!areUniform(lookup.indices, reads, lanes))
    return std::nullopt;
  return lookup;
}

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PLAN_ROWLOOKUP_H
