//===- Kernel.cpp - Planning and emitting one problem ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Kernel.h"
#include "Map.h"
#include "Reduction.h"
#include "Tasks.h"

#include "llvm/Support/InterleavedRange.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

static std::string getName(const Problem &problem, Axis axis) {
  return (problem.isSummed[axis] ? "k" : "d") + std::to_string(axis);
}

static void printLoops(raw_ostream &os, const Problem &problem,
                       const Sizes &blocks) {
  os << "; loops";
  for (Axis axis : problem.getAxes()) {
    std::optional<int64_t> extent = problem.extents[axis].getConstant();
    os << ' ' << getName(problem, axis) << '=';
    extent ? os << *extent : os << '?';
    if (blocks[axis] < extent.value_or(kWhole))
      os << '/' << blocks[axis];
  }
}

static void printLanes(raw_ostream &os, const Problem &problem,
                       const Lanes &lanes) {
  os << "; " << lanes.step * lanes.getGroup() << " lanes along "
     << getName(problem, lanes.axis);
  for (Axis axis : lanes.getFoldedAxes())
    os << ',' << getName(problem, axis);
}

static std::string describePlan(const Problem &problem, const MapPlan &plan,
                                const Schedule &schedule) {
  std::string text;
  llvm::raw_string_ostream os(text);
  os << (plan.crossAxis == kNoAxis ? "elementwise" : "transpose");
  printLoops(os, problem, schedule.bounds);
  printLanes(os, problem, plan.lanes);
  return text;
}

static StringRef getFamily(const Problem &problem, const ReductionPlan &plan) {
  if (problem.sum->factors.size() == 1)
    return "reduction";
  if (problem.isSummed[plan.tile.lanes.axis])
    return "dot products";
  if (llvm::is_contained(plan.batchAxes, plan.tile.lanes.axis))
    return "products across the batch";
  return plan.rowAxes.empty() ? "matrix-vector product" : "matrix product";
}

static std::string describePlan(const Problem &problem,
                                const ReductionPlan &plan) {
  std::string text;
  llvm::raw_string_ostream os(text);
  os << getFamily(problem, plan);
  printLoops(os, problem, clamp(plan.blocks, plan.schedule.bounds));
  const Tile &tile = plan.tile;
  printLanes(os, problem, tile.lanes);
  os << "; tile " << tile.rows << 'x' << tile.columns;
  if (tile.rows * tile.columns > 1)
    os << " along " << getName(problem, tile.rowAxis) << ','
       << getName(problem, tile.columnAxis);
  for (auto [index, packing] : llvm::enumerate(plan.packings))
    if (packing)
      os << (index == 0 ? "; packs lhs" : "; packs rhs");
  if (plan.stage)
    os << "; stages the sums";
  if (!problem.storesPlainSum())
    os << "; has an epilogue";
  if (plan.splitAxis != kNoAxis)
    os << "; splits " << getName(problem, plan.splitAxis) << " in "
       << plan.splitCount;
  return text;
}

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
    Cuts cuts =
        cutAxes(builder, problem.extents, schedule.bounds, schedule.grains);
    Tasks(builder, problem.extents, cuts, schedule, threads)
        .forEach([&](const Box &task) {
          emitMap(builder, problem.slice(task), plan);
        });
  });
  return emitted;
}
