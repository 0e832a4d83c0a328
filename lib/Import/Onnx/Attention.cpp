//===- Attention.cpp - ONNX's attention and rotary embedding --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Attention.h"
#include "Layers/Indexing.h"
#include "Layers/Normalization.h"
#include "Onnx/Node.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

namespace {
enum AttentionInput : uint8_t {
  kQuery,
  kKey,
  kValue,
  kMask,
  kPastKey,
  kPastValue,
  kLengths
};
} // namespace

/// Sets the scores of the keys that a query may not see to minus infinity, and
/// adds any mask of floats.
static Tensor applyMasks(TensorBuilder &b, const Node &node, Tensor scores,
                         Extent numKeys) {
  Shape shape = scores.getShape();
  if (Tensor mask = node[kMask]; mask && node.hasRank(kMask, 0, 4)) {
    bool isBoolean = mask.getElement().isInteger(1);
    if (!isBoolean)
      mask = mask.to(scores.getElement());
    // From opset 24 on, a mask that is too short hides the remaining keys.
    // Before, its last axis broadcasts like the others.
    if (node.opset >= 24 && mask.getRank() > 0) {
      Shape starts(mask.getRank(), b.constant(0)), ends = starts;
      ends.back() = maxOf(shape.back() - mask.getShape().back(), 0);
      mask = pad(mask, starts, ends, mask.like(isBoolean ? 0 : -INFINITY));
    }
    mask = mask.broadcast(shape);
    scores =
        isBoolean ? scores.like(-INFINITY).unless(mask, scores) : scores + mask;
  }
  auto count = [&](Extent extent) {
    return Tensor::iota(b, extent).to(b.getI32Type());
  };
  Tensor keys = count(shape[3]), queries = count(shape[2]).along(2, 4);
  if (node[kPastKey])
    queries = queries + node[kPastKey].getShape()[2];
  if (node[kLengths]) {
    Tensor lengths = node[kLengths]
                         .reshape(shape[0])
                         .atMost(numKeys)
                         .to(b.getI32Type())
                         .along(0, 4);
    scores = scores.unless(keys > lengths - 1, -INFINITY);
    if (!node[kPastKey])
      queries = queries + lengths - shape[2];
  }
  auto getReach = [&](StringRef name) {
    return static_cast<double>(
        std::min<int64_t>(node.getInt(name, -1), INT32_MAX));
  };
  if (double ahead =
          node.getInt("is_causal", 0) ? 0 : getReach("right_window_size");
      ahead >= 0)
    scores = scores.unless(keys - queries > ahead, -INFINITY);
  if (double back = getReach("left_window_size"); back >= 0)
    scores = scores.unless(queries - keys > back, -INFINITY);
  return scores;
}

static Outputs convertAttention(TensorBuilder &b, const Node &node) {
  // The values of `qk_matmul_output_mode` for the scaled products, for the
  // masked ones and for the softmax.
  constexpr int64_t kProducts = 0, kMasked = 2, kShares = 3;
  int64_t rank = node[kQuery].getRank(),
          mode = node.getInt("qk_matmul_output_mode", kProducts);
  if (node.getNumOutputs() > 3 && mode != kProducts && mode != kShares &&
      (mode != kMasked || node.getFloat("softcap", 0) > 0))
    b.fail(
        "attribute 'qk_matmul_output_mode' is supported only as 0 or 3, or "
        "as 2 without 'softcap', since ONNX's releases disagree on the others");
  if (!node.hasFloats(kQuery) || !node.hasRank(kQuery, 3, 4) ||
      !node.hasRank(kKey, rank, rank) || !node.hasRank(kValue, rank, rank) ||
      !node.hasRank(kPastKey, 4, 4) || !node.hasRank(kPastValue, 4, 4))
    return {};
  auto getHeads = [&](size_t input, StringRef count, Tensor past) {
    Tensor heads =
        rank == 3 ? splitHeads(node[input], node.getInt(count)) : node[input];
    return past ? concatenate({past, heads}, 2) : heads;
  };
  Tensor queries = getHeads(kQuery, "q_num_heads", {}).widen(),
         keys = getHeads(kKey, "kv_num_heads", node[kPastKey]),
         values = getHeads(kValue, "kv_num_heads", node[kPastValue]);
  Tensor scale =
      node.has("scale")
          ? queries.like(node.getFloat("scale", 1))
          : inverseDeviation(queries.like(queries.getShape().back()), 0);
  // The keys beyond a short mask are left out, since padding would copy the
  // mask.
  Extent numKeys = keys.getShape()[2];
  Tensor seenKeys = keys, seenValues = values;
  if (node.opset >= 24 && node[kMask] && node[kMask].getRank() > 0 &&
      node.getNumOutputs() <= 3) {
    Extent width = node[kMask].getShape().back();
    b.require(le(width, numKeys) & eq(values.getShape()[2], numKeys),
              "there are ", numKeys, " keys, but ", values.getShape()[2],
              " values and a mask for ", width);
    seenKeys = slice(keys, 2, 0, width);
    seenValues = slice(values, 2, 0, width);
  }
  Tensor products =
             multiplyByGroup(
                 queries,
                 seenKeys.to(queries.getElement()).transpose({0, 1, 3, 2})) *
             scale,
         scores = products;
  if (double cap = node.getFloat("softcap", 0); cap > 0)
    scores = (scores / cap).apply<math::TanhOp>() * cap;
  scores = applyMasks(b, node, scores, numKeys);
  Tensor shares = softmax(scores, 3, 4, /*zeroesEmptyRows=*/true);
  Type element = node[kQuery].getElement();
  Tensor y =
      multiplyByGroup(shares, seenValues.to(shares.getElement())).to(element);
  return {rank == 3 ? joinHeads(y) : y, keys, values,
          (mode == kShares   ? shares
           : mode == kMasked ? scores
                             : products)
              .to(element)};
}

static Outputs convertRotaryEmbedding(TensorBuilder &b, const Node &node) {
  int64_t tableRank = node[3] ? 2 : 3;
  if (!node.hasFloats(0) || !node.hasRank(0, 3, 4) ||
      !node.hasRank(1, tableRank, tableRank) ||
      !node.hasRank(2, tableRank, tableRank) || !node.hasRank(3, 2, 2))
    return {};
  bool isJoined = node[0].getRank() == 3;
  Tensor x = isJoined ? splitHeads(node[0], node.getInt("num_heads")) : node[0];
  int64_t rotated = node.getInt("rotary_embedding_dim", 0);
  Extent pairs = (rotated > 0 ? b.constant(rotated) : x.getShape().back()) / 2;
  auto getAngles = [&](Tensor table) {
    if (node[3])
      table =
          gather(table, resolveIndices(node[3], table.getShape().front()), 0);
    Shape shape = table.getShape();
    b.require(eq(shape[2], pairs), "the tables must have ", pairs,
              " angles, but have ", shape[2]);
    return table.reshape({shape[0], b.constant(1), shape[1], pairs});
  };
  Tensor y = rotate(x, getAngles(node[1]), getAngles(node[2]),
                    node.getInt("interleaved", 0));
  return {isJoined ? joinHeads(y) : y};
}

void importer::addAttentionConverters(Converters &table) {
  table["Attention"] = {3, convertAttention};
  table["RotaryEmbedding"] = {3, convertRotaryEmbedding};
}
