//===- Scalar.cpp - Loops over single elements ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Builder/Scalar.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

Scalar Scalar::like(int64_t number) const {
  Type type = value.getType();
  TypedAttr constant =
      isFloat(value)
          ? TypedAttr(builder->getFloatAttr(type, static_cast<double>(number)))
          : builder->getIntegerAttr(type, number);
  return like(arith::ConstantOp::create(*builder, constant).getResult());
}

Scalar Scalar::to(Type type) const {
  if (value.getType() == type)
    return *this;
  if (value.getType().isInteger(1))
    return like(
        arith::IndexCastUIOp::create(*builder, type, value).getResult());
  return like(arith::IndexCastOp::create(*builder, type, value).getResult());
}

Scalar Scalar::operator&(Scalar other) const {
  return like(arith::AndIOp::create(*builder, value, other.value).getResult());
}

static Value markInBounds(Operation *access) {
  access->setAttr(EinDialect::kInBoundsAttrName,
                  UnitAttr::get(access->getContext()));
  return access->getResult(0);
}

Scalar importer::readElement(Value tensor, ArrayRef<Scalar> position) {
  TensorBuilder &b = position.front().getBuilder();
  return {b, markInBounds(tensor::ExtractOp::create(
                 b, tensor, llvm::to_vector_of<Value>(position)))};
}

Value importer::writeElement(Value tensor, ArrayRef<Scalar> position,
                             Scalar element) {
  Value converted = element.to(getElementTypeOrSelf(tensor));
  return markInBounds(
      tensor::InsertOp::create(element.getBuilder(), converted, tensor,
                               llvm::to_vector_of<Value>(position)));
}

/// Gives a region a block that takes values like these, and moves there.
static ValueRange enterNewBlock(TensorBuilder &b, Region &region,
                                ValueRange like) {
  return b
      .createBlock(&region, {}, like.getTypes(),
                   SmallVector<Location>(like.size(), b.getLoc()))
      ->getArguments();
}

LoopState importer::buildFor(Scalar first, Scalar end, const LoopState &start,
                             function_ref<LoopState(Scalar, ValueRange)> body) {
  TensorBuilder &b = first.getBuilder();
  Value step = first.like(1);
  auto loop = scf::ForOp::create(b, Value(first), Value(end), step, start);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  scf::YieldOp::create(
      b, body(first.like(loop.getInductionVar()), loop.getRegionIterArgs()));
  return llvm::to_vector_of<Value, 4>(loop.getResults());
}

LoopState importer::buildWhile(TensorBuilder &b, const LoopState &start,
                               function_ref<Scalar(LoopState &)> test,
                               function_ref<LoopState(ValueRange)> body) {
  // The types of the results are known only once the test is built.
  OperationState loop(b.getLoc(), scf::WhileOp::getOperationName());
  loop.addOperands(start);
  {
    OpBuilder::InsertionGuard guard(b);
    auto state = llvm::to_vector<4>(enterNewBlock(b, *loop.addRegion(), start));
    Value goesOn = test(state);
    scf::ConditionOp::create(b, goesOn, state);
    llvm::append_range(loop.types, ValueRange(state).getTypes());
    scf::YieldOp::create(b, body(enterNewBlock(b, *loop.addRegion(), state)));
  }
  return llvm::to_vector_of<Value, 4>(b.OpBuilder::create(loop)->getResults());
}

LoopState importer::buildIf(Scalar condition, const LoopState &otherwise,
                            function_ref<LoopState()> body) {
  TensorBuilder &b = condition.getBuilder();
  auto branch =
      scf::IfOp::create(b, TypeRange(ValueRange(otherwise)), Value(condition),
                        /*addThenBlock=*/true, /*addElseBlock=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(b, body());
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, otherwise);
  return llvm::to_vector_of<Value, 4>(branch.getResults());
}
