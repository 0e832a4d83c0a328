//===- AliasSets.cpp - Keeps bufferization's time linear ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "AliasSets.h"

#include "Dialect/EinRT/EinRTOps.h"
#include "Transforms/Utils.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::bufferization;

/// Gives a long chain of insertions one buffer. The time of upstream's analysis
/// grows with the cube of a chain's length.
static void bufferizeInsertions(tensor::InsertSliceOp last) {
  // For a chain of up to this many insertions, upstream's analysis is quick,
  // and may find a buffer to use again.
  constexpr size_t kShortChain = 32;
  auto continues = [](Value value, Operation *user) {
    auto next = dyn_cast<tensor::InsertSliceOp>(user);
    return next && next.getDest() == value && value.hasOneUse() &&
           value.getParentBlock() == user->getBlock();
  };
  if (last->use_empty() || continues(last, *last->user_begin()))
    return;
  SmallVector<tensor::InsertSliceOp> chain{last};
  for (tensor::InsertSliceOp earlier;
       (earlier =
            chain.back().getDest().getDefiningOp<tensor::InsertSliceOp>()) &&
       continues(earlier, chain.back());)
    chain.push_back(earlier);
  if (chain.size() <= kShortChain)
    return;

  OpBuilder builder(chain.back());
  Value start = chain.back().getDest();
  Location loc = chain.back().getLoc();
  Value buffer = memref::AllocOp::create(
      builder, loc, tensor::getMixedSizes(builder, loc, start),
      getElementTypeOrSelf(start));
  auto write = [&](Location at, Value tensor, Value part) {
    MaterializeInDestinationOp::create(builder, at, Type(), tensor, part,
                                       /*restrict=*/false, /*writable=*/true);
  };
  if (!start.getDefiningOp<tensor::EmptyOp>())
    write(loc, start, buffer);
  for (tensor::InsertSliceOp op : llvm::reverse(chain)) {
    builder.setInsertionPoint(op);
    MemRefType type = memref::SubViewOp::inferRankReducedResultType(
        op.getSourceType().getShape(), cast<MemRefType>(buffer.getType()),
        op.getMixedOffsets(), op.getMixedSizes(), op.getMixedStrides());
    write(op.getLoc(), op.getSource(),
          memref::SubViewOp::create(builder, op.getLoc(), type, buffer,
                                    op.getMixedOffsets(), op.getMixedSizes(),
                                    op.getMixedStrides()));
  }
  last.replaceAllUsesWith(ToTensorOp::create(builder, loc, last.getType(),
                                             buffer, /*restrict=*/true,
                                             /*writable=*/true)
                              .getResult());
}

/// Copies a tensor now and then while it passes through a long chain of ops
/// that may all work in its buffer, such as loops that update it and branches
/// that yield it. The time of upstream's analysis grows with the cube of that
/// length.
static void cutAliasChains(ModuleOp module, const AnalysisState &state) {
  // With this many ops between two copies, neither the analysis nor the copies
  // take much time.
  constexpr int64_t kMaxLength = 48;
  DenseMap<Value, int64_t> lengths;
  module.walk([&](Operation *op) {
    if (!isa<BufferizableOpInterface>(op) || isa<CallOpInterface>(op))
      return;
    for (OpResult result : op->getResults()) {
      if (!isa<RankedTensorType>(result.getType()))
        continue;
      int64_t length = 0;
      for (AliasingOpOperand alias : state.getAliasingOpOperands(result))
        length = std::max(length, lengths.lookup(alias.opOperand->get()) + 1);
      if (length < kMaxLength ||
          !isa<DestinationStyleOpInterface, RegionBranchOpInterface>(op)) {
        lengths[result] = length;
        continue;
      }
      auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
      ImplicitLocOpBuilder builder(op->getLoc(), op->getNextNode());
      Value empty = tensor::EmptyOp::create(
          builder, result.getType(),
          tensor::createDynamicDimValues(builder, op->getLoc(), result));
      Value copy = linalg::CopyOp::create(builder, result, empty).getResult(0);
      for (OpOperand *use : uses)
        use->set(copy);
    }
  });
}

/// Collects the uses of a tensor, and of its views, that only read. Returns
/// whether there are no others.
static bool collectReads(Value root, const AnalysisState &state,
                         SmallVectorImpl<OpOperand *> &reads) {
  bool onlyReads = true;
  for (SmallVector<Value> views{root}; !views.empty();) {
    for (OpOperand &use : views.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      auto structured = dyn_cast<linalg::LinalgOp>(user);
      if (isa<einrt::ViewOp>(user))
        views.push_back(user->getResult(0));
      else if (structured
                   ? structured.isDpsInput(&use) &&
                         state.getAliasingValues(use).getNumAliases() == 0
                   : isa<tensor::DimOp, tensor::ExtractOp>(user))
        reads.push_back(&use);
      else
        onlyReads = false;
    }
  }
  return onlyReads;
}

/// Returns what `aliases` maps a tensor to, after cloning the views that lead
/// to it from a tensor that is mapped.
static Value getAlias(Value tensor, IRMapping &aliases) {
  if (!aliases.contains(tensor)) {
    auto view = tensor.getDefiningOp<einrt::ViewOp>();
    getAlias(view.getSource(), aliases);
    OpBuilder(view).clone(*view, aliases);
  }
  return aliases.lookup(tensor);
}

/// If many ops read a tensor whose buffer never changes, has them read it in
/// groups, each through a `bufferization.to_tensor` of its own.
static void separateReaders(Value root, const AnalysisState &state) {
  // With this many readers of one tensor, the analysis still takes little time.
  constexpr size_t kMaxReaders = 64;
  auto type = dyn_cast<RankedTensorType>(root.getType());
  auto map = root.getDefiningOp<linalg::LinalgOp>();
  if (!type ||
      (map && !map.getDpsInits()[cast<OpResult>(root).getResultNumber()]
                   .getDefiningOp<tensor::EmptyOp>()))
    return;
  // Arguments and constants are never written. A result in a new buffer is not
  // either, if all its uses only read.
  SmallVector<OpOperand *> reads;
  if ((!collectReads(root, state, reads) && map) || reads.size() <= kMaxReaders)
    return;
  ImplicitLocOpBuilder builder(root.getLoc(), root.getContext());
  builder.setInsertionPointAfterValue(root);
  Value buffer = ToBufferOp::create(
      builder, getMemRefTypeWithStaticIdentityLayout(type), root,
      /*read_only=*/true);
  IRMapping aliases;
  for (auto [index, read] : llvm::enumerate(reads)) {
    if (index % kMaxReaders == 0) {
      aliases.clear();
      aliases.map(root,
                  ToTensorOp::create(builder, type, buffer, /*restrict=*/true,
                                     /*writable=*/false));
    }
    read->set(getAlias(read->get(), aliases));
  }
}

void ein::limitAliasSets(ModuleOp module) {
  module.walk(bufferizeInsertions);
  eraseDeadOps(module);
  BufferizationOptions options;
  AnalysisState state(options);
  cutAliasChains(module, state);
  SmallVector<Value> roots;
  module.walk([&](Operation *op) {
    if (auto function = dyn_cast<func::FuncOp>(op);
        function && !function.isExternal())
      llvm::append_range(roots, function.getArguments());
    else if (isa<arith::ConstantOp, linalg::LinalgOp>(op))
      llvm::append_range(roots, op->getResults());
  });
  for (Value root : roots)
    separateReaders(root, state);
}
