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

SmallVector<Operation *> InsertedOps::list() const {
  SmallVector<Operation *> inserted;
  for (Operation *next = previous ? previous->getNextNode()
                                  : &op->getBlock()->front();
       next != op; next = next->getNextNode())
    next->walk([&](Operation *nested) { inserted.push_back(nested); });
  return inserted;
}

/// Adds the ops among `candidates` that produce a value, behind any casts and
/// branches.
static void findProducers(Value value, ArrayRef<Operation *> candidates,
                          SmallVectorImpl<Operation *> &producers) {
  Operation *producer = value.getDefiningOp();
  if (!llvm::is_contained(candidates, producer))
    return;
  if (auto cast = dyn_cast<tensor::CastOp>(producer))
    findProducers(cast.getSource(), candidates, producers);
  else if (auto branch = dyn_cast<scf::IfOp>(producer))
    for (scf::YieldOp yield : {branch.thenYield(), branch.elseYield()})
      findProducers(yield.getOperand(0), candidates, producers);
  else
    producers.push_back(producer);
}

void InsertedOps::inheritAttributes(ValueRange replacements) const {
  if (op->getDiscardableAttrs().empty())
    return;
  SmallVector<Operation *> inserted = list();
  auto heirs = llvm::filter_to_vector(inserted, [](Operation *any) {
    auto structured = dyn_cast<linalg::LinalgOp>(any);
    return structured && structured.getNumReductionLoops() > 0;
  });
  if (heirs.empty())
    findProducers(replacements.front(), inserted, heirs);
  for (Operation *heir : heirs)
    for (NamedAttribute attribute : op->getDiscardableAttrs())
      heir->setDiscardableAttr(attribute.getName(), attribute.getValue());
}
