//===- InferShapes.cpp - Sharpens types -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/SymbolicShapes.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "SmallTensors.h"
#include "Transforms/Passes.h"
#include "Transforms/Revision.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ein {
#define GEN_PASS_DEF_INFERSHAPES
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

/// Whether the types of an op's operands and results may be refined in place.
/// Such an op stays valid, or is repaired when the walk visits it.
static bool isFlexible(Operation *op) {
  return isa_and_nonnull<EinDialect>(op->getDialect()) ||
         isElementwiseOnTensors(op) ||
         isa<tensor::CastOp, tensor::DimOp, tensor::RankOp, func::ReturnOp>(op);
}

static Value castTo(OpBuilder &builder, ShapeContext &context, Value value,
                    Type type) {
  Value cast = castTensor(builder, value.getLoc(), value, type);
  if (cast != value)
    (void)context.evaluate(cast.getDefiningOp());
  return cast;
}

static void sharpen(ShapeContext &context, OpResult result) {
  Type declared = result.getType(), sharpest = context.getSharpestType(result);
  if (declared == sharpest)
    return;
  bool inPlace = isFlexible(result.getOwner());
  SmallVector<OpOperand *> recast;
  for (OpOperand &use : result.getUses())
    if (isFlexible(use.getOwner()) != inPlace)
      recast.push_back(&use);
  if (inPlace)
    result.setType(sharpest);
  if (recast.empty())
    return;
  OpBuilder builder(result.getContext());
  builder.setInsertionPointAfterValue(result);
  Value other = castTo(builder, context, result, inPlace ? declared : sharpest);
  for (OpOperand *use : recast)
    use->set(other);
}

/// The tensors of an elementwise op must have one shape in their types.
static void alignOperands(ShapeContext &context, Operation *op) {
  OpBuilder builder(op);
  auto result = cast<TensorType>(op->getResult(0).getType());
  for (OpOperand &operand : op->getOpOperands())
    if (auto type = dyn_cast<TensorType>(operand.get().getType()))
      operand.set(castTo(builder, context, operand.get(),
                         result.clone(type.getElementType())));
}

/// Gives a function the result types that it now returns, if every return and
/// every use allows that, and otherwise casts the returned values back.
static void updateSignature(FunctionOpInterface function,
                            ArrayRef<Operation *> users) {
  SmallVector<func::ReturnOp> returns(
      function.getFunctionBody().getOps<func::ReturnOp>());
  if (returns.size() == 1 && llvm::all_of(users, llvm::IsaPred<func::CallOp>)) {
    function.setType(function.cloneTypeWith(function.getArgumentTypes(),
                                            returns.front().getOperandTypes()));
    for (Operation *call : users) {
      OpBuilder builder(call->getBlock(), ++call->getIterator());
      for (auto [result, type] :
           llvm::zip(call->getResults(), function.getResultTypes())) {
        if (result.getType() == type)
          continue;
        auto cast = tensor::CastOp::create(builder, call->getLoc(),
                                           result.getType(), result);
        result.replaceAllUsesExcept(cast, cast);
        result.setType(type);
      }
    }
  }
  for (func::ReturnOp op : returns) {
    OpBuilder builder(op);
    for (auto [operand, type] :
         llvm::zip(op->getOpOperands(), function.getResultTypes()))
      operand.set(castTensor(builder, op.getLoc(), operand.get(), type));
  }
}

namespace {
struct Sharpener : ShapeWalker {
  using ShapeWalker::ShapeWalker;

  LogicalResult visit(Operation *op) override {
    if (op->getNumRegions() == 0)
      leave(op);
    return success();
  }

  void leave(Operation *op) override {
    for (OpResult result : op->getResults())
      sharpen(context, result);
    if (isElementwiseOnTensors(op))
      alignOperands(context, op);
    if (small)
      small->evaluate(op);
  }

  std::optional<SmallTensors> small;
};
} // namespace

static LogicalResult inferShapes(FunctionOpInterface function,
                                 bool keepsOldPins) {
  ShapeContext context;
  Sharpener sharpener(context);
  if (!keepsOldPins)
    sharpener.small.emplace(context);
  return sharpener.walk(function);
}

/// Removes the casts that the refined types have made redundant.
static void removeIdleCasts(ModuleOp module) {
  module.walk([](tensor::CastOp op) {
    auto inner = op.getSource().getDefiningOp<tensor::CastOp>();
    Value source = op.getSource();
    if (inner && inner.getSource().getType() == op.getType() &&
        tensor::preservesStaticInformation(inner.getType(), op.getType()))
      source = inner.getSource();
    if (source.getType() != op.getType())
      return;
    op.replaceAllUsesWith(source);
    op.erase();
    if (inner && inner->use_empty())
      inner.erase();
  });
}

namespace {
struct InferShapes : ein::impl::InferShapesBase<InferShapes> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    bool keepsOldPins = hasOldPins(module);
    if (failed(forEachFunction(module, [&](FunctionOpInterface function) {
          return inferShapes(function, keepsOldPins);
        })))
      return signalPassFailure();
    SymbolTableCollection symbols;
    SymbolUserMap users(symbols, module);
    (void)forEachFunction(module, [&](FunctionOpInterface function) {
      updateSignature(function, users.getUsers(function));
      return success();
    });
    removeIdleCasts(module);
  }
};
} // namespace
