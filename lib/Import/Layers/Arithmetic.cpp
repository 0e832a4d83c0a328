//===- Arithmetic.cpp - Arithmetic with special cases ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Arithmetic.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

Tensor importer::operator&(Tensor lhs, Tensor rhs) {
  return lhs.like(lhs.getBuilder().apply<arith::AndIOp>(lhs, rhs));
}

Tensor importer::operator|(Tensor lhs, Tensor rhs) {
  return lhs.like(lhs.getBuilder().apply<arith::OrIOp>(lhs, rhs));
}

Tensor importer::operator~(Tensor x) {
  TensorBuilder &b = x.getBuilder();
  return x.like(b.apply<arith::XOrIOp>(
      x, b.makeSplat(x, x.getElement().isInteger(1) ? 1 : -1)));
}

Tensor importer::operator-(Tensor x) {
  return isFloat(x) ? x.apply<arith::NegFOp>() : x.like(0) - x;
}

Tensor importer::magnitude(Tensor x) {
  return isFloat(x) ? x.apply<math::AbsFOp>() : x.apply<math::AbsIOp>();
}

Tensor importer::copySign(Tensor x, Tensor sign) {
  return x.like(x.getBuilder().apply<math::CopySignOp>(x, sign));
}

Tensor importer::isNan(Tensor x) {
  return x.compare(arith::CmpFPredicate::UNO, arith::CmpIPredicate::ne, x);
}

Tensor importer::isInfinite(Tensor x) { return magnitude(x).equals(INFINITY); }

Tensor importer::isFinite(Tensor x) { return magnitude(x) < INFINITY; }

Tensor importer::reinterpret(Tensor x, Type element) {
  TensorBuilder &b = x.getBuilder();
  if (x.getElement() == element)
    return x;
  return x.like(b.map(Value(x), [&](ValueRange bits) {
    return arith::BitcastOp::create(
        b, cast<ShapedType>(bits[0].getType()).clone(element), bits[0]);
  }));
}

Tensor importer::flipHighestBit(Tensor x) {
  int64_t least = llvm::minIntN(x.getElement().getIntOrFloatBitWidth());
  return x.like(x.getBuilder().apply<arith::XOrIOp>(
      x, x.like(static_cast<double>(least))));
}

Tensor importer::convertWrapping(Tensor x, bool isUnsigned, Type element,
                                 bool yieldsUnsigned) {
  TensorBuilder &b = x.getBuilder();
  if (isFloat(x) && (element.isInteger(8) || element.isInteger(16)))
    return x.to(b.getI32Type()).to(element);
  if (!isFloat(x) || !yieldsUnsigned)
    return x.like(b.convert(x, element, isUnsigned));
  Tensor y = x.to(b.getI64Type()).to(element);
  return element.isInteger(64)
             ? y.unless(x > 0, b.convert(x, element, /*isUnsigned=*/true))
             : y;
}

Tensor importer::shiftBits(Tensor x, Tensor distance, bool goesLeft,
                           bool isUnsigned) {
  TensorBuilder &b = x.getBuilder();
  double most = x.getElement().getIntOrFloatBitWidth() - 1;
  Tensor isFar = distance.compare(arith::CmpFPredicate::UGT,
                                  arith::CmpIPredicate::ugt, most);
  distance = distance.unless(isFar, most);
  if (!goesLeft && !isUnsigned)
    return x.like(b.apply<arith::ShRSIOp>(x, distance));
  return x
      .like(goesLeft ? b.apply<arith::ShLIOp>(x, distance)
                     : b.apply<arith::ShRUIOp>(x, distance))
      .unless(isFar, 0);
}

/// Makes a step on shapes a known list again.
static Tensor foldOnShapes(Tensor x) {
  return x.like(x.getBuilder().foldIntegers(x));
}

/// Whether a truncated remainder is not 0, and lacks the divisor's sign.
static Tensor opposesDivisor(Tensor rest, Tensor divisor) {
  Tensor zero = rest.like(rest.getBuilder().makeSplat(rest, 0));
  Tensor isNegative = foldOnShapes(rest < zero),
         isPositive = foldOnShapes(zero < rest);
  return foldOnShapes(
      isNegative.unless(foldOnShapes(divisor < zero), isPositive));
}

Tensor importer::flooredRemainder(Tensor x, Tensor divisor) {
  Tensor rest = foldOnShapes(x % divisor),
         wraps = opposesDivisor(rest, divisor);
  rest = rest.unless(wraps, foldOnShapes(rest + divisor));
  return isFloat(rest) ? copySign(rest, divisor) : rest;
}

Tensor importer::flooredQuotient(Tensor x, Tensor divisor) {
  Tensor rest = x % divisor, plain = x / divisor;
  Tensor whole = isFloat(x) ? (x - rest) / divisor : plain;
  whole = whole.unless(opposesDivisor(rest, divisor), whole - 1);
  if (!isFloat(x))
    return whole;
  // The division may have missed the whole number by a rounding error.
  Tensor below = whole.apply<math::FloorOp>();
  return below.unless(whole - below > 0.5, below + 1)
      .unless(whole.equals(0), copySign(x.like(0), plain))
      .unless(divisor.equals(0), plain);
}

Tensor importer::raiseIntegers(Tensor base, Tensor exponent, bool isUnsigned) {
  auto raise = [](Tensor x, Tensor power) {
    return x.like(x.getBuilder().apply<math::IPowIOp>(x, power));
  };
  if (!isUnsigned)
    return raise(base, exponent);
  Tensor hasHighestBit = exponent < 0;
  // The highest bit of an exponent stands for a factor that wraps to 1 if the
  // base is odd, and else to 0.
  return raise(base, exponent.unless(hasHighestBit, flipHighestBit(exponent)))
      .unless(hasHighestBit & (base & base.like(1)).equals(0), 0);
}

Tensor importer::hypotenuse(Tensor x, Tensor y) {
  // Numbers between this power of 2 and its inverse have normal squares. Its
  // square brings any other number into that range.
  double limit = std::ldexp(1, x.getElement().isF64() ? 400 : 50);
  Tensor larger = magnitude(x).atLeast(magnitude(y));
  Tensor scale = x.like(1)
                     .unless(larger > limit, 1 / (limit * limit))
                     .unless(larger < 1 / limit, limit * limit);
  Tensor first = x * scale, second = y * scale;
  return ((first * first + second * second).apply<math::SqrtOp>() / scale)
      .unless(isInfinite(x) | isInfinite(y), INFINITY);
}

Tensor importer::stepToward(Tensor x, Tensor target) {
  Type element = x.getElement();
  Tensor bits = reinterpret(
      x, x.getBuilder().getIntegerType(element.getIntOrFloatBitWidth()));
  Tensor movesOutward = (target < x).unless(x > 0, target > x);
  Tensor least = reinterpret(bits.like(1), element);
  return reinterpret((bits - 1).unless(movesOutward, bits + 1), element)
      .unless(x.equals(0), copySign(least, target))
      .unless(x.equals(target), target)
      .unless(isNan(x) | isNan(target), NAN);
}

Tensor importer::addLogarithms(Tensor x, Tensor y, bool isBinary) {
  // The difference of equal infinities would be NaN.
  Tensor gap = (-magnitude(x - y)).unless(x.equals(y), 0);
  Tensor added = isBinary ? gap.apply<math::Exp2Op>().apply<math::Log1pOp>() *
                                llvm::numbers::log2e
                          : gap.apply<math::ExpOp>().apply<math::Log1pOp>();
  return x.atLeast(y) + added;
}
