//===- Products.cpp - Operators that are einsums --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Node.h"
#include "Support/Equation.h"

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

/// An einsum would let an extent of 1 broadcast.
static void requireSameDepth(TensorBuilder &b, Extent lhs, Extent rhs) {
  b.require(eq(lhs, rhs), "cannot multiply ", lhs, " columns by ", rhs,
            " rows");
}

static Outputs convertMatMul(TensorBuilder &b, const Node &node) {
  Shape lhs = b.getShape(node[0]), rhs = b.getShape(node[1]);
  if (lhs.empty() || rhs.empty()) {
    b.fail("cannot multiply a tensor of rank 0");
    return {};
  }
  std::string rows = lhs.size() > 1 ? "m" : "",
              columns = rhs.size() > 1 ? "n" : "";
  requireSameDepth(b, lhs.back(), rhs[rhs.size() - 1 - columns.size()]);
  Shape batch = b.getCommonShape(ArrayRef(lhs).drop_back(1 + rows.size()),
                                 ArrayRef(rhs).drop_back(1 + columns.size()));
  return {b.einsum(
      "..." + rows + "k,...k" + columns + "->..." + rows + columns,
      {node[0], node[1]},
      static_cast<int64_t>(batch.size() + rows.size() + columns.size()))};
}

static Outputs convertGemm(TensorBuilder &b, const Node &node) {
  Shape lhs = b.getShape(node[0]), rhs = b.getShape(node[1]);
  if (lhs.size() != 2 || rhs.size() != 2) {
    b.fail("both factors must have rank 2");
    return {};
  }
  bool transposesLhs = node.getInt("transA", 0),
       transposesRhs = node.getInt("transB", 0);
  requireSameDepth(b, lhs[!transposesLhs], rhs[transposesRhs]);
  Value product = b.einsum(std::string(transposesLhs ? "km," : "mk,") +
                               (transposesRhs ? "nk->mn" : "kn->mn"),
                           {node[0], node[1]}, 2);
  auto scale = [&](Value tensor, StringRef name) {
    double factor = node.getFloat(name, 1);
    if (factor == 1)
      return tensor;
    tensor = b.toFloat(tensor);
    return b.apply<arith::MulFOp>(tensor, b.makeSplat(tensor, factor));
  };
  product = scale(product, "alpha");
  if (node[2] && node.getFloat("beta", 1) != 0) {
    Value bias = scale(b.broadcast(node[2], b.getShape(product)), "beta");
    if (isFloat(product) != isFloat(bias))
      std::tie(product, bias) = std::pair(b.toFloat(product), b.toFloat(bias));
    product = b.combine<arith::AddFOp, arith::AddIOp>(product, bias);
  }
  return {b.convert(product, getElementTypeOrSelf(node[0]))};
}

void importer::addProductConverters(Converters &table) {
  table["Einsum"] = {Converter::kVariadic, convertEinsum};
  table["Gemm"] = {2, convertGemm};
  table["MatMul"] = {2, convertMatMul};
}
