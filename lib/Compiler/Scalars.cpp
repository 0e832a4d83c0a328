//===- Scalars.cpp - NumPy's arithmetic on one element --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scalars.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"

using namespace mlir;
using namespace mlir::ein;

Type ein::getType(MLIRContext *context, Element element) {
  return parseType(getInfo(getInfo(element).signless).name, context);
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
  bool isSigned = source.kind == 'i';
  if (to != Element::F32 && ((fromFloat && source.computed != from) ||
                             (!fromFloat && toFloat && target.computed != to)))
    return through(Element::F32);
  if (to == Element::I1) {
    Value zero = getZero(builder, value.getType());
    if (fromFloat)
      return arith::CmpFOp::create(builder, arith::CmpFPredicate::UNE, value,
                                   zero);
    return arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, value,
                                 zero);
  }
  auto cast = [&](auto op) -> Value {
    return decltype(op)::create(builder, type, value);
  };
  bool widens = from == Element::I1 || source.bytes < target.bytes;
  if (fromFloat && toFloat)
    return widens ? cast(arith::ExtFOp()) : cast(arith::TruncFOp());
  if (toFloat)
    return isSigned ? cast(arith::SIToFPOp()) : cast(arith::UIToFPOp());
  if (fromFloat)
    return to == Element::U64   ? cast(arith::FPToUIOp())
           : to == Element::I64 ? cast(arith::FPToSIOp())
                                : through(Element::I64);
  return !widens    ? cast(arith::TruncIOp())
         : isSigned ? cast(arith::ExtSIOp())
                    : cast(arith::ExtUIOp());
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

Value ein::addScalars(ImplicitLocOpBuilder &builder, Value lhs, Value rhs) {
  return combineScalars<complex::AddOp, arith::AddFOp, arith::OrIOp,
                        arith::AddIOp>(builder, lhs, rhs);
}

Value ein::multiplyScalars(ImplicitLocOpBuilder &builder, Value lhs,
                           Value rhs) {
  return combineScalars<complex::MulOp, arith::MulFOp, arith::AndIOp,
                        arith::MulIOp>(builder, lhs, rhs);
}

std::optional<arith::AtomicRMWKind> ein::getCombiner(Reduction reduction,
                                                     Element element) {
  using Kind = arith::AtomicRMWKind;
  // Each row is a reduction, with its op for floats and that for integers.
  constexpr std::optional<Kind> kKinds[kNumReductions][2] = {
      {},
      {Kind::mulf, Kind::muli},
      {Kind::maximumf, Kind::maxs},
      {Kind::minimumf, Kind::mins},
      {{}, Kind::maxu},
      {{}, Kind::minu}};
  char kind = getInfo(getInfo(element).computed).kind;
  return kind == 'c' ? std::nullopt
                     : kKinds[static_cast<size_t>(reduction)][kind != 'f'];
}
