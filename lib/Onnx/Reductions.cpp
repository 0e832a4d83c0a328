//===- Reductions.cpp - Operators that reduce or normalize ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/EinOps.h"
#include "Node.h"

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

/// Axes that only the run tells become two each, one of which has extent 1.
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
  Value result = reduceWhere(b, b.widen(node[0]), isReduced, kind);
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

static SmallVector<bool> getAxesFrom(int64_t first, int64_t last,
                                     int64_t rank) {
  return llvm::map_to_vector(llvm::seq(rank), [&](int64_t axis) {
    return first <= axis && axis <= last;
  });
}

template <bool TakesLog>
static Outputs convertSoftmax(TensorBuilder &b, const Node &node) {
  // Before opset 13, it treats all axes from the given one on as one.
  bool flattens = node.opset < 13;
  int64_t rank = b.getRank(node[0]);
  std::optional<int64_t> axis = node.getAxis(rank, flattens ? 1 : -1);
  if (!isa<FloatType>(getElementTypeOrSelf(node[0])))
    b.fail("the input must have a floating-point type");
  if (!axis || b.hasFailed())
    return {};
  SmallVector<bool> isReduced =
      getAxesFrom(*axis, flattens ? rank : *axis, rank);
  Value x = b.widen(node[0]);
  x = b.apply<arith::SubFOp>(x, b.reduce(x, isReduced, Kind::maxnumf));
  Value weights = b.apply<math::ExpOp>(x);
  Value total = b.reduce(weights, isReduced, Kind::addf);
  Value y =
      TakesLog
          ? b.apply<arith::SubFOp>(x, b.apply<math::LogOp>(total))
          : b.apply<arith::MulFOp>(
                weights, b.apply<arith::DivFOp>(b.makeSplat(total, 1), total));
  return {b.convert(y, getElementTypeOrSelf(node[0]))};
}

static Outputs convertLayerNormalization(TensorBuilder &b, const Node &node) {
  constexpr double kDefaultEpsilon = 1e-5F;
  Shape shape = b.getShape(node[0]);
  int64_t rank = llvm::size(shape);
  Type element = getElementTypeOrSelf(node[0]);
  std::optional<int64_t> axis = node.getAxis(rank, -1);
  if (!isa<FloatType>(element))
    b.fail("the input must have a floating-point type");
  if (!axis || b.hasFailed())
    return {};
  auto getMean = [&](Value tensor) {
    return average(b,
                   b.reduce(tensor, getAxesFrom(*axis, rank, rank), Kind::addf),
                   b.getPool().product(ArrayRef(shape).drop_front(*axis)));
  };
  Value x = b.widen(node[0]), mean = getMean(x);
  Value deviation = b.apply<arith::SubFOp>(x, mean);
  Value variance = getMean(b.apply<arith::MulFOp>(deviation, deviation));
  variance = b.apply<arith::AddFOp>(
      variance,
      b.makeSplat(variance, node.getFloat("epsilon", kDefaultEpsilon)));
  Value scale = b.apply<arith::DivFOp>(b.makeSplat(variance, 1),
                                       b.apply<math::SqrtOp>(variance));
  Value y = b.apply<arith::MulFOp>(
      b.convert(b.apply<arith::MulFOp>(deviation, scale), element),
      b.broadcast(node[1], shape));
  if (node[2])
    y = b.apply<arith::AddFOp>(y, b.broadcast(node[2], shape));
  Type stashed = node.has("stash_type") ? node.getElementType("stash_type")
                                        : b.getF32Type();
  return {y, b.convert(mean, stashed), b.convert(scale, stashed)};
}

void importer::addReductionConverters(Converters &table) {
  table["LayerNormalization"] = {2, convertLayerNormalization};
  table["LogSoftmax"] = {1, convertSoftmax</*TakesLog=*/true>};
  table["ReduceL2"] = {1, convertReduceL2};
  table["ReduceMax"] = {1,
                        convertReduce<Kind::maximumf, Kind::maxs, Kind::ori>};
  table["ReduceMean"] = {
      1, convertReduce<Kind::addf, Kind::addi, Kind::ori, /*Averages=*/true>};
  table["ReduceMin"] = {1,
                        convertReduce<Kind::minimumf, Kind::mins, Kind::andi>};
  table["ReduceProd"] = {1, convertReduce<Kind::mulf, Kind::muli, Kind::andi>};
  table["ReduceSum"] = {1, convertReduce<Kind::addf, Kind::addi, Kind::ori>};
  table["Softmax"] = {1, convertSoftmax</*TakesLog=*/false>};
}
