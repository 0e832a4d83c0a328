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
#include "Dialect/Ein/ExtentBuilder.h"
#include "Transforms/Workarounds.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ein {
#define GEN_PASS_DEF_DECOMPOSE
#include "Conversion/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;

/// Pads, splits each tiled axis and transposes. Upstream's lowering does the
/// same, but only for static tiles.
static void decomposePack(linalg::PackOp op, RewriterBase &rewriter) {
  Location loc = op.getLoc();
  SmallVector<OpFoldResult> packed = tensor::getMixedSizes(rewriter, loc,
                                                           op.getDest()),
                            unpacked = tensor::getMixedSizes(rewriter, loc,
                                                             op.getSource()),
                            split, high;
  size_t rank = unpacked.size();
  // For each axis of the split tensor, the axis of the result that it becomes.
  SmallVector<int64_t> places,
      outer = invertPermutationVector(op.getOuterDimsPerm());
  SmallVector<ReassociationIndices> groups(rank);
  AffineExpr count, tile, extent;
  bindSymbols(op.getContext(), count, tile, extent);
  for (size_t axis = 0; axis < rank; ++axis) {
    auto addPart = [&](int64_t place) {
      groups[axis].push_back(llvm::size(places));
      places.push_back(place);
      split.push_back(packed[place]);
    };
    addPart(outer.empty() ? static_cast<int64_t>(axis) : outer[axis]);
    high.push_back(rewriter.getIndexAttr(0));
    if (const auto *tiled = llvm::find(op.getInnerDimsPos(), axis);
        tiled != op.getInnerDimsPos().end()) {
      addPart(static_cast<int64_t>(rank) +
              (tiled - op.getInnerDimsPos().begin()));
      high.back() = affine::makeComposedFoldedAffineApply(
          rewriter, loc, count * tile - extent,
          {split.end()[-2], split.back(), unpacked[axis]});
    }
  }
  auto type = cast<RankedTensorType>(op.getSource().getType())
                  .clone(applyPermutation(op.getDestType().getShape(), places));
  Value source = op.getSource();
  if (Value padding = op.getPaddingValue())
    source = tensor::PadOp::create(
        rewriter, loc, Type(), source,
        SmallVector<OpFoldResult>(rank, rewriter.getIndexAttr(0)), high,
        padding);
  source = ein::castTensor(
      rewriter, loc, source,
      tensor::CollapseShapeOp::inferCollapsedType(type, groups));
  source =
      tensor::ExpandShapeOp::create(rewriter, loc, type, source, groups, split);
  rewriter.replaceOpWithNewOp<linalg::TransposeOp>(
      op, source, op.getDest(), invertPermutationVector(places));
}

/// Replaces a `linalg.pack`, `linalg.unpack` or `linalg.softmax` by upstream's
/// decomposition of it. Fails if the op works on buffers, or if upstream cannot
/// decompose it.
static LogicalResult decompose(Operation *op, RewriterBase &rewriter) {
  rewriter.setInsertionPoint(op);
  if (!cast<DestinationStyleOpInterface>(op).hasPureTensorSemantics())
    return failure();
  if (auto pack = dyn_cast<linalg::PackOp>(op)) {
    decomposePack(pack, rewriter);
    return success();
  }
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
      } else if (failed(ein::checkBufferView(op))) {
        signalPassFailure();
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
