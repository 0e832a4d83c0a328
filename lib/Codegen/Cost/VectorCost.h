//===- VectorCost.h - The time of work on one vector ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// All these estimates assume that the data is in the first-level cache.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_COST_VECTORCOST_H
#define EINC_LIB_CODEGEN_COST_VECTORCOST_H

#include "Machine/Machine.h"
#include "Plan/MapPlan.h"

namespace mlir::ein::codegen {

double getLoadCycles(const Operand &operand, const Lanes &lanes,
                     const Machine &machine);
double getStoreCycles(const Operand &operand, const Lanes &lanes,
                      const Machine &machine);

/// The cycles to compute a vector of each write, from the reads and any sum.
/// With `lanes`, a lookup of rows counts as the load that it is.
double getArithmeticCycles(const Problem &problem, const Machine &machine,
                           const Lanes &lanes = {});
/// The cycles to compute a vector of a factor from its reads.
double getArithmeticCycles(const Problem &problem, const Factor &factor,
                           const Machine &machine, const Lanes &lanes);

/// Estimates the time of a map under a plan.
class MapCost {
public:
  MapCost(const Problem &problem, MapPlan plan, const Machine &machine);

  /// The cycles for a box of some sizes.
  double getCycles(const AxisSizes &sizes) const;

  MapPlan plan;

private:
  /// The cycles for one vector, or for one square if the plan transposes.
  double stepCycles = 0;
  double loopCycles;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_COST_VECTORCOST_H
