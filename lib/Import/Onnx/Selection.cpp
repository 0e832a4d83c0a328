//===- Selection.cpp - Operators that pick elements by value --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Selection.h"
#include "Layers/Indexing.h"
#include "Layers/Suppression.h"
#include "Onnx/Node.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

static Outputs convertTopK(TensorBuilder &b, const Node &node) {
  if (node[1] && !node[1].getElement().isInteger(64))
    b.fail("input 1 must be int64");
  std::optional<int64_t> axis = node.getAxis(node[0].getRank(), -1);
  if (!axis)
    return {};
  Extent count = node[1] ? node[1].toExtent() : b.constant(node.getInt("k"));
  auto [values, indices] =
      topK(node[0], *axis, count, node.getInt("largest", 1));
  return {values, indices};
}

static Outputs convertNonZero(TensorBuilder &b, const Node &node) {
  return {unravel(findTrue(node[0].to(b.getI1Type())), node[0].getShape())};
}

/// The first input and the attribute `axis`, or without that attribute a list
/// of the input's elements.
static std::optional<std::pair<Tensor, int64_t>>
getDataAndAxis(const Node &node) {
  Tensor data = node.has("axis") ? node[0] : node[0].flatten();
  std::optional<int64_t> axis = node.getAxis(data.getRank(), 0);
  if (!axis)
    return std::nullopt;
  return std::pair(data, *axis);
}

static Outputs convertCompress(TensorBuilder &b, const Node &node) {
  if (node.hasRank(1, 1, 1) && !node[1].getElement().isInteger(1))
    b.fail("the condition must be boolean");
  auto found = getDataAndAxis(node);
  if (!found)
    return {};
  auto [data, axis] = *found;
  Extent length = minOf(node[1].getShape().front(), data.getShape()[axis]);
  return {gather(data, findTrue(slice(node[1], 0, 0, length)), axis)};
}

static Outputs convertUnique(TensorBuilder &, const Node &node) {
  auto found = getDataAndAxis(node);
  if (!found)
    return {};
  auto [data, axis] = *found;
  auto [firsts, counts, groups] =
      groupEqualSlices(data, axis, node.getInt("sorted", 1));
  return {gather(data, firsts, axis), firsts, groups, counts};
}

static Outputs convertNonMaxSuppression(TensorBuilder &b, const Node &node) {
  if (node[2] && !node[2].getElement().isInteger(64))
    b.fail("input 2 must be int64");
  if (!node.hasRank(0, 3, 3) || !node.hasRank(1, 3, 3) ||
      !llvm::all_of(ArrayRef<size_t>{0, 1, 3, 4},
                    [&](size_t input) { return node.hasFloats(input); }))
    return {};
  Tensor boxes = node[0].widen(), scores = node[1].widen();
  Shape shape = scores.getShape(), given = boxes.getShape();
  b.require(eq(given[0], shape[0]) & eq(given[1], shape[2]) & eq(given[2], 4),
            "boxes of shape ", given, " do not match scores of shape ", shape);
  Tensor first = slice(boxes, 2, 0, 2), second = slice(boxes, 2, 2, 2);
  BoxCorners corners =
      node.getInt("center_point_box", 0)
          ? BoxCorners{first - second / 2, first + second / 2}
          : BoxCorners{first.atMost(second), first.atLeast(second)};

  Tensor maxOverlap =
      node[3] ? node[3].to(boxes.getElement()).reshape({}) : boxes.like(0);
  Tensor isInRange = maxOverlap.atLeast(0).atMost(1).equals(maxOverlap);
  b.require(isInRange.toExtent(), "'iou_threshold' must be from 0 to 1");
  Tensor isCandidate =
      node[4] ? scores > node[4].to(scores.getElement()).reshape({})
              : scores.equals(scores);
  Tensor kept = suppressOverlaps(corners, scores, isCandidate,
                                 node[2] ? node[2].toExtent() : b.constant(0),
                                 maxOverlap);
  return {unravel(kept, shape).transpose({1, 0})};
}

void importer::addSelectionConverters(Converters &table) {
  table["Compress"] = {2, convertCompress};
  table["NonMaxSuppression"] = {2, convertNonMaxSuppression};
  table["NonZero"] = Converter{1, convertNonZero}.withIndicesFrom(0);
  table["TopK"] = Converter{1, convertTopK}.ordered().withIndicesFrom(1);
  table["Unique"] = Converter{1, convertUnique}.ordered().withIndicesFrom(1);
}
