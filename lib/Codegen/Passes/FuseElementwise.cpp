//===- FuseElementwise.cpp - Chooses elementwise fusions ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Passes.h"
#include "Problem/Fusion.h"
#include "Problem/Sources.h"
#include "Problem/Subtotals.h"
#include "Problem/Unpacking.h"
#include "Transforms/Simplify.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

namespace mlir::ein {
#define GEN_PASS_DEF_FUSEELEMENTWISE
#include "Codegen/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;

/// Replaces the elements of an input that one constant fills. Upstream's
/// patterns do not look through views, which front ends use to broadcast it.
static LogicalResult inlineFillers(linalg::GenericOp op,
                                   PatternRewriter &rewriter) {
  for (OpOperand *input : op.getDpsInputOperands()) {
    Value element = op.getMatchingBlockArgument(input);
    if (!isa<TensorType>(input->get().getType()) || element.use_empty())
      continue;
    if (TypedAttr filler = ein::codegen::findFiller(input->get())) {
      Value constant = arith::ConstantOp::create(rewriter, op.getLoc(), filler);
      rewriter.modifyOpInPlace(
          op, [&] { rewriter.replaceAllUsesWith(element, constant); });
      return success();
    }
  }
  return rewriter.notifyMatchFailure(op, "no input is filled with a constant");
}

/// Upstream's fusion keeps a producer's result if a loop gets its bound from
/// that operand alone, as a convolution's do from its filter. No kernel could
/// write that result along the summed loops, so this drops it. Returns whether
/// it found any.
static bool dropFusedResults(Operation *root, RewriterBase &rewriter) {
  bool hasDropped = false;
  root->walk([&](linalg::GenericOp op) {
    SmallVector<unsigned> summed;
    op.getReductionDims(summed);
    auto isLeftOver = [&](OpResult result) {
      return result.use_empty() && llvm::any_of(summed, [&](unsigned loop) {
               return op.getIndexingMapMatchingResult(result).isFunctionOfDim(
                   loop);
             });
    };
    if (op.getNumResults() < 2 || llvm::none_of(op->getResults(), isLeftOver) ||
        !op.getBody()->getOps<linalg::LinalgOp>().empty())
      return;
    Operation *old = op;
    rewriter.setInsertionPoint(op);
    FailureOr<linalg::GenericOp> pruned =
        linalg::deduplicateOperandsAndRemoveDeadResults(rewriter, op,
                                                        /*removeOutputs=*/true);
    hasDropped |= succeeded(pruned) && *pruned != old;
  });
  return hasDropped;
}

static void fuseProducers(Operation *root) {
  RewritePatternSet patterns(root->getContext());
  patterns.add(inlineFillers);
  // Upstream would also fuse a body with effects, and so run them twice.
  linalg::populateElementwiseOpsFusionPatterns(patterns, [](OpOperand *use) {
    return ein::codegen::shouldFuseProducer(use) &&
           isMemoryEffectFree(use->get().getDefiningOp());
  });
  ein::applyWithTrustedFolds(root, std::move(patterns));
}

namespace {
struct FuseElementwise : ein::impl::FuseElementwiseBase<FuseElementwise> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    // Upstream's patterns fuse only `linalg.generic` ops, so each
    // `linalg.reduce` becomes one first.
    getOperation()->walk([&](linalg::ReduceOp op) {
      rewriter.setInsertionPoint(op);
      (void)linalg::generalizeNamedOp(rewriter, op);
    });
    do
      fuseProducers(getOperation());
    while (dropFusedResults(getOperation(), rewriter));
    ein::codegen::moveSumsToEpilogues(getOperation());
    ein::codegen::moveSubtotalsToSums(getOperation());
    ein::codegen::copyUnpackingsToProducts(getOperation());
  }
};
} // namespace
