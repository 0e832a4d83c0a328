//===- ShieldIntegerOps.cpp - Keeps upstream's folds from losing a shape --===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Passes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"

namespace mlir::ein {
#define GEN_PASS_DEF_SHIELDINTEGEROPS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;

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

namespace {
struct ShieldIntegerOps : ein::impl::ShieldIntegerOpsBase<ShieldIntegerOps> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](Operation *op) {
      if (!isa<arith::CmpIOp, arith::SubIOp, arith::XOrIOp>(op))
        return;
      auto type = dyn_cast<RankedTensorType>(op->getResult(0).getType());
      if (type && !type.hasStaticShape())
        moveIntoGeneric(rewriter, op, type);
    });
  }
};
} // namespace
