//===- QuantizedOperators.cpp - Operators on quantized tensors ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each of these operators is converted as the plain one between
// DequantizeLinear and QuantizeLinear. A later pass computes products and
// convolutions in integers, whichever way the model spells them.
//
//===----------------------------------------------------------------------===//

#include "Onnx/QuantizedOperators.h"
#include "Layers/Quantization.h"
#include "Onnx/Node.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

Tensor importer::convertAs(StringRef name, TensorBuilder &b, Node node,
                           ArrayRef<Tensor> inputs) {
  static const Converters plain = [] {
    Converters table;
    for (auto *add : {addActivationConverters, addElementwiseConverters,
                      addIndexingConverters, addNormalizationConverters,
                      addProductConverters, addWindowConverters})
      add(table);
    return table;
  }();
  if (b.hasFailed())
    return {};
  node.inputs.assign(inputs.begin(), inputs.end());
  node.unsignedInputs.clear();
  Outputs outputs = plain.at(name).convert(b, node);
  return b.hasFailed() ? Tensor() : Tensor(b, outputs.front());
}

/// Lays out a scale or a zero point for broadcasting to `x`. A list runs along
/// `axis`. If that is negative, there must be one number for the whole tensor.
static Tensor spread(Tensor given, Tensor x, int64_t axis) {
  TensorBuilder &b = x.getBuilder();
  if (axis < 0 || b.getPool().product(given.getShape()).is(1))
    return given.reshape({});
  return given.getRank() == 1 ? given.along(axis, x.getRank()) : given;
}

static bool hasBytes(TensorBuilder &b, const Node &node, size_t input) {
  if (!node[input] || !node[input].getElement().isInteger(8))
    b.fail("input " + Twine(input) + " must be int8 or uint8");
  return !b.hasFailed();
}

Quantized importer::readBytes(const Node &node, size_t input,
                              size_t zeroInput) {
  Tensor zero = node[zeroInput];
  TensorBuilder &b = zero.getBuilder();
  if (zero && hasBytes(b, node, zeroInput) &&
      node.isUnsigned(input) != node.isUnsigned(zeroInput))
    b.fail("input " + Twine(input) +
           " and its zero point must be both int8 or both uint8");
  hasBytes(b, node, input);
  if (zero && b.getPool().product(zero.getShape()).is(1))
    zero = zero.reshape({});
  return {node[input], zero, node.isUnsigned(input)};
}

/// The distances of an input's bytes from the zero point in another input.
static Tensor getDistances(TensorBuilder &b, const Node &node, size_t input,
                           size_t zeroInput, int64_t axis, Type element) {
  Quantized x = readBytes(node, input, zeroInput);
  if (b.hasFailed())
    return {};
  if (x.zero)
    x.zero = spread(x.zero, x.bytes, axis);
  return subtractZero(x, element);
}

static Tensor getScale(TensorBuilder &b, const Node &node, size_t input) {
  if (!node[input])
    b.fail("input " + Twine(input) + " is missing");
  return node.hasFloats(input) ? node[input].to(b.getF32Type()) : Tensor();
}

/// Dequantizes an input, whose scale and zero point are the next two.
static Tensor dequantize(TensorBuilder &b, const Node &node, size_t input,
                         int64_t axis = -1) {
  Tensor x = getDistances(b, node, input, input + 2, axis, b.getF32Type()),
         scale = getScale(b, node, input + 1);
  return b.hasFailed() ? Tensor()
                       : x * spread(scale, x, axis).broadcast(x.getShape());
}

/// Quantizes a result with the scale in an input, and the zero point in the
/// next. Without a zero point, it has the type of the first input.
static Outputs requantize(TensorBuilder &b, const Node &node, Tensor y,
                          size_t scaleInput) {
  Tensor scale = getScale(b, node, scaleInput), zero = node[scaleInput + 1];
  if (!hasBytes(b, node, zero ? scaleInput + 1 : 0))
    return {};
  bool isUnsigned = node.isUnsigned(zero ? scaleInput + 1 : 0);
  node.yieldsUnsigned = isUnsigned;
  if (zero)
    zero = {b, b.convert(zero.reshape({}), b.getF32Type(), isUnsigned)};
  return {quantize(y, scale.reshape({}), zero, b.getI8Type(), isUnsigned)};
}

/// Dequantizes the bias of a product, whose scale is that of its two factors.
static Tensor getBias(TensorBuilder &b, const Node &node, size_t input) {
  if (node[input] && !node[input].getElement().isInteger(32))
    b.fail("input " + Twine(input) + " must be int32");
  if (!node[input] || b.hasFailed())
    return {};
  return node[input].to(b.getF32Type()) *
         (getScale(b, node, 1).reshape({}) * getScale(b, node, 4).flatten());
}

static Outputs convertConvInteger(TensorBuilder &b, const Node &node) {
  Type wide = b.getI32Type();
  Tensor y = convertAs("Conv", b, node,
                       {getDistances(b, node, 0, 2, /*axis=*/-1, wide),
                        getDistances(b, node, 1, 3, /*axis=*/0, wide)});
  return y ? Outputs{y} : Outputs();
}

static Outputs convertQLinearConv(TensorBuilder &b, const Node &node) {
  Tensor y = convertAs(
      "Conv", b, node,
      {dequantize(b, node, 0), dequantize(b, node, 3, 0), getBias(b, node, 8)});
  return requantize(b, node, y, 6);
}

static Outputs convertQLinearMatMul(TensorBuilder &b, const Node &node) {
  int64_t rank = node[3].getRank();
  Tensor y = convertAs("MatMul", b, node,
                       {dequantize(b, node, 0, node[0].getRank() - 2),
                        dequantize(b, node, 3, rank > 1 ? rank - 1 : -1)});
  return requantize(b, node, y, 6);
}

static Outputs convertQGemm(TensorBuilder &b, const Node &node) {
  if (!node.hasRank(0, 2, 2) || !node.hasRank(3, 2, 2))
    return {};
  Tensor lhs = dequantize(b, node, 0),
         rhs = dequantize(b, node, 3, node.getInt("transB", 0) ? 0 : 1),
         bias = getBias(b, node, 6);
  // Unlike in a Gemm, alpha scales the bias too.
  if (double alpha = node.getFloat("alpha", 1); bias && alpha != 1)
    bias = bias * alpha;
  Tensor y = convertAs("Gemm", b, node, {lhs, rhs, bias});
  return y && !node[7] ? Outputs{y} : requantize(b, node, y, 7);
}

static Outputs convertUnary(StringRef name, TensorBuilder &b,
                            const Node &node) {
  return requantize(b, node, convertAs(name, b, node, dequantize(b, node, 0)),
                    3);
}

static Outputs convertBinary(StringRef name, TensorBuilder &b,
                             const Node &node) {
  Tensor y = convertAs(name, b, node,
                       {dequantize(b, node, 0), dequantize(b, node, 3)});
  return requantize(b, node, y, 6);
}

static Outputs convertPool(StringRef name, TensorBuilder &b, const Node &node) {
  if (!node.getInt("channels_last", 0))
    return convertUnary(name, b, node);
  Tensor x = dequantize(b, node, 0);
  if (!node.hasRank(0, 3, kMaxRank))
    return {};
  Tensor y = convertAs(name, b, node, x.like(b.fromChannelsLast(x)));
  return requantize(b, node, y ? y.like(b.toChannelsLast(y)) : y, 3);
}

static Outputs convertQLinearConcat(TensorBuilder &b, const Node &node) {
  SmallVector<Tensor> parts;
  for (size_t input = 2; input < node.inputs.size(); input += 3)
    parts.push_back(dequantize(b, node, input));
  return requantize(b, node, convertAs("Concat", b, node, parts), 0);
}

static Outputs convertQLinearWhere(TensorBuilder &b, const Node &node) {
  Tensor y =
      convertAs("Where", b, node,
                {node[0], dequantize(b, node, 1), dequantize(b, node, 4)});
  return requantize(b, node, y, 7);
}

static Outputs convertQLinearSoftmax(TensorBuilder &b, const Node &node) {
  Node softmax = node;
  softmax.opset = node.getInt("opset");
  // The axis is the last by default, whatever the opset. All opsets agree on
  // that axis, and Softmax has it as its default from this one on.
  constexpr int64_t kOpsetOfLastAxis = 13;
  if (!node.has("axis"))
    softmax.opset = kOpsetOfLastAxis;
  return requantize(
      b, node, convertAs("Softmax", b, softmax, dequantize(b, node, 0)), 3);
}

void importer::addQuantizedOperatorConverters(Converters &table) {
  table["ConvInteger"] = {2, convertConvInteger};
  table["QLinearConv"] = {8, convertQLinearConv};
  table["QLinearMatMul"] = {8, convertQLinearMatMul};
  table["com.microsoft.QGemm"] = {5, convertQGemm};
  table["com.microsoft.QLinearAdd"] = {2,
                                       [](TensorBuilder &b, const Node &node) {
                                         return convertBinary("Add", b, node);
                                       }};
  table["com.microsoft.QLinearAveragePool"] = {
      2, [](TensorBuilder &b, const Node &node) {
        return convertPool("AveragePool", b, node);
      }};
  table["com.microsoft.QLinearConcat"] = {4, convertQLinearConcat};
  table["com.microsoft.QLinearGlobalAveragePool"] = {
      2, [](TensorBuilder &b, const Node &node) {
        return convertPool("GlobalAveragePool", b, node);
      }};
  table["com.microsoft.QLinearLeakyRelu"] = {
      2, [](TensorBuilder &b, const Node &node) {
        return convertUnary("LeakyRelu", b, node);
      }};
  table["com.microsoft.QLinearMul"] = {2,
                                       [](TensorBuilder &b, const Node &node) {
                                         return convertBinary("Mul", b, node);
                                       }};
  table["com.microsoft.QLinearSigmoid"] = {
      2, [](TensorBuilder &b, const Node &node) {
        return convertUnary("Sigmoid", b, node);
      }};
  table["com.microsoft.QLinearSoftmax"] = {2, convertQLinearSoftmax};
  table["com.microsoft.QLinearWhere"] = {9, convertQLinearWhere};
}
