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

Value ein::buildPlaceholder(OpBuilder &builder, Location loc, Type type) {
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

/// Erases an op that never completes, and the rest of its block.
static void eraseFrom(Operation *first) {
  OpBuilder builder(first);
  auto rest = llvm::make_range(
      first->getIterator(), first->getBlock()->getTerminator()->getIterator());
  for (Operation *dead :
       llvm::to_vector(llvm::make_pointer_range(llvm::reverse(rest)))) {
    // An entry point must declare its results, even if it always fails.
    if (isa<einrt::DeclareResultsOp>(dead))
      continue;
    for (Value result : dead->getResults())
      if (!result.use_empty())
        result.replaceAllUsesWith(
            buildPlaceholder(builder, first->getLoc(), result.getType()));
    dead->erase();
  }
}

static void replaceWithFailure(Operation *invalid, StringRef error) {
  OpBuilder builder(invalid);
  Location loc = invalid->getLoc();
  // If the op is an assertion, keep its message, which has numbers that are
  // known only at run time.
  auto check = dyn_cast<einrt::AssertOp>(invalid);
  einrt::AssertOp::create(
      builder, loc, arith::ConstantIntOp::create(builder, loc, 0, 1),
      check ? check.getPieces() : builder.getStrArrayAttr(error),
      check ? check.getNumbers() : ValueRange());
  eraseFrom(invalid);
}

LogicalResult FailureWalker::visitInvalid(Operation *op) {
  invalidOps.emplace_back(op, context.getError().value_or(""));
  return ShapeWalker::visitInvalid(op);
}

void FailureWalker::replaceInvalidOps() {
  for (auto &[op, error] : invalidOps)
    replaceWithFailure(op, error);
}

void ein::eraseUnreachableOps(FunctionOpInterface function) {
  struct Finder : ShapeWalker {
    using ShapeWalker::ShapeWalker;
    LogicalResult visit(Operation *) override { return success(); }
    LogicalResult visitInvalid(Operation *op) override {
      if (!isa<einrt::AssertOp>(op))
        unreachable.push_back(op);
      return success();
    }
    SmallVector<Operation *> unreachable;
  };
  ShapeContext context;
  Finder finder(context);
  (void)finder.walk(function);
  llvm::for_each(finder.unreachable, eraseFrom);
}
