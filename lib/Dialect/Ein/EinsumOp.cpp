//===- EinsumOp.cpp - The rules of ein.einsum and ein.contiguous ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Algebra/ShapeRule.h"
#include "Dialect/Ein/Scalars.h"
#include "ExtentChecker.h"
#include "OpSupport.h"

#include "mlir/IR/TypeUtilities.h"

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
  Result<Equation> equation = Equation::parse(getEquation(), ranks);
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
  Result<Subscripts> subscripts = Subscripts::parse(op.getEquation());
  if (MaybeError error = subscripts
                             ? subscripts->checkOperandCount(inputs.size())
                             : subscripts.getError())
    return context.fail(error->message);
  // The adaptor of an op that is still being parsed or built may lack the
  // default value.
  Semiring semiring =
      op.getSemiringAttr() ? op.getSemiring() : Semiring::PlusTimes;
  if (std::optional<Element> element =
          getElement(getElementTypeOrSelf(inputs.front())))
    if (MaybeError error = checkOperands(semiring, *element, inputs.size()))
      return context.fail(error->message);
  if (ArrayAttr path = op.getPathAttr())
    if (Result<ContractionPath> pairs = parsePath(path, inputs.size()); !pairs)
      return context.fail(pairs.getError().message);

  SmallVector<Shape> shapes;
  SmallVector<int64_t> ranks;
  for (Value input : inputs) {
    std::optional<Shape> shape = context.getShape(input);
    if (!shape)
      return std::nullopt;
    ranks.push_back(shape->size());
    shapes.push_back(std::move(*shape));
  }
  Result<Equation> equation = Equation::get(std::move(*subscripts), ranks);
  if (!equation)
    return context.fail(equation.getError().message);

  DenseMap<Label, Extent> extents;
  ExtentChecker checker{context};
  matchExtents(equation->inputs, shapes, extents, checker);
  Shape shape;
  for (Label label : equation->output)
    shape.push_back(extents[label]);
  return shape;
}

std::optional<Shape> ContiguousOp::inferShape(ShapeContext &context,
                                              Adaptor op) {
  return context.getShape(op.getInput());
}
