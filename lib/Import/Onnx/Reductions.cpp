//===- Reductions.cpp - ONNX's reductions and cumulative sums -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Indexing.h"
#include "Onnx/Node.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;
using Kind = arith::AtomicRMWKind;

/// Divides sums by the number of their terms.
static Value average(TensorBuilder &b, Value sums, Extent count) {
  Type element = getElementTypeOrSelf(sums);
  Value divisor = b.convert(
      b.makeIntegers(count, b.getI64Type(), /*isScalar=*/true), element);
  return b.combine<arith::DivFOp, arith::DivSIOp>(sums, divisor);
}

/// Reduces the axes for which `isReduced` holds. An axis for which that is
/// known only at run time is split into a kept and a reduced one, of which one
/// has extent 1.
static Value reduceWhere(TensorBuilder &b, Value tensor,
                         ArrayRef<Extent> isReduced, Kind kind) {
  Shape split, kept;
  SmallVector<bool> flags;
  for (auto [extent, reduces] : llvm::zip(b.getShape(tensor), isReduced)) {
    kept.push_back(select(reduces, 1, extent));
    if (!reduces.is(1)) {
      split.push_back(kept.back());
      flags.push_back(false);
    }
    if (!reduces.is(0)) {
      split.push_back(select(reduces, extent, 1));
      flags.push_back(true);
    }
  }
  return b.reshape(b.reduce(b.reshape(tensor, split), flags, kind), kept);
}

template <Kind OfFloats, Kind OfIntegers, Kind OfBooleans,
          bool Averages = false>
static Outputs convertReduce(TensorBuilder &b, const Node &node) {
  Shape shape = b.getShape(node[0]),
        axes = node.getAxes(1, llvm::size(shape)).value_or(Shape());
  if (shape.empty() ||
      (axes.empty() && node.getInt("noop_with_empty_axes", 0)) || b.hasFailed())
    return {node[0]};
  if (axes.empty())
    for (int64_t axis = 0; axis < llvm::size(shape); ++axis)
      axes.push_back(b.constant(axis));
  Shape isReduced(shape.size(), b.constant(0));
  Extent count = b.constant(1);
  for (auto [index, reduces] : llvm::enumerate(isReduced)) {
    for (Extent axis : axes)
      reduces = reduces | eq(axis, static_cast<int64_t>(index));
    count = count * select(reduces, shape[index], 1);
  }

  Type element = getElementTypeOrSelf(node[0]);
  Kind kind = isa<FloatType>(element) ? OfFloats
              : element.isInteger(1)  ? OfBooleans
                                      : OfIntegers;
  // The mean of integers fits their type even if their sum does not.
  Value terms = Averages && !isFloat(node[0]) ? node[0].to(b.getI64Type())
                                              : node[0].widen();
  Value result = reduceWhere(b, terms, isReduced, kind);
  result = b.convert(Averages ? average(b, result, count) : result, element);
  if (node.getInt("keepdims", 1))
    return {result};
  Value list = b.makeIntegers(axes, b.getI64Type());
  return {b.add(SqueezeOp::create(b, UnrankedTensorType::get(element), result,
                                  ValueRange(), list, DenseI64ArrayAttr()),
                0)};
}

static Outputs convertReduceL2(TensorBuilder &b, const Node &node) {
  Node squares = node;
  Value x = b.toFloat(b.widen(node[0]));
  squares.inputs.front() = b.apply<arith::MulFOp>(x, x);
  Value sums =
      convertReduce<Kind::addf, Kind::addi, Kind::ori>(b, squares).front();
  return {
      b.convert(b.apply<math::SqrtOp>(sums), getElementTypeOrSelf(node[0]))};
}

template <bool IsLargest>
static Outputs convertArgExtreme(TensorBuilder &, const Node &node) {
  Shape shape = node[0].getShape();
  std::optional<int64_t> axis = node.getAxis(llvm::size(shape), 0);
  if (!axis)
    return {};
  Tensor indices = findExtreme(node[0], *axis, IsLargest,
                               node.getInt("select_last_index", 0));
  shape.erase(shape.begin() + *axis);
  return {node.getInt("keepdims", 1) ? indices : indices.reshape(shape)};
}

static Outputs convertCumSum(TensorBuilder &b, const Node &node) {
  Shape shape = node[0].getShape(),
        axes = node.getAxes(1, llvm::size(shape)).value_or(Shape());
  if (axes.size() != 1)
    b.fail("there must be one axis");
  if (b.hasFailed())
    return {};
  // The axis may be known only at run time, so those before and after it are
  // joined.
  Shape parts(3, b.constant(1));
  for (auto [own, extent] : llvm::zip(llvm::seq<int64_t>(shape.size()), shape))
    for (auto [part, belongs] :
         llvm::zip(parts,
                   Shape{gt(axes[0], own), eq(axes[0], own), lt(axes[0], own)}))
      part = part * select(belongs, extent, 1);
  auto orient = [&](Tensor x) {
    return node.getInt("reverse", 0) ? flip(x, 1) : x;
  };
  return {orient(cumulativeSum(orient(node[0].widen().reshape(parts)), 1,
                               node.getInt("exclusive", 0)))
              .reshape(shape)
              .to(node[0].getElement())};
}

void importer::addReductionConverters(Converters &table) {
  table["ArgMax"] = {1, convertArgExtreme</*IsLargest=*/true>};
  table["ArgMin"] = {1, convertArgExtreme</*IsLargest=*/false>};
  table["CumSum"] = {2, convertCumSum};
  table["ReduceL2"] = {1, convertReduceL2};
  table["ReduceMax"] = {1,
                        convertReduce<Kind::maximumf, Kind::maxs, Kind::ori>};
  table["ReduceMean"] = {
      1, convertReduce<Kind::addf, Kind::addi, Kind::ori, /*Averages=*/true>};
  table["ReduceMin"] = {1,
                        convertReduce<Kind::minimumf, Kind::mins, Kind::andi>};
  table["ReduceProd"] = {1, convertReduce<Kind::mulf, Kind::muli, Kind::andi>};
  table["ReduceSum"] = {1, convertReduce<Kind::addf, Kind::addi, Kind::ori>};
}
