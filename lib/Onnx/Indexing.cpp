//===- Indexing.cpp - Operators that pick elements by position ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/EinOps.h"
#include "Node.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

namespace {
/// Starts out as all of a tensor.
struct Slice {
  Slice(TensorBuilder &b, Value tensor)
      : sizes(b.getShape(tensor)), offsets(sizes.size(), b.constant(0)),
        steps(sizes.size(), b.constant(1)) {}

  Value take(TensorBuilder &b, Value tensor) const {
    // Upstream's verifier wants an offset in range even if nothing is there.
    if (b.hasFailed() || b.getPool().product(sizes).is(0) ||
        b.getPool().product(b.getShape(tensor)).is(0))
      return b.makeEmpty(sizes, getElementTypeOrSelf(tensor));
    return b.add(tensor::ExtractSliceOp::create(b, tensor, b.getMixed(offsets),
                                                b.getMixed(sizes),
                                                b.getMixed(steps)),
                 llvm::size(sizes));
  }

  Shape sizes, offsets, steps;
};
} // namespace

/// Counts a negative bound from the end, and clamps it.
static Extent placeBound(Extent bound, Extent extent, int64_t least,
                         Extent greatest) {
  // Exporters write the ends of int64 for "all the way".
  constexpr int64_t kFar = 1LL << 60;
  if (bound.getConstant().value_or(0) >= kFar)
    return greatest;
  if (bound.getConstant().value_or(0) <= -kFar)
    return minOf(greatest, least);
  return minOf(select(lt(bound, 0), maxOf(bound + extent, least), bound),
               greatest);
}

static Outputs convertSlice(TensorBuilder &b, const Node &node) {
  Shape starts = b.getIntegers(node[1]), ends = b.getIntegers(node[2]),
        shape = b.getShape(node[0]);
  Shape steps =
      node.getList("steps", 4).value_or(Shape(starts.size(), b.constant(1)));
  Shape axes = node.getAxes(3, llvm::size(shape))
                   .value_or(llvm::map_to_vector<4>(
                       llvm::seq(llvm::size(starts)),
                       [&](int64_t axis) { return b.constant(axis); }));
  if (!llvm::all_equal(
          {starts.size(), ends.size(), axes.size(), steps.size()}) ||
      axes.size() > shape.size())
    b.fail("the starts, ends, axes and steps must have one length, at most the "
           "rank");

  Slice slice(b, node[0]);
  for (auto [start, end, axis, given] : llvm::zip(starts, ends, axes, steps)) {
    b.require(ne(given, 0), "the step of a slice is 0");
    Extent step = maxOf(given, -INT64_MAX), ascends = gt(step, 0);
    for (auto [index, extent] : llvm::enumerate(shape)) {
      Extent applies = eq(axis, static_cast<int64_t>(index));
      if (applies.is(0))
        continue;
      Extent first = select(ascends, placeBound(start, extent, 0, extent),
                            placeBound(start, extent, 0, extent - 1));
      Extent span =
          maxOf(select(ascends, placeBound(end, extent, 0, extent) - first,
                       first - placeBound(end, extent, -1, extent - 1)),
                0);
      Extent stride = select(ascends, step, step * -1);
      Extent size =
          stride.is(1) ? span : select(gt(span, 0), (span - 1) / stride + 1, 0);
      slice.offsets[index] = select(applies, first, slice.offsets[index]);
      slice.sizes[index] = select(applies, size, slice.sizes[index]);
      slice.steps[index] = size.is(1) && applies.is(1)
                               ? size
                               : select(applies, step, slice.steps[index]);
    }
  }
  return {slice.take(b, node[0])};
}

static Outputs convertSplit(TensorBuilder &b, const Node &node) {
  Slice slice(b, node[0]);
  int64_t count = node.getNumOutputs();
  std::optional<int64_t> axis = node.getAxis(llvm::size(slice.sizes), 0);
  if (!axis || count == 0)
    return {};
  Extent extent = slice.sizes[*axis], &offset = slice.offsets[*axis];
  std::optional<Shape> sizes = node.getList("split", 1);
  if (!sizes) {
    // Only with `num_outputs` may the last part be smaller.
    bool mayDiffer = node.has("num_outputs");
    sizes = Shape(count, mayDiffer ? ceilDiv(extent, count) : extent / count);
    if (mayDiffer)
      sizes->back() = extent - sizes->front() * (count - 1);
  }
  if (llvm::size(*sizes) != count)
    b.fail("there are " + Twine(sizes->size()) + " sizes for " + Twine(count) +
           " outputs");
  b.require(eq(llvm::sum_of(*sizes, b.constant(0)), extent),
            "cannot split extent ", extent, " into ", *sizes);

  Outputs outputs;
  for (Extent size : *sizes) {
    b.require(ge(size, 0), "cannot split extent ", extent, " into ", *sizes);
    slice.sizes[*axis] = size;
    outputs.push_back(slice.take(b, node[0]));
    offset = offset + size;
  }
  return outputs;
}

static Outputs convertConcat(TensorBuilder &b, const Node &node) {
  int64_t rank = b.getRank(node[0]);
  std::optional<int64_t> axis = node.getAxis(rank);
  if (!axis)
    return {};
  auto type =
      RankedTensorType::get(SmallVector<int64_t>(rank, ShapedType::kDynamic),
                            getElementTypeOrSelf(node[0]));
  Value joined =
      b.add(tensor::ConcatOp::create(b, type, *axis, node.inputs), rank);
  Shape elements;
  for (Value input : node.inputs) {
    std::optional<Shape> known = b.getKnownIntegers(input);
    if (!known)
      return {joined};
    llvm::append_range(elements, *known);
  }
  return {b.makeIntegers(elements, type.getElementType())};
}

static void requireIndex(TensorBuilder &b, Extent index, Extent extent,
                         ExtentOrInt isUnused = 0) {
  b.require(isUnused.in(b.getPool()) |
                (ge(index, extent * -1) & lt(index, extent)),
            "index ", index, " is out of range for extent ", extent);
}

/// Checks all indices before any is used, so that the lookups need no check.
static void requireIndices(TensorBuilder &b, Value indices, Extent extent) {
  SmallVector<bool> all(b.getRank(indices), true);
  Extent isEmpty = eq(b.getPool().product(b.getShape(indices)), 0);
  for (auto kind : {arith::AtomicRMWKind::mins, arith::AtomicRMWKind::maxs}) {
    Extent index = b.getScalar(
        b.extractScalar(all.empty() ? indices : b.reduce(indices, all, kind)));
    requireIndex(b, index, extent, isEmpty);
  }
}

static Outputs convertGather(TensorBuilder &b, const Node &node) {
  Value data = node[0], indices = node[1];
  Type indexType = getElementTypeOrSelf(indices),
       element = getElementTypeOrSelf(data);
  if (!indexType.isInteger(32) && !indexType.isInteger(64))
    b.fail("the indices must be int32 or int64");
  Shape shape = b.getShape(data), result = shape;
  std::optional<int64_t> axis = node.getAxis(llvm::size(shape), 0);
  if (!axis)
    return {};
  Extent extent = shape[*axis];
  Shape indexShape = b.getShape(indices);
  result.insert(result.erase(result.begin() + *axis), indexShape.begin(),
                indexShape.end());

  if (std::optional<Shape> known = b.getKnownIntegers(indices)) {
    for (Extent &index : *known) {
      requireIndex(b, index, extent);
      index = select(lt(index, 0), index + extent, index);
    }
    std::optional<Shape> list = b.getKnownIntegers(data);
    if (list && !b.hasFailed() &&
        llvm::all_of(*known, [](Extent index) { return index.getConstant(); }))
      return {b.makeIntegers(
          llvm::map_to_vector(
              *known, [&](Extent index) { return (*list)[index.estimate()]; }),
          element, result.empty())};
    if (known->size() == 1) {
      Slice slice(b, data);
      slice.offsets[*axis] = known->front();
      slice.sizes[*axis] = b.constant(1);
      return {b.reshape(slice.take(b, data), result)};
    }
  } else {
    requireIndices(b, indices, extent);
  }

  Value end = b.getIndex(extent), zero = b.getIndex(b.constant(0));
  return {b.generate(
      result, element, indices, *axis,
      [&](ImplicitLocOpBuilder &body, ValueRange loops, ValueRange given) {
        Value index =
            arith::IndexCastOp::create(body, b.getIndexType(), given.front());
        Value isNegative =
            arith::CmpIOp::create(body, arith::CmpIPredicate::slt, index, zero);
        SmallVector<Value> position(loops.take_front(*axis));
        position.push_back(arith::SelectOp::create(
            body, isNegative, arith::AddIOp::create(body, index, end), index));
        llvm::append_range(position,
                           loops.drop_front(*axis + indexShape.size()));
        auto lookup = tensor::ExtractOp::create(body, data, position);
        lookup->setAttr(EinDialect::kInBoundsAttrName, b.getUnitAttr());
        return lookup.getResult();
      })};
}

static Outputs convertTrilu(TensorBuilder &b, const Node &node) {
  Shape shape = b.getShape(node[0]),
        diagonal = node.getList("k", 1).value_or(Shape{b.constant(0)});
  if (shape.size() < 2 || diagonal.size() != 1) {
    b.fail("the input must have rank 2 or more, and k must be one integer");
    return {};
  }
  Value k = b.getIndex(diagonal.front());
  auto keeps = node.getInt("upper", 1) ? arith::CmpIPredicate::sge
                                       : arith::CmpIPredicate::sle;
  Value mask = b.generate(
      ArrayRef(shape).take_back(2), b.getI1Type(), {}, 0,
      [&](ImplicitLocOpBuilder &body, ValueRange loops, ValueRange) {
        return arith::CmpIOp::create(
                   body, keeps, arith::SubIOp::create(body, loops[1], loops[0]),
                   k)
            .getResult();
      });
  return {b.apply<arith::SelectOp>(mask, node[0], b.makeSplat(node[0], 0))};
}

void importer::addIndexingConverters(Converters &table) {
  table["Concat"] = {Converter::kVariadic, convertConcat};
  table["Gather"] = {2, convertGather};
  table["Slice"] = {3, convertSlice};
  table["Split"] = {1, convertSplit};
  table["Trilu"] = {1, convertTrilu};
}
