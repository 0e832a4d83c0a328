//===- PlanDescription.cpp - Plans in words -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PlanDescription.h"

#include "llvm/Support/raw_ostream.h"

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

std::string codegen::describePlan(const Problem &problem, const MapPlan &plan,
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

std::string codegen::describePlan(const Problem &problem,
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
  for (unsigned index : {0, 1})
    if (plan.fetchedAhead >> index & 1)
      os << (index == 0 ? "; prefetches lhs" : "; prefetches rhs");
  if (plan.stage)
    os << "; stages the sums";
  Kept kept = plan.getKept(problem, plan.schedule.bounds, plan.blocks);
  if (!kept.columns.empty())
    os << "; keeps packed rows";
  if (!kept.sums.empty())
    os << "; keeps staged sums";
  if (!problem.storesPlainSum())
    os << "; has an epilogue";
  if (plan.splitAxis != kNoAxis)
    os << "; splits " << getName(problem, plan.splitAxis) << " in "
       << plan.splitCount;
  return text;
}
