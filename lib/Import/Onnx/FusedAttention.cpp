//===- FusedAttention.cpp - ONNX Runtime's own attentions -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// These all spell out the steps of ONNX's Attention, and so run block by block
// as that does. They differ in how they pack their inputs, hide keys, and keep
// a cache.
//
//===----------------------------------------------------------------------===//

#include "Layers/Attention.h"
#include "Layers/Indexing.h"
#include "Layers/Normalization.h"
#include "Layers/Products.h"
#include "Onnx/Node.h"
#include "Onnx/QuantizedOperators.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

static Tensor countInI32(TensorBuilder &b, Extent count) {
  return Tensor::iota(b, count).to(b.getI32Type());
}

/// Checks that an input, if it is present, holds indices or counts.
static bool hasIndices(TensorBuilder &b, const Node &node, size_t input) {
  if (node[input] &&
      (node.isUnsigned(input) || (!node[input].getElement().isInteger(32) &&
                                  !node[input].getElement().isInteger(64))))
    b.fail("input " + Twine(input) + " must be int32 or int64");
  return !b.hasFailed();
}

/// The scaled products of each query with each key. A scale of 0 stands for the
/// default.
static Tensor scoreFusedHeads(const Node &node, Tensor queries, Tensor keys) {
  queries = queries.widen();
  double given = node.getFloat("scale", 0);
  Tensor scale =
      given != 0 ? queries.like(given)
                 : inverseDeviation(queries.like(queries.getShape().back()), 0);
  return multiplyByGroup(
             queries, keys.to(queries.getElement()).transpose({0, 1, 3, 2})) *
         scale;
}

static Tensor mixValues(Tensor shares, Tensor values, Type element) {
  return joinHeads(
      multiplyByGroup(shares, values.to(shares.getElement())).to(element));
}

/// Adds a bias to the scores, if there is one.
static Tensor biasScores(Tensor scores, Tensor bias) {
  return bias ? scores +
                    bias.to(scores.getElement()).broadcast(scores.getShape())
              : scores;
}

/// Cuts the last axis into the queries, the keys and the values.
static std::array<Tensor, 3> splitProjections(Tensor x, Extent ofQueries,
                                              Extent ofKeys, Extent ofValues) {
  int64_t last = x.getRank() - 1;
  Extent width = x.getShape().back();
  x.getBuilder().require(ge(ofQueries, 0) & ge(ofKeys, 0) & ge(ofValues, 0) &
                             eq(ofQueries + ofKeys + ofValues, width),
                         "cannot split ", width, " features into ", ofQueries,
                         " of the queries, ", ofKeys, " of the keys and ",
                         ofValues, " of the values");
  if (x.getBuilder().hasFailed())
    return {x, x, x};
  return {slice(x, last, 0, ofQueries), slice(x, last, ofQueries, ofKeys),
          slice(x, last, ofQueries + ofKeys, ofValues)};
}

// Attention, QAttention and MultiHeadAttention

/// Which keys a mask hides, in a shape that broadcasts to the scores. A list
/// has the end of each sequence, and may go on with the start of each.
static Tensor findPadding(Tensor mask, const Shape &scores) {
  TensorBuilder &b = mask.getBuilder();
  Shape shape = mask.getShape();
  if (shape.size() > 1) {
    shape.insert(shape.begin() + 1, 4 - shape.size(), b.constant(1));
    return mask.reshape(shape) < 1;
  }
  Extent batch = scores[0], count = shape[0];
  b.require(eq(count, batch) | eq(count, batch * 2),
            "a mask of rank 1 must have one or two numbers for each of ", batch,
            " sequences, but has ", count);
  if (b.hasFailed())
    return mask < 1;
  auto spread = [&](Extent first) {
    return slice(mask, 0, first, batch).along(0, 4);
  };
  Tensor keys = Tensor::iota(b, scores[3]).to(mask.getElement()),
         isPastEnd = keys + 1 > spread(b.constant(0));
  if (b.getPool().provesEqual(count, batch))
    return isPastEnd;
  Tensor starts = spread(count - batch);
  return isPastEnd.combine<arith::OrIOp, arith::OrIOp>(
      keys < starts.unless(Tensor::truth(b, eq(count, batch)), 0));
}

namespace {
/// The inputs of an attention that marks the padding of its keys with a mask.
struct PaddedAttention {
  /// These are split into heads.
  Tensor queries, keys, values;
  /// Each of these may be null.
  Tensor mask, bias, pastKeys, pastValues;

  /// Also puts the past before the keys and the values.
  Tensor attend(const Node &node);
};
} // namespace

Tensor PaddedAttention::attend(const Node &node) {
  // What ONNX Runtime adds to the score of a masked key by default.
  constexpr double kMaskedScore = -10000;
  TensorBuilder &b = queries.getBuilder();
  bool isCausal = node.getInt("unidirectional", 0);
  if (Extent count = queries.getShape()[2]; isCausal)
    b.require(eq(count, 1) | eq(count, keys.getShape()[2]),
              "attribute 'unidirectional' needs a query for each new key, but "
              "there are ",
              count, " for ", keys.getShape()[2]);
  if (pastKeys) {
    keys = concatenate({pastKeys, keys}, 2);
    values = concatenate({pastValues, values}, 2);
  }
  Tensor scores = biasScores(scoreFusedHeads(node, queries, keys), bias);
  Shape shape = scores.getShape();
  if (mask)
    scores = biasScores(scores,
                        scores.like(0).unless(
                            findPadding(mask, shape),
                            node.getFloat("mask_filter_value", kMaskedScore)));
  if (isCausal) {
    // The queries are the last tokens.
    Tensor lastSeen =
        countInI32(b, shape[2]).along(2, 4) + (shape[3] - shape[2]);
    scores = scores.unless(countInI32(b, shape[3]) > lastSeen, -INFINITY);
  }
  return mixValues(softmax(scores, 3, 4), values, queries.getElement());
}

/// The rest of an Attention or QAttention, given all three projections of its
/// input. The past and the present hold the keys, and then the values.
static Outputs attendToProjections(TensorBuilder &b, const Node &node,
                                   Tensor projected, size_t maskInput,
                                   size_t pastInput, Tensor bias) {
  node.refuseAttribute("do_rotary", 0);
  node.refuseAttribute("past_present_share_buffer", 0);
  node.refuseOtherAttributes({"do_rotary", "mask_filter_value", "num_heads",
                              "past_present_share_buffer", "qkv_hidden_sizes",
                              "rotary_embedding_dim", "scale",
                              "unidirectional"});
  Shape widths(3, projected.getShape().back() / 3);
  if (node.has("qkv_hidden_sizes"))
    widths = llvm::map_to_vector<4>(
        node.getInts("qkv_hidden_sizes"),
        [&](int64_t width) { return b.constant(width); });
  if (widths.size() != 3)
    b.fail("attribute 'qkv_hidden_sizes' must have 3 entries");
  if (!hasIndices(b, node, maskInput) || !node.hasRank(maskInput, 1, 3) ||
      !node.hasRank(pastInput, 5, 5))
    return {};
  auto [queries, keys, values] =
      splitProjections(projected, widths[0], widths[1], widths[2]);
  int64_t heads = node.getInt("num_heads");
  PaddedAttention attention{splitHeads(queries, heads),
                            splitHeads(keys, heads),
                            splitHeads(values, heads),
                            node[maskInput],
                            bias,
                            {},
                            {}};
  if (Tensor past = node[pastInput]) {
    Shape shape = past.getShape();
    b.require(eq(shape[0], 2),
              "the past must hold keys and values, but has shape ", shape);
    shape.erase(shape.begin());
    attention.pastKeys = slice(past, 0, 0, 1).reshape(shape);
    attention.pastValues = slice(past, 0, 1, 1).reshape(shape);
  }
  Tensor y = attention.attend(node);
  if (node.getNumOutputs() < 2)
    return {y};
  auto stack = [&](Tensor part) {
    Shape shape = part.getShape();
    shape.insert(shape.begin(), b.constant(1));
    return part.reshape(shape);
  };
  return {y, concatenate({stack(attention.keys), stack(attention.values)}, 0)};
}

static Outputs convertProjectingAttention(TensorBuilder &b, const Node &node) {
  constexpr size_t kProjectionBias = 2, kPadding = 3, kPast = 4, kScoreBias = 5;
  node.refuseInputs(6, {"past_sequence_length"});
  if (!node.hasFloats(0) || !node.hasRank(0, 3, 3) || !node.hasRank(1, 2, 2) ||
      !node.hasRank(kScoreBias, 4, 4))
    return {};
  Tensor projected = multiplyMatrices(node[0], node[1]);
  if (Tensor bias = node[kProjectionBias])
    projected = projected + bias.reshape(projected.getShape().back());
  return attendToProjections(b, node, projected, kPadding, kPast,
                             node[kScoreBias]);
}

static Outputs convertQAttention(TensorBuilder &b, const Node &node) {
  constexpr size_t kProjectionBias = 2, kScale = 3, kPadding = 5, kZero = 6,
                   kPast = 8;
  node.refuseInputs(9, {});
  if (!node.hasFloats(kScale) || !node.hasFloats(kScale + 1) ||
      !node.hasRank(0, 3, 3) || !node.hasRank(1, 2, 2))
    return {};
  Tensor product =
      multiplyBytes(readBytes(node, 0, kZero), readBytes(node, 1, kZero + 1),
                    node[kScale].reshape({}) * node[kScale + 1]);
  if (b.hasFailed())
    return {};
  return attendToProjections(
      b, node,
      product + node[kProjectionBias].reshape(product.getShape().back()),
      kPadding, kPast, {});
}

static Outputs convertMultiHeadAttention(TensorBuilder &b, const Node &node) {
  constexpr size_t kProjectionBias = 3, kPadding = 4, kScoreBias = 5, kPast = 6;
  node.refuseInputs(8, {"past_sequence_length", "cache_indirection"});
  node.refuseOtherAttributes(
      {"mask_filter_value", "num_heads", "scale", "unidirectional"});
  if (!node[1] || !node[2])
    b.fail("inputs 'key' and 'value' are not supported in packed form");
  if (!node[kPast] != !node[kPast + 1])
    b.fail("inputs 'past_key' and 'past_value' must be given together");
  if (!node.hasFloats(0) || !node.hasRank(0, 3, 3) || !node.hasRank(1, 3, 4) ||
      !node.hasRank(2, node[1].getRank(), node[1].getRank()) ||
      !node.hasRank(kProjectionBias, 1, 1) || !hasIndices(b, node, kPadding) ||
      !node.hasRank(kPadding, 1, 3) || !node.hasRank(kScoreBias, 4, 4) ||
      !node.hasRank(kPast, 4, 4) || !node.hasRank(kPast + 1, 4, 4))
    return {};
  std::array<Tensor, 3> parts{node[0], node[1], node[2]}, biases;
  if (Tensor all = node[kProjectionBias]) {
    Extent width = parts[0].getShape().back();
    biases = splitProjections(all, width, width, all.getShape()[0] - width * 2);
  }
  // Keys and values that come in heads have been projected by an earlier call,
  // which has added their bias.
  for (auto [part, bias] : llvm::zip(parts, biases))
    if (part.getRank() == 3)
      part =
          splitHeads(bias ? part + bias.reshape(part.getShape().back()) : part,
                     node.getInt("num_heads"));
  PaddedAttention attention{parts[0],       parts[1],         parts[2],
                            node[kPadding], node[kScoreBias], node[kPast],
                            node[kPast + 1]};
  Tensor y = attention.attend(node);
  return {y, attention.keys, attention.values};
}

// Rotary embeddings

/// Rotates heads by the angles that two tables have for each token's position.
/// The positions have shape [batch, tokens], and lie within the tables.
static Tensor rotateAt(Tensor heads, Tensor positions, Tensor cosines,
                       Tensor sines, bool isInterleaved) {
  TensorBuilder &b = heads.getBuilder();
  Shape table = cosines.getShape(), other = sines.getShape(),
        shape = heads.getShape();
  b.require(eq(table[0], other[0]) & eq(table[1], other[1]) &
                le(table[1] * 2, shape[3]),
            "cannot rotate heads of depth ", shape[3], " by tables of shapes ",
            table, " and ", other);
  auto lookUp = [&](Tensor angles) {
    return gather(angles, positions, 0)
        .reshape({shape[0], b.constant(1), shape[2], table[1]});
  };
  return rotate(heads, lookUp(cosines), lookUp(sines), isInterleaved);
}

static Outputs convertRotaryWithOffset(TensorBuilder &b, const Node &node) {
  node.refuseInputs(4, {});
  node.refuseAttribute("is_packed_batching", 0);
  node.refuseOtherAttributes({"interleaved", "is_packed_batching", "num_heads",
                              "rotary_embedding_dim", "scale"});
  if (node.getFloat("scale", 1) != 1)
    b.fail("attribute 'scale' is supported only as 1");
  if (!node.hasFloats(0) || !node.hasRank(0, 3, 4) || !hasIndices(b, node, 1) ||
      !node.hasRank(1, 0, 2) || !node.hasRank(2, 2, 2) ||
      !node.hasRank(3, 2, 2))
    return {};
  Tensor x = node[0], positions = node[1];
  Shape shape = x.getShape(), table = node[2].getShape();
  int64_t rotated = node.getInt("rotary_embedding_dim", 0);
  bool isJoined = shape.size() == 3;
  if (isJoined && (rotated != 0 || node.getInt("num_heads", 0) != 0)) {
    x = splitHeads(x, node.getInt("num_heads"));
  } else if (isJoined) {
    // The tables rotate whole heads, and so tell their depth.
    b.require(gt(table[1], 0), "the tables have no angles");
    Extent depth = maxOf(table[1], 1) * 2;
    x = x.reshape({shape[0], shape[1], shape[2] / depth, depth})
            .transpose({0, 2, 1, 3});
  }
  shape = x.getShape();
  Extent pairs = (rotated != 0 ? b.constant(rotated) : shape[3]) / 2;
  b.require(eq(table[1], pairs), "the tables must have ", pairs,
            " angles, but have ", table[1]);
  // A single position is that of the first token.
  if (positions.getRank() < 2)
    positions =
        Tensor::iota(b, shape[2]) + positions.reshape({}).to(b.getI64Type());
  Tensor y = rotateAt(
      x, resolveIndices(positions, table[0]).broadcast({shape[0], shape[2]}),
      node[2], node[3], node.getInt("interleaved", 0));
  return {isJoined ? joinHeads(y) : y};
}

// GroupQueryAttention

namespace {
enum GroupQueryInput : uint8_t {
  kNewQueries,
  kNewKeys,
  kNewValues,
  kCachedKeys,
  kCachedValues,
  kLastPositions,
  kTotalLength,
  kCosines,
  kSines,
  kPositionIds,
  kGroupScoreBias,
  kHeadSinks
};
} // namespace

static bool checkGroupQueryAttention(TensorBuilder &b, const Node &node) {
  node.refuseInputs(kHeadSinks + 1, {"k_scale", "v_scale", "q_norm_weight",
                                     "k_norm_weight", "query_seqlens"});
  if (node[kPositionIds])
    b.fail("input 'position_ids' is not supported");
  node.refuseAttribute("qk_output", 0);
  node.refuseAttribute("sliding_window_cache", 0);
  node.getChoice("k_quant_type", {"NONE"});
  node.getChoice("v_quant_type", {"NONE"});
  // The bit width and the epsilons matter only to what is refused above.
  node.refuseOtherAttributes(
      {"causal", "do_rotary", "k_norm_epsilon", "k_quant_type",
       "kv_cache_bit_width", "kv_num_heads", "local_window_size", "num_heads",
       "q_norm_epsilon", "qk_norm_epsilon", "qk_output", "rotary_interleaved",
       "scale", "sliding_window_cache", "smooth_softmax", "softcap",
       "v_quant_type"});
  for (StringRef name : {"num_heads", "kv_num_heads"})
    if (int64_t count = node.getInt(name); count <= 0 || count > INT32_MAX)
      b.fail("attribute '" + name + "' must be a positive int32");
  if (int64_t window = node.getInt("local_window_size", -1);
      window == 0 || (window > 0 && !node.getInt("causal", 1)))
    b.fail("attribute 'local_window_size' must be -1, or else positive and "
           "causal");
  if (!node[kNewKeys] != !node[kNewValues] ||
      !node[kCachedKeys] != !node[kCachedValues])
    b.fail("keys and values must be given together");
  node.requireInputs({kLastPositions, kTotalLength});
  if (node.getInt("do_rotary", 0))
    node.requireInputs({kCosines, kSines});
  return node.hasFloats(kNewQueries) && node.hasRank(kNewQueries, 3, 3) &&
         node.hasRank(kNewKeys, 3, 3) && node.hasRank(kNewValues, 3, 3) &&
         node.hasRank(kCachedKeys, 4, 4) && node.hasRank(kCachedValues, 4, 4) &&
         hasIndices(b, node, kLastPositions) &&
         hasIndices(b, node, kTotalLength) && node.hasRank(kCosines, 2, 2) &&
         node.hasRank(kSines, 2, 2) && node.hasRank(kGroupScoreBias, 4, 4);
}

/// The position of the last token of each sequence, with shape [batch, 1].
static Tensor getLastPositions(TensorBuilder &b, const Node &node, Extent batch,
                               Extent total) {
  Tensor lasts = node[kLastPositions].reshape(batch);
  for (auto kind : {arith::AtomicRMWKind::mins, arith::AtomicRMWKind::maxs}) {
    Extent last = lasts.reduce(kind, 0, 1).toExtent();
    b.require(eq(batch, 0) | (ge(last, 0) & lt(last, total)),
              "input 'seqlens_k' holds ", last, ", but the total length is ",
              total);
  }
  return lasts.to(b.getI32Type()).along(0, 2);
}

/// Writes zeros into a cache of values, from the end of each sequence to the
/// total length. Those rows get a share of 0, which would not cancel a NaN. It
/// may also clear the last position of a sequence, which a new token takes.
static Tensor clearSpareRows(Tensor cache, Tensor lasts, Extent tokens,
                             Extent total) {
  TensorBuilder &b = cache.getBuilder();
  Extent shortest = lasts.reduce(arith::AtomicRMWKind::mins, 0, 2).toExtent();
  Shape shape = cache.getShape();
  shape[2] = maxOf(total - 1 - shortest, 0) * minOf(tokens, 1);
  Tensor ahead = lasts + 1 + countInI32(b, shape[2]);
  return writeToCache(cache, cache.like(0).broadcast(shape),
                      ahead.atMost(ahead.like(0) + (total - 1)));
}

/// A softmax in which each head has one more score, which gets no share.
static Tensor softmaxWithSinks(Tensor scores, Tensor sinks) {
  Tensor largest =
      scores.reduce(arith::AtomicRMWKind::maxnumf, 3, 4).atLeast(sinks);
  Tensor weights = (scores - largest).apply<math::ExpOp>();
  return weights *
         (scores.like(1) / (weights.reduce(arith::AtomicRMWKind::addf, 3, 4) +
                            (sinks - largest).apply<math::ExpOp>()));
}

static Outputs convertGroupQueryAttention(TensorBuilder &b, const Node &node) {
  if (!checkGroupQueryAttention(b, node))
    return {};
  int64_t heads = node.getInt("num_heads"),
          groups = node.getInt("kv_num_heads");
  Shape shape = node[kNewQueries].getShape();
  std::array<Tensor, 3> joined{node[kNewQueries], node[kNewKeys],
                               node[kNewValues]};
  if (!node[kNewKeys]) {
    Extent depth = shape[2] / (heads + 2 * groups);
    joined = splitProjections(joined[0], depth * heads, depth * groups,
                              depth * groups);
  }
  Tensor queries = splitHeads(joined[0], heads),
         keys = splitHeads(joined[1], groups),
         values = splitHeads(joined[2], groups);
  Extent batch = shape[0], tokens = shape[1],
         total = node[kTotalLength].toExtent();
  b.require(le(tokens, total), "there are ", tokens,
            " new tokens, but the total length is ", total);
  if (b.hasFailed())
    return {};

  // The new tokens are the last of their sequence, except in a prompt that is
  // padded at its end.
  Tensor lasts = getLastPositions(b, node, batch, total),
         positions = (lasts + 1 - tokens).atLeast(0) + countInI32(b, tokens);
  if (node.getInt("do_rotary", 0)) {
    Extent rows = node[kCosines].getShape()[0];
    b.require(le(total, rows), "the tables have angles for ", rows,
              " positions, but the total length is ", total);
    for (Tensor *x : {&queries, &keys})
      *x = rotateAt(*x, positions, node[kCosines], node[kSines],
                    node.getInt("rotary_interleaved", 0));
  }
  Tensor keyCache = growCache(node[kCachedKeys], keys, total),
         valueCache = growCache(node[kCachedValues], values, total);
  if (b.hasFailed())
    return {};
  if (node[kCachedValues] && !batch.is(1))
    valueCache = clearSpareRows(valueCache, lasts, tokens, total);
  keys = writeToCache(keyCache, keys, positions);
  values = writeToCache(valueCache, values, positions);
  if (b.hasFailed())
    return {};

  Tensor scores = scoreFusedHeads(node, queries, slice(keys, 2, 0, total));
  if (double cap = node.getFloat("softcap", 0); cap > 0)
    scores = (scores / cap).apply<math::TanhOp>() * cap;
  scores = biasScores(scores, node[kGroupScoreBias]);
  Tensor lastSeen = node.getInt("causal", 1) ? positions.atMost(lasts) : lasts;
  Tensor ahead = countInI32(b, total) -
                 lastSeen.reshape({batch, b.constant(1), lastSeen.getShape()[1],
                                   b.constant(1)});
  scores = scores.unless(ahead > 0, -INFINITY);
  if (int64_t window = node.getInt("local_window_size", -1); window > 0)
    scores = scores.unless(
        ahead < static_cast<double>(1 - std::min<int64_t>(window, INT32_MAX)),
        -INFINITY);

  Tensor sinks;
  if (node[kHeadSinks])
    sinks = node[kHeadSinks]
                .to(scores.getElement())
                .reshape(b.constant(heads))
                .along(1, 4);
  else if (node.getInt("smooth_softmax", 0) == 1)
    sinks = scores.like(0);
  Tensor shares =
      sinks ? softmaxWithSinks(scores, sinks) : softmax(scores, 3, 4);
  return {mixValues(shares, slice(values, 2, 0, total), queries.getElement()),
          keys, values};
}

void importer::addFusedAttentionConverters(Converters &table) {
  table["com.microsoft.Attention"] = {2, convertProjectingAttention};
  table["com.microsoft.GroupQueryAttention"] = {1, convertGroupQueryAttention};
  table["com.microsoft.MultiHeadAttention"] = {1, convertMultiHeadAttention};
  table["com.microsoft.QAttention"] = {5, convertQAttention};
  table["com.microsoft.RotaryEmbedding"] = {4, convertRotaryWithOffset};
}
