//===- Kernel.cpp - Planning and emitting one problem ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Kernel.h"
#include "Emitters.h"
#include "PlanDescription.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// A problem that is small enough finds its operands in the cores' own caches.
static void expectCached(Problem &problem, const Target &target,
                         Extent threads) {
  Sizes extents = problem.getEstimates();
  double bytes = 0;
  for (const Operand *operand : problem.getOperands())
    bytes += operand->getFootprint(extents);
  if (bytes <=
      0.75 * static_cast<double>(target.level2Bytes * threads.estimate()))
    for (Operand *operand : problem.getOperands())
      operand->isCached = true;
}

EmittedKernel codegen::emitProblem(KernelBuilder &builder, Problem problem,
                                   Extent threads) {
  const Target &target = builder.getTarget();
  expectCached(problem, target, threads);
  Extent hasResults = builder.constant(1);
  for (Axis axis : problem.getParallelAxes())
    hasResults = hasResults & gt(problem.extents[axis], 0);

  EmittedKernel emitted{"nothing to compute", {}};
  builder.when(hasResults, [&] {
    if (problem.sum) {
      ReductionPlan plan = planReduction(problem, target, threads);
      emitted.description = describePlan(problem, plan);
      emitted.rest = splitSum(builder, problem, plan);
      return emitReduction(builder, problem, plan, threads);
    }
    MapPlan plan = planMap(problem, target);
    Schedule schedule = scheduleMap(problem, plan, target, threads);
    emitted.description = describePlan(problem, plan, schedule);
    emitMap(builder, problem, plan, schedule, threads);
  });
  return emitted;
}
