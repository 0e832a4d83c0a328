//===- Activations.cpp - ONNX's activations -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Activations.h"
#include "Onnx/Node.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

static Outputs convertClip(TensorBuilder &, const Node &node) {
  Tensor x = node[0];
  if (node.opset < 11 && !node.hasFloats(0))
    return {};
  if (node.opset < 11)
    return {x.atLeast(node.getFloat("min", -INFINITY))
                .atMost(node.getFloat("max", INFINITY))};
  x = node[1] ? x.atLeast(node[1]) : x;
  return {node[2] ? x.atMost(node[2]) : x};
}

static Outputs convertRelu(TensorBuilder &, const Node &node) {
  return {node.isUnsigned(0) ? node[0] : node[0].atLeast(0)};
}

static Outputs convertPRelu(TensorBuilder &, const Node &node) {
  if (node.isUnsigned(0))
    return {node[0]};
  return {leakyRelu(node[0], node[1].broadcast(node[0].getShape()))};
}

static Outputs convertSign(TensorBuilder &, const Node &node) {
  Tensor x = node[0];
  return {node.isUnsigned(0) ? x.like(1).unless(x.equals(0), 0) : sign(x)};
}

/// Halves are rounded once, after all steps of the function.
template <Tensor (*Function)(const Node &, Tensor)>
static Outputs convertWidened(TensorBuilder &, const Node &node) {
  if (!node.hasFloats(0))
    return {};
  return {Function(node, node[0].widen()).to(node[0].getElement())};
}

static Tensor getElu(const Node &node, Tensor x) {
  return elu(x, node.getFloat("alpha", 1));
}

static Tensor getGelu(const Node &node, Tensor x) {
  return gelu(x, node.getChoice("approximate", {"none", "tanh"}) == "tanh");
}

static Tensor getGeGLU(const Node &node, Tensor x) {
  return getGelu(node, x) * node[1].widen();
}

static Tensor getHardSigmoid(const Node &node, Tensor x) {
  return hardSigmoid(x, node.getFloat("alpha", 0.2F),
                     node.getFloat("beta", 0.5));
}

static Tensor getHardSwish(const Node &, Tensor x) {
  return x * hardSigmoid(x, 1.0 / 6, 0.5);
}

static Tensor getLeakyRelu(const Node &node, Tensor x) {
  return leakyRelu(x, x.like(node.getFloat("alpha", 0.01F)));
}

static Tensor getSigmoid(const Node &, Tensor x) { return sigmoid(x); }

static Tensor getSoftplus(const Node &, Tensor x) { return softplus(x); }

void importer::addActivationConverters(Converters &table) {
  table["Clip"] = Converter{1, convertClip}.ordered();
  table["Elu"] = {1, convertWidened<getElu>};
  table["GeGLU"] = {2, convertWidened<getGeGLU>};
  table["Gelu"] = {1, convertWidened<getGelu>};
  table["HardSigmoid"] = {1, convertWidened<getHardSigmoid>};
  table["HardSwish"] = {1, convertWidened<getHardSwish>};
  table["LeakyRelu"] = {1, convertWidened<getLeakyRelu>};
  table["PRelu"] = {2, convertPRelu};
  table["Relu"] = {1, convertRelu};
  table["Sigmoid"] = {1, convertWidened<getSigmoid>};
  table["Sign"] = {1, convertSign};
  table["Softplus"] = {1, convertWidened<getSoftplus>};
}
