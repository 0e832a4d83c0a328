//===- EinsumOp.cpp - The rules of ein.einsum and ein.contiguous ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OpSupport.h"

using namespace mlir;
using namespace mlir::ein;

Equation EinsumOp::expandEquation() {
  std::optional<Equation> equation = parseEquation();
  if (!equation)
    llvm::reportFatalInternalError(
        "an einsum is invalid, or has an unranked operand");
  return std::move(*equation);
}

std::optional<Equation> EinsumOp::parseEquation() {
  SmallVector<int64_t> ranks;
  for (Type type : getOperandTypes()) {
    if (!isa<RankedTensorType>(type))
      return std::nullopt;
    ranks.push_back(cast<RankedTensorType>(type).getRank());
  }
  const Result<Subscripts> &subscripts =
      EquationAttr::convert(getEquationAttr()).getSubscripts();
  Result<Equation> equation =
      subscripts ? Equation::get(*subscripts, ranks) : subscripts.getError();
  return equation ? std::optional(std::move(*equation)) : std::nullopt;
}

DenseMap<Label, Extent> EinsumOp::getLabelExtents(ShapeContext &context,
                                                  const Equation &equation,
                                                  ValueRange inputs) {
  DenseMap<Label, Shape> occurrences;
  for (auto [labels, input] : llvm::zip(equation.inputs, inputs))
    for (auto [label, extent] :
         llvm::zip(labels, context.getRankedShape(input)))
      occurrences[label].push_back(extent);
  DenseMap<Label, Extent> extents;
  for (Label label : equation.getLabels())
    extents[label] =
        context.getPool().apply(AtomKind::Broadcast, occurrences[label]);
  return extents;
}

Result<ContractionPath> EinsumOp::parsePath(ArrayAttr path, size_t numInputs) {
  SmallVector<std::vector<int64_t>> steps;
  for (auto step : path.getAsRange<DenseI64ArrayAttr>())
    steps.push_back(step.asArrayRef());
  return convertNumPyPath(steps, numInputs);
}

std::optional<Shape> EinsumOp::inferShape(ShapeContext &context, Adaptor op) {
  ValueRange inputs = op.getInputs();
  const Result<Subscripts> &subscripts =
      EquationAttr::convert(op.getEquationAttr()).getSubscripts();
  if (MaybeError error = subscripts
                             ? subscripts->checkOperandCount(inputs.size())
                             : subscripts.getError())
    return context.fail(error->message);
  if (ArrayAttr path = op.getPathAttr())
    if (Result<ContractionPath> pairs = parsePath(path, inputs.size()); !pairs)
      return context.fail(pairs.getError().message);

  SmallVector<int64_t> ranks;
  for (Value input : inputs) {
    std::optional<Shape> shape = context.getShape(input);
    if (!shape)
      return std::nullopt;
    ranks.push_back(shape->size());
  }
  Result<Equation> equation = Equation::get(*subscripts, ranks);
  if (!equation)
    return context.fail(equation.getError().message);

  // Each extent is checked against the broadcast of the ones before it.
  DenseMap<Label, Extent> extents;
  for (auto [index, labels, input] :
       llvm::enumerate(equation->inputs, inputs)) {
    auto operand = static_cast<int64_t>(index);
    Shape shape = context.getRankedShape(input);
    for (auto [axis, label, extent] : llvm::enumerate(labels, shape)) {
      size_t first = llvm::find(labels, label) - labels.begin();
      if (first != axis) {
        context.require(eq(extent, shape[first]), "the diagonal over label ",
                        describeLabel(label), " of operand ", operand,
                        " has extents ", shape[first], " and ", extent);
        continue;
      }
      Extent &known = extents.try_emplace(label, extent).first->second;
      Extent both =
          context.getPool().apply(AtomKind::Broadcast, {known, extent});
      if (both != known || both != extent)
        context.require(eq(known, extent) | eq(known, 1) | eq(extent, 1),
                        "label ", describeLabel(label), " has extent ", extent,
                        " in operand ", operand, ", but ", known, " before it");
      known = both;
    }
  }
  Shape shape;
  for (Label label : equation->output)
    shape.push_back(extents[label]);
  return shape;
}

std::optional<Shape> ContiguousOp::inferShape(ShapeContext &context,
                                              Adaptor op) {
  return context.getShape(op.getInput());
}
