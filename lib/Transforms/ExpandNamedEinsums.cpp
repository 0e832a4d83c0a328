//===- ExpandNamedEinsums.cpp - Named axes as the other ops ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/ExpandNamedEinsums.h"
#include "Analysis/SymbolicShapes.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Dialect/Ein/Rewrites.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::ein {
#define GEN_PASS_DEF_EXPANDNAMEDEINSUMS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

namespace {
class Expander {
public:
  Expander(NamedEinsumOp op, ShapeContext &context,
           NamedEinsumOp::Solution solution)
      : op(op), context(context), solution(std::move(solution)),
        builder(op.getLoc(), op) {}

  Value build();

private:
  Value record(Value value, const Shape &shape);
  Value reshape(Value value, const Shape &shape);
  /// Broadcasts a tensor with the labels `kept` to the labels `all`. Those
  /// include `kept` in their order, and may repeat.
  Value spread(Value value, const Labels &kept, const Labels &all);
  Value keepDiagonals(Value value, const Labels &labels);

  NamedEinsumOp op;
  ShapeContext &context;
  NamedEinsumOp::Solution solution;
  ImplicitLocOpBuilder builder;
};
} // namespace

Value Expander::record(Value value, const Shape &shape) {
  value.setType(op.getType().clone(getStaticShape(shape)));
  context.setShape(value, shape);
  return value;
}

Value Expander::reshape(Value value, const Shape &shape) {
  return context.getRankedShape(value) == shape
             ? value
             : record(buildReshape(builder, op.getLoc(), context, value, shape),
                      shape);
}

Value Expander::spread(Value value, const Labels &kept, const Labels &all) {
  if (kept == all)
    return value;
  Shape shape = solution.getSizes(all), units = shape;
  for (auto [axis, label] : llvm::enumerate(all))
    if (!llvm::is_contained(kept, label) ||
        llvm::is_contained(ArrayRef(all).take_front(axis), label))
      units[axis] = context.constant(1);
  value = reshape(value, units);
  return record(
      BroadcastOp::create(
          builder, value,
          ExtentBuilder(context, builder, op.getLoc()).getMixed(shape)),
      shape);
}

Value Expander::keepDiagonals(Value value, const Labels &labels) {
  if (DenseSet<Label>(labels.begin(), labels.end()).size() == labels.size())
    return value;
  Shape shape = solution.getSizes(labels);
  Type element = op.getType().getElementType();
  Value empty = tensor::EmptyOp::create(
      builder, ExtentBuilder(context, builder, op.getLoc()).getMixed(shape),
      element);
  auto generic = linalg::GenericOp::create(
      builder, empty.getType(), value, empty,
      SmallVector<AffineMap>(2, builder.getMultiDimIdentityMap(shape.size())),
      SmallVector<utils::IteratorType>(shape.size(),
                                       utils::IteratorType::parallel),
      [&](OpBuilder &body, Location loc, ValueRange elements) {
        Value result = elements.front(), zero = buildZero(body, loc, element);
        for (auto [axis, label] : llvm::enumerate(labels)) {
          size_t first = llvm::find(labels, label) - labels.begin();
          if (first == axis)
            continue;
          Value index = linalg::IndexOp::create(body, loc, first);
          Value isOn =
              arith::CmpIOp::create(body, loc, arith::CmpIPredicate::eq, index,
                                    linalg::IndexOp::create(body, loc, axis));
          result = arith::SelectOp::create(body, loc, isOn, result, zero);
        }
        linalg::YieldOp::create(body, loc, result);
      });
  context.setShape(generic.getResult(0), shape);
  return generic.getResult(0);
}

Value Expander::build() {
  const GroupedEquation &grouped = solution.equation;
  SmallVector<Value> inputs;
  for (auto [term, input] : llvm::zip(grouped.inputs, op.getInputs())) {
    Shape shape;
    for (auto [group, extent] : llvm::zip(term, context.getRankedShape(input)))
      shape.append(group.size() == 1 ? Shape{extent}
                                     : solution.getSizes(group));
    inputs.push_back(reshape(input, shape));
  }
  Equation equation = grouped.getEinsum();
  Labels kept = equation.output, all = GroupedEquation::flatten(grouped.output);
  Value result;
  if (const Labels &first = equation.inputs.front();
      inputs.size() == 1 && first.size() == kept.size()) {
    auto axes = llvm::map_to_vector(kept, [&](Label label) -> int64_t {
      return llvm::find(first, label) - first.begin();
    });
    result = TransposeOp::create(builder, inputs.front(), axes);
  } else {
    // Labels count from 0 here, but `Equation::str` reads those as characters.
    // Negate them, so that it picks unused letters.
    auto negate = [](Labels &term) {
      for (Label &label : term)
        label = -1 - label;
    };
    llvm::for_each(equation.inputs, negate);
    negate(equation.output);
    result = EinsumOp::create(builder, equation, inputs);
    result.getDefiningOp()->setDiscardableAttrs(
        op->getDiscardableAttrDictionary());
  }
  result = keepDiagonals(
      spread(record(result, solution.getSizes(kept)), kept, all), all);
  return castTensor(builder, op.getLoc(),
                    reshape(result, context.getDefiningShape(op)),
                    op.getType());
}

Value ein::expandNamedEinsum(NamedEinsumOp op, ShapeContext &context) {
  std::optional<NamedEinsumOp::Solution> solution =
      NamedEinsumOp::solve(context, op);
  return solution ? Expander(op, context, std::move(*solution)).build()
                  : Value();
}

namespace {
struct ExpandNamedEinsums
    : ein::impl::ExpandNamedEinsumsBase<ExpandNamedEinsums> {
  void runOnOperation() override {
    if (!contains(getOperation(), llvm::IsaPred<NamedEinsumOp>))
      return markAllAnalysesPreserved();
    auto run = [](FunctionOpInterface function) {
      ShapeContext context;
      SmallVector<std::pair<Operation *, Value>> replacements;
      LogicalResult status = walkShapes(function, context, [&](Operation *any) {
        auto op = dyn_cast<NamedEinsumOp>(any);
        if (Value expanded = op ? expandNamedEinsum(op, context) : Value())
          replacements.emplace_back(op, expanded);
        return success();
      });
      for (auto [op, value] : llvm::reverse(replacements)) {
        op->getResult(0).replaceAllUsesWith(value);
        op->erase();
      }
      return status;
    };
    if (failed(forEachFunction(getOperation(), run)))
      signalPassFailure();
  }
};
} // namespace
