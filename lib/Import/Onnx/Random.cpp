//===- Random.cpp - Operators that draw random numbers --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Random.h"
#include "Onnx/Node.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

static RandomStream readStream(TensorBuilder &b, const Node &node) {
  std::optional<float> seed;
  if (node.has("seed"))
    seed = static_cast<float>(node.getFloat("seed", 0));
  return node.random->getStream(b, seed);
}

static Type readDrawnType(const Node &node, Type otherwise) {
  node.yieldsUnsigned = node.has("dtype") && node.namesUnsigned("dtype");
  return node.has("dtype") ? node.getElementType("dtype") : otherwise;
}

/// With `IsLike`, the input gives the shape and the default element type.
template <bool IsNormal, bool IsLike>
static Outputs convertRandom(TensorBuilder &b, const Node &node) {
  Type element =
      readDrawnType(node, IsLike ? node[0].getElement() : b.getF32Type());
  if (!isa<FloatType>(element))
    b.fail("the result must have a floating-point type");
  if (!IsLike && !node.has("shape"))
    b.fail("attribute 'shape' is missing");
  Shape shape =
      IsLike ? node[0].getShape()
             : llvm::map_to_vector<4>(node.getInts("shape"), [&](int64_t size) {
                 return b.constant(size);
               });
  if (b.hasFailed())
    return {};
  RandomStream stream = readStream(b, node);
  if (IsNormal)
    return {(drawNormal(b, stream, shape, element) * node.getFloat("scale", 1) +
             node.getFloat("mean", 0))
                .to(element)};
  double low = node.getFloat("low", 0), high = node.getFloat("high", 1);
  Tensor draws =
      (drawUniform(b, stream, shape, element) * (high - low) + low).to(element);
  // Rounding may carry a draw to the end of the interval, which is excluded.
  return {draws.unless(draws.equals(high), low)};
}

static Outputs convertBernoulli(TensorBuilder &b, const Node &node) {
  if (!node.hasFloats(0))
    return {};
  Tensor chances = node[0].widen();
  Tensor draws = drawUniform(b, readStream(b, node), chances.getShape(),
                             chances.getElement());
  return {(draws < chances).to(readDrawnType(node, node[0].getElement()))};
}

static Outputs convertMultinomial(TensorBuilder &b, const Node &node) {
  Type element = readDrawnType(node, b.getI32Type());
  int64_t count = node.getInt("sample_size", 1);
  if (!element.isInteger(32) && !element.isInteger(64))
    b.fail("the result must be int32 or int64");
  if (count < 1)
    b.fail("attribute 'sample_size' must be positive");
  if (!node.hasFloats(0) || !node.hasRank(0, 2, 2))
    return {};
  return {
      drawClasses(readStream(b, node), node[0], b.constant(count)).to(element)};
}

void importer::addRandomConverters(Converters &table) {
  table["Bernoulli"] = {1, convertBernoulli};
  table["Multinomial"] = {1, convertMultinomial};
  table["RandomNormal"] = {0, convertRandom<true, false>};
  table["RandomNormalLike"] = {1, convertRandom<true, true>};
  table["RandomUniform"] = {0, convertRandom<false, false>};
  table["RandomUniformLike"] = {1, convertRandom<false, true>};
}
