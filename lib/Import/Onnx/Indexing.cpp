//===- Indexing.cpp - Operators that pick elements by position ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Indexing.h"
#include "Onnx/Node.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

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
  // Before opset 10, these are attributes.
  Shape starts = node.getList("starts", 1).value_or(Shape()),
        ends = node.getList("ends", 2).value_or(Shape()),
        shape = b.getShape(node[0]);
  if (!(node[1] && node[2]) && !node.has("starts"))
    b.fail("the starts or ends are missing");
  Shape steps =
      node.getList("steps", 4).value_or(Shape(starts.size(), b.constant(1)));
  Shape axes = node.getAxesOrAll(3, llvm::size(shape), llvm::size(starts));
  if (!llvm::all_equal(
          {starts.size(), ends.size(), axes.size(), steps.size()}) ||
      axes.size() > shape.size())
    b.fail("the starts, ends, axes and steps must have one length, at most the "
           "rank");

  Slice slice(node[0]);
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
  return {slice.take()};
}

static Outputs convertSplit(TensorBuilder &b, const Node &node) {
  Slice slice(node[0]);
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
    outputs.push_back(slice.take());
    offset = offset + size;
  }
  return outputs;
}

static Outputs convertConcat(TensorBuilder &b, const Node &node) {
  int64_t rank = b.getRank(node[0]);
  std::optional<int64_t> axis = node.getAxis(rank);
  if (!axis)
    return {};
  Value joined = concatenate(
      llvm::map_to_vector(node.inputs,
                          [&](Value input) { return Tensor(b, input); }),
      *axis);
  Shape elements;
  for (Value input : node.inputs) {
    std::optional<Shape> known = b.getKnownIntegers(input);
    if (!known)
      return {joined};
    llvm::append_range(elements, *known);
  }
  return {b.makeIntegers(elements, node[0].getElement())};
}

static Outputs convertPad(TensorBuilder &b, const Node &node) {
  int64_t rank = node[0].getRank();
  Shape pads = node.getList("pads", 1).value_or(Shape()),
        axes = node.getAxesOrAll(3, rank, rank), starts(rank, b.constant(0)),
        ends = starts;
  StringRef mode =
      node.getChoice("mode", {"constant", "edge", "reflect", "wrap"});
  if (pads.size() != 2 * axes.size()) {
    b.fail("there must be " + Twine(2 * axes.size()) + " pads");
    return {};
  }
  for (auto [index, axis] : llvm::enumerate(axes)) {
    for (int64_t own = 0; own < rank; ++own) {
      starts[own] = select(eq(axis, own), pads[index], starts[own]);
      ends[own] = select(eq(axis, own), pads[axes.size() + index], ends[own]);
    }
  }
  if (mode == "constant") {
    // A cut through the whole input goes on into the other side's padding.
    for (auto [start, end, extent] :
         llvm::zip(starts, ends, node[0].getShape())) {
      Extent shift = minOf(maxOf((extent + start) * -1, 0), maxOf(end, 0)) -
                     minOf(maxOf((extent + end) * -1, 0), maxOf(start, 0));
      start = start + shift;
      end = end - shift;
    }
    return {pad(node[0], starts, ends,
                node[2] ? node[2] : node[0].like(node.getFloat("value", 0)))};
  }
  return {pad(node[0], starts, ends,
              mode == "edge"   ? PadMode::Edge
              : mode == "wrap" ? PadMode::Wrap
                               : PadMode::Reflect)};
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
  table["Pad"] = {1, convertPad};
  table["Slice"] = {1, convertSlice};
  table["Split"] = {1, convertSplit};
  table["Trilu"] = {1, convertTrilu};
}
