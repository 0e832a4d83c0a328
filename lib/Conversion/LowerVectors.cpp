//===- LowerVectors.cpp - Lowers a program's own vector ops ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Passes.h"
#include "Transforms/Simplify.h"
#include "Transforms/Utils.h"

#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"

namespace mlir::ein {
#define GEN_PASS_DEF_LOWERVECTORS
#include "Conversion/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

/// Returns a vector that changes no result of a reduction.
static DenseElementsAttr getNeutral(vector::CombiningKind kind,
                                    VectorType type) {
  using vector::CombiningKind;
  if (auto real = dyn_cast<FloatType>(type.getElementType())) {
    const llvm::fltSemantics &format = real.getFloatSemantics();
    switch (kind) {
    case CombiningKind::ADD:
      return DenseElementsAttr::get(type, APFloat::getZero(format, true));
    case CombiningKind::MUL:
      return DenseElementsAttr::get(type, APFloat::getOne(format));
    case CombiningKind::MAXIMUMF:
    case CombiningKind::MINIMUMF:
      return DenseElementsAttr::get(
          type, APFloat::getInf(format, kind == CombiningKind::MAXIMUMF));
    default:
      return DenseElementsAttr::get(type, APFloat::getQNaN(format));
    }
  }
  unsigned bits = type.getElementType().isIndex()
                      ? IndexType::kInternalStorageBitWidth
                      : type.getElementTypeBitWidth();
  switch (kind) {
  case CombiningKind::MUL:
    return DenseElementsAttr::get(type, APInt(bits, 1));
  case CombiningKind::AND:
  case CombiningKind::MINUI:
    return DenseElementsAttr::get(type, APInt::getAllOnes(bits));
  case CombiningKind::MINSI:
    return DenseElementsAttr::get(type, APInt::getSignedMaxValue(bits));
  case CombiningKind::MAXSI:
    return DenseElementsAttr::get(type, APInt::getSignedMinValue(bits));
  default:
    return DenseElementsAttr::get(type, APInt::getZero(bits));
  }
}

/// Replaces the mask of a reduction by neutral elements. Upstream's lowering
/// takes a number near zero for the neutral element of `maximumf`.
template <typename Op>
static LogicalResult unmaskReduction(vector::MaskOp op,
                                     PatternRewriter &rewriter) {
  auto reduction = dyn_cast_or_null<Op>(op.getMaskableOp());
  if (!reduction)
    return rewriter.notifyMatchFailure(op, "it masks another op");
  Value source = reduction->getOperand(0);
  Value neutral = arith::ConstantOp::create(
      rewriter, op.getLoc(),
      getNeutral(reduction.getKind(), reduction.getSourceVectorType()));
  source = arith::SelectOp::create(rewriter, op.getLoc(), op.getMask(), source,
                                   neutral);
  Operation *unmasked = rewriter.clone(*reduction);
  unmasked->setOperand(0, source);
  rewriter.replaceOp(op, unmasked);
  return success();
}

/// Rewrites a contraction that widens its factors as one that does not, since
/// not all of upstream's lowerings widen them.
static void widenFactors(vector::ContractionOp op) {
  Type wide = getElementTypeOrSelf(op.getAccType());
  Operation *parent = op->getParentOp();
  ImplicitLocOpBuilder b(op.getLoc(),
                         isa<vector::MaskOp>(parent) ? parent : op);
  for (OpOperand *factor : {&op.getLhsMutable(), &op.getRhsMutable()}) {
    auto type = cast<VectorType>(factor->get().getType());
    if (type.getElementType() == wide || !wide.isIntOrFloat() ||
        isa<FloatType>(wide) != isa<FloatType>(type.getElementType()) ||
        type.getElementTypeBitWidth() >= wide.getIntOrFloatBitWidth())
      continue;
    if (isa<FloatType>(wide))
      factor->set(arith::ExtFOp::create(b, type.clone(wide), factor->get()));
    else
      factor->set(arith::ExtSIOp::create(b, type.clone(wide), factor->get()));
  }
}

/// Makes a division of vectors divide by 1 in the lanes where it would trap.
/// The vectorizer does not mask divisions, so their spare lanes hold padding.
static void guardDivision(Operation *op) {
  bool isSigned = isa<arith::CeilDivSIOp, arith::DivSIOp, arith::FloorDivSIOp,
                      arith::RemSIOp>(op);
  if (!isSigned && !isa<arith::CeilDivUIOp, arith::DivUIOp, arith::RemUIOp>(op))
    return;
  auto type = dyn_cast<VectorType>(op->getResult(0).getType());
  if (!type)
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto getSplat = [&](vector::CombiningKind neutralFor) -> Value {
    return arith::ConstantOp::create(b, getNeutral(neutralFor, type));
  };
  auto equals = [&](Value lhs, Value rhs) -> Value {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, lhs, rhs);
  };
  Value divisor = op->getOperand(1),
        zero = getSplat(vector::CombiningKind::ADD),
        one = getSplat(vector::CombiningKind::MUL);
  Value traps = equals(divisor, zero);
  if (isSigned) {
    Value least = getSplat(vector::CombiningKind::MAXSI),
          minusOne = getSplat(vector::CombiningKind::AND);
    Value isLeast = equals(op->getOperand(0), least);
    traps = arith::OrIOp::create(
        b, traps, arith::AndIOp::create(b, isLeast, equals(divisor, minusOne)));
  }
  op->setOperand(1, arith::SelectOp::create(b, traps, one, divisor));
}

/// Makes a `math` op work on vectors of one axis, since its expansion may use
/// ops of the LLVM dialect.
static void flattenMath(Operation *op) {
  if (!isa_and_nonnull<math::MathDialect>(op->getDialect()))
    return;
  auto type = dyn_cast<VectorType>(op->getResult(0).getType());
  if (!type || type.getRank() == 1)
    return;
  auto flatten = [&](Type whole) -> Type {
    return VectorType::get(type.getNumElements(), getElementTypeOrSelf(whole));
  };
  ImplicitLocOpBuilder b(op->getLoc(), op);
  for (OpOperand &operand : op->getOpOperands())
    operand.set(vector::ShapeCastOp::create(b, flatten(operand.get().getType()),
                                            operand.get()));
  b.setInsertionPointAfter(op);
  for (Value result : op->getResults()) {
    auto whole = vector::ShapeCastOp::create(b, result.getType(), result);
    result.setType(flatten(result.getType()));
    result.replaceAllUsesExcept(whole, whole);
  }
}

static void lowerVectors(func::FuncOp function) {
  using namespace vector;
  MLIRContext *context = function.getContext();
  function.walk(widenFactors);
  function.walk(guardDivision);
  function.walk(flattenMath);

  // Contractions come first, as their lowering makes masked reductions.
  RewritePatternSet contractions(context);
  populateVectorContractLoweringPatterns(contractions,
                                         VectorContractLowering::OuterProduct);
  contractions.add(unmaskReduction<MultiDimReductionOp>)
      .add(unmaskReduction<vector::ReductionOp>);
  applyWithTrustedFolds(function, std::move(contractions));

  RewritePatternSet patterns(context);
  populateVectorMultiReductionLoweringPatterns(
      patterns, VectorMultiReductionLowering::InnerParallel);
  populateVectorScanLoweringPatterns(patterns);
  // Without unrolling, each transfer would take stack memory in each iteration
  // of the loops around it.
  populateVectorToSCFConversionPatterns(
      patterns, VectorTransferToSCFOptions().enableFullUnroll());
  populateVectorTransferLoweringPatterns(patterns, /*maxTransferRank=*/1);
  populateVectorMaskMaterializationPatterns(patterns,
                                            /*force32BitVectorIndices=*/false);
  populateVectorMaskOpLoweringPatterns(patterns);
  populateVectorBitCastLoweringPatterns(patterns);
  populateVectorBroadcastLoweringPatterns(patterns);
  populateVectorFromElementsUnrollPatterns(patterns);
  populateVectorInsertExtractStridedSliceTransforms(patterns);
  populateVectorInterleaveLoweringPatterns(patterns);
  populateVectorRankReducingFMAPattern(patterns);
  populateVectorShapeCastLoweringPatterns(patterns);
  populateVectorShuffleLoweringPatterns(patterns);
  populateVectorStepLoweringPatterns(patterns);
  populateVectorToElementsUnrollPatterns(patterns);
  populateVectorTransposeLoweringPatterns(patterns,
                                          VectorTransposeLowering::EltWise);
  applyWithTrustedFolds(function, std::move(patterns));
}

namespace {
struct LowerVectors : ein::impl::LowerVectorsBase<LowerVectors> {
  void runOnOperation() override {
    auto usesVectors = [](Operation *op) {
      return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<VectorType>);
    };
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (!function->hasAttr(kKernelAttrName) &&
          contains(function, usesVectors))
        lowerVectors(function);
  }
};
} // namespace
