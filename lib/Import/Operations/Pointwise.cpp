//===- Pointwise.cpp - Operations on each element -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Activations.h"
#include "Layers/Arithmetic.h"
#include "Layers/ComplexNumbers.h"
#include "Operations/Invocation.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;
using FloatOrder = arith::CmpFPredicate;
using IntegerOrder = arith::CmpIPredicate;

static Translation unary(StringRef kinds, std::function<Tensor(Tensor)> build) {
  return {"w", kinds, [=](Invocation &op) { return build(op[0]); }};
}

static Translation binary(StringRef kinds,
                          std::function<Tensor(Tensor, Tensor)> build) {
  return {"ww", kinds, [=](Invocation &op) { return build(op[0], op[1]); }};
}

template <typename Op>
static Tensor applyToOne(Tensor x) {
  return x.apply<Op>();
}

template <typename Op>
static Tensor applyToTwo(Tensor x, Tensor y) {
  return x.like(x.getBuilder().apply<Op>(x, y));
}

/// A function of floats and of complex numbers.
static Translation analytic(Tensor (*ofFloats)(Tensor),
                            const std::function<Tensor(Tensor)> &ofComplex) {
  return unary("fc", [=](Tensor x) {
    return isComplex(x) ? ofComplex(x) : ofFloats(x);
  });
}

template <typename Op>
static Translation analytic(StringRef nameInC) {
  return analytic(applyToOne<Op>,
                  [=](Tensor z) { return callComplexFunction(nameInC, z); });
}

static Tensor scaleComplex(Tensor z, double factor) {
  auto [x, y] = ComplexParts::of(z);
  return ComplexParts{x * factor, y * factor}.join();
}

template <typename Op>
static Translation logarithm(double ofE) {
  return analytic(applyToOne<Op>, [=](Tensor z) {
    return scaleComplex(callComplexFunction("clog", z), ofE);
  });
}

template <typename Op>
static Tensor roundFloats(Tensor x) {
  return isFloat(x) ? x.apply<Op>() : x;
}

// Arithmetic

template <typename ComplexOp, typename FloatOp, typename IntegerOp,
          typename BooleanOp = IntegerOp>
static Tensor applyRingOp(Tensor x, Tensor y) {
  if (isComplex(x))
    return applyToComplex<ComplexOp>({x, y});
  return x.getElement().isInteger(1) ? applyToTwo<BooleanOp>(x, y)
                                     : x.combine<FloatOp, IntegerOp>(y);
}

static Tensor multiplyAny(Tensor x, Tensor y) {
  return applyRingOp<complex::MulOp, arith::MulFOp, arith::MulIOp,
                     arith::AndIOp>(x, y);
}

static Tensor invertComplex(Tensor z) {
  return divideComplex(ComplexParts::of(z).real.like(1), z);
}

/// Divides with a whole quotient. Integers never meet a divisor that could
/// trap.
template <bool IsFloored, bool GivesRest>
static Tensor translateDivision(Invocation &op) {
  auto divide = [&](Tensor x, Tensor y) {
    if (op.isUnsigned())
      return GivesRest ? applyToTwo<arith::RemUIOp>(x, y)
                       : applyToTwo<arith::DivUIOp>(x, y);
    if (IsFloored)
      return GivesRest ? flooredRemainder(x, y) : flooredQuotient(x, y);
    return GivesRest ? x % y : roundFloats<math::TruncOp>(x / y);
  };
  Tensor x = op[0], y = op[1];
  if (isFloat(x))
    return divide(x, y);
  Tensor isZero = y.equals(0), safe = y.unless(isZero, 1);
  if (!op.isUnsigned()) {
    x = x.unless(y.equals(-1), -x);
    safe = safe.unless(y.equals(-1), 1);
  }
  return divide(x, safe).unless(isZero, 0);
}

/// The value of a constant of rank 0, if it is a real number.
static std::optional<double> getConstantReal(Tensor x) {
  DenseElementsAttr constant;
  if (x.getRank() != 0 || !matchPattern(Value(x), m_Constant(&constant)))
    return std::nullopt;
  if (isFloat(x))
    return constant.getSplatValue<APFloat>().convertToDouble();
  if (!isComplex(x))
    return constant.getSplatValue<APInt>().signedRoundToDouble();
  auto number = constant.getSplatValue<std::complex<APFloat>>();
  return number.imag().isZero() ? std::optional(number.real().convertToDouble())
                                : std::nullopt;
}

static Tensor raiseBySquaring(Tensor x, int exponent) {
  if (exponent == 1)
    return x;
  Tensor root = raiseBySquaring(x, exponent / 2);
  Tensor square = multiplyAny(root, root);
  return exponent % 2 ? multiplyAny(square, x) : square;
}

static Tensor translatePower(Invocation &op) {
  // Each product of floats adds a rounding error, so few of them are allowed.
  // NumPy multiplies complex numbers up to the larger bound.
  constexpr double kMaxOfFloats = 4, kMaxOfOthers = 99;
  Tensor x = op[0], exponent = op[1];
  if (std::optional<double> known = getConstantReal(exponent);
      known && *known == std::trunc(*known) && *known >= 1 &&
      *known <= (isFloat(x) ? kMaxOfFloats : kMaxOfOthers))
    return raiseBySquaring(x.widen(), static_cast<int>(*known))
        .to(x.getElement());
  if (isComplex(x))
    return complexPower(x, exponent);
  return isFloat(x) ? applyToTwo<math::PowFOp>(x, exponent)
                    : raiseIntegers(x, exponent, op.isUnsigned());
}

static Tensor translateAbsolute(Invocation &op) {
  if (!isComplex(op[0]))
    return op.isUnsigned() ? op[0] : magnitude(op[0]);
  auto [x, y] = ComplexParts::of(op[0]);
  return hypotenuse(x, y);
}

static Tensor translateSign(Invocation &op) {
  if (op.isUnsigned())
    return op[0].unless(~op[0].equals(0), 1);
  return isComplex(op[0]) ? complexSign(op[0]) : sign(op[0]);
}

static Tensor translateHeaviside(Tensor x, Tensor atZero) {
  return x.unless(x > 0, 1).unless(x < 0, 0).unless(x.equals(0), atZero);
}

// Order

static Tensor compareInOrder(Invocation &op, bool isReversed,
                             bool allowsEqual) {
  Tensor x = op[isReversed], y = op[!isReversed];
  if (isComplex(x)) {
    ComplexParts lhs = ComplexParts::of(x), rhs = ComplexParts::of(y);
    return allowsEqual ? lhs.precedes(rhs) | lhs.equals(rhs)
                       : lhs.precedes(rhs);
  }
  if (allowsEqual)
    return x.compare(FloatOrder::OLE,
                     op.isUnsigned() ? IntegerOrder::ule : IntegerOrder::sle,
                     y);
  return x.compare(FloatOrder::OLT,
                   op.isUnsigned() ? IntegerOrder::ult : IntegerOrder::slt, y);
}

static Translation comparison(bool isReversed, bool allowsEqual) {
  return {"ww", "bifc", [=](Invocation &op) {
            return compareInOrder(op, isReversed, allowsEqual);
          }};
}

static Tensor compareEqual(Tensor x, Tensor y) {
  return isComplex(x) ? ComplexParts::of(x).equals(ComplexParts::of(y))
                      : x.equals(y);
}

static Tensor compareUnequal(Tensor x, Tensor y) {
  return isComplex(x) ? ~compareEqual(x, y)
                      : x.compare(FloatOrder::UNE, IntegerOrder::ne, y);
}

template <typename FloatOp, typename SignedOp, typename UnsignedOp>
static Translation extreme(bool isLargest, bool prefersNan) {
  return {"ww", "bifc", [=](Invocation &op) {
            if (op.isUnsigned())
              return applyToTwo<UnsignedOp>(op[0], op[1]);
            if (!isComplex(op[0]))
              return op[0].combine<FloatOp, SignedOp>(op[1]);
            ComplexParts x = ComplexParts::of(op[0]),
                         y = ComplexParts::of(op[1]);
            Tensor wins = compareInOrder(op, isLargest, /*allowsEqual=*/true);
            return y.unless(wins | (prefersNan ? x : y).hasNan(), x).join();
          }};
}

/// Tests floats. A complex number passes if either part does.
static Tensor testParts(Tensor x, Tensor (*test)(Tensor)) {
  TensorBuilder &b = x.getBuilder();
  if (isFloat(x))
    return test(x);
  if (!isComplex(x))
    return Tensor::truth(b, b.constant(0)).broadcast(x.getShape());
  auto [real, imaginary] = ComplexParts::of(x);
  return test(real) | test(imaginary);
}

static Tensor translateWhere(Invocation &op) {
  if (!isComplex(op[1]))
    return op[2].unless(op[0], op[1]);
  return ComplexParts::of(op[2]).unless(op[0], ComplexParts::of(op[1])).join();
}

// Types and bits

static Tensor translateCast(Invocation &op) {
  Tensor x = op[0];
  Type element = op.getElement("to");
  auto convert = [&](Tensor part, Type to) {
    return convertWrapping(part, op.isUnsigned(), to, *op.yieldsUnsigned);
  };
  auto complex = dyn_cast<ComplexType>(element);
  if (x.getElement() == element)
    return x;
  if (!isComplex(x))
    return complex
               ? ComplexParts::of(convert(x, complex.getElementType())).join()
               : convert(x, element);
  ComplexParts parts = ComplexParts::of(x);
  if (complex)
    return ComplexParts{parts.real.to(complex.getElementType()),
                        parts.imaginary.to(complex.getElementType())}
        .join();
  return element.isInteger(1) ? ~parts.isZero() : convert(parts.real, element);
}

static Tensor translateBitcast(Invocation &op) {
  Type element = op.getElement("to");
  if (element.isIntOrFloat() && element.getIntOrFloatBitWidth() ==
                                    op[0].getElement().getIntOrFloatBitWidth())
    return reinterpret(op[0], element);
  op.reject("to", "a real type as wide as the input's");
  return {};
}

static Tensor translateComplex(Invocation &op) {
  if (op[0].getElement().isF32() || op[0].getElement().isF64())
    return ComplexParts{op[0], op[1]}.join();
  op.builder.fail("there are no complex numbers of halves");
  return {};
}

static Tensor translateBitCount(Invocation &op) {
  op.yieldsUnsigned = true;
  return translateAbsolute(op).apply<math::CtPopOp>().to(
      op.builder.getI8Type());
}

static Translation bitShift(bool goesLeft) {
  return {"xx", "i", [=](Invocation &op) {
            return shiftBits(op[0], op[1], goesLeft, op.isUnsigned());
          }};
}

static void addMathTranslations(Translations &table) {
  using namespace math;
  table["arccos"] = analytic<AcosOp>("cacos");
  table["arccosh"] = analytic<AcoshOp>("cacosh");
  table["arcsin"] = analytic<AsinOp>("casin");
  table["arcsinh"] = analytic<AsinhOp>("casinh");
  table["arctan"] = analytic<AtanOp>("catan");
  table["arctan2"] = binary("f", applyToTwo<Atan2Op>);
  table["arctanh"] = analytic<AtanhOp>("catanh");
  table["cbrt"] = unary("f", applyToOne<CbrtOp>);
  table["ceil"] = unary("bif", roundFloats<CeilOp>);
  table["copysign"] = binary("f", copySign);
  table["cos"] = analytic<CosOp>("ccos");
  table["cosh"] = analytic<CoshOp>("ccosh");
  table["erf"] = unary("f", applyToOne<ErfOp>);
  table["erfc"] = unary("f", applyToOne<ErfcOp>);
  table["exp"] = analytic(applyToOne<ExpOp>, complexExp);
  table["exp2"] = analytic(applyToOne<Exp2Op>, [](Tensor z) {
    return complexExp(scaleComplex(z, llvm::numbers::ln2));
  });
  table["expm1"] = analytic(applyToOne<ExpM1Op>, complexExpm1);
  table["floor"] = unary("bif", roundFloats<FloorOp>);
  table["gelu"] = {
      "w", "f", [](Invocation &op) { return gelu(op[0], op.getFlag("tanh")); }};
  table["heaviside"] = binary("f", translateHeaviside);
  table["hypot"] = binary("f", hypotenuse);
  table["log"] = analytic<LogOp>("clog");
  table["log10"] = logarithm<Log10Op>(llvm::numbers::log10e);
  table["log1p"] = analytic(applyToOne<Log1pOp>, complexLog1p);
  table["log2"] = logarithm<Log2Op>(llvm::numbers::log2e);
  table["logaddexp"] = binary("f", [](Tensor x, Tensor y) {
    return addLogarithms(x, y, /*isBinary=*/false);
  });
  table["logaddexp2"] = binary("f", [](Tensor x, Tensor y) {
    return addLogarithms(x, y, /*isBinary=*/true);
  });
  table["nextafter"] = {
      "xx", "f", [](Invocation &op) { return stepToward(op[0], op[1]); }};
  table["reciprocal"] =
      analytic([](Tensor x) { return x.like(1) / x; }, invertComplex);
  table["relu"] = {"w", "if", [](Invocation &op) {
                     return op.isUnsigned() ? op[0] : op[0].atLeast(0);
                   }};
  table["rint"] = unary("bif", roundFloats<RoundEvenOp>);
  table["rsqrt"] =
      unary("f", [](Tensor x) { return x.like(1) / x.apply<SqrtOp>(); });
  table["sigmoid"] = unary("f", sigmoid);
  table["sin"] = analytic<SinOp>("csin");
  table["sinh"] = analytic<SinhOp>("csinh");
  table["softplus"] = unary("f", softplus);
  table["sqrt"] = analytic<SqrtOp>("csqrt");
  table["tan"] = analytic<TanOp>("ctan");
  table["tanh"] = analytic<TanhOp>("ctanh");
  table["trunc"] = unary("bif", roundFloats<TruncOp>);
}

void importer::addPointwiseTranslations(Translations &table) {
  using namespace arith;
  addMathTranslations(table);
  table["absolute"] = {"w", "bifc", translateAbsolute};
  table["add"] =
      binary("bifc", applyRingOp<complex::AddOp, AddFOp, AddIOp, OrIOp>);
  table["bitcast"] = {"x", "if", translateBitcast};
  table["bitwise_and"] = binary("bi", applyToTwo<AndIOp>);
  table["bitwise_count"] = {"x", "i", translateBitCount};
  table["bitwise_or"] = binary("bi", applyToTwo<OrIOp>);
  table["bitwise_xor"] = binary("bi", applyToTwo<XOrIOp>);
  table["cast"] = {"x", "bifc", translateCast};
  table["complex"] = {"xx", "f", translateComplex};
  table["conjugate"] = unary("bifc", [](Tensor x) {
    return isComplex(x) ? applyToComplex<complex::ConjOp>(x) : x;
  });
  table["divide"] = binary("fc", [](Tensor x, Tensor y) {
    return isComplex(x) ? divideComplex(x, y) : x / y;
  });
  table["equal"] = binary("bifc", compareEqual);
  table["floor_divide"] = {
      "ww", "if", translateDivision</*IsFloored=*/true, /*GivesRest=*/false>};
  table["fmax"] = extreme<MaxNumFOp, MaxSIOp, MaxUIOp>(/*isLargest=*/true,
                                                       /*prefersNan=*/false);
  table["fmin"] = extreme<MinNumFOp, MinSIOp, MinUIOp>(/*isLargest=*/false,
                                                       /*prefersNan=*/false);
  table["fmod"] = {"ww", "if",
                   translateDivision</*IsFloored=*/false, /*GivesRest=*/true>};
  table["greater"] = comparison(/*isReversed=*/true, /*allowsEqual=*/false);
  table["greater_equal"] =
      comparison(/*isReversed=*/true, /*allowsEqual=*/true);
  table["imag"] =
      unary("bifc", [](Tensor x) { return ComplexParts::of(x).imaginary; });
  table["invert"] = unary("bi", [](Tensor x) { return ~x; });
  table["isfinite"] = unary("bifc", [](Tensor x) {
    return ~testParts(x, [](Tensor part) { return ~isFinite(part); });
  });
  table["isinf"] =
      unary("bifc", [](Tensor x) { return testParts(x, isInfinite); });
  table["isnan"] = unary("bifc", [](Tensor x) { return testParts(x, isNan); });
  table["left_shift"] = bitShift(/*goesLeft=*/true);
  table["less"] = comparison(/*isReversed=*/false, /*allowsEqual=*/false);
  table["less_equal"] = comparison(/*isReversed=*/false, /*allowsEqual=*/true);
  table["maximum"] = extreme<MaximumFOp, MaxSIOp, MaxUIOp>(/*isLargest=*/true,
                                                           /*prefersNan=*/true);
  table["minimum"] = extreme<MinimumFOp, MinSIOp, MinUIOp>(/*isLargest=*/false,
                                                           /*prefersNan=*/true);
  table["multiply"] = binary("bifc", multiplyAny);
  table["negative"] = unary("ifc", [](Tensor x) {
    return isComplex(x) ? applyToComplex<complex::NegOp>(x) : -x;
  });
  table["not_equal"] = binary("bifc", compareUnequal);
  table["power"] = {"xx", "ifc", translatePower};
  table["real"] =
      unary("bifc", [](Tensor x) { return ComplexParts::of(x).real; });
  table["remainder"] = {
      "ww", "if", translateDivision</*IsFloored=*/true, /*GivesRest=*/true>};
  table["right_shift"] = bitShift(/*goesLeft=*/false);
  table["sign"] = {"w", "ifc", translateSign};
  table["signbit"] =
      unary("f", [](Tensor x) { return copySign(x.like(1), x) < 0; });
  table["square"] = unary("ifc", [](Tensor x) { return multiplyAny(x, x); });
  table["subtract"] =
      binary("ifc", applyRingOp<complex::SubOp, SubFOp, SubIOp>);
  table["trunc_divide"] = {
      "ww", "if", translateDivision</*IsFloored=*/false, /*GivesRest=*/false>};
  table["where"] = {"bxx", "bifc", translateWhere};
}
