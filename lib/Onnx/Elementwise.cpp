//===- Elementwise.cpp - Operators that work element by element -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Node.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;
using FloatOrder = arith::CmpFPredicate;
using IntegerOrder = arith::CmpIPredicate;

static bool isFloat(Value tensor) {
  return isa<FloatType>(getElementTypeOrSelf(tensor));
}

template <typename FloatOp, typename IntegerOp = FloatOp>
static Outputs convertUnary(TensorBuilder &b, const Node &node) {
  return {isFloat(node[0]) ? b.apply<FloatOp>(node[0])
                           : b.apply<IntegerOp>(node[0])};
}

template <typename FloatOp, typename IntegerOp>
static Value combine(TensorBuilder &b, Value lhs, Value rhs) {
  return isFloat(lhs) ? b.apply<FloatOp>(lhs, rhs)
                      : b.apply<IntegerOp>(lhs, rhs);
}

template <typename FloatOp, typename IntegerOp = FloatOp>
static Outputs convertBinary(TensorBuilder &b, const Node &node) {
  return {combine<FloatOp, IntegerOp>(b, node[0], node[1])};
}

template <typename FloatOp, typename IntegerOp>
static Outputs convertVariadic(TensorBuilder &b, const Node &node) {
  Value result = node[0];
  for (Value input : llvm::drop_begin(node.inputs))
    result = b.foldIntegers(combine<FloatOp, IntegerOp>(b, result, input));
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

/// Keeps NaN, at less cost than `maximumf`.
static Value raiseTo(TensorBuilder &b, Value x, Value least) {
  return b.apply<arith::SelectOp>(
      b.compare(FloatOrder::OLT, IntegerOrder::slt, x, least), least, x);
}

static Outputs convertRelu(TensorBuilder &b, const Node &node) {
  return {raiseTo(b, node[0], b.makeSplat(node[0], 0))};
}

static Outputs convertClip(TensorBuilder &b, const Node &node) {
  Value x = node[1] ? raiseTo(b, node[0], node[1]) : node[0];
  return {node[2]
              ? b.apply<arith::SelectOp>(
                    b.compare(FloatOrder::OGT, IntegerOrder::sgt, x, node[2]),
                    node[2], x)
              : x};
}

static Outputs convertSigmoid(TensorBuilder &b, const Node &node) {
  Value one = b.makeSplat(node[0], 1);
  Value decay = b.apply<math::ExpOp>(b.apply<arith::NegFOp>(node[0]));
  return {b.apply<arith::DivFOp>(one, b.apply<arith::AddFOp>(one, decay))};
}

static Outputs convertGelu(TensorBuilder &b, const Node &node) {
  constexpr double kCubic = 0.044715;
  Value x = node[0], curve;
  auto scale = [&](Value value, double factor) {
    return b.apply<arith::MulFOp>(value, b.makeSplat(x, factor));
  };
  StringRef approximation = node.getString("approximate", "none");
  if (approximation == "tanh") {
    Value cube = b.apply<arith::MulFOp>(b.apply<arith::MulFOp>(x, x), x);
    curve = b.apply<math::TanhOp>(
        scale(b.apply<arith::AddFOp>(x, scale(cube, kCubic)),
              std::sqrt(2 / llvm::numbers::pi)));
  } else {
    if (approximation != "none")
      b.fail("'" + approximation + "' is no approximation of Gelu");
    curve = b.apply<math::ErfOp>(scale(x, llvm::numbers::inv_sqrt2));
  }
  return {b.apply<arith::MulFOp>(
      scale(x, 0.5), b.apply<arith::AddFOp>(curve, b.makeSplat(x, 1)))};
}

static Outputs convertPow(TensorBuilder &b, const Node &node) {
  Value base = node[0], exponent = node[1];
  Type element = getElementTypeOrSelf(base);
  if (!isFloat(base) && !isFloat(exponent))
    return {b.apply<math::IPowIOp>(base, b.convert(exponent, element))};
  if (!isFloat(base))
    return {
        b.convert(b.apply<math::PowFOp>(b.convert(base, b.getF64Type()),
                                        b.convert(exponent, b.getF64Type())),
                  element)};

  // A square is a product, so that the sum of squares is a dot product.
  if (APFloat known(0.0); matchPattern(exponent, m_ConstantFloat(&known)) &&
                          known.isExactlyValue(2)) {
    base = b.broadcastAll({base, exponent}).front();
    return {b.apply<arith::MulFOp>(base, base)};
  }
  return {b.apply<math::PowFOp>(base, b.convert(exponent, element))};
}

static Outputs convertCast(TensorBuilder &b, const Node &node) {
  return {b.convert(node[0], node.getElementType("to"))};
}

static Outputs convertCastLike(TensorBuilder &b, const Node &node) {
  return {b.convert(node[0], getElementTypeOrSelf(node[1]))};
}

void importer::addElementwiseConverters(Converters &table) {
  using namespace arith;
  table["Abs"] = {1, convertUnary<math::AbsFOp, math::AbsIOp>};
  table["Add"] = {2, convertBinary<AddFOp, AddIOp>};
  table["And"] = {2, convertBinary<AndIOp>, /*firstOpset=*/7};
  table["Cast"] = {1, convertCast};
  table["CastLike"] = {2, convertCastLike};
  table["Ceil"] = {1, convertUnary<math::CeilOp>};
  table["Clip"] = {1, convertClip};
  table["Cos"] = {1, convertUnary<math::CosOp>};
  table["Div"] = {2, convertBinary<DivFOp, DivSIOp>};
  table["Equal"] = {2, convertComparison<FloatOrder::OEQ, IntegerOrder::eq>};
  table["Erf"] = {1, convertUnary<math::ErfOp>};
  table["Exp"] = {1, convertUnary<math::ExpOp>};
  table["Floor"] = {1, convertUnary<math::FloorOp>};
  table["Gelu"] = {1, convertGelu};
  table["Greater"] = {2, convertComparison<FloatOrder::OGT, IntegerOrder::sgt>};
  table["GreaterOrEqual"] = {
      2, convertComparison<FloatOrder::OGE, IntegerOrder::sge>};
  table["Less"] = {2, convertComparison<FloatOrder::OLT, IntegerOrder::slt>};
  table["LessOrEqual"] = {
      2, convertComparison<FloatOrder::OLE, IntegerOrder::sle>};
  table["Log"] = {1, convertUnary<math::LogOp>};
  table["Max"] = {Converter::kVariadic, convertVariadic<MaximumFOp, MaxSIOp>};
  table["Min"] = {Converter::kVariadic, convertVariadic<MinimumFOp, MinSIOp>};
  table["Mul"] = {2, convertBinary<MulFOp, MulIOp>};
  table["Neg"] = {1, convertNeg};
  table["Not"] = {1, convertNot, /*firstOpset=*/1};
  table["Or"] = {2, convertBinary<OrIOp>, /*firstOpset=*/7};
  table["Pow"] = {2, convertPow};
  table["Reciprocal"] = {1, convertReciprocal};
  table["Relu"] = {1, convertRelu};
  table["Sigmoid"] = {1, convertSigmoid};
  table["Sin"] = {1, convertUnary<math::SinOp>};
  table["Sqrt"] = {1, convertUnary<math::SqrtOp>};
  table["Sub"] = {2, convertBinary<SubFOp, SubIOp>};
  table["Sum"] = {Converter::kVariadic, convertVariadic<AddFOp, AddIOp>};
  table["Tanh"] = {1, convertUnary<math::TanhOp>};
  table["Where"] = {3, convertWhere};
  table["Xor"] = {2, convertBinary<XOrIOp>, /*firstOpset=*/7};
}
