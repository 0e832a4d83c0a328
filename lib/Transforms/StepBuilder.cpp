//===- StepBuilder.cpp - The ops for an einsum's steps --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "StepBuilder.h"
#include "Dialect/Ein/Scalars.h"
#include "Transforms/Revision.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ein;

Equation ein::dropBroadcastAxes(ShapeContext &context, Equation equation,
                                ValueRange inputs) {
  DenseMap<Label, Extent> extents =
      EinsumOp::getLabelExtents(context, equation, inputs);
  // A sum of one term over a label of one operand is no step worth taking. But
  // old pins hold that step.
  auto hasPinnedSteps = [&] {
    auto module = inputs.front().getParentRegion()->getParentOfType<ModuleOp>();
    return module && hasOldPins(module);
  };
  auto isShared = [&](Label label) {
    return llvm::is_contained(equation.output, label) ||
           llvm::count_if(equation.inputs, [&](const Labels &labels) {
             return llvm::is_contained(labels, label);
           }) > 1;
  };
  for (auto [labels, input] : llvm::zip(equation.inputs, inputs)) {
    Labels varying;
    for (auto [label, extent] :
         llvm::zip(labels, context.getRankedShape(input)))
      if (!extent.is(1) ||
          (extents[label].is(1) && (isShared(label) || hasPinnedSteps())))
        varying.push_back(label);
    llvm::erase_if(labels, [&](Label label) {
      return !llvm::is_contained(varying, label);
    });
  }
  return equation;
}

Operation *ein::buildAddition(ImplicitLocOpBuilder &builder, Value lhs,
                              Value rhs, Value init, Semiring semiring) {
  if (semiring == Semiring::PlusTimes)
    return linalg::AddOp::create(builder, ValueRange{lhs, rhs}, init);
  int64_t rank = cast<TensorType>(init.getType()).getRank();
  return linalg::GenericOp::create(
      builder, init.getType(), ValueRange{lhs, rhs}, init,
      SmallVector<AffineMap>(3, builder.getMultiDimIdentityMap(rank)),
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel),
      [&](OpBuilder &, Location, ValueRange scalars) {
        linalg::YieldOp::create(
            builder, addScalars(builder, scalars[0], scalars[1], semiring));
      });
}

StepBuilder::StepBuilder(EinsumOp op, const Equation &equation,
                         const ContractionTree &tree,
                         ArrayRef<SlicedLabel> slices, ShapeContext &context)
    : op(op), equation(equation), tree(tree), slices(slices), context(context),
      builder(op.getLoc(), op),
      accumulator(getAccumulatorType(op.getType().getElementType())),
      tensors(op.getInputs()) {
  Equation written = op.expandEquation();
  extents = EinsumOp::getLabelExtents(context, written, op.getInputs());
  for (auto [all, kept, tensor] :
       llvm::zip(written.inputs, equation.inputs, tensors)) {
    SmallVector<int64_t> dropped;
    for (auto [axis, label] : llvm::enumerate(all))
      if (!llvm::is_contained(kept, label))
        dropped.push_back(static_cast<int64_t>(axis));
    if (!dropped.empty())
      tensor = evaluate(SqueezeOp::create(builder, tensor, dropped));
  }
}

Value StepBuilder::evaluate(Operation *created) {
  (void)context.evaluate(created);
  return created->getResult(0);
}

void StepBuilder::getWindows(const Labels &labels,
                             SmallVectorImpl<OpFoldResult> &starts,
                             SmallVectorImpl<OpFoldResult> &sizes) {
  for (Label label : labels) {
    starts.push_back(windows[label].start);
    sizes.push_back(windows[label].size);
  }
}

static bool hasSlicedLabel(const Labels &labels, ArrayRef<SlicedLabel> slices) {
  return llvm::any_of(slices, [&](SlicedLabel slice) {
    return llvm::is_contained(labels, slice.label);
  });
}

Value StepBuilder::getOperand(unsigned index) {
  Value operand = tensors[index];
  if (hasSlicedLabel(equation.inputs[index], slices)) {
    SmallVector<OpFoldResult> starts, sizes;
    getWindows(equation.inputs[index], starts, sizes);
    operand = evaluate(tensor::ExtractSliceOp::create(
        builder, operand, starts, sizes,
        SmallVector<OpFoldResult>(sizes.size(), builder.getIndexAttr(1))));
  }
  auto type = cast<TensorType>(operand.getType());
  return type.getElementType() == accumulator
             ? operand
             : evaluate(arith::ExtFOp::create(builder, type.clone(accumulator),
                                              operand));
}

void StepBuilder::buildSteps(size_t depth) {
  for (const ContractionTree::PairStep &step : tree.steps) {
    if (step.depth != depth)
      continue;
    Equation own{{}, step.labels};
    SmallVector<Value, 2> inputs;
    for (unsigned input : step.inputs) {
      bool isOperand = input < tree.numOperands;
      own.inputs.push_back(isOperand
                               ? equation.inputs[input]
                               : tree.steps[input - tree.numOperands].labels);
      inputs.push_back(isOperand ? getOperand(input) : tensors[input]);
    }
    Value result = tensors.emplace_back(
        evaluate(EinsumOp::create(builder, own, inputs, op.getSemiring())));
    result.setType(context.getSharpestType(result));
  }
}

bool StepBuilder::sumsSlices() const {
  return llvm::any_of(slices, [&](SlicedLabel slice) {
    return !llvm::is_contained(equation.output, slice.label);
  });
}

Value StepBuilder::storeSlice(Value result) {
  SmallVector<OpFoldResult> starts, sizes,
      strides(equation.output.size(), builder.getIndexAttr(1));
  getWindows(equation.output, starts, sizes);
  auto type =
      RankedTensorType::get(decomposeMixedValues(sizes).first, accumulator);
  Value part = castTensor(builder, op.getLoc(), tensors.back(), type);
  bool isWhole = !hasSlicedLabel(equation.output, slices);
  if (sumsSlices()) {
    if (Type total = getElementTypeOrSelf(result); total != accumulator)
      part = arith::ExtFOp::create(builder, type.clone(total), part);
    Value old = isWhole ? result
                        : tensor::ExtractSliceOp::create(
                              builder, result, starts, sizes, strides);
    part =
        buildAddition(builder, part, old, old, op.getSemiring())->getResult(0);
  }
  return isWhole ? part
                 : tensor::InsertSliceOp::create(builder, part, result, starts,
                                                 sizes, strides);
}

Value StepBuilder::buildLoops(size_t depth, Value result) {
  buildSteps(depth);
  if (depth == slices.size())
    return storeSlice(result);
  auto [label, size] = slices[depth];
  auto getIndex = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  Value start = getIndex(0), step = getIndex(size),
        end = getValueOrCreateConstantIndexOp(builder, op.getLoc(),
                                              windows[label].size);
  auto loop = scf::ForOp::create(builder, start, end, step, result);

  OpBuilder::InsertionGuard guard(builder);
  ExtentPool::Scope facts(context.getPool());
  builder.setInsertionPointToStart(loop.getBody());
  Value index = loop.getInductionVar();
  windows[label] = {index, builder.getIndexAttr(size)};
  if (std::optional<int64_t> extent = extents[label].getConstant();
      !extent || *extent % size != 0)
    windows[label].size =
        arith::MinSIOp::create(builder, step,
                               arith::SubIOp::create(builder, end, index))
            .getResult();
  scf::YieldOp::create(builder,
                       buildLoops(depth + 1, loop.getRegionIterArg(0)));
  return loop.getResult(0);
}

/// An empty sum is the semiring's zero, but the steps would multiply that by
/// other operands, which may be infinite or make an integer overflow.
Value StepBuilder::zeroIfSumIsEmpty(Value result) {
  Extent isEmpty = context.constant(0);
  Labels labels = equation.getLabels();
  for (Label label : llvm::drop_begin(labels, equation.output.size()))
    isEmpty = isEmpty | eq(extents[label], 0);
  if (isEmpty.is(0) ||
      (accumulator.isInteger() && op.getSemiring() == Semiring::PlusTimes))
    return result;
  ExtentBuilder values(context, builder, op.getLoc());
  Shape shape = context.getRankedShape(result);
  auto spread = [&](Value scalar) {
    Type element = scalar.getType();
    Value single = tensor::FromElementsOp::create(
        builder, RankedTensorType::get({}, element), scalar);
    Value all = BroadcastOp::create(builder, single, values.getMixed(shape));
    all.setType(cast<TensorType>(result.getType()).clone(element));
    return all;
  };
  Value isZero = spread(values.getCondition(isEmpty));
  Value zeros = spread(
      buildZeroScalar(builder, getElementTypeOrSelf(result), op.getSemiring()));
  result = arith::SelectOp::create(builder, isZero, zeros, result);
  context.setShape(result, shape);
  return result;
}

Value StepBuilder::build() {
  Value result;
  if (slices.empty()) {
    buildSteps(0);
    result = tensors.back();
  } else {
    ExtentBuilder values(context, builder, op.getLoc());
    for (Label label : equation.getLabels())
      windows[label] = {builder.getIndexAttr(0),
                        values.getMixed(extents[label])};
    auto getShape = [&](const Labels &labels) {
      return llvm::map_to_vector<4>(
          labels, [&](Label label) { return extents[label]; });
    };
    // An extent of 1 that broadcasts has no slices, so it is stretched first.
    for (auto [labels, tensor] : llvm::zip(equation.inputs, tensors))
      if (Shape shape = getShape(labels);
          hasSlicedLabel(labels, slices) &&
          shape != context.getRankedShape(tensor))
        tensor = evaluate(
            BroadcastOp::create(builder, tensor, values.getMixed(shape)));
    Shape shape = getShape(equation.output);
    // In `log`, a large total in `f32` would lose the share of a late slice.
    Type total = op.getSemiring() == Semiring::Log && sumsSlices()
                     ? builder.getF64Type()
                     : accumulator;
    Value empty =
        tensor::EmptyOp::create(builder, values.getMixed(shape), total);
    result = buildLoops(
        0,
        linalg::FillOp::create(
            builder, buildZeroScalar(builder, total, op.getSemiring()), empty)
            .getResult(0));
    context.setShape(result, shape);
  }
  result = zeroIfSumIsEmpty(result);
  if (Type element = op.getType().getElementType();
      element != getElementTypeOrSelf(result))
    result = evaluate(arith::TruncFOp::create(
        builder, cast<TensorType>(result.getType()).clone(element), result));
  return result.getType() == op.getType()
             ? result
             : evaluate(tensor::CastOp::create(builder, op.getType(), result));
}
