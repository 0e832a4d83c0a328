//===- Failures.cpp - Code that fails if it runs --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Failures.h"
#include "Dialect/Ein/ExtentBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ein;

/// Any value of a type.
static Value buildPlaceholder(OpBuilder &builder, Location loc, Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  RankedTensorType box =
      RankedTensorType::get({}, tensor ? tensor.getElementType() : type);
  if (tensor && tensor.hasRank())
    box = cast<RankedTensorType>(tensor);
  SmallVector<Value> sizes(box.getNumDynamicDims(),
                           arith::ConstantIndexOp::create(builder, loc, 0));
  Value empty = tensor::EmptyOp::create(builder, loc, box, sizes);
  if (tensor)
    return castTensor(builder, loc, empty, type);
  return tensor::ExtractOp::create(builder, loc, empty, ValueRange());
}

static einrt::AssertOp replaceWithFailure(Operation *invalid, StringRef error) {
  OpBuilder builder(invalid);
  Location loc = invalid->getLoc();
  // An assertion's own message has the numbers that only the run knows.
  auto check = dyn_cast<einrt::AssertOp>(invalid);
  auto failure = einrt::AssertOp::create(
      builder, loc, arith::ConstantIntOp::create(builder, loc, 0, 1),
      check ? check.getPieces() : builder.getStrArrayAttr(error),
      check ? check.getNumbers() : ValueRange());
  Operation *terminator = invalid->getBlock()->getTerminator();
  for (bool done = invalid == terminator; !done;) {
    Operation *dead = terminator->getPrevNode();
    done = dead == invalid;
    for (Value result : dead->getResults())
      if (!result.use_empty())
        result.replaceAllUsesWith(
            buildPlaceholder(builder, loc, result.getType()));
    dead->erase();
  }
  return failure;
}

LogicalResult FailureWalker::visitInvalid(Operation *op) {
  invalidOps.emplace_back(op, context.getError().value_or(""));
  return ShapeWalker::visitInvalid(op);
}

SmallVector<einrt::AssertOp> FailureWalker::replaceInvalidOps() {
  SmallVector<einrt::AssertOp> failures;
  for (auto &[op, error] : invalidOps)
    failures.push_back(replaceWithFailure(op, error));
  return failures;
}
