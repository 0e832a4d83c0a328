//===- BodyCost.cpp - The time of a body's arithmetic ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "BodyCost.h"
#include "Dialect/Ein/EinOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

static SmallVector<Value> getScalars(ArrayRef<Operand> operands) {
  return llvm::map_to_vector(
      operands, [](const Operand &operand) { return operand.scalar; });
}

static double getCycles(ArrayRef<Value> results, ArrayRef<Value> given) {
  llvm::SmallDenseSet<Value> seen(given.begin(), given.end());
  double cycles = 0;
  for (SmallVector<Value> open(results); !open.empty();) {
    Value value = open.pop_back_val();
    Operation *op = value.getDefiningOp();
    if (!seen.insert(value).second || !op || !isInBody(value))
      continue;
    if (isa<memref::LoadOp>(op) || isIntegerDivision(op))
      cycles += 32;
    else if (isa<arith::DivFOp>(op) ||
             (isa<math::MathDialect>(op->getDialect()) &&
              !isa<math::AbsFOp>(op)))
      cycles += 10;
    else if (op->getNumOperands() > 0)
      cycles += 0.5;
    llvm::append_range(open, op->getOperands());
  }
  return cycles;
}

double codegen::getArithmeticCycles(const Problem &problem) {
  SmallVector<Value> given = getScalars(problem.reads);
  if (problem.sum)
    llvm::append_range(given, problem.sum->totals);
  return getCycles(getScalars(problem.writes), given);
}

double codegen::getArithmeticCycles(const Factor &factor) {
  return getCycles(factor.value, getScalars(factor.reads));
}
