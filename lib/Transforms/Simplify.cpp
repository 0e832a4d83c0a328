//===- Simplify.cpp - Canonicalization with trusted rewrites --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Upstream's canonicalizer runs every pattern and fold of every loaded dialect,
// and in MLIR 22 dozens of them change results. This file lists those that the
// pipelines run. Patterns are listed by op, and only where the pipelines gain
// from them. Folds are listed by dialect. Nothing is listed that has a known
// fault which Workarounds.h does not avoid; test/Upstream/untrusted.mlir shows
// the faults of what is left out.
//
// Upstream's passes from buffers down to LLVM fold whatever they meet. So the
// pipeline expands every op with a faulty fold before it runs them.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Simplify.h"
#include "Dialect/Ein/ViewFolds.h"
#include "Transforms/Passes.h"
#include "Transforms/Workarounds.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::ein {
#define GEN_PASS_DEF_SIMPLIFY
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

static bool hasTrustedFold(Operation *op) {
  Dialect *dialect = op->getDialect();
  if (!dialect)
    return false;
  // Folds such as that of `x ^ x` make a constant, which cannot have a dynamic
  // shape.
  if (isa<arith::ArithDialect, math::MathDialect>(dialect))
    return isa<arith::SelectOp, CastOpInterface>(op) ||
           llvm::all_of(op->getResultTypes(), [](Type type) {
             auto shaped = dyn_cast<ShapedType>(type);
             return !shaped || shaped.hasStaticShape();
           });
  // The folds of transfers on tensors overlook masks, also those of the other
  // transfers that they pair an op with.
  if (isa<VectorTransferOpInterface>(op))
    return llvm::none_of(op->getOperandTypes(), llvm::IsaPred<TensorType>);
  // The folds of complex arithmetic and of TOSA ignore rounding, infinities and
  // NaNs.
  return isa<EinDialect, einrt::EinRTDialect, affine::AffineDialect,
             bufferization::BufferizationDialect, linalg::LinalgDialect,
             memref::MemRefDialect, scf::SCFDialect, tensor::TensorDialect,
             vector::VectorDialect>(dialect) ||
         isa<complex::CreateOp, complex::ImOp, complex::ReOp>(op);
}

namespace {
struct FoldIfTrusted : RewritePattern {
  /// The highest benefit makes folds run before all patterns, as they do in
  /// upstream's driver.
  explicit FoldIfTrusted(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/INT16_MAX, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    SmallVector<Value> results;
    if (!hasTrustedFold(op) || failed(rewriter.tryFold(op, results)))
      return failure();
    // A fold without results has changed the op in place.
    if (results.empty())
      rewriter.modifyOpInPlace(op, [] {});
    else
      rewriter.replaceOp(op, results);
    return success();
  }
};
} // namespace

void ein::applyWithTrustedFolds(Operation *root, RewritePatternSet patterns,
                                ArrayRef<std::string> disabledLabels) {
  guardGenericPatterns(patterns);
  patterns.add<FoldIfTrusted>(root->getContext());
  // The IR is valid after each rewrite, so it does no harm to stop before a
  // fixed point.
  (void)applyPatternsGreedily(
      root, FrozenRewritePatternSet(std::move(patterns), disabledLabels),
      GreedyRewriteConfig()
          .enableFolding(false)
          .setUseTopDownTraversal()
          .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Normal));
}

LogicalResult ein::convertWithoutFolding(Operation *root,
                                         const ConversionTarget &target,
                                         RewritePatternSet patterns) {
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  return applyPartialConversion(root, target, std::move(patterns), config);
}

/// Removes a loop that never runs, and inlines one that runs once. Upstream's
/// pattern miscounts if the distance between the bounds overflows.
static LogicalResult unrollTrivialLoop(scf::ForOp op,
                                       PatternRewriter &rewriter) {
  APInt first, end, step;
  if (!matchPattern(op.getLowerBound(), m_ConstantInt(&first)) ||
      !matchPattern(op.getUpperBound(), m_ConstantInt(&end)) ||
      !matchPattern(op.getStep(), m_ConstantInt(&step)))
    return rewriter.notifyMatchFailure(op, "the bounds are not constant");
  if (op.getUnsignedCmp() ? first.uge(end) : first.sge(end)) {
    rewriter.replaceOp(op, op.getInitArgs());
    return success();
  }
  // The distance is positive here, so it is exact as an unsigned number.
  if ((end - first).ugt(step))
    return rewriter.notifyMatchFailure(op, "the loop runs more than once");
  SmallVector<Value> arguments{op.getLowerBound()};
  llvm::append_range(arguments, op.getInitArgs());
  Operation *yield = op.getBody()->getTerminator();
  rewriter.inlineBlockBefore(op.getBody(), op, arguments);
  rewriter.replaceOp(op, yield->getOperands());
  rewriter.eraseOp(yield);
  return success();
}

/// Adds the canonicalization patterns of those ops whose dialects are loaded.
template <typename... Ops>
static void addPatternsOf(RewritePatternSet &patterns) {
  MLIRContext *context = patterns.getContext();
  for (TypeID op : {TypeID::get<Ops>()...})
    if (auto name = RegisteredOperationName::lookup(op, context))
      name->getCanonicalizationPatterns(patterns, context);
}

static void populateTrustedPatterns(RewritePatternSet &patterns) {
  MLIRContext *context = patterns.getContext();
  // Our own dialects are trusted as a whole. The patterns that `tensor` and
  // `linalg` have beside those of their ops move casts through structured ops.
  for (Dialect *dialect : context->getLoadedDialects())
    if (isa<EinDialect, linalg::LinalgDialect, tensor::TensorDialect>(dialect))
      dialect->getCanonicalizationPatterns(patterns);
  for (RegisteredOperationName op : context->getRegisteredOperations())
    if (isa<EinDialect, einrt::EinRTDialect>(op.getDialect()))
      op.getCanonicalizationPatterns(patterns, context);

  // These turn constant sizes into static types, and remove casts.
  populateSliceGuards(patterns);
  addPatternsOf<tensor::CastOp, tensor::ConcatOp, tensor::DimOp,
                tensor::EmptyOp, tensor::ExtractOp, tensor::ExtractSliceOp,
                tensor::InsertSliceOp, tensor::ParallelInsertSliceOp,
                memref::AllocOp, memref::ReinterpretCastOp, memref::SubViewOp>(
      patterns);
  // These remove copies, conversions and deallocations that do nothing.
  addPatternsOf<linalg::CopyOp, linalg::GenericOp, memref::CopyOp,
                bufferization::AllocTensorOp, bufferization::CloneOp,
                bufferization::DeallocOp, bufferization::ToBufferOp,
                bufferization::ToTensorOp>(patterns);
  // These remove branches and assertions whose conditions are known.
  addPatternsOf<cf::AssertOp, scf::ExecuteRegionOp, scf::IfOp,
                scf::IndexSwitchOp>(patterns);
  // This pattern compares all pairs of an op's results. A long function is
  // split into regions that have thousands of results, all distinct.
  llvm::erase_if(patterns.getNativePatterns(), [](const auto &pattern) {
    std::optional<OperationName> root = pattern->getRootKind();
    return root &&
           root->getStringRef() == scf::ExecuteRegionOp::getOperationName() &&
           pattern->getDebugName().ends_with(
               "RemoveDuplicateSuccessorInputUses");
  });
  // The patterns of loops are faulty, except for those that all ops with
  // regions share, which remove unused and invariant values.
  if (context->getLoadedDialect<scf::SCFDialect>()) {
    patterns.add(unrollTrivialLoop);
    for (StringRef loop :
         {scf::ForOp::getOperationName(), scf::WhileOp::getOperationName()})
      populateRegionBranchOpInterfaceCanonicalizationPatterns(patterns, loop);
  }
}

namespace {
struct Simplify : ein::impl::SimplifyBase<Simplify> {
  using Base::Base;

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateTrustedPatterns(patterns);
    SmallVector<std::string> disabled;
    if (!evaluatesShapes)
      disabled.push_back(kEvaluatesShapes.str());
    applyWithTrustedFolds(getOperation(), std::move(patterns), disabled);
  }
};
} // namespace
