//===- FusedLayers.cpp - ONNX Runtime's own layers ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// ONNX Runtime's optimizer joins a few standard operators into one of these, to
// spare passes over memory. They are taken apart again here, since the compiler
// decides what to fuse.
//
//===----------------------------------------------------------------------===//

#include "Layers/Activations.h"
#include "Layers/BlockWeights.h"
#include "Layers/Indexing.h"
#include "Layers/Normalization.h"
#include "Layers/Products.h"
#include "Onnx/Node.h"
#include "Onnx/QuantizedOperators.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

/// A list with a number for each index of the last axis of `x`, in its type.
static Tensor getPerFeature(Tensor list, Tensor x) {
  return list.reshape(x.getShape().back()).to(x.getElement());
}

/// Adds such a list, if there is one.
static Tensor addPerFeature(Tensor x, Tensor list) {
  return list ? x + getPerFeature(list, x) : x;
}

// Normalizations

/// The default `epsilon` of the layers that ONNX Runtime made for BERT.
constexpr double kBertEpsilon = 1e-12F;

/// Like `standardize`, but takes the mean to be 0.
static Standardized standardizeAroundZero(Tensor x, int64_t first,
                                          double epsilon) {
  Tensor scale = inverseDeviation(mean(x * x, first, x.getRank()), epsilon);
  return {x * scale, x.like(0).broadcast(scale.getShape()), scale};
}

static Outputs convertSimplifiedNorm(TensorBuilder &b, const Node &node) {
  constexpr double kDefaultEpsilon = 1e-5F;
  node.refuseInputs(2, {});
  node.refuseOtherAttributes({"axis", "epsilon", "stash_type"});
  std::optional<int64_t> axis = node.getAxis(node[0].getRank(), -1);
  if (!axis || !node.hasFloats(0) || !node.hasFloats(1))
    return {};
  Tensor x = node[0].widen();
  Standardized y = standardizeAroundZero(
      x, *axis, node.getFloat("epsilon", kDefaultEpsilon));
  Type stashed = node.has("stash_type") ? node.getElementType("stash_type")
                                        : b.getF32Type();
  return {(y.values * node[1].to(x.getElement()).broadcast(x.getShape()))
              .to(node[1].getElement()),
          y.inverseDeviation.to(stashed)};
}

/// The inputs are the two terms, the gain, a shift unless `IsSimplified`, and a
/// bias of the sum.
template <bool IsSimplified>
static Outputs convertSkipNorm(TensorBuilder &b, const Node &node) {
  constexpr size_t kSumBias = IsSimplified ? 3 : 4;
  node.refuseInputs(kSumBias + 1, {});
  node.refuseOtherAttributes({"epsilon"});
  if (!node.hasFloats(0) || !node.hasRank(0, 2, 3))
    return {};
  Tensor x = node[0].widen(), sum = addPerFeature(x, node[kSumBias]) +
                                    node[1].widen().broadcast(x.getShape());
  auto [y, center, scale] =
      (IsSimplified ? standardizeAroundZero : standardize)(
          sum, x.getRank() - 1, node.getFloat("epsilon", kBertEpsilon));
  y = addPerFeature(y * getPerFeature(node[2], y),
                    IsSimplified ? Tensor() : node[3]);
  Type element = node[0].getElement();
  return {y.to(element), center.to(b.getF32Type()), scale.to(b.getF32Type()),
          sum.to(element)};
}

static Outputs convertEmbedNorm(TensorBuilder &b, const Node &node) {
  enum : uint8_t {
    kWordIds,
    kSegmentIds,
    kWordTable,
    kPositionTable,
    kSegmentTable,
    kGain,
    kShift,
    kTokenMask,
    kGivenPositions
  };
  node.refuseInputs(kGivenPositions + 1, {});
  node.refuseOtherAttributes({"epsilon", "mask_index_type"});
  node.requireInputs({kWordTable, kPositionTable, kGain, kShift});
  if (!node[kSegmentIds] != !node[kSegmentTable])
    b.fail("inputs 'segment_ids' and 'segment_embedding' must be given "
           "together");
  for (size_t input : {kWordIds, kSegmentIds, kWordTable, kPositionTable,
                       kSegmentTable, kTokenMask, kGivenPositions})
    node.hasRank(input, 2, 2);
  if (!node.hasFloats(kWordTable))
    return {};
  auto lookUp = [&](size_t table, size_t ids) {
    return gather(node[table],
                  resolveIndices(node[ids], node[table].getShape()[0]), 0)
        .widen();
  };
  Tensor sum = lookUp(kWordTable, kWordIds);
  Shape shape = sum.getShape();
  if (node[kGivenPositions]) {
    sum = sum + lookUp(kPositionTable, kGivenPositions).broadcast(shape);
  } else {
    Extent rows = node[kPositionTable].getShape()[0];
    b.require(le(shape[1], rows), "there are ", shape[1],
              " tokens, but embeddings for only ", rows, " positions");
    sum = sum +
          slice(node[kPositionTable], 0, 0, shape[1]).widen().broadcast(shape);
  }
  if (node[kSegmentIds])
    sum = sum + lookUp(kSegmentTable, kSegmentIds).broadcast(shape);
  Tensor y = standardize(sum, 2, node.getFloat("epsilon", kBertEpsilon)).values;
  y = addPerFeature(y * getPerFeature(node[kGain], y), node[kShift]);

  Tensor lengths =
      node[kWordIds].to(b.getI32Type()).like(0).broadcast(shape[0]);
  if (Tensor mask = node[kTokenMask])
    lengths = lengths.like(b.convert(mask.equals(1), b.getI32Type(), true))
                  .reduce(arith::AtomicRMWKind::addi, 1, 2)
                  .reshape(shape[0]);
  Type element = node[kWordTable].getElement();
  return {y.to(element), lengths, sum.to(element)};
}

// Activations

template <bool UsesTanh>
static Outputs convertGeluOfSum(TensorBuilder &, const Node &node) {
  node.refuseInputs(2, {});
  node.refuseOtherAttributes({});
  if (!node.hasFloats(0) || !node.hasRank(0, node[1] ? 1 : 0, kMaxRank))
    return {};
  return {gelu(addPerFeature(node[0].widen(), node[1]), UsesTanh)
              .to(node[0].getElement())};
}

static Outputs convertQuickGelu(TensorBuilder &, const Node &node) {
  // The slope with which Hendrycks and Gimpel's sigmoid approximates a Gelu.
  constexpr double kDefaultAlpha = 1.702F;
  node.refuseInputs(1, {});
  node.refuseOtherAttributes({"alpha"});
  if (!node.hasFloats(0))
    return {};
  Tensor x = node[0].widen();
  return {(x * sigmoid(x * node.getFloat("alpha", kDefaultAlpha)))
              .to(node[0].getElement())};
}

/// Applies the function that the attribute `activation` names, if any.
static Tensor applyNamedActivation(const Node &node, Tensor x,
                                   ArrayRef<float> parameters) {
  StringRef name =
      node.has("activation")
          ? node.getChoice("activation", {"Clip", "HardSigmoid", "LeakyRelu",
                                          "Relu", "Sigmoid", "Tanh"})
          : "";
  size_t count = name == "Clip" || name == "HardSigmoid" ? 2
                 : name == "LeakyRelu"                   ? 1
                                                         : 0;
  if (parameters.size() < count) {
    x.getBuilder().fail("the activation " + name + " lacks a parameter");
    return x;
  }
  Tensor y = x.widen();
  if (name == "Clip")
    y = y.atLeast(parameters[0]).atMost(parameters[1]);
  else if (name == "HardSigmoid")
    y = hardSigmoid(y, parameters[0], parameters[1]);
  else if (name == "LeakyRelu")
    y = leakyRelu(y, y.like(parameters[0]));
  else if (name == "Relu")
    y = y.atLeast(0);
  else if (name == "Sigmoid")
    y = sigmoid(y);
  else if (name == "Tanh")
    y = y.apply<math::TanhOp>();
  return y.to(x.getElement());
}

// Products

static Outputs convertFusedConv(TensorBuilder &b, const Node &node) {
  node.refuseInputs(4, {});
  node.refuseOtherAttributes({"activation", "activation_params", "auto_pad",
                              "dilations", "group", "kernel_shape", "pads",
                              "strides"});
  node.hasFloats(0);
  Tensor y = convertAs("Conv", b, node, {node[0], node[1], node[2]});
  if (!y)
    return {};
  if (node[3])
    y = y + node[3].broadcast(y.getShape());
  return {applyNamedActivation(node, y, node.getFloats("activation_params"))};
}

static Outputs convertFusedGemm(TensorBuilder &b, const Node &node) {
  node.refuseInputs(3, {});
  node.refuseOtherAttributes({"activation", "activation_alpha",
                              "activation_beta", "activation_gamma", "alpha",
                              "beta", "transA", "transB"});
  node.hasFloats(0);
  Tensor y = convertAs("Gemm", b, node, {node[0], node[1], node[2]});
  if (!y)
    return {};
  SmallVector<float> parameters;
  for (StringRef name : {"activation_alpha", "activation_beta"})
    if (node.has(name))
      parameters.push_back(static_cast<float>(node.getFloat(name, 0)));
  return {applyNamedActivation(node, y, parameters)};
}

static Outputs convertFusedMatMul(TensorBuilder &, const Node &node) {
  node.refuseInputs(2, {});
  node.refuseOtherAttributes(
      {"alpha", "transA", "transB", "transBatchA", "transBatchB"});
  if (!node.hasFloats(0))
    return {};
  auto getFactor = [&](size_t input, StringRef ofBatch, StringRef ofMatrix) {
    Tensor x = node[input].widen();
    auto axes = llvm::to_vector(llvm::seq(x.getRank()));
    if (axes.size() < 2)
      return x;
    // The first axis becomes the rows, and the batch moves to the front.
    if (node.getInt(ofBatch, 0))
      std::rotate(axes.begin(), axes.begin() + 1, axes.end() - 1);
    if (node.getInt(ofMatrix, 0))
      std::swap(axes.back(), axes.end()[-2]);
    return llvm::is_sorted(axes) ? x : x.transpose(axes);
  };
  Tensor lhs = getFactor(0, "transBatchA", "transA"),
         y = multiplyMatrices(lhs, getFactor(1, "transBatchB", "transB"));
  if (double alpha = node.getFloat("alpha", 1); alpha != 1)
    y = y * alpha;
  return {y.to(node[0].getElement())};
}

static Outputs convertMatMulIntegerToFloat(TensorBuilder &b, const Node &node) {
  constexpr size_t kScale = 2, kZero = 4, kProductBias = 6;
  node.refuseInputs(kProductBias + 1, {});
  node.refuseOtherAttributes({});
  if (!node.hasFloats(kScale) || !node.hasFloats(kScale + 1) ||
      !node.hasRank(1, 2, kMaxRank))
    return {};
  Tensor y =
      multiplyBytes(readBytes(node, 0, kZero), readBytes(node, 1, kZero + 1),
                    node[kScale] * node[kScale + 1]);
  return b.hasFailed() ? Outputs()
                       : Outputs{addPerFeature(y, node[kProductBias])};
}

static Outputs convertDynamicQuantizeMatMul(TensorBuilder &b,
                                            const Node &node) {
  constexpr size_t kScale = 2, kZero = 3, kProductBias = 4;
  node.refuseInputs(kProductBias + 1, {});
  node.refuseOtherAttributes({});
  if (!node.hasFloats(0) || !node.hasFloats(kScale) ||
      !node.hasRank(1, 2, kMaxRank))
    return {};
  auto [rows, scale] = quantizeToRange(node[0]);
  Tensor y =
      multiplyBytes(rows, readBytes(node, 1, kZero), scale * node[kScale]);
  return b.hasFailed() ? Outputs()
                       : Outputs{addPerFeature(y, node[kProductBias])};
}

// Lookups

/// Describes an input of GatherBlockQuantized whose integers have some shape.
static PackedIntegers getPackedInput(TensorBuilder &b, const Node &node,
                                     size_t input, Shape shape, int64_t bits) {
  Extent wanted = b.getPool().product(shape),
         given = b.getPool().product(node[input].getShape());
  PackedIntegers packed{node[input], bits, /*isUnsigned=*/true, shape};
  if (auto found = node.nibbles.find(input); found != node.nibbles.end()) {
    packed = {{b, found->second.bytes}, 4, found->second.isUnsigned, shape};
  } else {
    if (!node.isUnsigned(input) || !node[input].getElement().isInteger(8))
      b.fail("input " + Twine(input) + " must be int4, uint4 or uint8");
    // Each row starts a new byte.
    int64_t perByte = CHAR_BIT / bits;
    packed.shape.back() = ceilDiv(shape.back(), perByte) * perByte;
    wanted = b.getPool().product(packed.shape) / perByte;
  }
  b.require(eq(given, wanted), "input ", static_cast<int64_t>(input),
            " must have ", wanted, " elements, but has ", given);
  return packed;
}

static Outputs convertGatherBlockQuantized(TensorBuilder &b, const Node &node) {
  constexpr size_t kBlockScales = 2, kBlockZeros = 3;
  constexpr int64_t kDefaultBlock = 128;
  node.refuseInputs(kBlockZeros + 1, {});
  node.refuseOtherAttributes(
      {"bits", "block_size", "gather_axis", "quantize_axis"});
  Shape shape = node[0].getShape();
  auto getAxis = [&](StringRef name, int64_t otherwise) {
    int64_t axis = node.getInt(name, otherwise), rank = llvm::size(shape);
    if (axis < -rank || axis >= rank)
      b.fail("attribute '" + name + "' is out of range");
    return axis < 0 ? axis + rank : axis;
  };
  int64_t axis = getAxis("gather_axis", 0),
          blockAxis = getAxis("quantize_axis", 1),
          bits = node.getInt("bits", 4),
          block = node.getInt("block_size", kDefaultBlock);
  if (!llvm::is_contained({2, 4, 8}, bits))
    b.fail("attribute 'bits' must be 2, 4 or 8");
  if (block <= 0)
    b.fail("attribute 'block_size' must be positive");
  if (!node.hasFloats(kBlockScales))
    return {};
  bool hasNibbles = node.nibbles.contains(0);
  if (!hasNibbles)
    shape.back() = shape.back() * (CHAR_BIT / bits);
  Shape perBlock = shape;
  perBlock[blockAxis] = ceilDiv(shape[blockAxis], block);
  Tensor indices = resolveIndices(node[1], shape[axis]),
         scales = node[kBlockScales].reshape(b.getPool().product(perBlock));
  PackedIntegers weights = getPackedInput(b, node, 0, shape, bits);
  if (b.hasFailed())
    return {};

  // Only the weights that are asked for are unpacked.
  int64_t added = indices.getRank() - 1, rank = llvm::size(shape) + added;
  SmallVector<Tensor> position;
  for (int64_t own : llvm::seq<int64_t>(shape.size()))
    position.push_back(own == axis
                           ? indices.along(axis, rank)
                           : Tensor::iota(b, shape[own])
                                 .along(own + (own > axis) * added, rank));
  Type wide = getAccumulatorType(scales.getElement());
  Tensor y = weights.lookUp(position).to(wide);
  position[blockAxis] = position[blockAxis] / b.constant(block);
  if (node[kBlockZeros])
    y = y - getPackedInput(b, node, kBlockZeros, perBlock, bits)
                .lookUp(position)
                .to(wide);
  else if (!hasNibbles)
    y = y - (1 << (bits - 1));
  return {
      (y * gather(scales, getRowMajorOffsets(perBlock, position), 0).widen())
          .to(scales.getElement())};
}

void importer::addFusedLayerConverters(Converters &table) {
  table["SimplifiedLayerNormalization"] = {2, convertSimplifiedNorm};
  table["com.microsoft.BiasGelu"] = {2, convertGeluOfSum</*UsesTanh=*/false>};
  table["com.microsoft.DynamicQuantizeMatMul"] = {3,
                                                  convertDynamicQuantizeMatMul};
  table["com.microsoft.EmbedLayerNormalization"] = {1, convertEmbedNorm};
  table["com.microsoft.FastGelu"] = {1, convertGeluOfSum</*UsesTanh=*/true>};
  table["com.microsoft.FusedConv"] = {2, convertFusedConv};
  table["com.microsoft.FusedGemm"] = {2, convertFusedGemm};
  table["com.microsoft.FusedMatMul"] = {2, convertFusedMatMul};
  table["com.microsoft.GatherBlockQuantized"] = {3,
                                                 convertGatherBlockQuantized};
  table["com.microsoft.Gelu"] = {1, convertGeluOfSum</*UsesTanh=*/false>};
  table["com.microsoft.MatMulIntegerToFloat"] = {4,
                                                 convertMatMulIntegerToFloat};
  table["com.microsoft.QuickGelu"] = {1, convertQuickGelu};
  table["com.microsoft.SkipLayerNormalization"] = {
      3, convertSkipNorm</*IsSimplified=*/false>};
  table["com.microsoft.SkipSimplifiedLayerNormalization"] = {
      3, convertSkipNorm</*IsSimplified=*/true>};
}
