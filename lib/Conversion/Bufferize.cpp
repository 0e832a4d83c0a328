//===- Bufferize.cpp - Bufferization without hidden copies ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "AliasSets.h"
#include "Conversion/Passes.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Transforms/Passes.h"
#include "Transforms/Workarounds.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ein {
#define GEN_PASS_DEF_BUFFERIZE
#include "Conversion/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::bufferization;

/// Gives an op its own copy of the `tensor.empty`, allocation or `linalg.fill`
/// that produces its destination. If several ops shared a fill, bufferization
/// would copy the filled buffer, and if they shared a `tensor.empty`, it would
/// make them use the same buffer in turn.
static void privatizeDestination(OpOperand &destination) {
  Operation *producer = destination.get().getDefiningOp();
  Operation *user = destination.getOwner();
  // The terminator of a parallel loop may hold only insertions, so new ops go
  // before it.
  OpBuilder builder(
      isa<scf::InParallelOp>(user->getParentOp()) ? user->getParentOp() : user);
  if (auto empty = dyn_cast_or_null<tensor::EmptyOp>(producer)) {
    destination.set(AllocTensorOp::create(
        builder, empty.getLoc(), empty.getType(), empty.getDynamicSizes()));
  } else if (auto alloc = dyn_cast_or_null<AllocTensorOp>(producer);
             alloc && !alloc.getCopy()) {
    destination.set(builder.clone(*alloc)->getResult(0));
  } else if (isa_and_nonnull<linalg::FillOp, tensor::CastOp>(producer)) {
    Operation *clone = builder.clone(*producer);
    destination.set(clone->getResult(0));
    privatizeDestination(clone->getOpOperands().back());
  }
}

/// Moves behind the declaration of an entry point's results each op on tensors
/// that nothing before the declaration needs. Only then does a query skip the
/// op, and the workspace hold its result.
static void deferWork(einrt::DeclareResultsOp declaration) {
  Block *block = declaration->getBlock();
  auto earlier = llvm::to_vector(llvm::make_pointer_range(
      llvm::make_range(block->begin(), declaration->getIterator())));
  DenseSet<Operation *> staying(earlier.begin(), earlier.end());
  for (Operation *op : llvm::reverse(earlier)) {
    if (op->getNumResults() > 0 &&
        llvm::all_of(op->getResultTypes(), llvm::IsaPred<TensorType>) &&
        isMemoryEffectFree(op) &&
        llvm::none_of(op->getUsers(), [&](Operation *user) {
          return staying.contains(block->findAncestorOpInBlock(*user));
        })) {
      staying.erase(op);
      op->moveAfter(declaration);
    }
  }
}

/// Rewrites what One-Shot Bufferize handles badly, and marks the functions'
/// tensor arguments as read-only, since they belong to the caller.
static void prepare(ModuleOp module) {
  replaceSwitches(module);
  for (auto function : module.getOps<func::FuncOp>())
    if (auto found = function.getOps<einrt::DeclareResultsOp>(); !found.empty())
      deferWork(*found.begin());
  limitAliasSets(module);
  module.walk([](Operation *op) {
    for (OpOperand &operand : op->getOpOperands()) {
      auto structured = dyn_cast<DestinationStyleOpInterface>(op);
      bool isDestination = structured && structured.isDpsInit(&operand);
      if (isDestination
              ? !isa<linalg::FillOp>(op) || !op->use_empty()
              : isa_and_nonnull<tensor::EmptyOp>(operand.get().getDefiningOp()))
        privatizeDestination(operand);
    }
  });
  eraseDeadOps(module);
  readOldElements(module);
  for (auto function : module.getOps<func::FuncOp>())
    for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
      if (isa<TensorType>(type) && !function.isExternal())
        function.setArgAttr(index, BufferizationDialect::kWritableAttrName,
                            BoolAttr::get(module.getContext(), false));
}

/// Reports an op on tensors that cannot be bufferized. Upstream would fail
/// without saying on which op.
static WalkResult checkBufferizable(Operation *op) {
  if (isa<BufferizableOpInterface>(op) || !hasTensorSemantics(op))
    return WalkResult::advance();
  return op->emitOpError("cannot be lowered to native code");
}

namespace {
struct Bufferize : ein::impl::BufferizeBase<Bufferize> {
  using Base::Base;

  void runOnOperation() override {
    prepare(getOperation());
    if (getOperation()->walk(checkBufferizable).wasInterrupted())
      return signalPassFailure();
    OneShotBufferizationOptions options;
    options.bufferizeFunctionBoundaries = true;
    options.allowReturnAllocsFromLoops = true;
    options.setFunctionBoundaryTypeConversion(
        LayoutMapOption::IdentityLayoutMap);
    options.unknownTypeConverterFn = [](TensorType type, Attribute,
                                        const BufferizationOptions &) {
      return getMemRefTypeWithStaticIdentityLayout(type);
    };
    options.memCpyFn = [&](OpBuilder &builder, Location loc, Value from,
                           Value to) -> LogicalResult {
      // A copy into a part of a buffer is always allowed, since that is how a
      // concat, a pad or an `insert_slice` is computed.
      if (forbidCopies && !to.getDefiningOp<memref::SubViewOp>())
        return emitError(loc,
                         "bufferization needs a copy that was not planned");
      linalg::CopyOp::create(builder, loc, from, to);
      return success();
    };
    BufferizationState state;
    if (failed(runOneShotModuleBufferize(getOperation(), options, state)))
      return signalPassFailure();
    eraseEmptyCopies(getOperation());
    eraseDeadOps(getOperation());
  }
};
} // namespace
