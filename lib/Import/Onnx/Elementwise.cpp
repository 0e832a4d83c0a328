//===- Elementwise.cpp - Operators that work element by element -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Arithmetic.h"
#include "Onnx/Node.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;
using FloatOrder = arith::CmpFPredicate;
using IntegerOrder = arith::CmpIPredicate;

template <typename Op>
static Outputs convertUnary(TensorBuilder &b, const Node &node) {
  return {b.apply<Op>(node[0])};
}

template <typename FloatOp, typename IntegerOp = FloatOp>
static Outputs convertBinary(TensorBuilder &b, const Node &node) {
  return {b.combine<FloatOp, IntegerOp>(node[0], node[1])};
}

template <typename FloatOp, typename IntegerOp>
static Outputs convertVariadic(TensorBuilder &b, const Node &node) {
  Value result = node[0];
  for (Value input : llvm::drop_begin(node.inputs))
    result = b.foldIntegers(b.combine<FloatOp, IntegerOp>(result, input));
  return {result};
}

template <FloatOrder OfFloats, IntegerOrder OfIntegers>
static Outputs convertComparison(TensorBuilder &b, const Node &node) {
  return {b.compare(OfFloats, OfIntegers, node[0], node[1])};
}

static Outputs convertMean(TensorBuilder &, const Node &node) {
  if (!node.hasFloats(0))
    return {};
  Tensor sum = node[0].widen();
  for (size_t input = 1; input < node.inputs.size(); ++input)
    sum = sum + node[input].widen();
  return {
      (sum / static_cast<double>(node.inputs.size())).to(node[0].getElement())};
}

static Outputs convertAbs(TensorBuilder &, const Node &node) {
  return {node.isUnsigned(0) ? node[0] : magnitude(node[0])};
}

static Outputs convertDiv(TensorBuilder &b, const Node &node) {
  return node.isUnsigned(0)
             ? convertBinary<arith::DivUIOp>(b, node)
             : convertBinary<arith::DivFOp, arith::DivSIOp>(b, node);
}

static Outputs convertNeg(TensorBuilder &, const Node &node) {
  return {-node[0]};
}

static Outputs convertNot(TensorBuilder &, const Node &node) {
  return {~node[0]};
}

static Outputs convertBitShift(TensorBuilder &b, const Node &node) {
  bool goesLeft = node.getChoice("direction", {"LEFT", "RIGHT"}) == "LEFT";
  if (isFloat(node[0]) || !node.has("direction")) {
    b.fail("there must be integers, and the attribute 'direction'");
    return {};
  }
  return {shiftBits(node[0], node[1], goesLeft, node.isUnsigned(0))};
}

static Outputs convertReciprocal(TensorBuilder &b, const Node &node) {
  return {b.apply<arith::DivFOp>(b.makeSplat(node[0], 1), node[0])};
}

static Outputs convertWhere(TensorBuilder &b, const Node &node) {
  node.yieldsUnsigned = node.isUnsigned(1);
  return {b.apply<arith::SelectOp>(node[0], node[1], node[2])};
}

static Outputs convertIsNaN(TensorBuilder &, const Node &node) {
  return {isNan(node[0])};
}

static Outputs convertIsInf(TensorBuilder &b, const Node &node) {
  if (!node.hasFloats(0))
    return {};
  Tensor x = node[0], found = Tensor::truth(b, b.constant(0));
  if (node.getInt("detect_negative", 1))
    found = x.equals(-INFINITY);
  if (node.getInt("detect_positive", 1))
    found = found | x.equals(INFINITY);
  return {found.broadcast(x.getShape())};
}

static Outputs convertMod(TensorBuilder &b, const Node &node) {
  if (node.isUnsigned(0))
    return convertBinary<arith::RemUIOp>(b, node);
  return {node.getInt("fmod", 0) ? node[0] % node[1]
                                 : flooredRemainder(node[0], node[1])};
}

static Outputs convertPow(TensorBuilder &b, const Node &node) {
  Value base = node[0], exponent = node[1];
  Type element = getElementTypeOrSelf(base);
  if (!isFloat(base) && !isFloat(exponent)) {
    // The base's type may not hold the exponent. A wider power wraps alike.
    Type common =
        getElementTypeOrSelf(exponent) == element && !node.isUnsigned(1)
            ? element
            : b.getI64Type();
    return {raiseIntegers(node.getAs(0, common), node.getAs(1, common),
                          node.isUnsigned(1))
                .to(element)};
  }
  // A square is a product, so that the sum of squares is a dot product.
  if (APFloat known(0.0); isFloat(base) &&
                          matchPattern(exponent, m_ConstantFloat(&known)) &&
                          known.isExactlyValue(2)) {
    base = b.broadcastAll({base, exponent}).front();
    return {b.apply<arith::MulFOp>(base, base)};
  }
  // Rounding the exponent to the base's type could make an odd one even.
  Type common =
      getElementTypeOrSelf(exponent) == element ? element : b.getF64Type();
  return {b.convert(
      b.apply<math::PowFOp>(node.getAs(0, common), node.getAs(1, common)),
      element, node.isUnsigned(0))};
}

static Outputs castTo(const Node &node, Type element, bool isUnsigned) {
  node.yieldsUnsigned = isUnsigned;
  return {convertWrapping(node[0], node.isUnsigned(0), element, isUnsigned)};
}

static Outputs convertCast(TensorBuilder &, const Node &node) {
  return castTo(node, node.getElementType("to"), node.namesUnsigned("to"));
}

static Outputs convertCastLike(TensorBuilder &, const Node &node) {
  return castTo(node, node[1].getElement(), node.isUnsigned(1));
}

static Outputs convertBitCast(TensorBuilder &b, const Node &node) {
  Type to = node.getElementType("to");
  node.yieldsUnsigned = node.namesUnsigned("to");
  // A boolean is stored as a byte.
  auto getStored = [&](Type element) -> Type {
    return element.isInteger(1) ? b.getI8Type() : element;
  };
  Tensor x = node[0].to(getStored(node[0].getElement()));
  if (x.getElement() == getStored(to))
    return {x.to(to)};
  if (getElementBytes(x.getElement()) != getElementBytes(to)) {
    b.fail("the input and the result must have elements of one width");
    return {};
  }
  return {reinterpret(x, to)};
}

/// Inference drops nothing.
static Outputs convertDropout(TensorBuilder &b, const Node &node) {
  if (Tensor trains = node[2]) {
    if (!trains.getElement().isInteger(1))
      b.fail("input 'training_mode' must be a boolean");
    if (node[1])
      trains = trains.unless(node[1].equals(0), 0);
    b.require(eq(trains.toExtent(), 0),
              "'training_mode' is supported only with a ratio of 0");
  }
  Tensor kept =
      node.opset < 10 ? node[0].like(1) : Tensor::truth(b, b.constant(1));
  return {node[0], kept.broadcast(node[0].getShape())};
}

void importer::addElementwiseConverters(Converters &table) {
  using namespace arith;
  table["Abs"] = {1, convertAbs};
  table["Acos"] = {1, convertUnary<math::AcosOp>};
  table["Acosh"] = {1, convertUnary<math::AcoshOp>};
  table["Add"] = {2, convertBinary<AddFOp, AddIOp>};
  table["And"] = {2, convertBinary<AndIOp>};
  table["Asin"] = {1, convertUnary<math::AsinOp>};
  table["Asinh"] = {1, convertUnary<math::AsinhOp>};
  table["Atan"] = {1, convertUnary<math::AtanOp>};
  table["Atanh"] = {1, convertUnary<math::AtanhOp>};
  table["BitCast"] = {1, convertBitCast};
  table["BitShift"] = {2, convertBitShift};
  table["BitwiseAnd"] = {2, convertBinary<AndIOp>};
  table["BitwiseNot"] = {1, convertNot};
  table["BitwiseOr"] = {2, convertBinary<OrIOp>};
  table["BitwiseXor"] = {2, convertBinary<XOrIOp>};
  table["Cast"] = {1, convertCast};
  table["CastLike"] = {2, convertCastLike};
  table["Ceil"] = {1, convertUnary<math::CeilOp>};
  table["Cos"] = {1, convertUnary<math::CosOp>};
  table["Cosh"] = {1, convertUnary<math::CoshOp>};
  table["Div"] = {2, convertDiv};
  table["Dropout"] = {1, convertDropout};
  table["Equal"] = {2, convertComparison<FloatOrder::OEQ, IntegerOrder::eq>};
  table["Erf"] = {1, convertUnary<math::ErfOp>};
  table["Exp"] = {1, convertUnary<math::ExpOp>};
  table["Expm1"] = {1, convertUnary<math::ExpM1Op>};
  table["Floor"] = {1, convertUnary<math::FloorOp>};
  table["Greater"] =
      Converter{2, convertComparison<FloatOrder::OGT, IntegerOrder::sgt>}
          .ordered();
  table["GreaterOrEqual"] =
      Converter{2, convertComparison<FloatOrder::OGE, IntegerOrder::sge>}
          .ordered();
  table["IsInf"] = {1, convertIsInf};
  table["IsNaN"] = {1, convertIsNaN};
  table["Less"] =
      Converter{2, convertComparison<FloatOrder::OLT, IntegerOrder::slt>}
          .ordered();
  table["LessOrEqual"] =
      Converter{2, convertComparison<FloatOrder::OLE, IntegerOrder::sle>}
          .ordered();
  table["Log"] = {1, convertUnary<math::LogOp>};
  table["Log1p"] = {1, convertUnary<math::Log1pOp>};
  table["Max"] =
      Converter{Converter::kVariadic, convertVariadic<MaximumFOp, MaxSIOp>}
          .ordered();
  table["Mean"] = {Converter::kVariadic, convertMean};
  table["Min"] =
      Converter{Converter::kVariadic, convertVariadic<MinimumFOp, MinSIOp>}
          .ordered();
  table["Mod"] = {2, convertMod};
  table["Mul"] = {2, convertBinary<MulFOp, MulIOp>};
  table["Neg"] = {1, convertNeg};
  table["Not"] = {1, convertNot, /*firstOpset=*/1};
  table["Or"] = {2, convertBinary<OrIOp>};
  table["Pow"] = {2, convertPow};
  table["Reciprocal"] = {1, convertReciprocal};
  table["Round"] = {1, convertUnary<math::RoundEvenOp>};
  table["Sin"] = {1, convertUnary<math::SinOp>};
  table["Sinh"] = {1, convertUnary<math::SinhOp>};
  table["Sqrt"] = {1, convertUnary<math::SqrtOp>};
  table["Sub"] = {2, convertBinary<SubFOp, SubIOp>};
  table["Sum"] = {Converter::kVariadic, convertVariadic<AddFOp, AddIOp>};
  table["Tan"] = {1, convertUnary<math::TanOp>};
  table["Tanh"] = {1, convertUnary<math::TanhOp>};
  table["Where"] = {3, convertWhere};
  table["Xor"] = {2, convertBinary<XOrIOp>};
}
