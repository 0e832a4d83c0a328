//===- FoldShapes.cpp - Rebuilds shape expressions ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/SymbolicShapes.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Dialect/Ein/Rewrites.h"
#include "Dialect/Ein/ViewFolds.h"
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

namespace {
/// This rewriter never erases a replaced op, since that is not allowed during a
/// walk over shapes. It tells the context about the replacement instead.
struct KeepingRewriter : PatternRewriter {
  KeepingRewriter(MLIRContext *ir, ShapeContext &shapes)
      : PatternRewriter(ir), shapes(shapes) {}

  void replaceOp(Operation *op, Operation *other) override {
    replaceOp(op, other->getResults());
  }
  void replaceOp(Operation *op, ValueRange values) override {
    replacement = values.front();
    if (std::optional<Shape> shape = shapes.getShape(op->getResult(0)))
      for (Value value = replacement;
           !shapes.knows(value) && value.getDefiningOp();
           value = value.getDefiningOp()->getOperand(0)) {
        shapes.setShape(value, *shape);
        if (!value.getDefiningOp<tensor::CastOp>())
          break;
      }
    op->replaceAllUsesWith(values);
  }

  ShapeContext &shapes;
  Value replacement;
};
} // namespace

/// Folds a view, and then the new view that takes its place.
static void foldViews(KeepingRewriter &rewriter, Operation *op) {
  for (; op; op = rewriter.replacement.getDefiningOp()) {
    rewriter.setInsertionPoint(op);
    if (failed(foldEvaluatedView(op, rewriter.shapes, rewriter)) ||
        !rewriter.replacement.hasOneUse())
      return;
  }
}

static LogicalResult foldShapes(FunctionOpInterface function) {
  ShapeContext context;
  KeepingRewriter rewriter(function.getContext(), context);
  SmallVector<Operation *> proven;
  LogicalResult status = walkShapes(function, context, [&](Operation *op) {
    if (isa<einrt::AssertOp>(op) && context.getRequirements().empty())
      proven.push_back(op);
    else if (isa<tensor::DimOp, tensor::RankOp, tensor::ExtractOp>(op))
      foldQuery(context, op);
    else if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
      foldIndexOperands(context, op);
    (void)normalizeEntries(rewriter, context, op);
    foldViews(rewriter, op);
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
