//===- ElementaryFunctions.cpp - Math functions as series -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each function reduces its argument to a short range, and sums Taylor's series
// there, up to the first term that is below a quarter of a unit in the last
// place.
//
//===----------------------------------------------------------------------===//

#include "Passes/ElementaryFunctions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cfloat>

using namespace mlir;
using FloatPredicate = arith::CmpFPredicate;

namespace {
/// A scalar or a vector together with its builder. The other operand of a
/// binary operation is of the same type, or a number.
struct Lanewise {
  ImplicitLocOpBuilder *builder;
  Value value;

  Type getElement() const { return getElementTypeOrSelf(value); }
  bool isDouble() const { return getElement().isF64(); }
  Lanewise like(Lanewise other) const { return other; }
  Lanewise like(double number) const {
    return constant(builder->getFloatAttr(getElement(), number));
  }
  Lanewise like(int64_t number) const {
    return constant(builder->getIntegerAttr(getElement(), number));
  }
  Lanewise constant(TypedAttr scalar) const {
    if (auto vector = dyn_cast<VectorType>(value.getType()))
      scalar = DenseElementsAttr::get(vector, Attribute(scalar));
    return {builder, arith::ConstantOp::create(*builder, scalar)};
  }

  template <typename Op, typename... Others>
  Lanewise apply(Others... others) const {
    return {builder, Op::create(*builder, value, like(others).value...)};
  }
  template <typename CastOp>
  Lanewise to(Type element) const {
    auto vector = dyn_cast<VectorType>(value.getType());
    Type type = vector ? vector.clone(element) : element;
    return type == value.getType()
               ? *this
               : Lanewise{builder, CastOp::create(*builder, type, value)};
  }
  template <typename Other>
  Lanewise operator+(Other other) const {
    return apply<arith::AddFOp>(other);
  }
  template <typename Other>
  Lanewise operator-(Other other) const {
    return apply<arith::SubFOp>(other);
  }
  template <typename Other>
  Lanewise operator*(Other other) const {
    return apply<arith::MulFOp>(other);
  }
  Lanewise operator/(Lanewise other) const {
    return apply<arith::DivFOp>(other);
  }
  Value is(FloatPredicate predicate, double bound) const {
    return arith::CmpFOp::create(*builder, predicate, value, like(bound).value);
  }
  template <typename Other>
  Lanewise unless(Value condition, Other other) const {
    return {builder, arith::SelectOp::create(*builder, condition,
                                             like(other).value, value)};
  }
  /// The polynomial with these coefficients, from the constant one on.
  Lanewise sumSeries(int terms, function_ref<double(int)> coefficient) const {
    Lanewise sum = like(coefficient(terms - 1));
    for (int power = terms - 2; power >= 0; --power)
      sum = sum.apply<math::FmaOp>(*this, coefficient(power));
    return sum;
  }
};

/// A logarithm, as that of a number near 1 and the exponent of a power of 2.
struct SplitLogarithm {
  Lanewise natural, binary;
};
} // namespace

/// These add up to log(2). The first has so few bits that its product with an
/// exponent is exact, even in `f32`.
constexpr double kHighLog2 = 0x1.62e4p-1, kLowLog2 = 0x1.7f7d1cf79abcap-20;

static double getInverseFactorial(int number) {
  double factorial = 1;
  for (; number > 1; --number)
    factorial *= number;
  return 1 / factorial;
}

/// Holds for positive, finite numbers.
static SplitLogarithm splitLogarithm(Lanewise x) {
  ImplicitLocOpBuilder &b = *x.builder;
  auto type = cast<FloatType>(x.getElement());
  int64_t fractionBits = type.getFPMantissaWidth() - 1;
  auto getBits = [&](Lanewise floats) {
    return floats.to<arith::BitcastOp>(b.getIntegerType(type.getWidth()));
  };
  Value isSubnormal =
      x.is(FloatPredicate::OLT, x.isDouble() ? DBL_MIN : FLT_MIN);
  auto lift = static_cast<double>(fractionBits);
  Lanewise normal = x * x.like(1.).unless(isSubnormal, std::exp2(lift));

  // Counting from the root of 1/2 leaves a factor between that and its inverse.
  Lanewise least = getBits(x.like(llvm::numbers::inv_sqrt2)),
           bits = getBits(normal).apply<arith::SubIOp>(least);
  Lanewise rest = bits.apply<arith::AndIOp>((int64_t{1} << fractionBits) - 1)
                      .apply<arith::AddIOp>(least)
                      .to<arith::BitcastOp>(type) -
                  1.;
  // AVX2 can neither shift signed integers of 64 bits nor convert them.
  int64_t dropped = type.getWidth() - 32;
  Lanewise exponent = bits.apply<arith::ShRUIOp>(dropped)
                          .to<arith::TruncIOp>(b.getI32Type())
                          .apply<arith::ShRSIOp>(fractionBits - dropped)
                          .to<arith::SIToFPOp>(type);

  // This is twice the inverse hyperbolic tangent of the ratio. Its first term
  // equals `rest - ratio * rest`, of which the larger part is exact.
  Lanewise ratio = rest / (rest + 2.), square = ratio * ratio;
  Lanewise tail = square * square.sumSeries(x.isDouble() ? 10 : 4, [](int k) {
    return 2. / (2 * k + 3);
  });
  return {rest - ratio * (rest - tail),
          exponent - x.like(0.).unless(isSubnormal, lift)};
}

/// Corrects a logarithm of `x` wherever that is not positive and finite.
static Lanewise mendLogarithm(Lanewise result, Lanewise x) {
  return result.unless(x.is(FloatPredicate::UEQ, INFINITY), x)
      .unless(x.is(FloatPredicate::OEQ, 0), -HUGE_VAL)
      .unless(x.is(FloatPredicate::OLT, 0), double{NAN});
}

static Lanewise joinLogarithm(SplitLogarithm parts) {
  return parts.binary * kHighLog2 + (parts.binary * kLowLog2 + parts.natural);
}

static Lanewise expandLog(Lanewise x) {
  return mendLogarithm(joinLogarithm(splitLogarithm(x)), x);
}

static Lanewise expandLog2(Lanewise x) {
  auto [natural, binary] = splitLogarithm(x);
  return mendLogarithm(natural * llvm::numbers::log2e + binary, x);
}

static Lanewise expandLog1p(Lanewise x) {
  Lanewise sum = x + 1.;
  SplitLogarithm parts = splitLogarithm(sum);
  // What the sum has rounded away counts by the logarithm's derivative.
  parts.natural = parts.natural + (x - (sum - 1.)) / sum;
  return mendLogarithm(joinLogarithm(parts), sum)
      .unless(x.is(FloatPredicate::OEQ, 0), x);
}

/// The exponential of a number that is at most half of log(2) in magnitude.
static Lanewise sumExpSeries(Lanewise r) {
  constexpr int kDegreeOfFloats = 7, kDegree = 13;
  static_assert(kDegree % 4 == 1, "the terms are taken in fours");
  using math::FmaOp;
  if (!r.isDouble())
    return r.sumSeries(kDegreeOfFloats + 1, getInverseFactorial);

  // The terms from r^2 on are added in a tree, as in Estrin's scheme. With
  // Horner's, the CPU would mostly wait for the previous step.
  Lanewise square = r * r, fourth = square * square;
  auto sumTwo = [&](int power) {
    return r.apply<FmaOp>(getInverseFactorial(power + 1),
                          getInverseFactorial(power));
  };
  auto sumFour = [&](int power) {
    Lanewise lower = sumTwo(power);
    return sumTwo(power + 2).apply<FmaOp>(square, lower);
  };
  Lanewise result = sumFour(kDegree - 3);
  for (int power = kDegree - 7; power >= 2; power -= 4)
    result = result.apply<FmaOp>(fourth, sumFour(power));
  return result.apply<FmaOp>(square, r) + 1.;
}

/// Writes `x` as `n * log(2) + r`, and multiplies `exp(r)` by `2^n`. That power
/// may not be a normal number, so it is applied in two halves.
static Lanewise expandExp(Lanewise x) {
  using llvm::numbers::ln2;
  using math::FmaOp;
  auto type = cast<FloatType>(x.getElement());
  int64_t fractionBits = type.getFPMantissaWidth() - 1;
  double bias = APFloat::semanticsMaxExponent(type.getFloatSemantics());
  // Beyond these arguments the result is 0 or infinite.
  double least = -(bias + static_cast<double>(fractionBits) + 0.01) * ln2,
         most = (bias + 1.25) * ln2;
  // Doubles need more digits of log(2) in its two parts.
  double high = x.isDouble() ? 0x1.62e42fee00000p-1 : kHighLog2,
         low = x.isDouble() ? 0x1.a39ef35793c76p-33 : kLowLog2;
  // Adding this rounds a number to an integer, and leaves that in the lowest
  // bits.
  double rounder = std::ldexp(1.5, static_cast<int>(fractionBits));

  // An underflow is slow on some CPUs, and a mask makes many lanes vanish.
  // Those get the argument for which both halves have the bits of 0.
  x = x.unless(x.is(FloatPredicate::OGT, most), most)
          .unless(x.is(FloatPredicate::OLT, least), -2 * bias * ln2);
  Lanewise whole = x.apply<FmaOp>(llvm::numbers::log2e, rounder + 2 * bias),
           n = whole - (rounder + 2 * bias);
  Lanewise result =
      sumExpSeries(n.apply<FmaOp>(-low, n.apply<FmaOp>(-high, x)));

  auto moveToExponent = [&](Lanewise rounded) {
    return rounded
        .to<arith::BitcastOp>(x.builder->getIntegerType(type.getWidth()))
        .apply<arith::ShLIOp>(fractionBits);
  };
  Lanewise half = moveToExponent(n.apply<FmaOp>(0.5, rounder + bias)),
           rest = moveToExponent(whole).apply<arith::SubIOp>(half);
  for (Lanewise power : {half, rest})
    result = result * power.to<arith::BitcastOp>(type);
  return result;
}

LogicalResult ein::codegen::expandExponential(math::ExpOp op,
                                              PatternRewriter &rewriter) {
  auto vector = dyn_cast<VectorType>(op.getType());
  Type element = vector ? vector.getElementType() : op.getType();
  if (!element.isF32() &&
      !(element.isF64() && vector && vector.getNumElements() > 1))
    return rewriter.notifyMatchFailure(op, "neither f32 nor several f64");
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  rewriter.replaceOp(op, expandExp({&builder, op.getOperand()}).value);
  return success();
}

static Lanewise expandExpm1(Lanewise x) {
  Lanewise series = x * x.sumSeries(x.isDouble() ? 18 : 10, [](int k) {
    return getInverseFactorial(k + 1);
  });
  return (x.apply<math::ExpOp>() - 1.)
      .unless(x.apply<math::AbsFOp>().is(FloatPredicate::OLT, 1), series);
}

static Lanewise expandTanh(Lanewise x) {
  // Beyond this argument, the result rounds to 1.
  constexpr double kLimit = 20;
  Lanewise size = x.apply<math::AbsFOp>();
  Lanewise growth = expandExpm1(
      size.unless(size.is(FloatPredicate::OGT, kLimit), kLimit) * 2.);
  return (growth / (growth + 2.)).apply<math::CopySignOp>(x);
}

template <typename Op>
static Lanewise expandSineOrCosine(Lanewise x) {
  // Half of pi in parts. All but the last have at most 33 bits, so that their
  // products with a count of quarter turns are exact below the limit.
  constexpr double kParts[] = {0x1.921fb544p+0, 0x1.0b4611a6p-34,
                               0x1.3198a2ep-69, 0x1.b839a252049c1p-104};
  constexpr double kLimit = 0x1p20;
  constexpr bool kIsCosine = std::is_same_v<Op, math::CosOp>;
  ImplicitLocOpBuilder &b = *x.builder;
  Type type = x.getElement();
  Value isFar = x.apply<math::AbsFOp>().is(FloatPredicate::UGT, kLimit);
  Lanewise wide = x.unless(isFar, 0.).to<arith::ExtFOp>(b.getF64Type());
  Lanewise turns =
      (wide * (2 * llvm::numbers::inv_pi) + 0.5).apply<math::FloorOp>();
  Lanewise first = wide - turns * kParts[0], second = turns * kParts[1],
           angle = first - second, missed = x.like(0.);
  if (x.isDouble()) {
    // The angle is kept as a sum of two doubles.
    Lanewise low =
        (first - angle) - second - turns * kParts[2] - turns * kParts[3];
    Lanewise high = angle + low;
    missed = (angle - high) + low;
    angle = high;
  }
  angle = angle.to<arith::TruncFOp>(type);

  Lanewise square = angle * angle;
  auto sumFrom = [&](int power, int terms) {
    return square * square.sumSeries(terms, [&](int k) {
      return (k % 2 ? 1 : -1) * getInverseFactorial(2 * k + power);
    });
  };
  Lanewise sine = angle + (angle * sumFrom(3, x.isDouble() ? 8 : 4) + missed),
           cosine = (sumFrom(2, x.isDouble() ? 8 : 5) - angle * missed) + 1.;
  Lanewise quarter = turns.to<arith::FPToSIOp>(b.getI32Type())
                         .apply<arith::AddIOp>(int64_t{kIsCosine});
  auto hasBit = [&](int64_t bit) -> Value {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ne,
                                 quarter.apply<arith::AndIOp>(bit).value,
                                 quarter.like(int64_t{0}).value);
  };
  Lanewise near = sine.unless(hasBit(1), cosine);
  near = near.unless(hasBit(2), near.apply<arith::NegFOp>());
  if (!kIsCosine)
    near = near.unless(x.is(FloatPredicate::OEQ, 0), x);

  Value callsLibm =
      isa<VectorType>(isFar.getType())
          ? vector::ReductionOp::create(b, vector::CombiningKind::OR, isFar)
          : isFar;
  auto branch = scf::IfOp::create(b, x.value.getType(), callsLibm,
                                  /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(b, near.unless(isFar, x.apply<Op>()).value);
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, near.value);
  return {&b, branch.getResult(0)};
}

using Expansion = Lanewise (*)(Lanewise);

/// Null if the op is to stay.
static Expansion findExpansion(Operation *op) {
  if (!isa<math::LogOp, math::Log2Op, math::Log1pOp, math::ExpM1Op, math::SinOp,
           math::CosOp, math::TanhOp>(op))
    return nullptr;
  Type type = op->getResult(0).getType();
  if (auto vector = dyn_cast<VectorType>(type); vector && vector.getRank() == 1)
    type = vector.getElementType();
  if (!isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type))
    return nullptr;
  return llvm::TypeSwitch<Operation *, Expansion>(op)
      .Case([](math::LogOp) { return expandLog; })
      .Case([](math::Log2Op) { return expandLog2; })
      .Case([](math::Log1pOp) { return expandLog1p; })
      .Case([](math::ExpM1Op) { return expandExpm1; })
      .Case([](math::SinOp) { return expandSineOrCosine<math::SinOp>; })
      .Case([](math::CosOp) { return expandSineOrCosine<math::CosOp>; })
      .Default(type.isF64() ? expandTanh : nullptr);
}

void ein::codegen::expandElementaryFunctions(Operation *root) {
  root->walk([](Operation *op) {
    Expansion expand = findExpansion(op);
    if (!expand)
      return;
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    Lanewise x{&builder, op->getOperand(0)};
    Lanewise y =
        expand(x.isDouble() ? x : x.to<arith::ExtFOp>(builder.getF32Type()));
    op->getResult(0).replaceAllUsesWith(
        y.to<arith::TruncFOp>(x.getElement()).value);
    op->erase();
  });
}
