//===- MapPlan.cpp - The plan for a nest without a sum --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Plan/MapPlan.h"
#include "Plan/RowLookup.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

void MapPlan::mapFields(Fields &fields) {
  // A prefetch that is further ahead than this many bytes is evicted unused.
  constexpr int64_t kMaxPrefetchBytes = 1 << 20;
  fields.mapRecord("lanes", lanes);
  fields.mapAxis("transpose", crossAxis);
  fields.mapAxes("order", loops);
  fields.mapNumber("unroll", unroll, {1, kMaxSquareLanes});
  fields.mapNumber("prefetch_writes", writePrefetch, {0, kMaxPrefetchBytes});
  fields.mapNumber("prefetch_squares", squarePrefetch, {0, kMaxPrefetchBytes});
}

/// Checks that a plan keeps the order of a running sum or a scatter.
static void checkOrder(const MapPlan &plan, const Problem &box,
                       Checker &checker) {
  checker.require(!box.isSummed[plan.lanes.axis] &&
                      areUniform(box.ordered->indices, box.reads, plan.lanes),
                  "lanes",
                  "must not run along an ordered loop, or one on which the "
                  "write's indices depend");
  checker.require(plan.crossAxis == kNoAxis, "transpose",
                  "cannot serve an ordered write");
  checker.require(llvm::is_sorted(arrange(box.getSummedAxes(), plan.loops)),
                  "order", "must keep the order of the ordered loops");
}

bool MapPlan::check(const Problem &box, Checker &checker) {
  if (!lanes.check(box, checker))
    return false;
  if (box.ordered)
    checkOrder(*this, box, checker);
  if (crossAxis != kNoAxis)
    checker.require(crossAxis != lanes.axis && lanes.folded.empty() &&
                        lanes.step == lanes.width && lanes.step > 1 &&
                        lanes.step <= kMaxSquareLanes,
                    "transpose",
                    "needs 2, 4, 8 or 16 lanes along one other loop");
  return checker.require(!straddlesPanels(box.writes.front()), "lanes",
                         "must not reach across the end of a panel") &&
         checker.passes();
}

int64_t MapPlan::getStep(Axis axis) const {
  return axis == lanes.axis ? lanes.step : axis == crossAxis ? lanes.width : 1;
}

bool MapPlan::transposes(const Operand &read) const {
  return crossAxis != kNoAxis && read.buffer &&
         hasUnitStride(read, crossAxis) && read.dependsOn(lanes.axis) &&
         !hasUnitStride(read, lanes.axis);
}

bool MapPlan::straddlesPanels(const Operand &write) const {
  return write.panels.width &&
         (lanes.folds(write.panels.axis) ||
          write.panels.width % getStep(write.panels.axis) != 0);
}

void ElementwisePlan::mapFields(Fields &fields) {
  map.mapFields(fields);
  fields.mapRecord("tasks", schedule);
}

bool ElementwisePlan::check(const Problem &problem, Checker &checker) {
  if (!schedule.check(problem.extents,
                      map.lanes.dropFolded(problem.getParallelAxes()), checker))
    return false;
  return map.check(problem, checker);
}
