//===- OrderContractions.cpp - Einsums in pairs ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/SymbolicShapes.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Support/ContractionPath.h"
#include "Support/LabelOrder.h"
#include "Support/Limits.h"
#include "Transforms/Passes.h"

namespace mlir::ein {
#define GEN_PASS_DEF_ORDERCONTRACTIONS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

/// Each operand's labels without those that are summed in it alone.
static std::vector<Labels> getSharedLabels(const Equation &equation) {
  DenseMap<Label, size_t> holders;
  for (Label label : equation.output)
    ++holders[label];
  for (const Labels &input : equation.inputs)
    for (Label label : DenseSet<Label>(input.begin(), input.end()))
      ++holders[label];
  std::vector<Labels> result;
  for (const Labels &input : equation.inputs) {
    Labels &kept = result.emplace_back();
    for (Label label : input)
      if (holders[label] > 1 && !llvm::is_contained(kept, label))
        kept.push_back(label);
  }
  return result;
}

static ContractionPath getPath(EinsumOp op, const Network &network,
                               uint64_t memoryLimit) {
  if (ArrayAttr path = op.getPathAttr())
    return *EinsumOp::parsePath(path, op.getInputs().size());
  Type stored = getAccumulatorType(op.getType().getElementType());
  double maxElements = static_cast<double>(memoryLimit) /
                       static_cast<double>(getElementBytes(stored));
  return findContractionPath(network, memoryLimit ? maxElements : INFINITY);
}

/// Whether some summed label is empty. The result is then 0, although steps in
/// turn would multiply that 0 by other operands, which may be infinite.
static Extent isSumEmpty(EinsumOp op, const Equation &equation,
                         ShapeContext &context) {
  Extent isEmpty = context.constant(0);
  if (op.getType().getElementType().isInteger())
    return isEmpty;
  DenseMap<Label, Extent> extents =
      EinsumOp::getLabelExtents(context, equation, op.getInputs());
  Labels labels = equation.getLabels();
  for (Label label : llvm::drop_begin(labels, equation.output.size()))
    isEmpty = isEmpty | eq(extents[label], 0);
  return isEmpty;
}

/// Replaces each element by 0 if a condition holds.
static Value buildZeroIf(OpBuilder &builder, Location loc,
                         ShapeContext &context, Extent condition,
                         Value tensor) {
  ExtentBuilder extents(context, builder, loc);
  auto type = cast<RankedTensorType>(tensor.getType());
  Shape shape = context.getRankedShape(tensor);
  auto spread = [&](Value scalar) -> Value {
    Type element = scalar.getType();
    Value single = tensor::FromElementsOp::create(
        builder, loc, RankedTensorType::get({}, element), scalar);
    Value all =
        BroadcastOp::create(builder, loc, single, extents.getMixed(shape));
    all.setType(type.clone(element));
    return all;
  };
  Value isZero = spread(extents.getCondition(condition));
  Value zeros = spread(buildZero(builder, loc, type.getElementType()));
  Value result = arith::SelectOp::create(builder, loc, isZero, zeros, tensor);
  context.setShape(result, shape);
  return result;
}

static LogicalResult order(EinsumOp op, ShapeContext &context,
                           uint64_t memoryLimit) {
  std::optional<Equation> equation = op.parseEquation();
  if (!equation || op.getInputs().size() == 1)
    return success();
  Network network;
  network.equation = {getSharedLabels(*equation), equation->output};
  for (auto [label, extent] :
       EinsumOp::getLabelExtents(context, *equation, op.getInputs()))
    network.extents[label] =
        static_cast<double>(std::max<int64_t>(extent.estimate(), 1));
  auto sumsAlone = [&](size_t operand) {
    return llvm::any_of(equation->inputs[operand], [&](Label label) {
      return !llvm::is_contained(network.equation.inputs[operand], label);
    });
  };
  if (op.getInputs().size() == 2 && !sumsAlone(0) && !sumsAlone(1))
    return success();

  OpBuilder builder(op);
  Location loc = op.getLoc();
  auto evaluated = [&](Operation *created) {
    (void)context.evaluate(created);
    return created->getResult(0);
  };
  auto contract = [&](const Equation &step, ValueRange inputs) {
    Value result = evaluated(EinsumOp::create(builder, loc, step, inputs));
    result.setType(context.getSharpestType(result));
    return result;
  };
  auto withElement = [](Value value, Type element) {
    return cast<TensorType>(value.getType()).clone(element);
  };
  Type element = op.getType().getElementType();
  Type accumulator = getAccumulatorType(element);

  SmallVector<Value> tensors(op.getInputs());
  std::vector<Labels> labels = equation->inputs;
  for (auto [index, tensor] : llvm::enumerate(tensors)) {
    if (accumulator != element)
      tensor = evaluated(arith::ExtFOp::create(
          builder, loc, withElement(tensor, accumulator), tensor));
    if (sumsAlone(index)) {
      tensor =
          contract({{labels[index]}, network.equation.inputs[index]}, tensor);
      labels[index] = network.equation.inputs[index];
    }
  }
  ContractionPath path = getPath(op, network, memoryLimit);
  for (auto [step, output] : llvm::zip(path, orderStepLabels(network, path))) {
    if (llvm::size(output) > kMaxRank)
      return op.emitError("an intermediate of rank ")
             << output.size() << " is over the limit of rank " << kMaxRank;
    auto [lhs, rhs] = step;
    tensors.push_back(contract({{labels[lhs], labels[rhs]}, output},
                               {tensors[lhs], tensors[rhs]}));
    labels.push_back(output);
  }

  Value result = tensors.back();
  if (Extent isEmpty = isSumEmpty(op, *equation, context); !isEmpty.is(0))
    result = buildZeroIf(builder, loc, context, isEmpty, result);
  if (accumulator != element)
    result = evaluated(arith::TruncFOp::create(
        builder, loc, withElement(result, element), result));
  if (result.getType() != op.getType())
    result =
        evaluated(tensor::CastOp::create(builder, loc, op.getType(), result));
  op.replaceAllUsesWith(result);
  return success();
}

namespace {
struct OrderContractions : ein::impl::OrderContractionsBase<OrderContractions> {
  using Base::Base;

  void runOnOperation() override {
    auto run = [&](FunctionOpInterface function) {
      ShapeContext context;
      LogicalResult status = walkShapes(function, context, [&](Operation *op) {
        auto einsum = dyn_cast<EinsumOp>(op);
        return einsum ? order(einsum, context, memoryLimit) : success();
      });
      eraseDeadOps(function);
      return status;
    };
    if (failed(forEachFunction(getOperation(), run)))
      signalPassFailure();
  }
};
} // namespace
