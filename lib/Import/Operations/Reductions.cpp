//===- Reductions.cpp - Reductions, scans and products --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Algebra/Equation.h"
#include "Layers/Arithmetic.h"
#include "Layers/ComplexNumbers.h"
#include "Layers/Indexing.h"
#include "Layers/Products.h"
#include "Layers/Selection.h"
#include "Operations/Invocation.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;
using Kind = arith::AtomicRMWKind;

/// Gives a reduction's result the axes that the operation asks for.
static Tensor shapeReduced(Invocation &op, Tensor y, ArrayRef<int64_t> axes) {
  bool keepsAxes = op.getFlag("keepdims");
  Shape shape;
  for (auto [axis, extent] : llvm::enumerate(op[0].getShape()))
    if (bool isReduced = llvm::is_contained(axes, static_cast<int64_t>(axis));
        !isReduced || keepsAxes)
      shape.push_back(isReduced ? op.builder.constant(1) : extent);
  return y.reshape(shape);
}

static Tensor reduceAxes(Tensor x, ArrayRef<int64_t> axes, Kind kind) {
  SmallVector<bool> isReduced(x.getRank());
  for (int64_t axis : axes)
    isReduced[axis] = true;
  return axes.empty() ? x : x.like(x.getBuilder().reduce(x, isReduced, kind));
}

template <Kind OfFloats, Kind OfIntegers, Kind OfBooleans>
static Tensor translateTotal(Invocation &op) {
  Tensor x = op[0];
  SmallVector<int64_t> axes = op.getAxes();
  Kind kind = isFloat(x)                    ? OfFloats
              : x.getElement().isInteger(1) ? OfBooleans
                                            : OfIntegers;
  return shapeReduced(op,
                      isComplex(x)
                          ? reduceComplex(x, axes, OfFloats == Kind::mulf)
                          : reduceAxes(x, axes, kind),
                      axes);
}

template <Kind OfFloats, Kind OfSigned, Kind OfUnsigned, Kind OfBooleans>
static Tensor translateExtreme(Invocation &op) {
  Tensor x = op[0];
  SmallVector<int64_t> axes = op.getAxes();
  for (int64_t axis : axes)
    op.builder.require(gt(x.getShape()[axis], 0),
                       "an empty axis has no extreme");
  if (!isComplex(x)) {
    Kind kind = isFloat(x)                    ? OfFloats
                : x.getElement().isInteger(1) ? OfBooleans
                : op.isUnsigned()             ? OfUnsigned
                                              : OfSigned;
    return shapeReduced(op, reduceAxes(x, axes, kind), axes);
  }
  // Only the numbers with the extreme real part compete with their imaginary
  // parts, and those with NaN.
  auto [real, imaginary] = ComplexParts::of(x);
  Tensor best = reduceAxes(real, axes, OfFloats),
         competes = real.equals(best) | isNan(real) | isNan(imaginary),
         worst = real.like(OfFloats == Kind::maximumf ? -INFINITY : INFINITY);
  Tensor second = reduceAxes(worst.unless(competes, imaginary), axes, OfFloats);
  return shapeReduced(op, ComplexParts{best, second}.join(), axes);
}

/// The input as floats or signed integers in the same order.
static Tensor getOrderedInput(Invocation &op) {
  if (op[0].getElement().isInteger(1))
    return op[0].to(op.builder.getI8Type());
  return op.isUnsigned() ? flipHighestBit(op[0]) : op[0];
}

template <bool IsLargest>
static Tensor translateArgExtreme(Invocation &op) {
  int64_t axis = op.getAxis();
  op.yieldsUnsigned = false;
  if (op.builder.hasFailed())
    return {};
  return shapeReduced(
      op, findExtreme(getOrderedInput(op), axis, IsLargest, /*isLast=*/false),
      axis);
}

static Tensor translateTopK(Invocation &op) {
  int64_t axis = op.getAxis();
  Extent count = op.getExtent("count");
  if (op.builder.hasFailed())
    return {};
  auto [values, indices] = topK(getOrderedInput(op), axis, count,
                                op.getFlag("largest", /*otherwise=*/true));
  op.moreResults = {indices};
  return op.inputs.front().isUnsigned ? flipHighestBit(values)
                                      : values.to(op[0].getElement());
}

template <Tensor (*Accumulate)(Tensor, int64_t, bool)>
static Tensor translateScan(Invocation &op) {
  int64_t axis = op.getAxis();
  return op.builder.hasFailed()
             ? Tensor()
             : Accumulate(op[0], axis, /*isExclusive=*/false);
}

/// Labels that are no characters are negative, and get letters when printed.
static std::optional<Labels> readNumberedLabels(const llvm::json::Value *list) {
  if (!list || !list->getAsArray())
    return std::nullopt;
  Labels labels;
  for (const llvm::json::Value &entry : *list->getAsArray()) {
    std::optional<uint64_t> number = entry.getAsUINT64();
    if (!number || *number > INT16_MAX)
      return std::nullopt;
    labels.push_back(-1 - static_cast<Label>(*number));
  }
  return labels;
}

static Tensor translateEinsum(Invocation &op) {
  Equation equation;
  const llvm::json::Value *lists = op.find("labels");
  if (lists && lists->getAsArray() &&
      lists->getAsArray()->size() == op.inputs.size())
    for (auto [list, input] : llvm::zip(*lists->getAsArray(), op.inputs))
      if (std::optional<Labels> labels = readNumberedLabels(&list);
          labels && llvm::size(*labels) == input.tensor.getRank())
        equation.inputs.push_back(*labels);
  if (equation.inputs.size() != op.inputs.size())
    op.reject("labels", "a list for each input, with a number for each axis");
  std::optional<Labels> output = readNumberedLabels(op.find("output"));
  if (!output)
    op.reject("output", "a list of numbers");
  if (!output || op.builder.hasFailed())
    return {};
  equation.output = *output;
  return op[0].like(op.builder.einsum(equation.str(),
                                      llvm::to_vector_of<Value>(op.getInputs()),
                                      llvm::size(*output)));
}

void importer::addReductionTranslations(Translations &table) {
  table["argmax"] = {"w", "bif", translateArgExtreme</*IsLargest=*/true>};
  table["argmin"] = {"w", "bif", translateArgExtreme</*IsLargest=*/false>};
  table["cumprod"] = {"w", "bifc", translateScan<cumulativeProduct>};
  table["cumsum"] = {"w", "bifc", translateScan<cumulativeSum>};
  table["einsum"] = {"x+", "bifc", translateEinsum};
  table["matmul"] = {"xx", "bifc", [](Invocation &op) {
                       return multiplyMatrices(op[0], op[1]);
                     }};
  table["max"] = {
      "w", "bifc",
      translateExtreme<Kind::maximumf, Kind::maxs, Kind::maxu, Kind::ori>};
  table["min"] = {
      "w", "bifc",
      translateExtreme<Kind::minimumf, Kind::mins, Kind::minu, Kind::andi>};
  table["prod"] = {"w", "bifc",
                   translateTotal<Kind::mulf, Kind::muli, Kind::andi>};
  table["sum"] = {"w", "bifc",
                  translateTotal<Kind::addf, Kind::addi, Kind::ori>};
  table["top_k"] = {"x", "bif", translateTopK};
}
