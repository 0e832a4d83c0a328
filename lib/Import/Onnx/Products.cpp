//===- Products.cpp - ONNX's products -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Products.h"
#include "Algebra/Equation.h"
#include "Layers/BlockWeights.h"
#include "Layers/Determinant.h"
#include "Layers/Indexing.h"
#include "Layers/RoundedRows.h"
#include "Onnx/Node.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

static Outputs convertEinsum(TensorBuilder &b, const Node &node) {
  StringRef text = node.getString("equation", "");
  Result<Equation> equation =
      Equation::parse(text, llvm::map_to_vector(node.inputs, b.getRank));
  if (!equation) {
    b.fail(equation.getError().message);
    return {};
  }
  return {b.einsum(text, node.inputs, llvm::size(equation->output))};
}

static Outputs convertMatMul(TensorBuilder &, const Node &node) {
  return {multiplyMatrices(node[0], node[1])};
}

static Outputs convertGemm(TensorBuilder &b, const Node &node) {
  // From opset 29 on, the first factor may have any batch.
  if (!node.hasRank(0, node.opset < 29 ? 2 : 1,
                    node.opset < 29 ? 2 : kMaxRank) ||
      !node.hasRank(1, 2, 2))
    return {};
  // Halves are rounded once, after the scales and the bias.
  auto getFactor = [&](size_t input, StringRef transposes) {
    auto axes = llvm::to_vector(llvm::seq(node[input].getRank()));
    if (!node.getInt(transposes, 0) || axes.size() < 2)
      return node[input].widen();
    std::swap(axes.back(), axes.end()[-2]);
    return node[input].transpose(axes).widen();
  };
  auto toFloat = [&](Tensor tensor) {
    return tensor.like(b.toFloat(tensor, node.isUnsigned(0)));
  };
  auto scale = [&](Tensor tensor, StringRef name) {
    double factor = node.getFloat(name, 1);
    return factor == 1 ? tensor : toFloat(tensor) * factor;
  };
  Tensor lhs = getFactor(0, "transA"),
         product =
             scale(multiplyMatrices(lhs, getFactor(1, "transB")), "alpha");
  if (node[2] && node.getFloat("beta", 1) != 0) {
    Tensor bias = scale(node[2].widen(), "beta").broadcast(product.getShape());
    product = isFloat(product) == isFloat(bias)
                  ? product + bias
                  : toFloat(product) + toFloat(bias);
  }
  return {b.convert(product, node[0].getElement(), node.isUnsigned(0))};
}

static Outputs convertDet(TensorBuilder &, const Node &node) {
  if (!node.hasFloats(0) || !node.hasRank(0, 2, kMaxRank))
    return {};
  return {determinant(node[0].widen()).to(node[0].getElement())};
}

/// The inputs of MatMulNBits.
enum NBitsInput : uint8_t { kRows, kWeights, kScales, kZeros, kGroups, kBias };

/// Reads `count` unsigned integers for each of MatMulNBits' columns. Those of a
/// column start a new byte.
static Tensor readIntegers(TensorBuilder &b, const Node &node, NBitsInput input,
                           int64_t count) {
  int64_t bits = node.getInt("bits", 4), columns = node.getInt("N"),
          bytes = llvm::divideCeilSigned(count * bits, CHAR_BIT);
  if (!node.isUnsigned(input))
    b.fail("input " + Twine(static_cast<int>(input)) + " must be uint8");
  Extent given = b.getPool().product(node[input].getShape());
  b.require(eq(given, columns * bytes), "input ", int64_t(input), " must have ",
            columns * bytes, " bytes, but has ", given);
  if (b.hasFailed())
    return {};
  Shape shape{b.constant(columns), b.constant(bytes * CHAR_BIT / bits)};
  if (bits == CHAR_BIT)
    return node[input].reshape(shape);
  Tensor bytesInRows = node[input];
  if (!given.getConstant())
    bytesInRows = bytesInRows.reshape(b.constant(columns * bytes));
  Tensor all = unpackIntegers(bytesInRows, bits, /*isUnsigned=*/true, shape);
  return shape.back().is(count) ? all : slice(all, 1, 0, count);
}

/// The `accuracy_level` that allows rows of bytes. At any other they stay
/// exact.
constexpr int64_t kByteAccuracy = 4;

static Outputs convertMatMulNBits(TensorBuilder &b, const Node &node) {
  int64_t depth = node.getInt("K"), columns = node.getInt("N"),
          bits = node.getInt("bits", 4), block = node.getInt("block_size");
  if (!llvm::is_contained({2, 4, 8}, bits))
    b.fail("attribute 'bits' must be 2, 4 or 8");
  // The limit keeps the counts of bits below from overflowing.
  for (int64_t size : {depth, columns, block})
    if (size <= 0 || !llvm::isUInt<28>(size))
      b.fail("attributes 'K', 'N' and 'block_size' must be positive, and less "
             "than 2^28");
  if (!b.hasFailed() && block * bits % CHAR_BIT != 0)
    b.fail("a block must fill whole bytes");
  if (node[kGroups] || node.getInt("weight_prepacked", 0))
    b.fail("input 'g_idx' and attribute 'weight_prepacked' are not supported");
  if (!node.hasRank(kRows, 1, kMaxRank) || !node.hasFloats(kRows) ||
      !node.hasFloats(kScales) || !node.hasFloats(kBias))
    return {};
  Tensor rows = node[kRows].widen();
  b.require(eq(rows.getShape().back(), depth), "cannot multiply ",
            rows.getShape().back(), " columns by ", depth, " rows");

  int64_t blocks = llvm::divideCeilSigned(depth, block);
  Shape perBlock{b.constant(columns), b.constant(blocks)};
  Tensor integers = readIntegers(b, node, kWeights, blocks * block),
         scales = node[kScales].reshape(perBlock),
         zeros = !node[kZeros] ? scales.like(1 << (bits - 1))
                 : isFloat(node[kZeros])
                     ? node[kZeros].reshape(perBlock)
                     : readIntegers(b, node, kZeros, blocks);
  if (b.hasFailed())
    return {};
  // The last block is stored whole, and its spare weights meet zeros.
  if (blocks * block > depth) {
    Shape starts(rows.getRank(), b.constant(0)), ends = starts;
    ends.back() = b.constant(blocks * block - depth);
    rows = pad(rows, starts, ends, rows.like(0));
  }
  Tensor product;
  // ONNX Runtime does not round the rows either if zero points are floats.
  if (StoredBlocks stored{node[kWeights], scales, zeros, bits, block};
      node.getInt("accuracy_level", 0) == kByteAccuracy &&
      stored.fillsWords() && rows.getElement().isF32() &&
      !(node[kZeros] && isFloat(node[kZeros]))) {
    product = multiplyRoundedRows(rows, stored);
  } else {
    Tensor weights = BlockWeights{integers,   /*isUnsigned=*/true,
                                  scales,     zeros,
                                  /*axis=*/1, block}
                         .dequantize(rows.getElement());
    product = multiplyMatrices(rows, weights.transpose({1, 0}));
  }
  if (node[kBias])
    product = product +
              node[kBias].reshape(b.constant(columns)).to(product.getElement());
  return {product.to(node[kRows].getElement())};
}

void importer::addProductConverters(Converters &table) {
  table["Det"] = {1, convertDet};
  table["Einsum"] = {Converter::kVariadic, convertEinsum};
  table["Gemm"] = {2, convertGemm};
  table["MatMul"] = {2, convertMatMul};
  table["com.microsoft.MatMulNBits"] = {3, convertMatMulNBits};
}
