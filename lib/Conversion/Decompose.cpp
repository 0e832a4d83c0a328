//===- Decompose.cpp - Decomposes composite upstream ops ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This pass rewrites composite `linalg` and `tensor` ops as simpler ops that
// the later passes can lower, and reports those that have no lowering.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::ein {
#define GEN_PASS_DEF_DECOMPOSE
#include "Conversion/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;

/// Replaces a `linalg.pack`, `linalg.unpack` or `linalg.softmax` by upstream's
/// decomposition of it. Fails if the op works on buffers, or if upstream cannot
/// decompose it.
static LogicalResult decompose(Operation *op, RewriterBase &rewriter) {
  rewriter.setInsertionPoint(op);
  if (!cast<DestinationStyleOpInterface>(op).hasPureTensorSemantics())
    return failure();
  if (auto pack = dyn_cast<linalg::PackOp>(op))
    return linalg::lowerPack(rewriter, pack);
  if (auto unpack = dyn_cast<linalg::UnPackOp>(op))
    return linalg::lowerUnPack(rewriter, unpack);
  FailureOr<SmallVector<Value>> results =
      cast<linalg::SoftmaxOp>(op).decomposeOperation(rewriter);
  if (succeeded(results))
    rewriter.replaceOp(op, *results);
  return results;
}

namespace {
struct Decompose : ein::impl::DecomposeBase<Decompose> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](Operation *op) {
      if (isa<tensor::BitcastOp>(op)) {
        rewriter.setInsertionPoint(op);
        rewriter.replaceOpWithNewOp<arith::BitcastOp>(op, op->getResultTypes(),
                                                      op->getOperands());
      } else if (isa<tensor::GatherOp, tensor::ScatterOp>(op) ||
                 (isa<linalg::PackOp, linalg::SoftmaxOp, linalg::UnPackOp>(
                      op) &&
                  failed(decompose(op, rewriter)))) {
        op->emitOpError("cannot be lowered to native code");
        signalPassFailure();
      }
    });
  }
};
} // namespace
