//===- ComplexNumbers.cpp - Tensors of complex numbers --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/ComplexNumbers.h"
#include "Dialect/Ein/Scalars.h"
#include "Layers/Arithmetic.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

Tensor importer::mapScalars(
    ArrayRef<Tensor> inputs, Type element,
    function_ref<Value(ImplicitLocOpBuilder &, ValueRange)> body) {
  TensorBuilder &b = inputs.front().getBuilder();
  SmallVector<Value> operands =
      b.broadcastAll(llvm::to_vector_of<Value>(inputs));
  return {b, b.generate(b.getShape(operands.front()), element, operands, 0,
                        [&](ImplicitLocOpBuilder &inner, ValueRange indices,
                            ValueRange scalars) {
                          for (Value unused : indices)
                            unused.getDefiningOp()->erase();
                          return body(inner, scalars);
                        })};
}

template <typename Op>
static Tensor takeComplexPart(Tensor z) {
  return mapScalars(z, cast<ComplexType>(z.getElement()).getElementType(),
                    [](ImplicitLocOpBuilder &body, ValueRange scalars) {
                      return Op::create(body, scalars.front());
                    });
}

ComplexParts ComplexParts::of(Tensor z) {
  if (!isComplex(z))
    return {z, z.like(0).broadcast(z.getShape())};
  return {takeComplexPart<complex::ReOp>(z), takeComplexPart<complex::ImOp>(z)};
}

Tensor ComplexParts::join() const {
  auto element = ComplexType::get(real.getElement());
  return mapScalars({real, imaginary}, element,
                    [&](ImplicitLocOpBuilder &body, ValueRange parts) {
                      return complex::CreateOp::create(body, element, parts[0],
                                                       parts[1]);
                    });
}

Tensor ComplexParts::hasNan() const { return isNan(real) | isNan(imaginary); }

Tensor ComplexParts::isZero() const {
  return real.equals(0) & imaginary.equals(0);
}

Tensor ComplexParts::equals(ComplexParts other) const {
  return real.equals(other.real) & imaginary.equals(other.imaginary);
}

Tensor ComplexParts::precedes(ComplexParts other) const {
  return ((real < other.real) & ~(isNan(imaginary) | isNan(other.imaginary))) |
         (real.equals(other.real) & (imaginary < other.imaginary));
}

Tensor importer::reduceComplex(Tensor z, ArrayRef<int64_t> axes,
                               bool multiplies) {
  TensorBuilder &b = z.getBuilder();
  if (axes.empty())
    return z;
  Shape kept;
  SmallVector<int64_t> sorted;
  for (auto [axis, extent] : llvm::zip(llvm::seq(z.getRank()), z.getShape()))
    if (llvm::is_contained(axes, axis))
      sorted.push_back(axis);
    else
      kept.push_back(extent);
  Type part = cast<ComplexType>(z.getElement()).getElementType();
  Value start = b.makeFilled(
      kept, complex::ConstantOp::create(
                b, z.getElement(),
                b.getArrayAttr({b.getFloatAttr(part, multiplies ? 1 : 0),
                                b.getFloatAttr(part, 0)})));
  auto combine = [&](OpBuilder &inner, Location loc, ValueRange pair) {
    ImplicitLocOpBuilder body(loc, inner);
    linalg::YieldOp::create(body, multiplies
                                      ? multiplyScalars(body, pair[1], pair[0])
                                      : addScalars(body, pair[1], pair[0]));
  };
  // Broadcasting gives the tensor's type all extents that are known by now.
  return z.like(b.add(linalg::ReduceOp::create(b, b.broadcastAll(Value(z)),
                                               start, sorted, combine),
                      llvm::size(kept)));
}

Tensor importer::divideComplex(Tensor lhs, Tensor rhs) {
  ComplexParts top = ComplexParts::of(lhs), bottom = ComplexParts::of(rhs);
  // Turning both numbers by a right angle makes the divisor's real part the
  // larger one.
  Tensor turns = magnitude(bottom.real) < magnitude(bottom.imaginary);
  auto [a, b] = top.unless(turns, {top.imaginary, -top.real});
  auto [c, d] = bottom.unless(turns, {bottom.imaginary, -bottom.real});
  Tensor ratio = d / c, divisor = (c + d * ratio).unless(bottom.isZero(), 0);
  ComplexParts sums =
      ComplexParts{a + b * ratio, b - a * ratio}.unless(bottom.isZero(), top);
  return ComplexParts{sums.real / divisor, sums.imaginary / divisor}.join();
}

Tensor importer::complexSign(Tensor z) {
  ComplexParts parts = ComplexParts::of(z);
  auto [x, y] = parts;
  Tensor length = hypotenuse(x, y), zero = x.like(0), one = x.like(1);
  return ComplexParts{x / length, y / length}
      .unless(parts.isZero(), {zero, zero})
      .unless(isInfinite(x) & ~isInfinite(y), {copySign(one, x), zero})
      .unless(isInfinite(y) & ~isInfinite(x), {zero, copySign(one, y)})
      .join();
}

Tensor importer::complexExp(Tensor z) {
  auto [x, y] = ComplexParts::of(z);
  // The length may overflow although a part of the result does not.
  Tensor root = (x * 0.5).apply<math::ExpOp>();
  Tensor lacksAngle = ~isFinite(y), zero = x.like(0);
  return ComplexParts{
      y.apply<math::CosOp>() * root * root,
      (y.apply<math::SinOp>() * root * root).unless(y.equals(0), y)}
      .unless(lacksAngle & x.equals(-INFINITY), {zero, zero})
      .unless(lacksAngle & x.equals(INFINITY), {x, x.like(NAN)})
      .join();
}

Tensor importer::complexExpm1(Tensor z) {
  auto [x, y] = ComplexParts::of(z);
  Tensor halfSine = (y * 0.5).apply<math::SinOp>();
  return ComplexParts{x.apply<math::ExpM1Op>() * y.apply<math::CosOp>() -
                          halfSine * halfSine * 2,
                      x.apply<math::ExpOp>() * y.apply<math::SinOp>()}
      .join();
}

Tensor importer::complexLog1p(Tensor z) {
  auto [x, y] = ComplexParts::of(z);
  Tensor isSmall = (magnitude(x) < 0.5) & (magnitude(y) < 0.5);
  Tensor near = (x * (x + 2) + y * y).apply<math::Log1pOp>() * 0.5;
  return ComplexParts{
      hypotenuse(x + 1, y).apply<math::LogOp>().unless(isSmall, near),
      y.like(y.getBuilder().apply<math::Atan2Op>(y, x + 1))}
      .join();
}

Tensor importer::complexPower(Tensor base, Tensor exponent) {
  ComplexParts power = ComplexParts::of(exponent);
  Tensor zero = power.real.like(0),
         ofZero = zero.like(NAN).unless(power.real > 0, 0);
  return ComplexParts::of(callComplexFunction("cpow", {base, exponent}))
      .unless(ComplexParts::of(base).isZero(), {ofZero, ofZero})
      .unless(power.isZero(), {zero.like(1), zero})
      .join();
}

static Tensor convertComplexParts(Tensor z, Type part) {
  if (z.getElement() == ComplexType::get(part))
    return z;
  auto [x, y] = ComplexParts::of(z);
  return ComplexParts{x.to(part), y.to(part)}.join();
}

Tensor importer::callComplexFunction(StringRef name, ArrayRef<Tensor> inputs) {
  TensorBuilder &b = inputs.front().getBuilder();
  // Unlike a pair of floats, a pair of doubles is passed as C passes a complex
  // number, on both x86-64 and AArch64.
  Type wide = ComplexType::get(b.getF64Type());
  auto module = b.getBlock()->getParentOp()->getParentOfType<ModuleOp>();
  auto callee = module.lookupSymbol<func::FuncOp>(name);
  if (!callee) {
    callee = func::FuncOp::create(
        b.getLoc(), name,
        b.getFunctionType(SmallVector<Type>(inputs.size(), wide), wide));
    callee.setPrivate();
    module.push_back(callee);
  }
  auto widen = [&](Tensor z) { return convertComplexParts(z, b.getF64Type()); };
  return convertComplexParts(
      mapScalars(
          llvm::map_to_vector(inputs, widen), wide,
          [&](ImplicitLocOpBuilder &body, ValueRange scalars) {
            return func::CallOp::create(body, callee, scalars).getResult(0);
          }),
      cast<ComplexType>(inputs.front().getElement()).getElementType());
}
