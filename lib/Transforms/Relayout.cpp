//===- Relayout.cpp - Rewrites that spare a copy --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Relayout.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Dialect/Ein/Rewrites.h"
#include "Support/Limits.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::ein;

Value Relayout::record(Operation *op) {
  (void)context.evaluate(op);
  if (auto view = dyn_cast<StridedViewOpInterface>(op);
      view && failed(layouts.update(view)))
    pending.insert(op);
  return op->getResult(0);
}

Value Relayout::reshape(OpBuilder &builder, Value value,
                        ArrayRef<Extent> shape) {
  if (ArrayRef(context.getRankedShape(value)) == shape)
    return value;
  if (pending.contains(value.getDefiningOp()))
    return reshape(builder, value.getDefiningOp()->getOperand(0), shape);
  ReshapeOp op = buildReshape(builder, value.getLoc(), context, value, shape);
  // Record the shape directly. Evaluating the op would give new symbols, since
  // its entries are values that the context has not seen.
  context.setShape(op, shape);
  if (failed(layouts.update(op)))
    pending.insert(op);
  return op;
}

/// Splits an operand's extent like the factors of its label, although either
/// may be 1 at run time and stretch to the other.
static Shape splitExtent(Extent extent, const Shape &factors) {
  ExtentPool &pool = extent.getPool();
  Extent whole = pool.product(factors);
  if (pool.provesEqual(extent, whole))
    return factors;
  Extent isOne = pool.simplify(eq(extent, 1));
  Shape parts{
      select(isOne | pool.simplify(eq(whole, 1)), extent, factors.front())};
  for (Extent factor : llvm::drop_begin(factors))
    parts.push_back(select(isOne, 1, factor));
  return parts;
}

/// Splits each label in `factors` into one label for each of its factors.
/// `order`, if given, permutes the new result.
EinsumOp Relayout::splitLabels(EinsumOp op, const LabelFactors &factors,
                               ArrayRef<int64_t> order) {
  Equation equation = op.expandEquation();
  DenseMap<Label, Labels> parts;
  Label unused = equation.getUnusedLabel();
  for (Label label : equation.getLabels()) {
    parts[label] = {label};
    for (size_t part = 1; part < factors.lookup(label).size(); ++part)
      parts[label].push_back(unused--);
  }
  auto expand = [&](const Labels &labels) {
    Labels expanded;
    for (Label label : labels)
      llvm::append_range(expanded, parts[label]);
    return expanded;
  };
  Equation split{ArrayRef<Labels>(llvm::map_to_vector(equation.inputs, expand)),
                 expand(equation.output)};
  auto isTooLong = [](const Labels &labels) {
    return llvm::size(labels) > kMaxRank;
  };
  if (llvm::any_of(split.inputs, isTooLong) || isTooLong(split.output))
    return {};
  if (!order.empty())
    split.output =
        ArrayRef<Label>(applyPermutation<Label>(split.output, order));

  OpBuilder builder(op);
  SmallVector<Value> inputs;
  for (auto [labels, input] : llvm::zip(equation.inputs, op.getInputs())) {
    Shape shape;
    for (auto [label, extent] :
         llvm::zip(labels, context.getRankedShape(input)))
      llvm::append_range(shape, parts[label].size() > 1
                                    ? splitExtent(extent, factors.at(label))
                                    : Shape{extent});
    inputs.push_back(reshape(builder, input, shape));
  }
  auto result =
      EinsumOp::create(builder, op.getLoc(), split, inputs, op.getSemiring());
  result->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  record(result).setType(context.getSharpestType(result));
  return result;
}

/// Splits a list of factors into one group for each axis, of the sizes in
/// `counts`.
static SmallVector<Shape> group(ArrayRef<Extent> factors,
                                ArrayRef<unsigned> counts) {
  SmallVector<Shape> groups;
  for (unsigned count : counts) {
    assert(count <= factors.size() && "expected a factor for each count");
    groups.emplace_back(factors.take_front(count));
    factors = factors.drop_front(count);
  }
  return groups;
}

EinsumOp Relayout::absorbReshape(EinsumOp op, unsigned operand) {
  Value input = op.getInputs()[operand];
  Shape shape = context.getRankedShape(op);
  std::optional<Equation> equation = op.parseEquation();
  std::optional<Refinement> refinement = Refinement::find(
      context.getRankedShape(input.getDefiningOp()->getOperand(0)),
      context.getRankedShape(input));
  if (!equation || !refinement || !isIndependentOf(context, shape, op))
    return {};
  LabelFactors factors;
  for (auto [label, parts] :
       llvm::zip(equation->inputs[operand],
                 group(refinement->factors, refinement->targetGroups)))
    if (factors.try_emplace(label, parts).first->second != parts)
      return {};
  EinsumOp split = splitLabels(op, factors);
  if (!split)
    return {};
  OpBuilder builder(op);
  Value result = reshape(builder, split, shape);
  if (result.getType() != op.getType())
    result = record(
        castTensor(builder, op.getLoc(), result, op.getType()).getDefiningOp());
  op.replaceAllUsesWith(result);
  return split;
}

static bool isOnlyUseOf(Value root, Value value) {
  // Other views of the value have already been given layouts, which a new
  // producer would invalidate.
  if (!value.hasOneUse() &&
      llvm::any_of(value.getUsers(), llvm::IsaPred<StridedViewOpInterface>))
    return false;
  constexpr int kMaxLength = 16;
  for (int length = 0; value != root; ++length) {
    value = value.getDefiningOp()->getOperand(0);
    if (length == kMaxLength || !value.hasOneUse())
      return false;
  }
  return true;
}

/// Gives a generic the loops of `split`, in another order. `counts` tells how
/// many of those each of its own loops has.
Value Relayout::splitLoops(linalg::GenericOp op, const Shape &split,
                           ArrayRef<unsigned> counts, ArrayRef<int64_t> order) {
  OpBuilder builder(op);
  SmallVector<int64_t> places = invertPermutationVector(order);
  SmallVector<AffineMap> maps;
  for (OpOperand *input : op.getDpsInputOperands()) {
    Shape shape;
    SmallVector<AffineExpr> indices;
    for (AffineExpr index : op.getMatchingIndexingMap(input).getResults()) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      if (!loop)
        continue;
      unsigned first = llvm::sum_of(counts.take_front(loop.getPosition()));
      for (unsigned part = first; part < first + counts[loop.getPosition()];
           ++part) {
        shape.push_back(split[part]);
        indices.push_back(builder.getAffineDimExpr(places[part]));
      }
    }
    input->set(reshape(builder, input->get(), shape));
    maps.push_back(AffineMap::get(split.size(), 0, indices, op.getContext()));
  }
  maps.push_back(builder.getMultiDimIdentityMap(split.size()));
  Shape shape(applyPermutation(ArrayRef(split), order));
  Value empty = tensor::EmptyOp::create(
      builder, op.getLoc(),
      ExtentBuilder(context, builder, op.getLoc()).getMixed(shape),
      getElementTypeOrSelf(op.getResult(0)));
  context.setShape(empty, shape);
  auto result = linalg::GenericOp::create(
      builder, op.getLoc(), empty.getType(), op.getInputs(), empty, maps,
      SmallVector<utils::IteratorType>(split.size(),
                                       utils::IteratorType::parallel));
  builder.cloneRegionBefore(op.getRegion(), result.getRegion(),
                            result.getRegion().end());
  context.setShape(result.getResult(0), shape);
  return result.getResult(0);
}

Value Relayout::rewriteProducer(Value value) {
  auto [root, layout] = layouts.get(value);
  Operation *producer = root.getDefiningOp();
  if (!producer || producer->getNumResults() != 1 ||
      !isOnlyUseOf(root, value) ||
      !(isa<EinsumOp>(producer) || isElementwiseOnTensors(producer) ||
        isElementwiseGeneric(producer)))
    return {};
  Shape produced = context.getRankedShape(root);
  std::optional<SmallVector<int64_t>> storage = getStorageOrder(layout);
  if (!storage || !layout.offset.is(0))
    return {};
  Shape stored;
  for (int64_t axis : *storage)
    stored.push_back(layout.shape[axis]);
  std::optional<Refinement> refinement = Refinement::find(produced, stored);
  if (!refinement || !isIndependentOf(context, layout.shape, producer) ||
      !isIndependentOf(context, refinement->factors, producer))
    return {};

  // The producer's new axes, and where each factor is among them.
  SmallVector<Shape> groups =
      group(refinement->factors, refinement->sourceGroups);
  Shape split;
  SmallVector<int64_t> order, factorAxes;
  for (const Shape &parts : groups) {
    if (parts.empty()) {
      order.push_back(llvm::size(split));
      split.push_back(context.constant(1));
    }
    for (Extent factor : parts) {
      factorAxes.push_back(llvm::size(split));
      split.push_back(factor);
    }
  }
  if (llvm::size(split) > kMaxRank)
    return {};
  SmallVector<ArrayRef<int64_t>> axesOf(layout.shape.size());
  ArrayRef<int64_t> unassigned = factorAxes;
  for (auto [axis, count] : llvm::zip(*storage, refinement->targetGroups)) {
    axesOf[axis] = unassigned.take_front(count);
    unassigned = unassigned.drop_front(count);
  }
  for (ArrayRef<int64_t> axes : axesOf)
    llvm::append_range(order, axes);

  // The factors may depend on values that are defined after the producer.
  Operation *last = value.getDefiningOp();
  if (producer->getBlock() != last->getBlock())
    return {};
  OpBuilder builder(last);
  Operation *moved = builder.clone(*producer);
  Value result;
  if (auto einsum = dyn_cast<EinsumOp>(moved)) {
    LabelFactors factors;
    for (auto [label, parts] :
         llvm::zip(einsum.expandEquation().output, groups))
      factors[label] = parts;
    EinsumOp rewritten = splitLabels(einsum, factors, order);
    result = rewritten ? rewritten.getResult() : Value();
  } else if (auto generic = dyn_cast<linalg::GenericOp>(moved)) {
    result = splitLoops(generic, split,
                        llvm::map_to_vector(groups,
                                            [](const Shape &parts) {
                                              return std::max<unsigned>(
                                                  parts.size(), 1);
                                            }),
                        order);
  } else {
    builder.setInsertionPoint(moved);
    for (OpOperand &operand : moved->getOpOperands())
      if (isa<TensorType>(operand.get().getType()))
        operand.set(record(TransposeOp::create(
            builder, moved->getLoc(), reshape(builder, operand.get(), split),
            order)));
    result = moved->getResult(0);
    result.setType(RankedTensorType::get(
        applyPermutation(getStaticShape(split), order),
        cast<TensorType>(root.getType()).getElementType()));
    for (OpOperand &operand : moved->getOpOperands())
      if (auto type = dyn_cast<TensorType>(operand.get().getType()))
        operand.get().setType(
            cast<TensorType>(result.getType()).clone(type.getElementType()));
    record(moved);
  }
  if (!result)
    return {};
  builder.setInsertionPoint(last);
  result = reshape(builder, result, layout.shape);
  if (result.getType() == value.getType())
    return result;
  return record(castTensor(builder, value.getLoc(), result, value.getType())
                    .getDefiningOp());
}
