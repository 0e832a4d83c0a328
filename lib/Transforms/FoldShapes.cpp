//===- FoldShapes.cpp - Rebuilds shape expressions ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/SymbolicShapes.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Dialect/Ein/Rewrites.h"
#include "Transforms/Passes.h"

namespace mlir::ein {
#define GEN_PASS_DEF_FOLDSHAPES
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

/// Replaces an integer that an op reads from a tensor, or from its shape.
static void foldQuery(ShapeContext &context, Operation *op) {
  Value result = op->getResult(0);
  std::optional<Shape> known = context.getElements(result);
  if (!known || !isIndependentOf(context, *known, op))
    return;
  OpBuilder builder(op);
  Value value =
      ExtentBuilder(context, builder, op->getLoc()).getIndex(known->front());
  if (value.getType() != result.getType())
    value = arith::IndexCastOp::create(builder, op->getLoc(), result.getType(),
                                       value);
  context.setElements(value, *known);
  result.replaceAllUsesWith(value);
}

/// Rebuilds the sizes and offsets of an op that makes a tensor.
static void foldIndexOperands(ShapeContext &context, Operation *op) {
  OpBuilder builder(op);
  ExtentBuilder extents(context, builder, op->getLoc());
  for (OpOperand &operand : op->getOpOperands()) {
    if (!operand.get().getType().isIndex())
      continue;
    Extent extent = context.getScalar(operand.get());
    if (isIndependentOf(context, extent, op)) {
      operand.set(extents.getIndex(extent));
      context.setElements(operand.get(), extent);
    }
  }
}

static LogicalResult foldShapes(FunctionOpInterface function) {
  ShapeContext context;
  IRRewriter rewriter(function.getContext());
  SmallVector<Operation *> proven;
  LogicalResult status = walkShapes(function, context, [&](Operation *op) {
    if (isa<einrt::AssertOp>(op) && context.getRequirements().empty())
      proven.push_back(op);
    else if (isa<tensor::DimOp, tensor::RankOp, tensor::ExtractOp>(op))
      foldQuery(context, op);
    else if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
      foldIndexOperands(context, op);
    (void)normalizeEntries(rewriter, context, op);
    return success();
  });
  for (Operation *op : proven)
    op->erase();
  eraseDeadOps(function);
  return status;
}

namespace {
struct FoldShapes : ein::impl::FoldShapesBase<FoldShapes> {
  void runOnOperation() override {
    if (failed(forEachFunction(getOperation(), foldShapes)))
      signalPassFailure();
  }
};
} // namespace
