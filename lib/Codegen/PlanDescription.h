//===- PlanDescription.h - Plans in words ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PLANDESCRIPTION_H
#define EINC_LIB_CODEGEN_PLANDESCRIPTION_H

#include "Map.h"
#include "Reduction.h"

namespace mlir::ein::codegen {

/// The lines that `einc explain` and remarks show.
std::string describePlan(const Problem &problem, const MapPlan &plan,
                         const Schedule &schedule);
std::string describePlan(const Problem &problem, const ReductionPlan &plan);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PLANDESCRIPTION_H
