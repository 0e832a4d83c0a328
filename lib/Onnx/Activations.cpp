//===- Activations.cpp - Converters of activation functions ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Node.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

static Value isLess(TensorBuilder &b, Value lhs, Value rhs) {
  return b.compare(arith::CmpFPredicate::OLT, arith::CmpIPredicate::slt, lhs,
                   rhs);
}

/// Either bound may be null. Keeps NaN, at less cost than `maximumf`.
static Value clamp(TensorBuilder &b, Value x, Value least,
                   Value greatest = {}) {
  if (least)
    x = b.apply<arith::SelectOp>(isLess(b, x, least), least, x);
  return greatest
             ? b.apply<arith::SelectOp>(isLess(b, greatest, x), greatest, x)
             : x;
}

static Value scale(TensorBuilder &b, Value x, double factor) {
  return b.apply<arith::MulFOp>(x, b.makeSplat(x, factor));
}

static Value shift(TensorBuilder &b, Value x, double term) {
  return b.apply<arith::AddFOp>(x, b.makeSplat(x, term));
}

static Value replaceNegatives(TensorBuilder &b, Value x, Value replacement) {
  return b.apply<arith::SelectOp>(isLess(b, x, b.makeSplat(x, 0)), replacement,
                                  x);
}

static Value getRamp(TensorBuilder &b, Value x, double slope, double middle) {
  return clamp(b, shift(b, scale(b, x, slope), middle), b.makeSplat(x, 0),
               b.makeSplat(x, 1));
}

static Outputs convertClip(TensorBuilder &b, const Node &node) {
  return {clamp(b, node[0], node[1], node[2])};
}

static Outputs convertRelu(TensorBuilder &b, const Node &node) {
  return {clamp(b, node[0], b.makeSplat(node[0], 0))};
}

/// Halves are rounded once, after all steps of the function.
template <Value (*Function)(TensorBuilder &, const Node &, Value)>
static Outputs convertWidened(TensorBuilder &b, const Node &node) {
  return {b.convert(Function(b, node, b.widen(node[0])),
                    getElementTypeOrSelf(node[0]))};
}

static Value getElu(TensorBuilder &b, const Node &node, Value x) {
  return replaceNegatives(b, x,
                          scale(b, shift(b, b.apply<math::ExpOp>(x), -1),
                                node.getFloat("alpha", 1)));
}

static Value getGelu(TensorBuilder &b, const Node &node, Value x) {
  constexpr double kCubic = 0.044715;
  Value curve;
  StringRef approximation = node.getString("approximate", "none");
  if (approximation == "tanh") {
    Value cube = b.apply<arith::MulFOp>(b.apply<arith::MulFOp>(x, x), x);
    curve = b.apply<math::TanhOp>(
        scale(b, b.apply<arith::AddFOp>(x, scale(b, cube, kCubic)),
              std::sqrt(2 / llvm::numbers::pi)));
  } else {
    if (approximation != "none")
      b.fail("'" + approximation + "' is no approximation of Gelu");
    curve = b.apply<math::ErfOp>(scale(b, x, llvm::numbers::inv_sqrt2));
  }
  return b.apply<arith::MulFOp>(scale(b, x, 0.5), shift(b, curve, 1));
}

static Value getHardSigmoid(TensorBuilder &b, const Node &node, Value x) {
  return getRamp(b, x, node.getFloat("alpha", 0.2F),
                 node.getFloat("beta", 0.5));
}

static Value getHardSwish(TensorBuilder &b, const Node &, Value x) {
  return b.apply<arith::MulFOp>(x, getRamp(b, x, 1.0 / 6, 0.5));
}

static Value getLeakyRelu(TensorBuilder &b, const Node &node, Value x) {
  return replaceNegatives(b, x, scale(b, x, node.getFloat("alpha", 0.01F)));
}

static Value getSigmoid(TensorBuilder &b, const Node &, Value x) {
  Value decay = b.apply<math::ExpOp>(b.apply<arith::NegFOp>(x));
  return b.apply<arith::DivFOp>(b.makeSplat(x, 1), shift(b, decay, 1));
}

static Value getSoftplus(TensorBuilder &b, const Node &, Value x) {
  Value decay =
      b.apply<math::ExpOp>(b.apply<arith::NegFOp>(b.apply<math::AbsFOp>(x)));
  return b.apply<arith::AddFOp>(clamp(b, x, b.makeSplat(x, 0)),
                                b.apply<math::Log1pOp>(decay));
}

void importer::addActivationConverters(Converters &table) {
  table["Clip"] = {1, convertClip};
  table["Elu"] = {1, convertWidened<getElu>};
  table["Gelu"] = {1, convertWidened<getGelu>};
  table["HardSigmoid"] = {1, convertWidened<getHardSigmoid>};
  table["HardSwish"] = {1, convertWidened<getHardSwish>};
  table["LeakyRelu"] = {1, convertWidened<getLeakyRelu>};
  table["Relu"] = {1, convertRelu};
  table["Sigmoid"] = {1, convertWidened<getSigmoid>};
  table["Softplus"] = {1, convertWidened<getSoftplus>};
}
