//===- Generators.cpp - Operators that make tensors from shapes -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Resize.h"
#include "Onnx/Node.h"
#include "Support/Limits.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

static Outputs convertConstant(TensorBuilder &b, const Node &node) {
  if (node.has("value"))
    return {node.getTensor("value")};
  if (node.has("sparse_value"))
    return {node.getTensor("sparse_value")};
  if (node.has("value_int"))
    return {b.makeIntegers(b.constant(node.getInt("value_int")), b.getI64Type(),
                           /*isScalar=*/true)};
  if (node.has("value_ints"))
    return {b.makeConstant(b.getI64TensorAttr(node.getInts("value_ints")))};
  bool isScalar = node.has("value_float");
  if (!isScalar && !node.has("value_floats"))
    b.fail("only constants that are numeric are supported");
  SmallVector<float> values = isScalar ? SmallVector<float>{static_cast<float>(
                                             node.getFloat("value_float", 0))}
                                       : node.getFloats("value_floats");
  auto type = RankedTensorType::get(
      SmallVector<int64_t>(!isScalar, llvm::size(values)), b.getF32Type());
  return {b.makeConstant(DenseElementsAttr::get(type, ArrayRef(values)))};
}

static Outputs convertConstantOfShape(TensorBuilder &b, const Node &node) {
  return {b.broadcast(b.reshape(node.getTensor("value"), {}),
                      b.getIntegers(node[0]))};
}

static Outputs convertEyeLike(TensorBuilder &b, const Node &node) {
  if (!node.hasRank(0, 2, 2))
    return {};
  if (node.has("dtype"))
    node.yieldsUnsigned = node.namesUnsigned("dtype");
  Shape shape = node[0].getShape();
  return {(Tensor::iota(b, shape[1]) - Tensor::iota(b, shape[0]).along(0, 2))
              .equals(b.constant(node.getInt("k", 0)))
              .to(node.has("dtype") ? node.getElementType("dtype")
                                    : node[0].getElement())};
}

static Outputs convertShape(TensorBuilder &b, const Node &node) {
  Shape shape = b.getShape(node[0]);
  int64_t rank = llvm::size(shape);
  auto place = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  int64_t start = place(node.getInt("start", 0)),
          end = place(node.getInt("end", rank));
  return {b.makeIntegers(
      ArrayRef(shape).slice(start, std::max<int64_t>(end - start, 0)),
      b.getI64Type())};
}

static Outputs convertSize(TensorBuilder &b, const Node &node) {
  return {b.makeIntegers(b.getPool().product(b.getShape(node[0])),
                         b.getI64Type(), /*isScalar=*/true)};
}

/// The bounds are rounded, so a limit that is meant to lie a whole number of
/// steps from the start may lie just beyond: 5.3 - 0.3 is over 5 in `f32`,
/// until the difference is rounded too. A step counts only if it falls short of
/// both the exact and the rounded difference.
static Extent countFloatSteps(TensorBuilder &b, const Node &node) {
  auto toDouble = [&](Tensor x) { return x.to(b.getF64Type()); };
  Tensor exact = toDouble(node[1]) - toDouble(node[0]),
         rounded = toDouble(node[1].widen() - node[0].widen()),
         delta = toDouble(node[2]);
  return toCount((exact / delta).atMost(rounded / delta).apply<math::CeilOp>(),
                 "the range does not end");
}

static Outputs convertRange(TensorBuilder &b, const Node &node) {
  Type element = getElementTypeOrSelf(node[0]);
  if (!llvm::all_equal({element, getElementTypeOrSelf(node[1]),
                        getElementTypeOrSelf(node[2])}) ||
      element.isInteger(1)) {
    b.fail("the start, limit and delta must be numbers of one type");
    return {};
  }
  // A half cannot represent large indices, so the range is computed in `f32`.
  element = getAccumulatorType(element);
  Value start = b.extractScalar(node[0].widen()),
        delta = b.extractScalar(node[2].widen());
  Extent count;
  if (isa<FloatType>(element)) {
    count = countFloatSteps(b, node);
  } else {
    Extent first = b.getScalar(start), step = b.getScalar(delta);
    Extent limit = b.getScalar(b.extractScalar(node[1]));
    Extent distance = limit - first;
    b.require(ne(step, 0), "the delta of a range is 0");
    // Unlike the distance, the difference of the halves cannot overflow.
    if (element.isInteger(64) && !(ge(first, 0) & ge(limit, 0)).is(1)) {
      Extent half = limit / 2 - first / 2;
      b.require(lt(half, INT64_MAX / 2) & gt(half, -INT64_MAX / 2),
                "the distance from the start of a range to its limit does not "
                "fit in 64 bits");
    }
    // Rounding up by an addition could overflow.
    Extent span = maxOf(select(gt(step, 0), distance, distance * -1), 0),
           stride = select(gt(step, 0), step, maxOf(step, -INT64_MAX) * -1);
    count =
        stride.is(1) ? span : select(gt(span, 0), (span - 1) / stride + 1, 0);
    std::optional<int64_t> length = count.getConstant();
    if (length && length <= kMaxRank && first.getConstant() &&
        step.getConstant())
      return {b.makeIntegers(
          llvm::map_to_vector(
              llvm::seq(std::max<int64_t>(*length, 0)),
              [&](int64_t index) { return first + step * index; }),
          element)};
  }
  return {b.convert(
      b.generate(count, element, {}, 0,
                 [&](ImplicitLocOpBuilder &body, ValueRange indices,
                     ValueRange) -> Value {
                   if (!isa<FloatType>(element))
                     return arith::AddIOp::create(
                         body, start,
                         arith::MulIOp::create(body, delta,
                                               arith::IndexCastOp::create(
                                                   body, element, indices[0])));
                   Value index = arith::SIToFPOp::create(
                       body, element,
                       arith::IndexCastOp::create(body, b.getI64Type(),
                                                  indices[0]));
                   return arith::AddFOp::create(
                       body, start, arith::MulFOp::create(body, delta, index));
                 }),
      node[0].getElement())};
}

void importer::addGeneratorConverters(Converters &table) {
  table["Constant"] = {0, convertConstant};
  table["ConstantOfShape"] = {1, convertConstantOfShape};
  table["EyeLike"] = {1, convertEyeLike};
  table["Range"] = {3, convertRange};
  table["Shape"] = Converter{1, convertShape}.withIndicesFrom(0);
  table["Size"] = Converter{1, convertSize}.withIndicesFrom(0);
}
