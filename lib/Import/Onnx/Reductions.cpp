//===- Reductions.cpp - ONNX's reductions and cumulative sums -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Arithmetic.h"
#include "Layers/Indexing.h"
#include "Onnx/Node.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;
using Kind = arith::AtomicRMWKind;

namespace {
/// The axes that a node reduces, which may be known only at run time.
class ReducedAxes {
public:
  /// Without axes, a node reduces `otherwise` or, if that is empty, all.
  ReducedAxes(TensorBuilder &b, const Node &node,
              ArrayRef<int64_t> otherwise = {});

  /// These keep the axes, with extent 1.
  Tensor reduce(Tensor x, Kind kind) const;
  Tensor sum(Tensor x) const {
    return reduce(x, isFloat(x) ? Kind::addf : Kind::addi);
  }
  Tensor average(Tensor x) const { return sum(x) / count; }
  /// Gives a result the input's element type, and the rank that the node asks
  /// for.
  Outputs finish(Tensor y) const;

  /// The number of terms of each result.
  Extent count;

private:
  const Node &node;
  Shape axes, isReduced;
};
} // namespace

ReducedAxes::ReducedAxes(TensorBuilder &b, const Node &node,
                         ArrayRef<int64_t> otherwise)
    : count(b.constant(1)), node(node) {
  Shape shape = node[0].getShape();
  int64_t rank = llvm::size(shape);
  axes = node.getAxes(1, rank).value_or(Shape());
  if (axes.empty() && !node.getInt("noop_with_empty_axes", 0))
    for (int64_t axis : llvm::seq(rank))
      if (otherwise.empty() || llvm::is_contained(otherwise, axis))
        axes.push_back(b.constant(axis));
  isReduced.resize(rank, b.constant(0));
  for (auto [index, reduces] : llvm::zip(llvm::seq(rank), isReduced)) {
    for (Extent axis : axes)
      reduces = reduces | eq(axis, index);
    count = count * select(reduces, shape[index], 1);
  }
}

/// An axis that may or may not be reduced is split into a kept and a reduced
/// one, of which one has extent 1.
Tensor ReducedAxes::reduce(Tensor x, Kind kind) const {
  TensorBuilder &b = x.getBuilder();
  if (axes.empty() || b.hasFailed())
    return x;
  Shape split, kept;
  SmallVector<bool> flags;
  for (auto [extent, reduces] : llvm::zip(x.getShape(), isReduced)) {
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
  return x.like(b.reduce(x.reshape(split), flags, kind)).reshape(kept);
}

Outputs ReducedAxes::finish(Tensor y) const {
  TensorBuilder &b = y.getBuilder();
  Type element = node[0].getElement();
  Value result = b.convert(y, element, node.isUnsigned(0));
  if (axes.empty() || node.getInt("keepdims", 1) || b.hasFailed())
    return {result};
  Value list = b.makeIntegers(axes, b.getI64Type());
  return {b.add(SqueezeOp::create(b, UnrankedTensorType::get(element), result,
                                  ValueRange(), list, DenseI64ArrayAttr()),
                0)};
}

template <Kind OfFloats, Kind OfIntegers, Kind OfBooleans>
static Outputs convertReduce(TensorBuilder &b, const Node &node) {
  ReducedAxes axes(b, node);
  Kind kind = isFloat(node[0])                    ? OfFloats
              : node[0].getElement().isInteger(1) ? OfBooleans
                                                  : OfIntegers;
  return axes.finish(axes.reduce(node[0].widen(), kind));
}

static Outputs convertReduceMean(TensorBuilder &b, const Node &node) {
  ReducedAxes axes(b, node);
  if (isFloat(node[0]))
    return axes.finish(axes.average(node[0].widen()));
  // The mean of integers fits their type even if their sum does not.
  Tensor x = node.getAs(0, b.getI64Type());
  return axes.finish(
      node.isUnsigned(0)
          ? axes.sum(x).combine<arith::DivFOp, arith::DivUIOp>(axes.count)
          : axes.average(x));
}

static Outputs convertReduceL1(TensorBuilder &b, const Node &node) {
  ReducedAxes axes(b, node);
  Tensor x = node[0].widen();
  return axes.finish(axes.sum(node.isUnsigned(0) ? x : magnitude(x)));
}

static Outputs convertReduceSumSquare(TensorBuilder &b, const Node &node) {
  ReducedAxes axes(b, node);
  Tensor x = node[0].widen();
  return axes.finish(axes.sum(x * x));
}

/// Integers are reduced as doubles.
template <Tensor (*Reduce)(const ReducedAxes &, Tensor)>
static Outputs convertReduceFloats(TensorBuilder &b, const Node &node) {
  ReducedAxes axes(b, node);
  return axes.finish(
      Reduce(axes, {b, b.toFloat(node[0].widen(), node.isUnsigned(0))}));
}

static Tensor getL2(const ReducedAxes &axes, Tensor x) {
  return axes.sum(x * x).apply<math::SqrtOp>();
}

static Tensor getLogSum(const ReducedAxes &axes, Tensor x) {
  return axes.sum(x).apply<math::LogOp>();
}

/// Unlike the standard's body, this does not overflow.
static Tensor getLogSumExp(const ReducedAxes &axes, Tensor x) {
  Tensor shift = axes.reduce(x, Kind::maximumf);
  shift = shift.unless(isInfinite(shift), 0);
  return getLogSum(axes, (x - shift).apply<math::ExpOp>()) + shift;
}

static Tensor getStandardScores(const Node &node, const ReducedAxes &axes,
                                Tensor x) {
  constexpr double kDefaultEpsilon = 1e-9F;
  x = x - axes.average(x);
  return x / (axes.average(x * x).apply<math::SqrtOp>() +
              node.getFloat("epsilon", kDefaultEpsilon));
}

static Outputs convertMeanVarianceNormalization(TensorBuilder &b,
                                                const Node &node) {
  if (!node.hasFloats(0))
    return {};
  const int64_t allButChannels[] = {0, 2, 3};
  ReducedAxes axes(b, node,
                   node.has("axes") ? ArrayRef<int64_t>() : allButChannels);
  return {
      getStandardScores(node, axes, node[0].widen()).to(node[0].getElement())};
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

template <Tensor (*Accumulate)(Tensor, int64_t, bool)>
static Outputs convertCumulative(TensorBuilder &b, const Node &node) {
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
  return {orient(Accumulate(orient(node[0].widen().reshape(parts)), 1,
                            node.getInt("exclusive", 0)))
              .reshape(shape)
              .to(node[0].getElement())};
}

void importer::addReductionConverters(Converters &table) {
  table["ArgMax"] = Converter{1, convertArgExtreme</*IsLargest=*/true>}
                        .ordered()
                        .withIndicesFrom(0);
  table["ArgMin"] = Converter{1, convertArgExtreme</*IsLargest=*/false>}
                        .ordered()
                        .withIndicesFrom(0);
  table["CumProd"] = {2, convertCumulative<cumulativeProduct>};
  table["CumSum"] = {2, convertCumulative<cumulativeSum>};
  table["MeanVarianceNormalization"] = {1, convertMeanVarianceNormalization};
  table["ReduceL1"] = {1, convertReduceL1};
  table["ReduceL2"] = {1, convertReduceFloats<getL2>};
  table["ReduceLogSum"] = {1, convertReduceFloats<getLogSum>};
  table["ReduceLogSumExp"] = {1, convertReduceFloats<getLogSumExp>};
  table["ReduceMax"] =
      Converter{1, convertReduce<Kind::maximumf, Kind::maxs, Kind::ori>}
          .ordered();
  table["ReduceMean"] = {1, convertReduceMean};
  table["ReduceMin"] =
      Converter{1, convertReduce<Kind::minimumf, Kind::mins, Kind::andi>}
          .ordered();
  table["ReduceProd"] = {1, convertReduce<Kind::mulf, Kind::muli, Kind::andi>};
  table["ReduceSum"] = {1, convertReduce<Kind::addf, Kind::addi, Kind::ori>};
  table["ReduceSumSquare"] = {1, convertReduceSumSquare};
}
