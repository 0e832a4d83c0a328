//===- Normalization.cpp - ONNX's softmax and norms -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Normalization.h"
#include "Layers/Windows.h"
#include "Onnx/Node.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

template <bool TakesLog>
static Outputs convertSoftmax(TensorBuilder &, const Node &node) {
  // Before opset 13, it treats all axes from the given one on as one.
  bool flattens = node.opset < 13;
  int64_t rank = node[0].getRank();
  std::optional<int64_t> axis = node.getAxis(rank, flattens ? 1 : -1);
  if (!axis || !node.hasFloats(0))
    return {};
  Tensor x = node[0].widen();
  int64_t end = flattens ? rank : *axis + 1;
  return {(TakesLog ? logSoftmax(x, *axis, end) : softmax(x, *axis, end))
              .to(node[0].getElement())};
}

static double getEpsilon(const Node &node) {
  constexpr double kDefaultEpsilon = 1e-5F;
  return node.getFloat("epsilon", kDefaultEpsilon);
}

static Outputs convertLayerNormalization(TensorBuilder &b, const Node &node) {
  Shape shape = node[0].getShape();
  std::optional<int64_t> axis = node.getAxis(llvm::size(shape), -1);
  if (!axis || !node.hasFloats(0))
    return {};
  auto [y, center, scale] =
      standardize(node[0].widen(), *axis, getEpsilon(node));
  y = y.to(node[0].getElement()) * node[1].broadcast(shape);
  Type stashed = node.has("stash_type") ? node.getElementType("stash_type")
                                        : b.getF32Type();
  return {node[2] ? y + node[2].broadcast(shape) : y, center.to(stashed),
          scale.to(stashed)};
}

static Outputs convertRMSNormalization(TensorBuilder &, const Node &node) {
  std::optional<int64_t> axis = node.getAxis(node[0].getRank(), -1);
  if (!axis || !node.hasFloats(0))
    return {};
  return {normalizeRms(node[0].widen(), *axis, getEpsilon(node))
              .to(node[1].getElement()) *
          node[1].broadcast(node[0].getShape())};
}

/// An input with a number for each channel of an image, ready to be broadcast
/// to that.
static Tensor getPerChannel(const Node &node, size_t input, Tensor image) {
  return node[input]
      .to(image.getElement())
      .reshape(image.getShape()[1])
      .along(1, image.getRank());
}

static Outputs convertBatchNormalization(TensorBuilder &b, const Node &node) {
  constexpr double kDefaultMomentum = 0.9F;
  if (!node.getInt("spatial", 1))
    b.fail("attribute 'spatial' is supported only as 1");
  if (!node.hasFloats(0) || !node.hasRank(0, 2, kMaxRank))
    return {};
  Tensor x = node[0].widen();
  auto get = [&](size_t input) { return getPerChannel(node, input, x); };
  auto normalize = [&](Tensor center, Tensor variance) {
    Tensor scale = get(1) * inverseDeviation(variance, getEpsilon(node));
    return ((x - center) * scale + get(2)).to(node[0].getElement());
  };
  if (!node.getInt("training_mode", 0))
    return {normalize(get(3), get(4))};

  auto average = [](Tensor terms) {
    return mean(mean(terms, 2, terms.getRank()), 0, 1);
  };
  auto update = [&](size_t input, Tensor current) {
    double momentum = node.getFloat("momentum", kDefaultMomentum);
    return (get(input) * momentum + current * (1 - momentum))
        .flatten()
        .to(node[input].getElement());
  };
  Tensor center = average(x), deviation = x - center,
         variance = average(deviation * deviation);
  return {normalize(center, variance), update(3, center), update(4, variance)};
}

static Outputs convertLpNormalization(TensorBuilder &, const Node &node) {
  std::optional<int64_t> axis = node.getAxis(node[0].getRank(), -1);
  if (!axis || !node.hasFloats(0))
    return {};
  Tensor x = node[0].widen();
  Tensor norm = takeNorm(x, node.getInt("p", 2), [&](Tensor terms) {
    return terms.reduce(arith::AtomicRMWKind::addf, *axis, *axis + 1);
  });
  return {(x / norm).unless(norm.equals(0), 0).to(node[0].getElement())};
}

static Outputs convertLRN(TensorBuilder &b, const Node &node) {
  constexpr double kDefaultAlpha = 1e-4F, kDefaultBeta = 0.75;
  int64_t size = node.getInt("size");
  if (size < 1 || size > INT32_MAX)
    b.fail("attribute 'size' must be positive");
  if (!node.hasFloats(0) || !node.hasRank(0, 2, kMaxRank))
    return {};
  // The window slides over the channels, so those trade places with the pixels.
  Tensor x = node[0].widen();
  Shape shape = x.getShape();
  Extent pixels = b.getPool().product(ArrayRef(shape).drop_front(2));
  WindowAxis window{b.constant(size), 1, 1, b.constant((size - 1) / 2),
                    b.constant(size / 2)};
  Tensor sums =
      poolSum(
          (x * x).reshape({shape[0], shape[1], pixels}).transpose({0, 2, 1}),
          window, /*roundsUp=*/false)
          .transpose({0, 2, 1})
          .reshape(shape);
  double weight =
      node.getFloat("alpha", kDefaultAlpha) / static_cast<double>(size);
  return {(x / (sums * weight + node.getFloat("bias", 1))
                   .raise(node.getFloat("beta", kDefaultBeta)))
              .to(node[0].getElement())};
}

static Outputs convertInstanceNormalization(TensorBuilder &, const Node &node) {
  if (!node.hasFloats(0) || !node.hasRank(0, 3, kMaxRank))
    return {};
  Tensor y = standardize(node[0].widen(), 2, getEpsilon(node)).values;
  return {(y * getPerChannel(node, 1, y) + getPerChannel(node, 2, y))
              .to(node[0].getElement())};
}

static Outputs convertGroupNormalization(TensorBuilder &b, const Node &node) {
  Extent groups = b.constant(node.getInt("num_groups"));
  b.require(gt(groups, 0), "attribute 'num_groups' must be positive");
  if (!node.hasFloats(0) || !node.hasRank(0, 2, kMaxRank))
    return {};
  Tensor y = standardizeGroups(node[0].widen(), groups, getEpsilon(node));
  Node perChannel = node;
  // Before opset 21, the channels of a group share their scale and bias.
  for (size_t input = 1; input < 3 && node.opset < 21; ++input)
    perChannel.inputs[input] =
        node[input].along(0, 2).broadcast({groups, y.getShape()[1] / groups});
  return {
      (y * getPerChannel(perChannel, 1, y) + getPerChannel(perChannel, 2, y))
          .to(node[0].getElement())};
}

void importer::addNormalizationConverters(Converters &table) {
  table["BatchNormalization"] = {5, convertBatchNormalization};
  table["GroupNormalization"] = {3, convertGroupNormalization};
  table["InstanceNormalization"] = {3, convertInstanceNormalization};
  table["LRN"] = {1, convertLRN, /*firstOpset=*/1};
  table["LayerNormalization"] = {2, convertLayerNormalization};
  table["LogSoftmax"] = {1, convertSoftmax</*TakesLog=*/true>};
  table["LpNormalization"] = {1, convertLpNormalization, /*firstOpset=*/1};
  table["RMSNormalization"] = {2, convertRMSNormalization};
  table["Softmax"] = {1, convertSoftmax</*TakesLog=*/false>};
}
