//===- VectorCost.cpp - The time of work on one vector --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Cost/VectorCost.h"
#include "Plan/RowLookup.h"
#include "Problem/ScalarBody.h"

#include "Dialect/EinRT/EinRTOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

static double countParts(const Operand &operand) {
  return static_cast<double>(getNumParts(operand.getElementType()));
}

static double getPartLoadCycles(const Operand &operand, const Lanes &lanes,
                                const Machine &machine) {
  switch (getAccess(operand, lanes)) {
  case Access::Uniform:
    return machine.rates.broadcastCycles;
  case Access::Contiguous:
    return machine.rates.loadCycles;
  case Access::UniformOrContiguous:
    return machine.rates.loadCycles + machine.rates.shuffleCycles +
           machine.rates.simpleOpCycles;
  case Access::Shuffled: {
    AxisSizes offsets = lanes.getOffsets(operand).value_or(AxisSizes{0});
    int64_t vectors = *llvm::max_element(offsets) / lanes.width + 1;
    return machine.rates.shuffleCycles +
           (machine.rates.loadCycles + machine.rates.shuffleCycles) *
               static_cast<double>(vectors);
  }
  case Access::Gathered:
    break;
  }
  return machine.rates.gatherStartCycles +
         machine.rates.gatherLaneCycles * static_cast<double>(lanes.width);
}

double codegen::getLoadCycles(const Operand &operand, const Lanes &lanes,
                              const Machine &machine) {
  // An operand without a buffer is its own offset, which takes a multiply and
  // an add to compute.
  if (!operand.buffer)
    return machine.rates.integerMultiplyAddCycles;
  return getPartLoadCycles(operand, lanes, machine) * countParts(operand);
}

double codegen::getStoreCycles(const Operand &operand, const Lanes &lanes,
                               const Machine &machine) {
  Access access = getAccess(operand, lanes);
  double cycles = access == Access::Uniform || access == Access::Contiguous
                      ? machine.rates.storeCycles
                      : machine.rates.gatherStartCycles +
                            machine.rates.scatterLaneCycles *
                                static_cast<double>(lanes.width);
  return cycles * countParts(operand);
}

static SmallVector<Value> getScalars(ArrayRef<Operand> operands) {
  return llvm::map_to_vector(
      operands, [](const Operand &operand) { return operand.scalar; });
}

static double getGatherCycles(const Problem &problem, ArrayRef<Operand> reads,
                              einrt::GatherOp op, const Lanes &lanes,
                              const Machine &machine) {
  std::optional<Lookup> rows = findRowLookup(problem, reads, op, lanes);
  return rows && lanes.width > 1 ? getLoadCycles(rows->linear, lanes, machine)
                                 : machine.rates.laneByLaneOpCycles;
}

/// The instruction that loads successive pairs of bytes also widens them. Any
/// others take two shuffles, whose units a micro-kernel's updates need too.
static double getWideningCycles(einrt::WidenPairOp op, ArrayRef<Operand> reads,
                                const Lanes &lanes, const Machine &machine) {
  bool isInLoad = llvm::any_of(reads, [&](const Operand &read) {
    return read.scalar == op.getBytes() &&
           getAccess(read, lanes) == Access::Contiguous;
  });
  return isInLoad
             ? 0
             : 2 * (machine.rates.shuffleCycles + machine.rates.simpleOpCycles);
}

/// Whether an op compares two floats only to select one of them. That is one
/// instruction together with the selection, as in a clamp.
static bool onlyPicksExtreme(Operation *op) {
  return isa<arith::CmpFOp>(op) && op->hasOneUse() &&
         isa<arith::SelectOp>(*op->user_begin()) &&
         llvm::all_of(op->getOperands(), [&](Value compared) {
           return llvm::is_contained(op->user_begin()->getOperands(), compared);
         });
}

/// The cycles of the ops that compute `results` from some reads and totals.
static double addOpCycles(const Problem &problem, ArrayRef<Value> results,
                          ArrayRef<Operand> reads, ArrayRef<Value> totals,
                          const Lanes &lanes, const Machine &machine) {
  llvm::SmallDenseSet<Value> seen(llvm::from_range, getScalars(reads));
  seen.insert_range(totals);
  double cycles = 0;
  for (SmallVector<Value> open(results); !open.empty();) {
    Value value = open.pop_back_val();
    Operation *op = value.getDefiningOp();
    if (!seen.insert(value).second || !op || !isInBody(value))
      continue;
    if (auto gather = dyn_cast<einrt::GatherOp>(op))
      cycles += getGatherCycles(problem, reads, gather, lanes, machine);
    else if (auto pair = dyn_cast<einrt::WidenPairOp>(op))
      cycles += getWideningCycles(pair, reads, lanes, machine);
    else if (isIntegerDivision(op))
      cycles += machine.rates.laneByLaneOpCycles;
    else if (isa<arith::DivFOp>(op) ||
             (isa<math::MathDialect>(op->getDialect()) &&
              !isa<math::AbsFOp>(op)))
      cycles += machine.rates.slowOpCycles;
    else if (op->getNumOperands() > 0 && !onlyPicksExtreme(op))
      cycles += machine.rates.simpleOpCycles;
    llvm::append_range(open, op->getOperands());
  }
  return cycles;
}

double codegen::getArithmeticCycles(const Problem &problem,
                                    const Machine &machine,
                                    const Lanes &lanes) {
  return addOpCycles(problem, getScalars(problem.writes), problem.reads,
                     problem.sum ? ArrayRef(problem.sum->totals)
                                 : ArrayRef<Value>(),
                     lanes, machine);
}

double codegen::getArithmeticCycles(const Problem &problem,
                                    const Factor &factor,
                                    const Machine &machine,
                                    const Lanes &lanes) {
  return addOpCycles(problem, factor.value, factor.reads, {}, lanes, machine);
}

MapCost::MapCost(const Problem &problem, MapPlan mapPlan,
                 const Machine &machine)
    : plan(std::move(mapPlan)), loopCycles(machine.rates.mapLoopCycles) {
  double perVector = 0;
  auto width = static_cast<double>(plan.lanes.width);
  for (const Operand &write : problem.writes)
    perVector += getStoreCycles(write, plan.lanes, machine);
  for (const Operand &read : problem.reads) {
    // Each row of a square is loaded, and shuffled in each of the log2(width)
    // rounds of the transposition.
    if (plan.transposes(read))
      stepCycles += countParts(read) *
                    (machine.rates.squareCycles +
                     width * (machine.rates.loadCycles +
                              machine.rates.shuffleCycles * std::log2(width)));
    else
      perVector += getLoadCycles(read, plan.lanes, machine);
  }
  perVector += getArithmeticCycles(problem, machine, plan.lanes);
  auto rows = static_cast<double>(problem.extents[plan.crossAxis].estimate());
  stepCycles += perVector * std::min(width, rows);
}

double MapCost::getCycles(const AxisSizes &sizes) const {
  double cycles = stepCycles;
  for (Axis axis : llvm::reverse(plan.loops))
    if (int64_t iterations = ceilDiv(sizes[axis], plan.getStep(axis));
        iterations > 1)
      cycles = cycles * static_cast<double>(iterations) + loopCycles;
  return cycles;
}
