//===- FuseElementwise.cpp - Chooses elementwise fusions ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::ein {
#define GEN_PASS_DEF_FUSEELEMENTWISE
#include "Conversion/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;

static size_t countOps(linalg::LinalgOp op) {
  return op.getBlock()->getOperations().size();
}

static bool isCheap(linalg::LinalgOp op) {
  constexpr size_t kMaxOps = 6;
  return countOps(op) <= kMaxOps &&
         llvm::all_of(op.getBlock()->without_terminator(),
                      [](Operation &scalar) {
                        return (isa<arith::ArithDialect>(scalar.getDialect()) &&
                                !isa<arith::DivFOp, arith::RemFOp>(scalar)) ||
                               isa<math::AbsFOp, math::AbsIOp>(scalar);
                      });
}

/// Whether a reduction's kernel can apply the op as it stores its result.
static bool isEpilogue(linalg::LinalgOp op) {
  return llvm::any_of(op.getDpsInputOperands(), [&](OpOperand *input) {
    auto producer = input->get().getDefiningOp<linalg::LinalgOp>();
    return producer && producer.getNumReductionLoops() > 0 &&
           producer->hasOneUse() &&
           op.getMatchingIndexingMap(input).isPermutation();
  });
}

static bool shouldFuse(OpOperand *use) {
  // These bound the size of a kernel, and the time that a long chain takes.
  constexpr size_t kMaxOps = 128, kMaxOperands = 12;
  auto producer = use->get().getDefiningOp<linalg::LinalgOp>();
  auto consumer = cast<linalg::LinalgOp>(use->getOwner());
  if (!producer || producer->getBlock() != consumer->getBlock() ||
      !llvm::all_of(producer->getUses(),
                    [&](OpOperand &other) {
                      return other.getOwner() == consumer &&
                             consumer.getMatchingIndexingMap(&other) ==
                                 consumer.getMatchingIndexingMap(use);
                    }) ||
      countOps(producer) + countOps(consumer) > kMaxOps ||
      producer->getNumOperands() + consumer->getNumOperands() > kMaxOperands)
    return false;
  // Upstream would update the producer's destination in the consumer's loops.
  if (llvm::any_of(producer.getDpsInitsMutable(), [&](OpOperand &init) {
        return producer.payloadUsesValueFromOperand(&init);
      }))
    return false;
  if (consumer.getMatchingIndexingMap(use).isPermutation() &&
      (consumer.getNumReductionLoops() == 0 || !isEpilogue(producer)))
    return true;
  // A contraction computes each element again for every block that it packs.
  return consumer.getNumReductionLoops() > 0 && isCheap(producer) &&
         !isEpilogue(producer);
}

namespace {
struct FuseElementwise : ein::impl::FuseElementwiseBase<FuseElementwise> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](linalg::ReduceOp op) {
      rewriter.setInsertionPoint(op);
      (void)linalg::generalizeNamedOp(rewriter, op);
    });
    RewritePatternSet patterns(&getContext());
    linalg::populateElementwiseOpsFusionPatterns(patterns, shouldFuse);
    (void)applyPatternsGreedily(getOperation(), std::move(patterns),
                                GreedyRewriteConfig().setUseTopDownTraversal());
  }
};
} // namespace
