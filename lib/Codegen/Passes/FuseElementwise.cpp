//===- FuseElementwise.cpp - Chooses elementwise fusions ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Passes/FuseElementwise.h"
#include "Codegen/Passes.h"
#include "Problem/Fusion.h"
#include "Problem/Sources.h"
#include "Problem/Subtotals.h"
#include "Problem/Unpacking.h"
#include "Transforms/Revision.h"
#include "Transforms/Simplify.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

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

/// Fusion copies a producer for each of its uses. The cost model would count
/// all those copies, and take a short epilogue for a long one.
static void mergeRepeatedScalars(Operation *root, RewriterBase &rewriter) {
  root->walk([&](linalg::GenericOp op) {
    DominanceInfo dominance;
    if (op.getNumReductionLoops() == 0)
      eliminateCommonSubExpressions(rewriter, dominance, op);
  });
}

void ein::codegen::fuseElementwise(Operation *root) {
  IRRewriter rewriter(root->getContext());
  // Upstream's patterns fuse only `linalg.generic` ops, so each `linalg.reduce`
  // becomes one first.
  root->walk([&](linalg::ReduceOp op) {
    rewriter.setInsertionPoint(op);
    (void)linalg::generalizeNamedOp(rewriter, op);
  });
  RewritePatternSet patterns(root->getContext());
  auto module = dyn_cast<ModuleOp>(root);
  bool keepsOldPins =
      hasOldPins(module ? module : root->getParentOfType<ModuleOp>());
  if (!keepsOldPins)
    patterns.add(inlineFillers);
  // Upstream would also fuse a body with effects, and so run them twice.
  linalg::populateElementwiseOpsFusionPatterns(patterns, [](OpOperand *use) {
    return shouldFuseProducer(use) &&
           isMemoryEffectFree(use->get().getDefiningOp());
  });
  applyWithTrustedFolds(root, std::move(patterns));
  moveSumsToEpilogues(root);
  if (!keepsOldPins)
    copyUnpackingsToProducts(root);
  moveSubtotalsToSums(root);
  mergeRepeatedScalars(root, rewriter);
}

namespace {
struct FuseElementwise : ein::impl::FuseElementwiseBase<FuseElementwise> {
  void runOnOperation() override {
    ein::codegen::fuseElementwise(getOperation());
  }
};
} // namespace
