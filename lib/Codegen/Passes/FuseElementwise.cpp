//===- FuseElementwise.cpp - Chooses elementwise fusions ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Passes.h"
#include "Problem/Fusion.h"
#include "Transforms/Simplify.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

namespace mlir::ein {
#define GEN_PASS_DEF_FUSEELEMENTWISE
#include "Codegen/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;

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
    RewritePatternSet patterns(&getContext());
    // Upstream would also fuse a body with effects, and so run them twice.
    linalg::populateElementwiseOpsFusionPatterns(patterns, [](OpOperand *use) {
      return ein::codegen::shouldFuseProducer(use) &&
             isMemoryEffectFree(use->get().getDefiningOp());
    });
    ein::applyWithTrustedFolds(getOperation(), std::move(patterns));
    ein::codegen::moveSumsToEpilogues(getOperation());
  }
};
} // namespace
