//===- Elementwise.cpp - Operators that work element by element -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Onnx/Node.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;
using FloatOrder = arith::CmpFPredicate;
using IntegerOrder = arith::CmpIPredicate;

template <typename FloatOp, typename IntegerOp = FloatOp>
static Outputs convertUnary(TensorBuilder &b, const Node &node) {
  return {isFloat(node[0]) ? b.apply<FloatOp>(node[0])
                           : b.apply<IntegerOp>(node[0])};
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

static Outputs convertNeg(TensorBuilder &b, const Node &node) {
  Value x = node[0];
  return {isFloat(x) ? b.apply<arith::NegFOp>(x)
                     : b.apply<arith::SubIOp>(b.makeSplat(x, 0), x)};
}

static Outputs convertNot(TensorBuilder &b, const Node &node) {
  return {b.apply<arith::XOrIOp>(node[0], b.makeSplat(node[0], 1))};
}

static Outputs convertReciprocal(TensorBuilder &b, const Node &node) {
  return {b.apply<arith::DivFOp>(b.makeSplat(node[0], 1), node[0])};
}

static Outputs convertWhere(TensorBuilder &b, const Node &node) {
  return {b.apply<arith::SelectOp>(node[0], node[1], node[2])};
}

static Outputs convertIsNaN(TensorBuilder &b, const Node &node) {
  return {b.compare(FloatOrder::UNO, IntegerOrder::ne, node[0], node[0])};
}

static Outputs convertMod(TensorBuilder &b, const Node &node) {
  Value divisor = node[1];
  Value rest = b.foldIntegers(
      b.combine<arith::RemFOp, arith::RemSIOp>(node[0], divisor));
  if (node.getInt("fmod", 0))
    return {rest};

  // The result takes the divisor's sign. Each step folds if it is on shapes.
  auto isLess = [&](Value lhs, Value rhs) {
    return b.foldIntegers(
        b.compare(FloatOrder::OLT, IntegerOrder::slt, lhs, rhs));
  };
  Value zero = b.makeSplat(rest, 0);
  Value wraps = b.foldIntegers(b.apply<arith::SelectOp>(
      isLess(divisor, zero), isLess(zero, rest), isLess(rest, zero)));
  Value wrapped =
      b.foldIntegers(b.combine<arith::AddFOp, arith::AddIOp>(rest, divisor));
  rest = b.apply<arith::SelectOp>(wraps, wrapped, rest);
  return {isFloat(rest) ? b.apply<math::CopySignOp>(rest, divisor) : rest};
}

static Outputs convertPow(TensorBuilder &b, const Node &node) {
  Value base = node[0], exponent = node[1];
  Type element = getElementTypeOrSelf(base);
  if (!isFloat(base) && !isFloat(exponent))
    return {b.apply<math::IPowIOp>(base, b.convert(exponent, element))};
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
  return {b.convert(b.apply<math::PowFOp>(b.convert(base, common),
                                          b.convert(exponent, common)),
                    element)};
}

/// A float is converted to a narrow integer by way of `i32`. That can hold an
/// unsigned byte, and makes other values wrap as in PyTorch and ONNX Runtime.
static Outputs castTo(TensorBuilder &b, const Node &node, Type element,
                      bool isUnsigned) {
  node.yieldsUnsigned = isUnsigned;
  bool wraps =
      isFloat(node[0]) && (element.isInteger(8) || element.isInteger(16));
  return {b.convert(wraps ? node[0].to(b.getI32Type()) : node[0], element,
                    node.isUnsigned(0))};
}

static Outputs convertCast(TensorBuilder &b, const Node &node) {
  return castTo(b, node, node.getElementType("to"), node.namesUnsigned("to"));
}

static Outputs convertCastLike(TensorBuilder &b, const Node &node) {
  return castTo(b, node, node[1].getElement(), node.isUnsigned(1));
}

void importer::addElementwiseConverters(Converters &table) {
  using namespace arith;
  table["Abs"] = {1, convertUnary<math::AbsFOp, math::AbsIOp>};
  table["Add"] = {2, convertBinary<AddFOp, AddIOp>};
  table["And"] = {2, convertBinary<AndIOp>};
  table["Cast"] = Converter{1, convertCast}.onBytes();
  table["CastLike"] = Converter{2, convertCastLike}.onBytes();
  table["Ceil"] = {1, convertUnary<math::CeilOp>};
  table["Cos"] = {1, convertUnary<math::CosOp>};
  table["Div"] = {2, convertBinary<DivFOp, DivSIOp>};
  table["Equal"] = {2, convertComparison<FloatOrder::OEQ, IntegerOrder::eq>};
  table["Erf"] = {1, convertUnary<math::ErfOp>};
  table["Exp"] = {1, convertUnary<math::ExpOp>};
  table["Floor"] = {1, convertUnary<math::FloorOp>};
  table["Greater"] = {2, convertComparison<FloatOrder::OGT, IntegerOrder::sgt>};
  table["GreaterOrEqual"] = {
      2, convertComparison<FloatOrder::OGE, IntegerOrder::sge>};
  table["IsNaN"] = {1, convertIsNaN};
  table["Less"] = {2, convertComparison<FloatOrder::OLT, IntegerOrder::slt>};
  table["LessOrEqual"] = {
      2, convertComparison<FloatOrder::OLE, IntegerOrder::sle>};
  table["Log"] = {1, convertUnary<math::LogOp>};
  table["Max"] = {Converter::kVariadic, convertVariadic<MaximumFOp, MaxSIOp>};
  table["Min"] = {Converter::kVariadic, convertVariadic<MinimumFOp, MinSIOp>};
  table["Mod"] = {2, convertMod};
  table["Mul"] = {2, convertBinary<MulFOp, MulIOp>};
  table["Neg"] = {1, convertNeg};
  table["Not"] = {1, convertNot, /*firstOpset=*/1};
  table["Or"] = {2, convertBinary<OrIOp>};
  table["Pow"] = {2, convertPow};
  table["Reciprocal"] = {1, convertReciprocal};
  table["Round"] = {1, convertUnary<math::RoundEvenOp>};
  table["Sin"] = {1, convertUnary<math::SinOp>};
  table["Sqrt"] = {1, convertUnary<math::SqrtOp>};
  table["Sub"] = {2, convertBinary<SubFOp, SubIOp>};
  table["Sum"] = {Converter::kVariadic, convertVariadic<AddFOp, AddIOp>};
  table["Tanh"] = {1, convertUnary<math::TanhOp>};
  table["Where"] = {3, convertWhere};
  table["Xor"] = {2, convertBinary<XOrIOp>};
}
