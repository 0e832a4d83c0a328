//===- Powers.cpp - Powers that need no call of libm ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Passes/Powers.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

static std::optional<double> getConstantExponent(Value exponent) {
  APFloat real(0.0);
  APInt integer;
  if (matchPattern(exponent, m_ConstantInt(&integer)))
    return integer.signedRoundToDouble();
  if (matchPattern(exponent, m_ConstantFloat(&real)) &&
      real.isRepresentableBy(real.getSemantics(), APFloat::IEEEdouble()))
    return real.convertToDouble();
  return std::nullopt;
}

namespace {
/// A rounded number, and what it lacks of the exact one unless that is null.
struct CompensatedNumber {
  Value rounded, error;
};
} // namespace

static CompensatedNumber multiplyCompensated(ImplicitLocOpBuilder &b,
                                             CompensatedNumber lhs,
                                             CompensatedNumber rhs,
                                             bool keepsError) {
  Value product = arith::MulFOp::create(b, lhs.rounded, rhs.rounded);
  if (!keepsError)
    return {product, {}};
  Value error = math::FmaOp::create(b, lhs.rounded, rhs.rounded,
                                    arith::NegFOp::create(b, product));
  if (lhs.error)
    error = math::FmaOp::create(b, lhs.error, rhs.rounded, error);
  if (rhs.error)
    error = math::FmaOp::create(b, lhs.rounded, rhs.error, error);
  return {product, error};
}

/// A zero, an infinity and a NaN stay, whatever has become of their errors.
static Value applyCompensation(ImplicitLocOpBuilder &b,
                               CompensatedNumber number) {
  auto [rounded, error] = number;
  if (!error)
    return rounded;
  Value size = math::AbsFOp::create(b, rounded);
  Value isSmall = arith::CmpFOp::create(b, arith::CmpFPredicate::OLT,
                                        math::AbsFOp::create(b, error), size);
  return arith::SelectOp::create(
      b, isSmall, arith::AddFOp::create(b, rounded, error), rounded);
}

/// Replaces a call of `pow` for each lane by vector arithmetic, if the exponent
/// is a small multiple of a half. The result is within 4 units in the last
/// place.
template <typename PowerOp>
static LogicalResult expandPower(PowerOp op, PatternRewriter &rewriter) {
  // This covers the potentials of physics, whose exponents reach 14.
  constexpr double kMaxExponent = 16;
  double exponent = getConstantExponent(op.getRhs()).value_or(0);
  auto element = cast<FloatType>(getElementTypeOrSelf(op.getType()));
  // Narrower floats are widened first, unless the formula has few roundings.
  if (exponent == 0 || !(std::abs(exponent) <= kMaxExponent) ||
      2 * exponent != std::trunc(2 * exponent) ||
      (element.getWidth() < 32 &&
       !llvm::is_contained({-1., -.5, .5, 1., 2., 3.}, exponent)))
    return rewriter.notifyMatchFailure(op, "no short formula is known");
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  const llvm::fltSemantics &format = element.getFloatSemantics();
  auto constant = [&](const APFloat &value) {
    return createScalarOrSplatConstant(b, op.getLoc(), op.getType(), value);
  };
  auto invert = [&](Value value) -> Value {
    return arith::DivFOp::create(b, constant(APFloat::getOne(format)), value);
  };
  auto whole = static_cast<int>(std::abs(exponent));
  bool takesRoot = exponent != std::trunc(exponent);
  // Each square doubles the errors before it, so high powers keep track of
  // them.
  bool keepsError = exponent < -3 || exponent > 4;
  Value base = op.getLhs(), baseError, root;
  if (exponent <= -1) {
    // The base is inverted first, since the positive power can overflow where
    // its inverse is a subnormal number. Adding 0 makes a zero positive.
    if (takesRoot)
      base = arith::AddFOp::create(b, base, constant(APFloat::getZero(format)));
    Value inverse = invert(base);
    if (keepsError)
      baseError = arith::MulFOp::create(
          b, inverse,
          math::FmaOp::create(b, arith::NegFOp::create(b, inverse), base,
                              constant(APFloat::getOne(format))));
    base = inverse;
  }
  if (takesRoot) {
    Value size = math::AbsFOp::create(b, base);
    root = math::AbsFOp::create(b, math::SqrtOp::create(b, base));
    if (exponent > -1) {
      Value isInfinite =
          arith::CmpFOp::create(b, arith::CmpFPredicate::OEQ, size,
                                constant(APFloat::getInf(format)));
      root = arith::SelectOp::create(b, isInfinite, size, root);
    }
    base = size;
  }
  CompensatedNumber power{root, {}}, square{base, baseError};
  for (; whole > 0; whole /= 2) {
    if (whole % 2 == 1)
      power = power.rounded ? multiplyCompensated(b, power, square, keepsError)
                            : square;
    if (whole > 1)
      square = multiplyCompensated(b, square, square, keepsError);
  }
  Value result = applyCompensation(b, power);
  rewriter.replaceOp(op, exponent == -.5 ? invert(result) : result);
  return success();
}

void ein::codegen::guardIntegerPowers(Operation *root) {
  root->walk([](math::IPowIOp op) {
    ImplicitLocOpBuilder b(op.getLoc(), op);
    auto constant = [&](int64_t value) {
      return createScalarOrSplatConstant(b, op.getLoc(), op.getType(), value);
    };
    Value zero = constant(0);
    Value isZero =
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, op.getLhs(), zero);
    Value isNegative =
        arith::CmpIOp::create(b, arith::CmpIPredicate::slt, op.getRhs(), zero);
    op.getRhsMutable().assign(
        arith::SelectOp::create(b, arith::AndIOp::create(b, isZero, isNegative),
                                constant(1), op.getRhs()));
  });
}

void ein::codegen::populateConstantPowerPatterns(RewritePatternSet &patterns) {
  patterns.add(expandPower<math::PowFOp>).add(expandPower<math::FPowIOp>);
}
