//===- LabeledOps.cpp - Building ops on labeled tensors -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/ExtentBuilder.h"
#include "Dialect/Ein/Rewrites.h"
#include "Dialect/Ein/Scalars.h"
#include "LabelSpace.h"
#include "Support/Limits.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::ein;

bool LabelSpace::canBuild(const Labels &labels) {
  Shape all(llvm::make_second_range(extents));
  return llvm::size(labels) <= kMaxRank &&
         llvm::none_of(all, [](Extent extent) { return extent.is(0); }) &&
         isIndependentOf(context, all, place);
}

static RankedTensorType getTypeLike(Value tensor, const Shape &shape) {
  return RankedTensorType::get(getStaticShape(shape),
                               getElementTypeOrSelf(tensor));
}

Value LabelSpace::record(Operation *op, const Shape &shape) {
  Value result = op->getResult(0);
  result.setType(getTypeLike(result, shape));
  context.setShape(result, shape);
  return result;
}

Value LabelSpace::buildCast(Value tensor, Type type) {
  Value result = castTensor(builder, builder.getLoc(), tensor, type);
  if (result != tensor)
    (void)context.evaluate(result.getDefiningOp());
  return result;
}

Value LabelSpace::buildReshape(Value tensor, const Shape &shape) {
  if (context.getRankedShape(tensor) == shape)
    return buildCast(tensor, getTypeLike(tensor, shape));
  return record(
      ein::buildReshape(builder, builder.getLoc(), context, tensor, shape),
      shape);
}

SplitTensor LabelSpace::buildSplit(const GroupedTensor &tensor) {
  Labels labels = getLabels(tensor);
  return {buildReshape(tensor.tensor, getExtents(labels)), labels};
}

Value LabelSpace::buildView(const SplitTensor &tensor, const Labels &labels) {
  SmallVector<int64_t> order, added;
  Shape own, padded, shape = getExtents(labels);
  for (auto [axis, label, extent] : llvm::enumerate(labels, shape)) {
    auto found = llvm::find(tensor.labels, label);
    if (found != tensor.labels.end()) {
      order.push_back(found - tensor.labels.begin());
      own.push_back(extent);
      padded.push_back(extent);
    } else {
      added.push_back(static_cast<int64_t>(axis));
      padded.push_back(context.constant(1));
    }
  }
  assert(order.size() == tensor.labels.size() && "expected to keep each label");
  Value view = tensor.tensor;
  if (!isIdentityPermutation(order))
    view = record(TransposeOp::create(builder, view, order), own);
  if (!added.empty())
    view = record(UnsqueezeOp::create(builder, view, added), padded);
  if (padded == shape)
    return view;
  SmallVector<OpFoldResult> sizes =
      ExtentBuilder(context, builder, builder.getLoc()).getMixed(shape);
  return record(BroadcastOp::create(builder, view, sizes), shape);
}

Value LabelSpace::buildJoined(const SplitTensor &tensor,
                              const GroupedTensor &original) {
  Shape shape;
  for (const Labels &axis : original.axes)
    shape.push_back(context.getPool().product(getExtents(axis)));
  Value view = tensor.tensor;
  // Labels of extent 1 that the original lacks vanish in the reshape.
  Labels labels = getLabels(original);
  if (intersectLabels(tensor.labels, labels) != labels)
    view = buildView(tensor, labels);
  return buildCast(buildReshape(view, shape), original.tensor.getType());
}

SplitTensor LabelSpace::buildEinsum(ArrayRef<SplitTensor> factors,
                                    const Labels &output, Semiring semiring) {
  Equation equation{{}, output};
  SmallVector<Value> inputs;
  for (const SplitTensor &factor : factors) {
    equation.inputs.push_back(factor.labels);
    inputs.push_back(factor.tensor);
  }
  return {record(EinsumOp::create(builder, equation, inputs, semiring),
                 getExtents(output)),
          output};
}

/// Builds an elementwise `linalg.generic`, and leaves its body to the caller.
static linalg::GenericOp buildBareGeneric(ImplicitLocOpBuilder &builder,
                                          ShapeContext &context,
                                          ValueRange inputs,
                                          SmallVector<AffineMap> maps,
                                          const Shape &shape, Type element) {
  Value empty = tensor::EmptyOp::create(
      builder,
      ExtentBuilder(context, builder, builder.getLoc()).getMixed(shape),
      element);
  context.setShape(empty, shape);
  maps.push_back(builder.getMultiDimIdentityMap(shape.size()));
  return linalg::GenericOp::create(
      builder, empty.getType(), inputs, empty, maps,
      SmallVector<utils::IteratorType>(shape.size(),
                                       utils::IteratorType::parallel));
}

SplitTensor LabelSpace::buildLike(Operation *op, ArrayRef<SplitTensor> operands,
                                  const Labels &labels) {
  Location outer = builder.getLoc();
  builder.setLoc(op->getLoc());
  Shape shape = getExtents(labels);
  Operation *result = nullptr;
  if (auto generic = dyn_cast<linalg::GenericOp>(op)) {
    SmallVector<Value> inputs;
    SmallVector<AffineMap> maps;
    for (const SplitTensor &operand : operands) {
      inputs.push_back(operand.tensor);
      auto loops = llvm::map_to_vector(operand.labels, [&](Label label) {
        return static_cast<unsigned>(llvm::find(labels, label) -
                                     labels.begin());
      });
      maps.push_back(AffineMap::getMultiDimMapWithTargets(labels.size(), loops,
                                                          op->getContext()));
    }
    result = buildBareGeneric(builder, context, inputs, maps, shape,
                              getElementTypeOrSelf(op->getResult(0)));
    Region &body = result->getRegion(0);
    builder.cloneRegionBefore(generic.getRegion(), body, body.end());
  } else {
    auto views = llvm::map_to_vector(operands, [&](const SplitTensor &operand) {
      return SplitTensor{buildView(operand, labels), labels};
    });
    if (auto einsum = dyn_cast<EinsumOp>(op)) {
      result = buildEinsum(views, labels, einsum.getSemiring())
                   .tensor.getDefiningOp();
    } else {
      result = builder.clone(*op);
      const SplitTensor *view = views.begin();
      for (OpOperand &operand : result->getOpOperands())
        if (isa<RankedTensorType>(operand.get().getType()))
          operand.set((view++)->tensor);
    }
  }
  builder.setLoc(outer);
  return {record(result, shape), labels};
}

Value LabelSpace::buildMap(ValueRange operands, const Shape &shape,
                           Type element, function_ref<Value(ValueRange)> body) {
  SmallVector<AffineMap> maps(operands.size(),
                              builder.getMultiDimIdentityMap(shape.size()));
  SmallVector<Type> scalars;
  for (Value operand : operands)
    scalars.push_back(getElementTypeOrSelf(operand));
  scalars.push_back(element);
  linalg::GenericOp op =
      buildBareGeneric(builder, context, operands, maps, shape, element);
  OpBuilder::InsertionGuard guard(builder);
  Block *block = builder.createBlock(
      &op.getRegion(), {}, scalars,
      SmallVector<Location>(scalars.size(), builder.getLoc()));
  linalg::YieldOp::create(builder, body(block->getArguments().drop_back()));
  return record(op, shape);
}

Value LabelSpace::buildSum(Value lhs, Value rhs, bool subtracts) {
  Shape shape = context.getRankedShape(lhs);
  lhs = buildCast(lhs, getTypeLike(lhs, shape));
  rhs = buildCast(rhs, lhs.getType());
  Type element = getElementTypeOrSelf(lhs);
  if (isa<IntegerType>(element))
    return record(subtracts
                      ? arith::SubIOp::create(builder, lhs, rhs).getOperation()
                      : arith::AddIOp::create(builder, lhs, rhs),
                  shape);
  if (isa<FloatType>(element))
    return record(subtracts
                      ? arith::SubFOp::create(builder, lhs, rhs).getOperation()
                      : arith::AddFOp::create(builder, lhs, rhs),
                  shape);
  return buildMap({lhs, rhs}, shape, element, [&](ValueRange pair) {
    return subtracts
               ? complex::SubOp::create(builder, pair[0], pair[1]).getResult()
               : addScalars(builder, pair[0], pair[1]);
  });
}
