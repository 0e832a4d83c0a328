//===- NumericWorkarounds.cpp - Ways around upstream's arithmetic ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// These faults of MLIR 22 give a wrong rounding, sign or infinity. The sections
// follow the form that Workarounds.cpp describes.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Workarounds.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;

//===----------------------------------------------------------------------===//
// tosa-infinities.mlir, tosa-pool-of-nans.mlir: 222140
//
// The maximum of a row of -inf comes out as the least finite number. So does
// that of a pool's window of NaNs, if NaNs are to be ignored.
//===----------------------------------------------------------------------===//

bool ein::startsFromFiniteSeed(Operation *op) {
  return isa<tosa::ArgMaxOp, tosa::MaxPool2dOp, tosa::ReduceMaxOp,
             tosa::ReduceMinOp>(op);
}

/// Upstream makes a `linalg.generic` of a pool only if it ignores NaNs. Its
/// seed and its padding become NaNs, which any number replaces.
static void seedPoolWithNaN(linalg::GenericOp pool,
                            const DenseSet<Operation *> &given) {
  auto makeNaN = [&](Value value) {
    auto seed = value.getDefiningOp<arith::ConstantFloatOp>();
    if (seed)
      seed.setValueAttr(FloatAttr::get(
          seed.getType(), APFloat::getQNaN(seed.value().getSemantics())));
    return seed != nullptr;
  };
  auto fill = pool.getDpsInits()[0].getDefiningOp<linalg::FillOp>();
  if (pool.getNumDpsInits() != 1 || pool.getNumReductionLoops() == 0 || !fill ||
      !makeNaN(fill.value()))
    return;
  auto pad = pool.getInputs()[0].getDefiningOp<tensor::PadOp>();
  if (pad && !given.contains(pad))
    makeNaN(pad.getConstantPaddingValue());
  Block *body = pool.getBody();
  body->clear();
  auto b = ImplicitLocOpBuilder::atBlockEnd(pool.getLoc(), body);
  Value larger = arith::MaxNumFOp::create(b, body->getArguments().back(),
                                          body->getArgument(0));
  linalg::YieldOp::create(b, larger);
}

LogicalResult
ein::convertWithInfiniteSeeds(Operation *root,
                              function_ref<LogicalResult()> convert) {
  DenseSet<Operation *> given;
  root->walk([&](Operation *op) {
    if (isa<arith::ConstantFloatOp, linalg::GenericOp, tensor::PadOp>(op))
      given.insert(op);
  });
  if (failed(convert()))
    return failure();
  root->walk([&](arith::ConstantFloatOp op) {
    APFloat seed = op.value();
    if (!given.contains(op) && seed.isLargest())
      op.setValueAttr(
          FloatAttr::get(op.getType(), APFloat::getInf(seed.getSemantics(),
                                                       seed.isNegative())));
  });
  root->walk([&](linalg::GenericOp op) {
    if (!given.contains(op))
      seedPoolWithNaN(op, given);
  });
  return success();
}

//===----------------------------------------------------------------------===//
// integer-to-bf16.mlir
//
// An integer is rounded to `f32` on its way to `bf16`, which can make a tie of
// a number that was none. So the bits that `f32` would drop are first merged
// into the last one that it keeps, which is known as rounding to odd.
//===----------------------------------------------------------------------===//

void ein::roundIntegersOnce(Operation *root) {
  root->walk([](Operation *op) {
    if (!isa<arith::SIToFPOp, arith::UIToFPOp>(op) ||
        !getElementTypeOrSelf(op->getResult(0)).isBF16())
      return;
    Value x = op->getOperand(0);
    unsigned width = getElementTypeOrSelf(x).getIntOrFloatBitWidth(),
             kept = APFloat::semanticsPrecision(APFloat::IEEEsingle());
    if (width <= kept || isa<TensorType>(x.getType()))
      return;
    ImplicitLocOpBuilder b(op->getLoc(), op);
    auto constant = [&](int64_t value) {
      return createScalarOrSplatConstant(
          b, b.getLoc(), x.getType(), APInt(width, value, /*isSigned=*/true));
    };
    Value magnitude =
        isa<arith::SIToFPOp>(op) ? math::AbsIOp::create(b, x).getResult() : x;
    // A shift by the whole width would be undefined, so 0 counts as 1.
    Value zeros = math::CountLeadingZerosOp::create(
        b, arith::OrIOp::create(b, magnitude, constant(1)));
    Value dropped = arith::ShRUIOp::create(
        b, arith::ShRUIOp::create(b, constant(-1), constant(kept)), zeros);
    Value carry =
        arith::AddIOp::create(b, arith::AndIOp::create(b, x, dropped), dropped);
    op->setOperand(0, arith::AndIOp::create(
                          b, arith::OrIOp::create(b, x, carry),
                          arith::XOrIOp::create(b, dropped, constant(-1))));
  });
}

//===----------------------------------------------------------------------===//
// rounding-mode.mlir
//
// The mode of an `arith.truncf` becomes that of a constrained intrinsic, which
// LLVM takes as a promise about the thread's mode, and not as a request.
//===----------------------------------------------------------------------===//

/// Rounds to nearest, and then moves to the neighbouring float where the mode
/// wants that one. The bits of neighbours differ by 1, also beside a zero or an
/// infinity.
static Value roundInMode(ImplicitLocOpBuilder &b, Value wide, Type narrow,
                         arith::RoundingMode mode) {
  using arith::CmpFPredicate;
  Value nearest = arith::TruncFOp::create(b, narrow, wide);
  if (mode == arith::RoundingMode::to_nearest_even)
    return nearest;
  auto widen = [&](Value value) -> Value {
    return arith::ExtFOp::create(b, wide.getType(), value);
  };
  auto compare = [&](CmpFPredicate predicate, Value lhs, Value rhs) -> Value {
    return arith::CmpFOp::create(b, predicate, lhs, rhs);
  };
  auto magnitude = [&](Value value) -> Value {
    return math::AbsFOp::create(b, value);
  };
  Type integer =
      b.getIntegerType(getElementTypeOrSelf(narrow).getIntOrFloatBitWidth());
  if (auto vector = dyn_cast<VectorType>(narrow))
    integer = vector.clone(integer);

  Value rounded = widen(nearest);
  Value isTooLarge =
      compare(CmpFPredicate::OGT, magnitude(rounded), magnitude(wide));
  Value inward = createScalarOrSplatConstant(b, b.getLoc(), integer, -1);
  Value outward = createScalarOrSplatConstant(b, b.getLoc(), integer, 1);
  Value bits = arith::BitcastOp::create(b, integer, nearest);
  Value step = arith::SelectOp::create(b, isTooLarge, inward, outward);
  Value other =
      arith::BitcastOp::create(b, narrow, arith::AddIOp::create(b, bits, step));

  Value wantsOther = isTooLarge;
  if (mode == arith::RoundingMode::upward) {
    wantsOther = compare(CmpFPredicate::OLT, rounded, wide);
  } else if (mode == arith::RoundingMode::downward) {
    wantsOther = compare(CmpFPredicate::OGT, rounded, wide);
  } else if (mode == arith::RoundingMode::to_nearest_away) {
    Value toNearest = arith::SubFOp::create(b, wide, rounded);
    Value toOther = arith::SubFOp::create(b, widen(other), wide);
    Value isTie = compare(CmpFPredicate::OEQ, toNearest, toOther);
    wantsOther = arith::SelectOp::create(
        b, isTooLarge,
        createScalarOrSplatConstant(b, b.getLoc(), isTie.getType(), 0), isTie);
  }
  return arith::SelectOp::create(b, wantsOther, other, nearest);
}

void ein::expandRoundingModes(Operation *root) {
  root->walk([](arith::TruncFOp op) {
    if (!op.getRoundingmode() || isa<TensorType>(op.getType()))
      return;
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    op.replaceAllUsesWith(
        roundInMode(builder, op.getIn(), op.getType(), *op.getRoundingmode()));
    op.erase();
  });
}

//===----------------------------------------------------------------------===//
// math-expansions.mlir: 82622
//
// The expansion of a clamp confuses its bounds. The polynomial for `erf` loses
// the sign of a zero. LLVM's code for `round` on x86 is wrong unless the thread
// rounds to nearest. A power of 0.5 becomes a square root, which differs at -0
// and -inf, so Codegen/Passes/Powers.cpp expands it first.
//===----------------------------------------------------------------------===//

static LogicalResult expandClamp(math::ClampFOp op, PatternRewriter &rewriter) {
  Value raised = arith::MaximumFOp::create(rewriter, op.getLoc(), op.getValue(),
                                           op.getMin());
  rewriter.replaceOpWithNewOp<arith::MinimumFOp>(op, raised, op.getMax());
  return success();
}

/// Every op here is exact, so the thread's rounding mode does not matter.
static LogicalResult expandRound(math::RoundOp op, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value x = op.getOperand(), whole = math::TruncOp::create(b, x);
  Value fraction = arith::SubFOp::create(b, x, whole);
  // Twice the fraction truncates to 1 or -1 if the fraction is at least a half.
  Value step =
      math::TruncOp::create(b, arith::AddFOp::create(b, fraction, fraction));
  Value rounded = arith::AddFOp::create(b, whole, step);
  // The fraction of an infinity is NaN, and a sum of zeros may lose the sign.
  Value isWhole = arith::CmpFOp::create(b, arith::CmpFPredicate::OEQ, x, whole);
  rewriter.replaceOpWithNewOp<math::CopySignOp>(
      op, arith::SelectOp::create(b, isWhole, x, rounded), x);
  return success();
}

void ein::populateSoundMathPatterns(RewritePatternSet &patterns) {
  patterns.add(expandClamp).add(expandRound);
}

void ein::keepSignOfErf(Operation *root) {
  root->walk([](math::ErfOp op) {
    OpBuilder builder(op->getBlock(), std::next(op->getIterator()));
    auto corrected =
        math::CopySignOp::create(builder, op.getLoc(), op, op.getOperand());
    op.getResult().replaceAllUsesExcept(corrected, corrected);
  });
}
