//===- LabelSpace.cpp - Labels that follow tensors through views ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LabelSpace.h"
#include "Dialect/Ein/Scalars.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ein;

bool ein::isOnlyViewOf(Value view, Value source) {
  while (view != source && view.hasOneUse())
    view = view.getDefiningOp()->getOperand(0);
  return view.hasOneUse();
}

std::optional<ScalarOperation> ScalarOperation::get(Operation *op) {
  if (!op || op->getNumResults() != 1 || !op->getDiscardableAttrs().empty())
    return std::nullopt;
  if (isElementwiseOnTensors(op) &&
      llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>))
    return ScalarOperation{op,
                           llvm::to_vector<2>(llvm::seq(op->getNumOperands()))};
  if (!isElementwiseGeneric(op))
    return std::nullopt;
  Block &body = op->getRegion(0).front();
  ScalarOperation result{&body.front(), {}};
  if (body.getOperations().size() != 2 ||
      body.back().getOperand(0).getDefiningOp() != result.scalar)
    return std::nullopt;
  for (Value operand : result.scalar->getOperands()) {
    auto element = dyn_cast<BlockArgument>(operand);
    if (!element || element.getOwner() != &body)
      return std::nullopt;
    result.inputs.push_back(element.getArgNumber());
  }
  return result;
}

bool ScalarOperation::isSubtraction() const {
  return isa<arith::SubFOp, arith::SubIOp, complex::SubOp>(scalar);
}

bool ScalarOperation::isAdditionOrSubtraction() const {
  return !getElementTypeOrSelf(scalar->getResult(0)).isInteger(1) &&
         (isSubtraction() || addsScalars(scalar));
}

Labels ein::intersectLabels(Labels labels, const Labels &others) {
  llvm::erase_if(labels,
                 [&](Label own) { return !llvm::is_contained(others, own); });
  return labels;
}

Labels ein::subtractLabels(Labels labels, const Labels &others) {
  llvm::erase_if(labels,
                 [&](Label own) { return llvm::is_contained(others, own); });
  return labels;
}

Label LabelSpace::addLabel(Extent extent) {
  // An equation spells each negative label with an unused letter.
  Label label = -1 - static_cast<Label>(extents.size());
  extents[label] = extent;
  return label;
}

GroupedTensor LabelSpace::addTensor(Value tensor) {
  GroupedTensor result{tensor, {}};
  for (Extent extent : context.getRankedShape(tensor))
    result.axes.push_back(extent.is(1) ? Labels() : Labels{addLabel(extent)});
  return result;
}

Labels LabelSpace::getParts(const Labels &labels) const {
  Labels result;
  for (Label label : labels)
    if (auto split = parts.find(label); split != parts.end())
      llvm::append_range(result, getParts(split->second));
    else
      result.push_back(label);
  return result;
}

Labels LabelSpace::getLabels(const GroupedTensor &tensor) const {
  Labels labels;
  for (const Labels &axis : tensor.axes)
    llvm::append_range(labels, getParts(axis));
  return labels;
}

Labels LabelSpace::getLabels(ArrayRef<GroupedTensor> tensors) const {
  Labels labels;
  for (const GroupedTensor &tensor : tensors)
    llvm::append_range(labels, subtractLabels(getLabels(tensor), labels));
  return labels;
}

Shape LabelSpace::getExtents(const Labels &labels) const {
  return llvm::map_to_vector<4>(labels,
                                [&](Label label) { return extents.at(label); });
}

double LabelSpace::estimate(const Labels &labels) const {
  double count = 1;
  for (Extent extent : getExtents(labels))
    count *= static_cast<double>(extent.estimate());
  return count;
}

std::optional<GroupedTensor>
LabelSpace::followReshape(const GroupedTensor &view, Value source) {
  Labels labels = getLabels(view);
  std::optional<Refinement> common =
      Refinement::find(context.getRankedShape(source), getExtents(labels));
  if (!common || llvm::is_contained(common->targetGroups, 0))
    return std::nullopt;
  const Extent *factor = common->factors.begin();
  for (auto [label, count] : llvm::zip(labels, common->targetGroups)) {
    if (count > 1)
      for (Extent extent : ArrayRef(factor, count))
        parts[label].push_back(addLabel(extent));
    factor += count;
  }
  labels = getParts(labels);
  GroupedTensor result{source, {}};
  auto next = labels.begin();
  for (unsigned count : common->sourceGroups) {
    result.axes.emplace_back(next, next + count);
    next += count;
  }
  return result;
}

std::optional<GroupedTensor> LabelSpace::followView(const GroupedTensor &view) {
  Operation *op = view.tensor.getDefiningOp();
  if (!isRearrangement(op))
    return std::nullopt;
  GroupedTensor source{op->getOperand(0), view.axes};
  if (isa<tensor::CastOp>(op))
    return source;
  if (isReshaping(op))
    return followReshape(view, source.tensor);
  if (auto transpose = dyn_cast<TransposeOp>(op)) {
    for (auto [axis, labels] : llvm::zip(transpose.getPermutation(), view.axes))
      source.axes[axis] = labels;
    return source;
  }
  Shape from = context.getRankedShape(source.tensor),
        to = context.getRankedShape(view.tensor);
  source.axes.assign(view.axes.end() - from.size(), view.axes.end());
  for (auto [labels, own, wanted] :
       llvm::zip(source.axes, from, ArrayRef(to).take_back(from.size())))
    if (own.is(1))
      labels.clear();
    else if (!context.getPool().provesEqual(own, wanted))
      return std::nullopt;
  return source;
}

GroupedTensor LabelSpace::getSource(GroupedTensor tensor) {
  while (std::optional<GroupedTensor> source = followView(tensor))
    tensor = std::move(*source);
  return tensor;
}

/// Writes the indexing of an einsum or a `linalg` op as an equation. An axis
/// that is always read at the index 0 gets a label of its own.
static std::optional<Equation> getIndexing(Operation *op) {
  if (auto einsum = dyn_cast<EinsumOp>(op))
    return einsum.parseEquation();
  auto structured = cast<linalg::LinalgOp>(op);
  Equation equation;
  Label unused = -1;
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<RankedTensorType>(operand.get().getType()))
      return std::nullopt;
    Labels &labels = equation.inputs.emplace_back();
    for (auto [index, extent] :
         llvm::zip(structured.getMatchingIndexingMap(&operand).getResults(),
                   structured.getShape(&operand)))
      if (auto loop = dyn_cast<AffineDimExpr>(index))
        labels.push_back(static_cast<Label>(loop.getPosition()));
      else if (index == 0 && extent == 1)
        labels.push_back(unused--);
      else
        return std::nullopt;
  }
  equation.output = equation.inputs.back();
  equation.inputs.pop_back();
  return equation;
}

std::optional<SmallVector<GroupedTensor>>
LabelSpace::getOperands(const GroupedTensor &result) {
  Operation *op = result.tensor.getDefiningOp();
  SmallVector<GroupedTensor> operands;
  if (!isa<EinsumOp, linalg::LinalgOp>(op)) {
    for (Value operand : op->getOperands())
      if (isa<RankedTensorType>(operand.getType()))
        operands.push_back({operand, result.axes});
    return operands;
  }
  std::optional<Equation> equation = getIndexing(op);
  if (!equation)
    return std::nullopt;
  DenseMap<Label, std::pair<Labels, Extent>> known;
  for (auto [name, labels, extent] :
       llvm::zip(equation->output, result.axes,
                 context.getRankedShape(result.tensor)))
    known[name] = {labels, extent};
  for (auto [names, input] : llvm::zip(equation->inputs, op->getOperands())) {
    GroupedTensor &operand = operands.emplace_back(GroupedTensor{input, {}});
    for (auto [name, extent] :
         llvm::zip(names, context.getRankedShape(input))) {
      Labels &labels = operand.axes.emplace_back();
      if (extent.is(1))
        continue;
      if (!known.contains(name))
        known[name] = {{addLabel(extent)}, extent};
      if (llvm::count(names, name) > 1 ||
          !context.getPool().provesEqual(known[name].second, extent))
        return std::nullopt;
      labels = known[name].first;
    }
  }
  return operands;
}
