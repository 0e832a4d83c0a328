//===- Evaluator.cpp - The scalar ops of a nest, on vectors ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emit/Evaluator.h"
#include "Dialect/Ein/EinOps.h"
#include "Emit/Shuffles.h"
#include "Plan/RowLookup.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

Parts Evaluator::evaluate(Value scalar) {
  if (auto found = known.find(scalar); found != known.end())
    return found->second;
  Parts parts = compute(scalar);
  return known[scalar] = parts;
}

Operand Evaluator::move(Operand operand, ValueRange indices,
                        ArrayRef<Extent> strides) {
  Evaluator firstLane(builder, problem, reads,
                      {Lanes(), window.position, builder.constant(1)});
  for (auto [index, stride] : llvm::zip(indices, strides)) {
    Value integer = arith::IndexCastOp::create(
        builder, builder.getI64Type(),
        vector::ExtractOp::create(builder, firstLane.evaluate(index).front(),
                                  0));
    operand.offset = operand.offset + builder.read(integer, {}) * stride;
  }
  return operand;
}

Parts Evaluator::lookUp(einrt::GatherOp op) {
  if (std::optional<Lookup> rows =
          findRowLookup(problem, reads, op, window.lanes))
    return load(builder, move(rows->linear, rows->indices, rows->strides),
                window);
  const Table &table = problem.tables.find(op)->second;
  auto spread = [&](Extent extent) {
    return splat(builder, builder.getIndex(extent), window.lanes.width);
  };
  Value offsets = spread(table.offset);
  for (auto [index, stride] : llvm::zip(op.getIndices(), table.strides)) {
    Value distance =
        arith::MulIOp::create(builder, evaluate(index).front(), spread(stride));
    offsets = arith::AddIOp::create(builder, offsets, distance);
  }
  return gather(builder, table.buffer, op.getType(), offsets, window);
}

Parts Evaluator::computeComplex(Operation *op, ArrayRef<Parts> x) {
  auto add = [&](Value a, Value b) -> Value {
    return arith::AddFOp::create(builder, a, b);
  };
  auto sub = [&](Value a, Value b) -> Value {
    return arith::SubFOp::create(builder, a, b);
  };
  auto mul = [&](Value a, Value b) -> Value {
    return arith::MulFOp::create(builder, a, b);
  };
  auto neg = [&](Value a) -> Value {
    return arith::NegFOp::create(builder, a);
  };
  if (isa<complex::CreateOp>(op))
    return {x[0][0], x[1][0]};
  if (isa<complex::ReOp, complex::ImOp>(op))
    return {x[0][isa<complex::ImOp>(op)]};
  if (isa<complex::AddOp>(op))
    return {add(x[0][0], x[1][0]), add(x[0][1], x[1][1])};
  if (isa<complex::SubOp>(op))
    return {sub(x[0][0], x[1][0]), sub(x[0][1], x[1][1])};
  if (isa<complex::MulOp>(op))
    return {sub(mul(x[0][0], x[1][0]), mul(x[0][1], x[1][1])),
            add(mul(x[0][0], x[1][1]), mul(x[0][1], x[1][0]))};
  return {isa<complex::NegOp>(op) ? neg(x[0][0]) : x[0][0], neg(x[0][1])};
}

/// Emits an integer division or remainder that cannot trap. The hardware traps
/// on a divisor of 0, even in an unused lane, and on the least integer divided
/// by -1. As in NumPy, the first gives 0 and the second wraps around.
static Value divideSafely(KernelBuilder &builder, Operation *op, Value lhs,
                          Value rhs, int64_t width) {
  auto constant = [&](int64_t value) {
    Type type = getElementTypeOrSelf(rhs);
    return splat(builder, builder.getIntegerAttr(type, value), width);
  };
  Value offset = constant(isSignedDivision(op));
  Value traps = arith::CmpIOp::create(
      builder, arith::CmpIPredicate::ule,
      arith::AddIOp::create(builder, rhs, offset), offset);
  Value divisor = arith::SelectOp::create(builder, traps, constant(1), rhs);
  Value result =
      builder
          .OpBuilder::create(op->getLoc(), op->getName().getIdentifier(),
                             {lhs, divisor}, rhs.getType())
          ->getResult(0);
  if (isa<arith::RemSIOp, arith::RemUIOp>(op))
    return result;
  return arith::SelectOp::create(
      builder, traps, arith::MulIOp::create(builder, lhs, rhs), result);
}

static Value widenPairs(KernelBuilder &builder, Value pairs, bool isSigned,
                        int64_t width) {
  Value bytes = LLVM::BitcastOp::create(
      builder, VectorType::get(2 * width, builder.getI8Type()), pairs);
  auto type = VectorType::get(2 * width, builder.getI16Type());
  Value halves = isSigned ? Value(arith::ExtSIOp::create(builder, type, bytes))
                          : arith::ExtUIOp::create(builder, type, bytes);
  return LLVM::BitcastOp::create(
      builder, VectorType::get(width, builder.getI32Type()), halves);
}

static Parts spreadConstant(KernelBuilder &builder, Attribute value,
                            int64_t width) {
  auto complex = dyn_cast<ArrayAttr>(value);
  Parts parts;
  for (Attribute part : complex ? complex.getValue() : ArrayRef(value))
    parts.push_back(splat(builder, cast<TypedAttr>(part), width));
  return parts;
}

Parts Evaluator::compute(Value scalar) {
  for (const Operand &read : reads)
    if (read.scalar == scalar)
      return load(builder, read, window);

  int64_t width = window.lanes.width;
  Operation *op = scalar.getDefiningOp();
  if (Attribute value;
      isa_and_nonnull<arith::ConstantOp, complex::ConstantOp>(op) &&
      matchPattern(scalar, m_Constant(&value)))
    return spreadConstant(builder, value, width);
  if (!op) {
    Value argument = builder.capture(scalar);
    if (!isa<ComplexType>(scalar.getType()))
      return {splat(builder, argument, width)};
    return {splat(builder, complex::ReOp::create(builder, argument).getResult(),
                  width),
            splat(builder, complex::ImOp::create(builder, argument).getResult(),
                  width)};
  }
  if (auto gathered = dyn_cast<einrt::GatherOp>(op))
    return lookUp(gathered);
  // Positions are counted in the type that they are cast to, since narrowing a
  // vector of `index` takes several shuffles.
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op))
    for (const Operand &read : reads)
      if (read.scalar == op->getOperand(0) && !read.buffer &&
          scalar.getType().isInteger(32))
        return {loadPositions(builder, read, window, scalar.getType())};

  SmallVector<Parts> operands;
  for (Value operand : op->getOperands())
    operands.push_back(evaluate(operand));
  if (isa<complex::ComplexDialect>(op->getDialect()))
    return computeComplex(op, operands);
  if (auto pair = dyn_cast<einrt::WidenPairOp>(op))
    return {widenPairs(builder, operands[0][0], pair.getIsSigned(), width)};
  if (isIntegerDivision(op))
    return {divideSafely(builder, op, operands[0][0], operands[1][0], width)};

  Parts result;
  for (size_t part = 0; part < operands.back().size(); ++part) {
    // Only a `select` can have complex operands here. It is cloned for the real
    // and the imaginary part, with the same condition.
    Operation *clone = builder.clone(*op);
    for (auto [use, parts] : llvm::zip(clone->getOpOperands(), operands))
      use.set(parts[std::min(part, parts.size() - 1)]);
    clone->getResult(0).setType(
        VectorType::get(width, getPartType(scalar.getType())));
    result.push_back(clone->getResult(0));
  }
  return result;
}
