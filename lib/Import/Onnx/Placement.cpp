//===- Placement.cpp - Converters that put elements at computed places ----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Placement.h"
#include "Layers/Indexing.h"
#include "Onnx/Node.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

static Outputs convertOneHot(TensorBuilder &b, const Node &node) {
  Shape shape = node[0].getShape();
  std::optional<int64_t> axis = node.getAxis(llvm::size(shape) + 1, -1);
  if (!axis)
    return {};
  node.yieldsUnsigned = node.isUnsigned(2);
  Extent depth = node.getAs(1, b.getI64Type()).toExtent();
  shape.insert(shape.begin() + *axis, b.constant(1));
  Tensor indices = node.getAs(0, b.getI64Type()).reshape(shape);
  if (!node.isUnsigned(0))
    indices = indices.unless(indices < 0, indices + depth);
  auto getValue = [&](int64_t index) {
    return slice(node[2].reshape(b.constant(2)), 0, index, 1).reshape({});
  };
  return {getValue(0).unless(oneHot(indices, *axis, depth), getValue(1))};
}

static Outputs convertHardmax(TensorBuilder &b, const Node &node) {
  // Before opset 13, it treats all axes from the given one on as one.
  bool flattens = node.opset < 13;
  Tensor x = node[0];
  Shape shape = x.getShape();
  std::optional<int64_t> axis = node.getAxis(x.getRank(), flattens ? 1 : -1);
  if (!axis || !node.hasFloats(0))
    return {};
  if (flattens) {
    Shape joined(ArrayRef(shape).take_front(*axis));
    joined.push_back(b.getPool().product(ArrayRef(shape).drop_front(*axis)));
    x = x.reshape(joined);
  }
  return {oneHot(findExtreme(x, *axis, /*isLargest=*/true, /*isLast=*/false),
                 *axis, x.getShape()[*axis])
              .to(x.getElement())
              .reshape(shape)};
}

static Outputs convertCenterCropPad(TensorBuilder &b, const Node &node) {
  int64_t rank = node[0].getRank();
  Shape shape = node[0].getShape(), sizes = b.getIntegers(node[1]),
        axes = node.getAxesOrAll(node.inputs.size(), rank, rank);
  if (sizes.size() != axes.size())
    b.fail("there must be " + Twine(axes.size()) + " sizes");
  if (b.hasFailed())
    return {};
  for (auto [axis, size] : llvm::zip(axes, sizes)) {
    b.require(ge(size, 0), "size ", size, " is negative");
    shape[axis.estimate()] = size;
  }
  return {cropOrPad(node[0], shape)};
}

static Outputs convertReverseSequence(TensorBuilder &b, const Node &node) {
  int64_t time = node.getInt("time_axis", 0);
  if ((time != 0 && time != 1) || node.getInt("batch_axis", 1) != 1 - time)
    b.fail("of 'time_axis' and 'batch_axis', one must be 0 and the other 1");
  if (!node.hasRank(0, 2, kMaxRank))
    return {};
  return {reverseSequences(node[0], node[1], time)};
}

static Outputs convertTensorScatter(TensorBuilder &b, const Node &node) {
  int64_t rank = node[0].getRank();
  bool wraps = node.getChoice("mode", {"linear", "circular"}) == "circular";
  std::optional<int64_t> axis = node.getAxis(rank, -2);
  if (axis == 0)
    b.fail("attribute 'axis' must not name the batch");
  if (!axis || !node.hasRank(1, rank, rank))
    return {};
  Tensor starts =
      node[2] ? node[2] : node[0].like(0).broadcast(node[0].getShape().front());
  return {writeRuns(node[0], node[1], starts, *axis, wraps)};
}

void importer::addPlacementConverters(Converters &table) {
  table["CenterCropPad"] = {2, convertCenterCropPad};
  table["Hardmax"] = {1, convertHardmax};
  table["OneHot"] = {3, convertOneHot};
  table["ReverseSequence"] = {2, convertReverseSequence};
  table["TensorScatter"] = {2, convertTensorScatter};
}
