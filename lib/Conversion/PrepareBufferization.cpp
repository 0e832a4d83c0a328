//===- PrepareBufferization.cpp - Rewrites before bufferization -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PrepareBufferization.h"
#include "AliasSets.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Transforms/Passes.h"
#include "Transforms/Revision.h"
#include "Transforms/Workarounds.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Dominance.h"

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

/// Moves each op that makes tensors, or depends on such an op, after the
/// declaration of an entry point's results, unless something before that
/// declaration needs it. A call that only asks for the results' shapes then
/// skips the op, and the workspace can hold its result.
static void deferWork(einrt::DeclareResultsOp declaration) {
  Block *block = declaration->getBlock();
  auto earlier = llvm::to_vector(llvm::make_pointer_range(
      llvm::make_range(block->begin(), declaration->getIterator())));
  DenseSet<Operation *> staying(earlier.begin(), earlier.end());
  staying.insert(declaration);
  DenseSet<Operation *> work;
  for (Operation *op : earlier)
    if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>) ||
        llvm::any_of(op->getOperands(), [&](Value operand) {
          return work.contains(operand.getDefiningOp());
        }))
      work.insert(op);
  for (Operation *op : llvm::reverse(earlier)) {
    if (work.contains(op) && isMemoryEffectFree(op) &&
        llvm::none_of(op->getUsers(), [&](Operation *user) {
          return staying.contains(block->findAncestorOpInBlock(*user));
        })) {
      staying.erase(op);
      op->moveAfter(declaration);
    }
  }
}

/// Inserts the parts of a concatenation that is only padded straight into the
/// padded tensor, so that they are copied once.
static void padPartsDirectly(tensor::InsertSliceOp op) {
  auto joined = op.getSource().getDefiningOp<tensor::ConcatOp>();
  if (!joined || !joined->hasOneUse() || !op.hasUnitStride() ||
      joined->getBlock() != op->getBlock() ||
      !op.getDest().getDefiningOp<linalg::FillOp>() ||
      op.getSourceType().getRank() != op.getType().getRank() ||
      llvm::any_of(joined.getInputs(), [](Value part) {
        return llvm::is_contained(cast<ShapedType>(part.getType()).getShape(),
                                  0);
      }))
    return;
  IRRewriter rewriter(op);
  Location loc = op.getLoc();
  SmallVector<OpFoldResult> offsets = op.getMixedOffsets();
  OpFoldResult &offset = offsets[joined.getDim()];
  Value padded = op.getDest();
  for (Value part : joined.getInputs()) {
    // The remaining parts are empty, and the verifier would refuse their
    // slices.
    if (isConstantIntValue(offset, op.getType().getDimSize(joined.getDim())))
      break;
    SmallVector<OpFoldResult> sizes =
        tensor::getMixedSizes(rewriter, loc, part);
    padded =
        tensor::InsertSliceOp::create(rewriter, joined.getLoc(), part, padded,
                                      offsets, sizes, op.getMixedStrides());
    offset = getAsOpFoldResult(rewriter.createOrFold<arith::AddIOp>(
        loc, getValueOrCreateConstantIndexOp(rewriter, loc, offset),
        getValueOrCreateConstantIndexOp(rewriter, loc,
                                        sizes[joined.getDim()])));
  }
  rewriter.replaceOp(op, padded);
  rewriter.eraseOp(joined);
}

/// Reads each size that a tensor holds only once. Loads from a buffer cannot be
/// merged later, and each would count as another unknown extent.
static void mergeSizeReads(ModuleOp module) {
  DominanceInfo dominance;
  DenseMap<std::pair<Value, int64_t>, tensor::ExtractOp> reads;
  module.walk([&](tensor::ExtractOp op) {
    std::optional<int64_t> index =
        op.getIndices().empty() ? 0 : getConstantIntValue(op.getIndices()[0]);
    if (!index || op.getIndices().size() > 1 || !op.getType().isIntOrIndex() ||
        op->getParentOfType<linalg::LinalgOp>())
      return;
    tensor::ExtractOp &earlier = reads[{op.getTensor(), *index}];
    if (!earlier || !dominance.dominates(earlier.getResult(), op)) {
      earlier = op;
      return;
    }
    op.replaceAllUsesWith(earlier.getResult());
    op.erase();
  });
}

void ein::prepareBufferization(ModuleOp module) {
  replaceSwitches(module);
  if (!hasOldPins(module)) {
    module.walk(padPartsDirectly);
    mergeSizeReads(module);
  }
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
