//===- Scalars.cpp - NumPy's arithmetic on one element --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/Scalars.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::ein;

Type ein::getType(MLIRContext *context, Element element) {
  return parseType(getInfo(getInfo(element).signless).name, context);
}

/// Returns the letter that `ElementInfo::kind` has for a type, or else 0.
static char getKind(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return getKind(complex.getElementType()) == 'f' ? 'c' : 0;
  if (type.isSignlessInteger())
    return type.isInteger(1) ? 'b' : 'i';
  if (type.isBF16())
    return 'V';
  return isa<Float16Type, Float32Type, Float64Type>(type) ? 'f' : 0;
}

std::optional<Element> ein::getElement(Type type) {
  char kind = getKind(type);
  if (!kind)
    return std::nullopt;
  int64_t bits =
      kind == 'c'
          ? 2 * cast<ComplexType>(type).getElementType().getIntOrFloatBitWidth()
          : type.getIntOrFloatBitWidth();
  for (const ElementInfo &info : getElements())
    if (info.kind == kind && (kind == 'b' || info.bytes * CHAR_BIT == bits))
      return info.element;
  return std::nullopt;
}

Value ein::buildCast(OpBuilder &builder, Location loc, Value value, Type to,
                     bool isUnsigned) {
  Type from = getElementTypeOrSelf(value);
  assert(from != to && "expected another element type");
  auto shaped = dyn_cast<ShapedType>(value.getType());
  auto cast = [&](auto op) -> Value {
    return decltype(op)::create(builder, loc, shaped ? shaped.clone(to) : to,
                                value);
  };
  isUnsigned |= from.isInteger(1);
  bool widens = from.getIntOrFloatBitWidth() < to.getIntOrFloatBitWidth();
  if (isa<FloatType>(from) && isa<FloatType>(to))
    return widens ? cast(arith::ExtFOp()) : cast(arith::TruncFOp());
  if (isa<FloatType>(from))
    return isUnsigned ? cast(arith::FPToUIOp()) : cast(arith::FPToSIOp());
  if (isa<FloatType>(to))
    return isUnsigned ? cast(arith::UIToFPOp()) : cast(arith::SIToFPOp());
  if (!widens)
    return cast(arith::TruncIOp());
  return isUnsigned ? cast(arith::ExtUIOp()) : cast(arith::ExtSIOp());
}

static Element getPart(Element complex) {
  return complex == Element::C64 ? Element::F32 : Element::F64;
}

static Value getZero(ImplicitLocOpBuilder &builder, Type type) {
  return arith::ConstantOp::create(builder, builder.getZeroAttr(type));
}

static Value convertComplex(ImplicitLocOpBuilder &builder, Value value,
                            Element from, Element to) {
  bool givesComplex = getInfo(to).kind == 'c';
  auto convertPart = [&](Value part) {
    return convertScalar(builder, part, getPart(from),
                         givesComplex ? getPart(to) : to);
  };
  Value real = convertPart(complex::ReOp::create(builder, value));
  if (!givesComplex && to != Element::I1)
    return real;
  Value imaginary = convertPart(complex::ImOp::create(builder, value));
  if (!givesComplex)
    return arith::OrIOp::create(builder, real, imaginary);
  return complex::CreateOp::create(builder, getType(builder.getContext(), to),
                                   real, imaginary);
}

Value ein::convertScalar(ImplicitLocOpBuilder &builder, Value value,
                         Element from, Element to) {
  const ElementInfo &source = getInfo(from), &target = getInfo(to);
  Type type = getType(builder.getContext(), to);
  auto through = [&](Element between) {
    return convertScalar(builder, convertScalar(builder, value, from, between),
                         between, to);
  };
  if (source.signless == target.signless)
    return value;
  if (source.kind == 'c')
    return convertComplex(builder, value, from, to);
  if (target.kind == 'c') {
    Value real = convertScalar(builder, value, from, getPart(to));
    return complex::CreateOp::create(builder, type, real,
                                     getZero(builder, real.getType()));
  }

  bool fromFloat = isa<FloatType>(value.getType()),
       toFloat = isa<FloatType>(type);
  // A 16-bit float becomes an `f32` first, which is exact.
  if (to != Element::F32 && fromFloat && source.computed != from)
    return through(Element::F32);
  if (to == Element::I1) {
    Value zero = getZero(builder, value.getType());
    if (fromFloat)
      return arith::CmpFOp::create(builder, arith::CmpFPredicate::UNE, value,
                                   zero);
    return arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, value,
                                 zero);
  }
  // A float that a narrow integer cannot hold wraps around, as it does in
  // NumPy.
  if (fromFloat && !toFloat && target.signless != Element::I64)
    return through(Element::I64);
  return buildCast(builder, builder.getLoc(), value, type,
                   (fromFloat ? target : source).kind == 'u');
}

template <typename ComplexOp, typename FloatOp, typename BoolOp,
          typename IntegerOp>
static Value combineScalars(ImplicitLocOpBuilder &builder, Value lhs,
                            Value rhs) {
  if (isa<ComplexType>(lhs.getType()))
    return ComplexOp::create(builder, lhs, rhs);
  if (isa<FloatType>(lhs.getType()))
    return FloatOp::create(builder, lhs, rhs);
  if (lhs.getType().isInteger(1))
    return BoolOp::create(builder, lhs, rhs);
  return IntegerOp::create(builder, lhs, rhs);
}

/// Returns the one op that adds real scalars in a semiring. For `log`, that is
/// the op with the same neutral element.
static arith::AtomicRMWKind getAdditionKind(Type type, Semiring semiring) {
  using Kind = arith::AtomicRMWKind;
  bool isFloat = isa<FloatType>(type);
  switch (semiring) {
  case Semiring::PlusTimes:
    return isFloat ? Kind::addf : type.isInteger(1) ? Kind::ori : Kind::addi;
  case Semiring::MaxPlus:
  case Semiring::Log:
    return isFloat ? Kind::maximumf : Kind::maxs;
  case Semiring::MinPlus:
    return isFloat ? Kind::minimumf : Kind::mins;
  case Semiring::UnsignedMaxPlus:
    return Kind::maxu;
  case Semiring::UnsignedMinPlus:
    return Kind::minu;
  case Semiring::Product:
    return isFloat ? Kind::mulf : Kind::muli;
  }
  llvm_unreachable("unknown semiring");
}

TypedAttr ein::getZeroAttr(Type type, Semiring semiring) {
  OpBuilder builder(type.getContext());
  return arith::getIdentityValueAttr(getAdditionKind(type, semiring), type,
                                     builder, builder.getUnknownLoc());
}

Value ein::buildZeroScalar(ImplicitLocOpBuilder &builder, Type type,
                           Semiring semiring) {
  auto complexType = dyn_cast<ComplexType>(type);
  if (!complexType)
    return arith::ConstantOp::create(builder, getZeroAttr(type, semiring));
  Attribute zero = builder.getZeroAttr(complexType.getElementType());
  return complex::ConstantOp::create(builder, type,
                                     builder.getArrayAttr({zero, zero}));
}

/// Builds `log(exp(lhs) + exp(rhs))` in a form that cannot overflow.
static Value addLogarithms(ImplicitLocOpBuilder &builder, Value lhs,
                           Value rhs) {
  Value larger = arith::MaximumFOp::create(builder, lhs, rhs),
        smaller = arith::MinimumFOp::create(builder, lhs, rhs),
        difference = arith::SubFOp::create(builder, smaller, larger);
  // The difference of two equal infinities would be NaN.
  Value areEqual =
      arith::CmpFOp::create(builder, arith::CmpFPredicate::OEQ, lhs, rhs);
  difference = arith::SelectOp::create(
      builder, areEqual, getZero(builder, lhs.getType()), difference);
  Value ratio = math::ExpOp::create(builder, difference);
  return arith::AddFOp::create(builder, larger,
                               math::Log1pOp::create(builder, ratio));
}

Value ein::addScalars(ImplicitLocOpBuilder &builder, Value lhs, Value rhs,
                      Semiring semiring) {
  if (semiring == Semiring::PlusTimes)
    return combineScalars<complex::AddOp, arith::AddFOp, arith::OrIOp,
                          arith::AddIOp>(builder, lhs, rhs);
  if (semiring == Semiring::Log)
    return addLogarithms(builder, lhs, rhs);
  return arith::getReductionOp(getAdditionKind(lhs.getType(), semiring),
                               builder, builder.getLoc(), lhs, rhs);
}

Value ein::multiplyScalars(ImplicitLocOpBuilder &builder, Value lhs, Value rhs,
                           Semiring semiring) {
  assert(semiring != Semiring::Product && "a product's terms have one factor");
  if (semiring != Semiring::PlusTimes)
    return addScalars(builder, lhs, rhs);
  return combineScalars<complex::MulOp, arith::MulFOp, arith::AndIOp,
                        arith::MulIOp>(builder, lhs, rhs);
}

static bool computesBoolean(Operation *op) {
  return op && op->getNumResults() == 1 &&
         op->getResult(0).getType().isInteger(1);
}

std::optional<Semiring> ein::matchAddition(Operation *op) {
  if (addsScalars(op))
    return Semiring::PlusTimes;
  if (!op || computesBoolean(op))
    return std::nullopt;
  return llvm::TypeSwitch<Operation *, std::optional<Semiring>>(op)
      .Case<arith::MaximumFOp, arith::MaxSIOp>(
          [](auto) { return Semiring::MaxPlus; })
      .Case<arith::MinimumFOp, arith::MinSIOp>(
          [](auto) { return Semiring::MinPlus; })
      .Case([](arith::MaxUIOp) { return Semiring::UnsignedMaxPlus; })
      .Case([](arith::MinUIOp) { return Semiring::UnsignedMinPlus; })
      .Case<arith::MulFOp, arith::MulIOp>(
          [](auto) { return Semiring::Product; })
      .Default([](Operation *) { return std::nullopt; });
}

bool ein::addsScalars(Operation *op) {
  return computesBoolean(op)
             ? isa<arith::OrIOp>(op)
             : isa_and_nonnull<arith::AddFOp, arith::AddIOp, complex::AddOp>(
                   op);
}

bool ein::multipliesScalars(Operation *op, Semiring semiring) {
  if (semiring != Semiring::PlusTimes)
    return semiring != Semiring::Product && addsScalars(op);
  return computesBoolean(op)
             ? isa<arith::AndIOp>(op)
             : isa_and_nonnull<arith::MulFOp, arith::MulIOp, complex::MulOp>(
                   op);
}
