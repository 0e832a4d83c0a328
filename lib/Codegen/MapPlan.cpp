//===- MapPlan.cpp - Planning maps ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "BodyCost.h"
#include "Map.h"
#include "Traffic.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// A larger square would not fit in the registers.
constexpr int64_t kMaxSquare = 16;

int64_t MapPlan::getStep(Axis axis) const {
  return axis == lanes.axis ? lanes.step : axis == crossAxis ? lanes.width : 1;
}

bool MapPlan::transposes(const Operand &read) const {
  return crossAxis != kNoAxis && read.buffer &&
         hasUnitStride(read, crossAxis) && read.dependsOn(lanes.axis) &&
         !hasUnitStride(read, lanes.axis);
}

double MapPlan::getCycles(const Sizes &sizes) const {
  constexpr double kLoopCycles = 1.5;
  double cycles = stepCycles;
  for (Axis axis : llvm::reverse(loops))
    if (int64_t trips = ceilDiv(sizes[axis], getStep(axis)); trips > 1)
      cycles = cycles * static_cast<double>(trips) + kLoopCycles;
  return cycles;
}

static double getStepCycles(const Problem &problem, const MapPlan &plan) {
  double perVector = 0, perSquare = 0;
  auto width = static_cast<double>(plan.lanes.width);
  for (const Operand &write : problem.writes)
    perVector += getStoreCycles(write, plan.lanes);
  for (const Operand &read : problem.reads) {
    if (plan.transposes(read))
      perSquare += (4 + width * (1 + 0.5 * std::log2(width))) *
                   static_cast<double>(getNumParts(read.getElementType()));
    else
      perVector += getLoadCycles(read, plan.lanes);
  }
  perVector += getArithmeticCycles(problem);
  if (plan.crossAxis == kNoAxis)
    return perVector;
  return perSquare +
         perVector *
             std::min(width, static_cast<double>(
                                 problem.extents[plan.crossAxis].estimate()));
}

static bool straddlesPanels(const Lanes &lanes, const Operand &write) {
  return llvm::any_of(lanes.getFoldedAxes(),
                      [&](Axis axis) { return write.hasPanels(axis); }) ||
         (write.hasPanels(lanes.axis) && write.panels.width % lanes.step != 0);
}

/// Hardware follows plain reads well, but neither stores, unless reads hold
/// them back anyway, nor the many rows of a square.
static void planFetches(const Problem &problem, MapPlan &plan,
                        const Target &target) {
  Sizes extents = problem.getEstimates();
  auto comesFromAfar = [&](const Operand &operand) {
    return Traffic(operand).comesFromAfar(extents, target);
  };
  double readBytes = 0;
  for (const Operand &read : problem.reads) {
    readBytes += read.getFootprint(extents);
    plan.fetchesSquares |= plan.transposes(read) && comesFromAfar(read);
  }
  const Operand &write = problem.writes.front();
  plan.fetchesWrites = plan.crossAxis == kNoAxis && comesFromAfar(write) &&
                       4 * readBytes < write.getFootprint(extents);
}

MapPlan codegen::planMap(const Problem &problem, const Target &target) {
  Sizes extents = problem.getEstimates();
  Axes order = problem.orderLoops(problem.getAxes());
  int64_t maxWidth = problem.getMaxLanes(target.vectorBytes);
  MapPlan best;
  double bestCycles = INFINITY;
  auto consider = [&](const Lanes &lanes, Axis crossAxis) {
    if (straddlesPanels(lanes, problem.writes.front()))
      return;
    MapPlan plan{lanes, crossAxis, {}, 0};
    Axes folded = lanes.getFoldedAxes();
    plan.loops = llvm::filter_to_vector(
        order, [&](Axis axis) { return !llvm::is_contained(folded, axis); });
    plan.stepCycles = getStepCycles(problem, plan);
    if (double cycles = plan.getCycles(extents); cycles < bestCycles)
      std::tie(best, bestCycles) = std::pair(plan, cycles);
  };

  for (Axis axis : llvm::reverse(order)) {
    for (const Lanes &lanes :
         getLaneChoices(problem, problem.writes.front(), axis, maxWidth))
      consider(lanes, kNoAxis);
    if (!hasUnitStride(problem.writes.front(), axis))
      continue;
    for (Axis crossAxis : order)
      for (int64_t width = std::min(maxWidth, kMaxSquare); width >= 4;
           width /= 2)
        if (MapPlan plan{Lanes::along(axis, width), crossAxis, {}, 0};
            llvm::any_of(problem.reads, [&](const Operand &read) {
              return plan.transposes(read);
            }))
          consider(plan.lanes, crossAxis);
  }
  consider(Lanes(), kNoAxis);
  planFetches(problem, best, target);
  return best;
}

Schedule codegen::scheduleMap(const Problem &problem, const MapPlan &plan,
                              const Target &target, Extent threads) {
  Schedule schedule;
  schedule.order = plan.loops;
  schedule.bounds.assign(problem.extents.size(), kWhole);
  schedule.grains.assign(problem.extents.size(), 1);
  for (Axis axis : plan.loops)
    schedule.grains[axis] = plan.getStep(axis);

  SmallVector<Traffic> operands;
  for (const Operand *operand : problem.getOperands())
    operands.emplace_back(*operand);
  auto getCycles = [&](const Sizes &extents, const Sizes &sizes) {
    constexpr double kTaskCycles = 20;
    double memory = 0, tasks = countPieces(extents, sizes, plan.loops);
    for (const Traffic &operand : operands)
      memory +=
          operand.getCycles(operand.getBytes(extents), operand.getRun(sizes));
    return overlap(plan.getCycles(extents) + tasks * kTaskCycles, memory);
  };

  // Operands that disagree on the order of the loops share blocks in a cache.
  bool needsBlocks =
      llvm::any_of(problem.getOperands(), [&](const Operand *operand) {
        return operand->buffer && !operand->isCached &&
               !llvm::is_sorted(operand->getOrder(), [&](Axis lhs, Axis rhs) {
                 return llvm::find(plan.loops, lhs) <
                        llvm::find(plan.loops, rhs);
               });
      });
  if (needsBlocks) {
    for (Axis axis : plan.loops)
      schedule.bounds[axis] = plan.getStep(axis);
    growBounds(problem, schedule.bounds, schedule.grains, plan.loops,
               [&](const Sizes &extents, const Sizes &bounds) -> double {
                 Sizes sizes = clamp(extents, bounds);
                 double room = 0;
                 for (const Traffic &operand : operands)
                   room += operand.getRoom(sizes);
                 return room > static_cast<double>(target.level2Bytes) / 4
                            ? INFINITY
                            : getCycles(extents, sizes);
               });
  }
  Sizes extents = problem.getEstimates();
  schedule.cycles = getCycles(extents, clamp(extents, schedule.bounds));
  planThreads(problem, schedule, plan.loops, threads,
              [&](const Sizes &sizes) { return getCycles(extents, sizes); });
  return schedule;
}
