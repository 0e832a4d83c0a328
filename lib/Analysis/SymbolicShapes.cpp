//===- SymbolicShapes.cpp - Shapes throughout a function ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/SymbolicShapes.h"
#include "Dialect/EinRT/EinRTOps.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/AsmState.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::ein;

bool ein::isUnconditional(Operation *op) {
  return isa<FunctionOpInterface>(op->getParentOp()) &&
         op->getBlock()->isEntryBlock();
}

std::string ein::describe(ShapeContext &context, Extent extent,
                          AsmState &names) {
  std::string text;
  llvm::raw_string_ostream os(text);
  printExtent(os, extent, [&](AtomId symbol) {
    const SymbolOrigin &origin = *context.getOrigin(symbol);
    std::string name;
    llvm::raw_string_ostream nameStream(name);
    origin.value.printAsOperand(nameStream, names);
    if (origin.kind == SymbolOrigin::Dim)
      nameStream << "#" << origin.index;
    else if (origin.kind == SymbolOrigin::Element)
      nameStream << "[" << origin.index << "]";
    return name;
  });
  return text;
}

std::string ein::describe(ShapeContext &context, const Shape &shape,
                          AsmState &names) {
  auto describeOne = [&](Extent extent) {
    return describe(context, extent, names);
  };
  return "[" + llvm::join(llvm::map_range(shape, describeOne), ", ") + "]";
}

bool ShapeWalker::isAtFault(Operation *op) const {
  return isUnconditional(op) && !followsAssertion;
}

LogicalResult ShapeWalker::visitInvalid(Operation *op) {
  if (!isAtFault(op))
    return success();
  return op->emitError(context.getError().value_or(""));
}

void ShapeWalker::evaluateCall(CallOpInterface call, ShapeContext &caller) {
  auto callee = dyn_cast_or_null<FunctionOpInterface>(
      call.resolveCallableInTable(&symbols));
  // Each nested call uses up this much of the budget, which bounds the depth of
  // recursion.
  constexpr int64_t kCallCost = 64;
  if (!callee || !callee.getFunctionBody().hasOneBlock() ||
      (budget -= kCallCost) < 0)
    return;

  ShapeContext inner(caller.getPool());
  auto transfer = [](ShapeContext &from, Value source, ShapeContext &to,
                     Value target) {
    // A symbol of the callee cannot be computed in the caller.
    auto keepKnown = [&](Shape extents) {
      for (Extent &extent : extents)
        if (isa<OpResult>(target) &&
            !llvm::all_of(to.getPool().getSymbols(extent),
                          [&](AtomId id) { return !from.getOrigin(id); }))
          extent = {};
      return extents;
    };
    if (std::optional<Shape> shape = from.getShape(source))
      to.setShape(target, keepKnown(*shape));
    if (std::optional<Shape> elements = from.getElements(source))
      to.setElements(target, keepKnown(*elements));
  };

  // The callee's facts could tie the caller's symbols to its own, so they end
  // with it.
  ExtentPool::Scope scope(caller.getPool());
  for (auto [operand, argument] :
       llvm::zip(call.getArgOperands(), callee.getArguments()))
    transfer(caller, operand, inner, argument);
  Block &body = callee.getFunctionBody().front();
  for (Operation &op : body) {
    if (--budget < 0 || failed(inner.evaluate(&op)))
      return;
    if (auto nested = dyn_cast<CallOpInterface>(op))
      evaluateCall(nested, inner);
  }
  for (auto [returned, result] :
       llvm::zip(body.back().getOperands(), call->getResults()))
    transfer(inner, returned, caller, result);
}

/// Returns what the shapes of all branches have in common, which is the rank
/// and any constant extents. It keeps no symbolic extent, since that would let
/// a check be hoisted above the checks that it relies on.
static std::optional<Shape> join(ArrayRef<std::optional<Shape>> branches) {
  std::optional<Shape> common = branches.front();
  for (const std::optional<Shape> &shape : branches) {
    if (!shape || shape->size() != common->size())
      return std::nullopt;
    for (auto [known, extent] : llvm::zip(*common, *shape))
      if (known != extent || !extent.getConstant())
        known = {};
  }
  return common;
}

/// Whether a `linalg` op works only on single integers, in which front ends
/// often hold extents. Its body runs once, so the walk can track values through
/// it.
static bool mapsOneInteger(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  return structured && op->getNumResults() == 1 &&
         llvm::all_of(op->getOperandTypes(), [](Type type) {
           auto tensor = dyn_cast<RankedTensorType>(type);
           return getElementTypeOrSelf(type).isIntOrIndex() &&
                  (tensor
                       ? tensor.hasStaticShape() && tensor.getNumElements() == 1
                       : !isa<ShapedType>(type));
         });
}

/// Gives a value the contents of another, unless they are known only within
/// `scope`.
static void passContents(ShapeContext &context, Value from, Value to,
                         Operation *scope) {
  std::optional<Shape> contents = context.getElements(from);
  if (contents &&
      llvm::all_of(context.getPool().getSymbols(*contents), [&](AtomId symbol) {
        const SymbolOrigin *origin = context.getOrigin(symbol);
        return origin &&
               !scope->isAncestor(
                   Value(origin->value).getParentBlock()->getParentOp());
      }))
    context.setElements(to, *contents);
}

LogicalResult ShapeWalker::walkRegions(Operation *op) {
  bool followsContents = mapsOneInteger(op);
  if (followsContents)
    for (auto [operand, argument] :
         llvm::zip(cast<linalg::LinalgOp>(op).getDpsInputs(),
                   op->getRegion(0).getArguments()))
      passContents(context, operand, argument, op);
  bool isBranch = isa<scf::IfOp, scf::IndexSwitchOp>(op);
  SmallVector<SmallVector<std::optional<Shape>, 2>, 1> yielded(
      isBranch ? op->getNumResults() : 0);
  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      ExtentPool::Scope scope(context.getPool());
      if (failed(walk(block)))
        return failure();
      for (auto [index, branches] : llvm::enumerate(yielded))
        branches.push_back(context.getShape(block.back().getOperand(index)));
    }
  }
  for (auto [result, branches] : llvm::zip(op->getResults(), yielded))
    if (std::optional<Shape> shape = join(branches)) {
      // An invalid op in a branch must not count against this op.
      (void)context.evaluate(op);
      context.setShape(result, *shape);
    }
  if (followsContents)
    passContents(context, op->getRegion(0).front().back().getOperand(0),
                 op->getResult(0), op);
  leave(op);
  return success();
}

LogicalResult ShapeWalker::walk(Block &block) {
  constexpr int64_t kBudgetPerCall = 4096;
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    (void)context.evaluate(op);
    if (auto call = dyn_cast<CallOpInterface>(op)) {
      budget = kBudgetPerCall;
      evaluateCall(call, context);
    }
    if (context.getError())
      return visitInvalid(op);
    followsAssertion |= isa<einrt::AssertOp>(op) && isUnconditional(op) &&
                        !context.getRequirements().empty();
    if (failed(visit(op)))
      return failure();
    if (op->getNumRegions() > 0 &&
        !op->hasTrait<OpTrait::IsIsolatedFromAbove>() &&
        failed(walkRegions(op)))
      return failure();
  }
  return success();
}

LogicalResult ShapeWalker::walk(FunctionOpInterface function) {
  // Arguments get the earliest symbols, in terms of which others are written.
  for (Value argument : function.getArguments())
    (void)context.getShape(argument);
  for (Block &block : function.getFunctionBody()) {
    std::optional<ExtentPool::Scope> scope;
    if (!block.isEntryBlock())
      scope.emplace(context.getPool());
    if (failed(walk(block)))
      return failure();
  }
  return success();
}

LogicalResult ein::walkShapes(FunctionOpInterface function,
                              ShapeContext &context,
                              function_ref<LogicalResult(Operation *)> visit) {
  struct Walker : ShapeWalker {
    using ShapeWalker::ShapeWalker;
    LogicalResult visit(Operation *op) override { return callback(op); }
    function_ref<LogicalResult(Operation *)> callback;
  } walker(context);
  walker.callback = visit;
  return walker.walk(function);
}
