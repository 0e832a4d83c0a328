//===- LowerOp.cpp - The upstream ops for one ein op ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LowerOp.h"
#include "Dialect/Ein/Rewrites.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::ein;

/// The condition that no operand's extent stretches, unless it is the constant
/// 1, which an indexing map can express.
static Extent getUnstretched(EinsumOp op, ShapeContext &context) {
  Extent condition = context.constant(1);
  DenseMap<Label, Extent> firsts;
  Equation equation = op.expandEquation();
  for (auto [labels, input] : llvm::zip(equation.inputs, op.getInputs()))
    for (auto [label, extent] :
         llvm::zip(labels, context.getRankedShape(input)))
      if (!extent.is(1))
        condition = condition &
                    eq(firsts.try_emplace(label, extent).first->second, extent);
  return context.getPool().simplify(condition);
}

static Value buildEinsumBefore(Operation *place, EinsumOp op,
                               ShapeContext &context) {
  LinalgBuilder builder(context, place);
  return builder.buildEinsum(op, [&](Value source, const Shape &target) {
    return builder.buildBroadcast(source, target);
  });
}

static Value buildBranchingEinsum(EinsumOp op, ShapeContext &context) {
  Extent unstretched = getUnstretched(op, context);
  if (unstretched.getConstant())
    return buildEinsumBefore(op, op, context);
  OpBuilder builder(op);
  Location loc = op.getLoc();
  Type type = context.getSharpestType(op);
  auto branch = scf::IfOp::create(
      builder, loc, type,
      ExtentBuilder(context, builder, loc).getCondition(unstretched),
      /*withElseRegion=*/true);
  for (Block *block : {branch.thenBlock(), branch.elseBlock()}) {
    ExtentPool::Scope scope(context.getPool());
    if (block == branch.thenBlock())
      context.getPool().assume(unstretched);
    builder.setInsertionPointToEnd(block);
    auto yield = scf::YieldOp::create(builder, loc);
    builder.setInsertionPoint(yield);
    yield->setOperands(
        castTensor(builder, loc, buildEinsumBefore(yield, op, context), type));
  }
  return branch.getResult(0);
}

Value ein::lowerEinOp(Operation *op, ShapeContext &context,
                      LinalgBuilder::Stretch stretch) {
  LinalgBuilder builder(context, op);
  Shape shape = context.getRankedShape(op->getResult(0));
  if (op->hasTrait<Reshaping>())
    return builder.buildReshape(op->getOperand(0), shape);
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](EinsumOp einsum) {
        return stretch
                   ? builder.buildEinsum(einsum, stretch, /*favorsSpeed=*/true)
                   : buildBranchingEinsum(einsum, context);
      })
      .Case(
          [&](ContiguousOp copy) { return builder.buildCopy(copy.getInput()); })
      .Case([&](TransposeOp transpose) {
        return builder.buildTranspose(transpose);
      })
      .Case([&](BroadcastOp broadcast) {
        return builder.buildBroadcast(broadcast.getInput(), shape);
      })
      .DefaultUnreachable("an ein op has no lowering");
}

LogicalResult ein::checkLowerable(Operation *op, ShapeContext &context) {
  auto isUnranked = llvm::IsaPred<UnrankedTensorType>;
  if (llvm::any_of(op->getOperandTypes(), isUnranked) ||
      llvm::any_of(op->getResultTypes(), isUnranked))
    return op->emitError("cannot infer the rank of a tensor");
  if (!isIndependentOf(context, context.getDefiningShape(op->getResult(0)), op))
    return op->emitError("cannot compute the shape of the result");
  return success();
}
