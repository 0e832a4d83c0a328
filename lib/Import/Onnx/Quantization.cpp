//===- Quantization.cpp - ONNX's quantized operators ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Quantization.h"
#include "Layers/BlockWeights.h"
#include "Layers/Indexing.h"
#include "Layers/Products.h"
#include "Onnx/Node.h"
#include "Onnx/QuantizedOperators.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

static Outputs convertMatMulInteger(TensorBuilder &b, const Node &node) {
  for (auto [index, input] : llvm::enumerate(node.inputs))
    if (input && (!getElementTypeOrSelf(input).isInteger(8) ||
                  node.isUnsigned(index) != node.isUnsigned(index % 2)))
      b.fail("each factor and its zero point must be both int8 or both uint8");
  if (b.hasFailed())
    return {};
  // A list of zero points runs along the rows of the first factor, and along
  // the columns of the second.
  auto getDistances = [&](size_t input) {
    Tensor x = node[input], zero = node[input + 2];
    if (zero && b.getPool().product(zero.getShape()).is(1))
      zero = zero.reshape({});
    else if (zero && input == 0 && zero.getRank() == 1 && x.getRank() > 1)
      zero = zero.along(0, 2);
    return subtractZero({x, zero, node.isUnsigned(input)}, b.getI32Type());
  };
  return {multiplyMatrices(getDistances(0), getDistances(1))};
}

/// A scale or zero point, ready to be broadcast to the first input. It is one
/// for the whole tensor, for each index of an axis, or for each block of those.
static Tensor spread(TensorBuilder &b, const Node &node, Tensor given) {
  Shape shape = node[0].getShape();
  if (b.getPool().product(given.getShape()).is(1))
    return given.reshape({});
  int64_t axis = node.getAxis(llvm::size(shape), 1).value_or(0),
          block = node.getInt("block_size", 0);
  if (block > 0 && given.getRank() != node[0].getRank())
    b.fail(
        "with attribute 'block_size', scales must have the rank of the input");
  if (b.hasFailed())
    return given;
  if (block <= 0)
    return given.reshape(shape[axis]).along(axis, llvm::size(shape));
  b.require(eq(given.getShape()[axis], ceilDiv(shape[axis], block)),
            "there must be a scale for each block of ", block);
  return gather(given, Tensor::iota(b, shape[axis]) / b.constant(block), axis)
      .broadcast(shape);
}

static Outputs convertQuantizeLinear(TensorBuilder &b, const Node &node) {
  bool isTyped = node.getInt("output_dtype", 0) != 0;
  Type element = node[2]   ? node[2].getElement()
                 : isTyped ? node.getElementType("output_dtype")
                           : b.getI8Type();
  node.yieldsUnsigned = node[2]
                            ? node.isUnsigned(2)
                            : !isTyped || node.namesUnsigned("output_dtype");
  if (!element.isInteger(8) && !element.isInteger(16))
    b.fail("the result's type must be int8, uint8, int16 or uint16");
  if (!node.hasFloats(1))
    return {};
  Tensor scale = spread(b, node, node[1]);
  if (node.getInt("precision", 0))
    scale = scale.to(node.getElementType("precision"));
  Tensor zero =
      node[2] ? spread(b, node, node.getAs(2, b.getF32Type())) : Tensor();
  return {quantize(node[0].to(scale.getElement()), scale, zero, element,
                   *node.yieldsUnsigned)};
}

/// Describes the inputs of DequantizeLinear, if whole blocks of a static axis
/// have a scale each.
static std::optional<BlockWeights> findWholeBlocks(const Node &node) {
  int64_t rank = node[0].getRank(), block = node.getInt("block_size", 0);
  if (block <= 0 || rank == 0 || rank == kMaxRank ||
      node[1].getRank() != rank || (node[2] && node[2].getRank() != rank))
    return std::nullopt;
  int64_t axis = node.getAxis(rank, 1).value_or(0),
          extent = node[0].getShape()[axis].getConstant().value_or(0);
  auto fits = [&](Tensor perBlock) {
    return !perBlock || perBlock.getShape()[axis].is(extent / block);
  };
  if (extent == 0 || extent % block != 0 || !fits(node[1]) || !fits(node[2]))
    return std::nullopt;
  return BlockWeights{node[0], node.isUnsigned(0), node[1], node[2], axis,
                      block};
}

static Outputs convertDequantizeLinear(TensorBuilder &b, const Node &node) {
  if (!node.hasFloats(1))
    return {};
  if (std::optional<BlockWeights> blocks = findWholeBlocks(node))
    return {blocks->dequantize(node.getInt("output_dtype", 0)
                                   ? node.getElementType("output_dtype")
                                   : node[1].getElement())};
  Type wide = getAccumulatorType(node[1].getElement());
  Tensor y = node[2] && !matchPattern(Value(node[2]), m_Zero())
                 ? node.getAs(0, wide) - spread(b, node, node.getAs(2, wide))
                 : node.getAs(0, wide);
  y = y * spread(b, node, node[1].widen());
  return {y.to(node.getInt("output_dtype", 0)
                   ? node.getElementType("output_dtype")
                   : node[1].getElement())};
}

static Outputs convertDynamicQuantizeLinear(TensorBuilder &, const Node &node) {
  if (!node.hasFloats(0))
    return {};
  node.yieldsUnsigned = true;
  auto [y, scale] = quantizeToRange(node[0]);
  return {y.bytes, scale, y.zero};
}

void importer::addQuantizationConverters(Converters &table) {
  addQuantizedOperatorConverters(table);
  table["DequantizeLinear"] = {2, convertDequantizeLinear};
  table["DynamicQuantizeLinear"] = {1, convertDynamicQuantizeLinear};
  table["MatMulInteger"] = {2, convertMatMulInteger};
  table["QuantizeLinear"] = {2, convertQuantizeLinear};
}
