//===- Products.cpp - ONNX's products -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Products.h"
#include "Algebra/Equation.h"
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
  auto scale = [&](Tensor tensor, StringRef name) {
    double factor = node.getFloat(name, 1);
    return factor == 1 ? tensor : tensor.like(b.toFloat(tensor)) * factor;
  };
  Tensor lhs = getFactor(0, "transA"),
         product =
             scale(multiplyMatrices(lhs, getFactor(1, "transB")), "alpha");
  if (node[2] && node.getFloat("beta", 1) != 0) {
    Tensor bias = scale(node[2].widen(), "beta").broadcast(product.getShape());
    product = isFloat(product) == isFloat(bias)
                  ? product + bias
                  : product.like(b.toFloat(product)) + b.toFloat(bias);
  }
  return {product.to(node[0].getElement())};
}

void importer::addProductConverters(Converters &table) {
  table["Einsum"] = {Converter::kVariadic, convertEinsum};
  table["Gemm"] = {2, convertGemm};
  table["MatMul"] = {2, convertMatMul};
}
