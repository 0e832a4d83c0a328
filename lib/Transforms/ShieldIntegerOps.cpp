//===- ShieldIntegerOps.cpp - Keeps upstream's folds from losing a shape --===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/ExtentBuilder.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"

namespace mlir::ein {
#define GEN_PASS_DEF_SHIELDINTEGEROPS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;

static bool needsShield(Operation *op) {
  return isa<arith::CmpIOp, arith::SubIOp, arith::XOrIOp>(op);
}

static bool isOnDynamicTensors(Operation *op) {
  auto type = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  return type && !type.hasStaticShape();
}

static void moveIntoGeneric(RewriterBase &rewriter, Operation *op,
                            RankedTensorType type) {
  rewriter.setInsertionPoint(op);
  Location loc = op->getLoc();
  SmallVector<Value> sizes =
      tensor::createDynamicDimValues(rewriter, loc, op->getOperand(0));
  Value empty = tensor::EmptyOp::create(rewriter, loc, type, sizes);
  SmallVector<AffineMap> maps(op->getNumOperands() + 1,
                              rewriter.getMultiDimIdentityMap(type.getRank()));
  SmallVector<utils::IteratorType> loops(type.getRank(),
                                         utils::IteratorType::parallel);
  rewriter.replaceOpWithNewOp<linalg::GenericOp>(
      op, type, op->getOperands(), empty, maps, loops,
      [&](OpBuilder &body, Location, ValueRange elements) {
        Operation *scalar =
            clone(body, op, type.getElementType(), elements.drop_back());
        linalg::YieldOp::create(body, loc, scalar->getResults());
      });
}

static void moveOutOfGeneric(RewriterBase &rewriter, linalg::GenericOp op) {
  Block &body = *op.getBody();
  Operation *scalar = &body.front();
  auto isIdentity = [](AffineMap map) { return map.isIdentity(); };
  if (!needsShield(scalar) || !op.hasPureTensorSemantics() ||
      !llvm::hasNItems(body, 2) ||
      !llvm::equal(body.back().getOperands(), scalar->getResults()) ||
      !llvm::equal(scalar->getOperands(), op.getRegionInputArgs()) ||
      !llvm::all_of(op.getIndexingMapsArray(), isIdentity) ||
      !llvm::all_of(op.getInputs().getTypes(), llvm::IsaPred<TensorType>))
    return;
  rewriter.setInsertionPoint(op);
  auto type = cast<TensorType>(op.getType(0));
  SmallVector<Value> inputs;
  for (Value input : op.getInputs())
    inputs.push_back(ein::castTensor(rewriter, op.getLoc(), input,
                                     type.clone(getElementTypeOrSelf(input))));
  rewriter.replaceOp(op, clone(rewriter, scalar, type, inputs));
}

namespace {
struct ShieldIntegerOps : ein::impl::ShieldIntegerOpsBase<ShieldIntegerOps> {
  using Base::Base;

  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    SmallVector<Operation *> ops;
    getOperation()->walk([&](Operation *op) {
      if (undo ? isa<linalg::GenericOp>(op)
               : needsShield(op) && isOnDynamicTensors(op))
        ops.push_back(op);
    });
    if (ops.empty())
      return markAllAnalysesPreserved();
    for (Operation *op : ops) {
      if (undo)
        moveOutOfGeneric(rewriter, cast<linalg::GenericOp>(op));
      else
        moveIntoGeneric(rewriter, op,
                        cast<RankedTensorType>(op->getResult(0).getType()));
    }
  }
};
} // namespace
