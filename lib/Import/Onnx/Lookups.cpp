//===- Lookups.cpp - ONNX's gathers and scatters --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Indexing.h"
#include "Onnx/Node.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

using Kind = arith::AtomicRMWKind;

static Outputs convertGather(TensorBuilder &b, const Node &node) {
  Tensor data = node[0], indices = node[1];
  if (!indices.getElement().isInteger(32) &&
      !indices.getElement().isInteger(64))
    b.fail("the indices must be int32 or int64");
  Shape result = data.getShape(), added = indices.getShape();
  std::optional<int64_t> axis = node.getAxis(data.getRank(), 0);
  if (!axis)
    return {};
  Extent extent = result[*axis];
  std::optional<Shape> known = b.getKnownIntegers(indices);
  if (!known)
    return {gather(data, resolveIndices(indices, extent), *axis)};

  result.insert(result.erase(result.begin() + *axis), added.begin(),
                added.end());
  for (Extent &index : *known) {
    b.require(ge(index, extent * -1) & lt(index, extent), "index ", index,
              " is out of range for extent ", extent);
    index = select(lt(index, 0), index + extent, index);
  }
  std::optional<Shape> list = b.getKnownIntegers(data);
  if (list && !b.hasFailed() &&
      llvm::all_of(*known, [](Extent index) { return index.getConstant(); }))
    return {b.makeIntegers(
        llvm::map_to_vector(
            *known, [&](Extent index) { return (*list)[index.estimate()]; }),
        data.getElement(), result.empty())};
  if (known->size() == 1)
    return {slice(data, *axis, known->front(), 1).reshape(result)};
  return {gather(data, {b, b.makeIntegers(*known, b.getI64Type())}, *axis)};
}

static Outputs convertGatherElements(TensorBuilder &, const Node &node) {
  std::optional<int64_t> axis = node.getAxis(node[0].getRank(), 0);
  if (!axis)
    return {};
  return {gather(node[0].flatten(),
                 getOffsetsAlongAxis(node[0].getShape(), node[1], *axis), 0)};
}

/// Views the data as a list of the slices that the second input's positions
/// address, and gives the index of each position in that list.
static std::optional<std::pair<Tensor, Tensor>> locateSlices(TensorBuilder &b,
                                                             const Node &node) {
  Shape shape = node[0].getShape(), positions = node[1].getShape();
  int64_t batchAxes = node.getInt("batch_dims", 0),
          listed = positions.empty()
                       ? -1
                       : positions.back().getConstant().value_or(-1);
  if (batchAxes < 0 || batchAxes >= llvm::size(positions) || listed < 0 ||
      listed > llvm::size(shape) - batchAxes) {
    b.fail("the last extent of the indices must be fixed, and with attribute "
           "'batch_dims' at most the rank of the data");
    return std::nullopt;
  }
  Shape outer(ArrayRef(shape).take_front(batchAxes + listed)),
      list(ArrayRef(shape).drop_front(outer.size()));
  list.insert(list.begin(), b.getPool().product(outer));
  return std::pair(node[0].reshape(list),
                   getOffsetsOfPositions(outer, node[1], batchAxes));
}

static Outputs convertGatherND(TensorBuilder &b, const Node &node) {
  auto slices = locateSlices(b, node);
  return slices ? Outputs{gather(slices->first, slices->second, 0)} : Outputs();
}

static Kind getReduction(const Node &node) {
  StringRef name =
      node.getChoice("reduction", {"none", "add", "mul", "max", "min"});
  bool hasFloats = isFloat(node[0]),
       hasBooleans = node[0].getElement().isInteger(1),
       isUnsigned = node.isUnsigned(0);
  auto choose = [&](Kind ofFloats, Kind ofIntegers, Kind ofBooleans) {
    return hasFloats ? ofFloats : hasBooleans ? ofBooleans : ofIntegers;
  };
  return llvm::StringSwitch<Kind>(name)
      .Case("add", choose(Kind::addf, Kind::addi, Kind::ori))
      .Case("mul", choose(Kind::mulf, Kind::muli, Kind::andi))
      .Case("max", choose(Kind::maximumf, isUnsigned ? Kind::maxu : Kind::maxs,
                          Kind::ori))
      .Case("min", choose(Kind::minimumf, isUnsigned ? Kind::minu : Kind::mins,
                          Kind::andi))
      .Default(Kind::assign);
}

static Outputs convertScatterElements(TensorBuilder &, const Node &node) {
  std::optional<int64_t> axis = node.getAxis(node[0].getRank(), 0);
  if (!axis)
    return {};
  return {
      scatterAlongAxis(node[0], node[1], node[2], *axis, getReduction(node))};
}

static Outputs convertScatterND(TensorBuilder &b, const Node &node) {
  auto slices = locateSlices(b, node);
  if (!slices)
    return {};
  auto [list, indices] = *slices;
  return {scatter(list, indices, node[2], getReduction(node))
              .reshape(node[0].getShape())};
}

void importer::addLookupConverters(Converters &table) {
  table["Gather"] = {2, convertGather};
  table["GatherElements"] = {2, convertGatherElements};
  table["GatherND"] = {2, convertGatherND};
  table["Scatter"] = {3, convertScatterElements};
  table["ScatterElements"] = {3, convertScatterElements};
  table["ScatterND"] = {3, convertScatterND};
}
