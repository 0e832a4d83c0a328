//===- Workarounds.cpp - Ways around upstream's faults --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// MLIR 22 miscompiles some valid programs in code that the pipelines cannot do
// without. Each workaround here rewrites a program into an equivalent one that
// the faulty code handles. Faulty rewrites that are optional need no
// workaround: Simplify.cpp leaves them out. This file has the faults of
// tensors, buffers and loops, and NumericWorkarounds.cpp those of arithmetic.
//
// Each section names its reproducer in test/Upstream, and any number in LLVM's
// tracker. Where a stock pass shows the fault, the reproducer checks that it
// still does, and so fails once the workaround can go.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Workarounds.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::ein {
#define GEN_PASS_DEF_AVOIDUPSTREAMFAULTS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;

//===----------------------------------------------------------------------===//
// rank-reducing-slice.mlir: 178118, 217361, 184334
//
// A slice's types do not say which of several unit axes it drops. Patterns on
// tensors and on memrefs guess differently, and then read the wrong axis. So
// every slice keeps its rank, and a reshape drops or adds the unit axes.
//===----------------------------------------------------------------------===//

/// Groups each dropped axis with the nearest kept axis before it, or else with
/// the first kept axis.
static SmallVector<ReassociationIndices>
groupUnitAxes(const llvm::SmallBitVector &dropped) {
  SmallVector<ReassociationIndices> groups(dropped.size() - dropped.count());
  size_t kept = 0;
  for (int64_t axis = 0;
       !groups.empty() && axis < static_cast<int64_t>(dropped.size()); ++axis) {
    kept += !dropped[axis];
    groups[std::max<size_t>(kept, 1) - 1].push_back(axis);
  }
  return groups;
}

static void keepRank(RewriterBase &rewriter, tensor::ExtractSliceOp op) {
  if (op.getType().getRank() == op.getSourceType().getRank())
    return;
  Value slice = tensor::ExtractSliceOp::create(
      rewriter, op.getLoc(), op.getSource(), op.getMixedOffsets(),
      op.getMixedSizes(), op.getMixedStrides());
  rewriter.replaceOpWithNewOp<tensor::CollapseShapeOp>(
      op, op.getType(), slice, groupUnitAxes(op.getDroppedDims()));
}

template <typename InsertOp>
static void keepRank(RewriterBase &rewriter, InsertOp op) {
  if (op.getSourceType().getRank() == op.getDestType().getRank())
    return;
  // The terminator of a parallel loop may hold only insertions.
  if (isa<scf::InParallelOp>(op->getParentOp()))
    rewriter.setInsertionPoint(op->getParentOp());
  Value expanded = tensor::ExpandShapeOp::create(
      rewriter, op.getLoc(), op.getSourceType().clone(op.getStaticSizes()),
      op.getSource(), groupUnitAxes(op.getDroppedDims()), op.getMixedSizes());
  rewriter.modifyOpInPlace(op, [&] { op.getSourceMutable().assign(expanded); });
}

//===----------------------------------------------------------------------===//
// partial-write.mlir: 94180, 213241, 203752
//
// Bufferization and the patterns of `linalg.generic` discard the old contents
// of a destination unless the body reads them. That loses the elements which
// the op does not write, and those that a `linalg.map` reads. A fold can remove
// a read at any time, so ops are tested right when upstream looks at them.
// Bufferization also overlooks the mask of a vector that covers a whole tensor.
//===----------------------------------------------------------------------===//

static bool writesEveryElement(linalg::LinalgOp op, OpOperand &destination) {
  AffineMap map = op.getMatchingIndexingMap(&destination);
  if (!map.dropZeroResults().isProjectedPermutation())
    return false;
  for (auto [index, extent] :
       llvm::zip(map.getResults(), op.getShape(&destination)))
    if (isa<AffineConstantExpr>(index) && extent != 1)
      return false;
  // A loop that the destination lacks may be empty, and then nothing is stored.
  return llvm::all_of(
      llvm::enumerate(op.getStaticLoopRanges()), [&](auto loop) {
        return map.isFunctionOfDim(loop.index()) || loop.value() > 0;
      });
}

static bool isLost(linalg::LinalgOp op, OpOperand &destination) {
  return isa<TensorType>(destination.get().getType()) &&
         op.getMatchingBlockArgument(&destination).use_empty() &&
         !writesEveryElement(op, destination);
}

void ein::readOldElements(Operation *root) {
  root->walk([](linalg::LinalgOp op) {
    auto builder = OpBuilder::atBlockBegin(op.getBlock());
    for (OpOperand &destination : op.getDpsInitsMutable())
      if (Value old = op.getMatchingBlockArgument(&destination);
          isLost(op, destination))
        UnrealizedConversionCastOp::create(builder, op.getLoc(), old.getType(),
                                           old);
  });
  // A vector counts as covering its tensor only if each index is a constant 0.
  // So this hides one of them behind 0 + 0.
  root->walk([](vector::TransferWriteOp op) {
    if (!op.getMask() || !op.getResult() || op.getIndices().empty() ||
        !llvm::all_of(op.getIndices(), isZeroInteger))
      return;
    OpBuilder builder(op);
    OpOperand &start = op.getIndicesMutable()[0];
    start.set(
        arith::AddIOp::create(builder, op.getLoc(), start.get(), start.get()));
  });
}

namespace {
/// Applies another pattern only to the ops that it cannot harm.
struct GuardedPattern : OpRewritePattern<linalg::GenericOp> {
  GuardedPattern(std::unique_ptr<RewritePattern> pattern)
      : OpRewritePattern(pattern->getContext(), pattern->getBenefit()),
        guarded(std::move(pattern)) {}

  LogicalResult matchAndRewrite(linalg::GenericOp op,
                                PatternRewriter &rewriter) const override {
    // Fusion leaves unused results behind, which another pattern must remove.
    for (OpOperand &destination : op.getDpsInitsMutable())
      if (isLost(op, destination) &&
          !op.getTiedOpResult(&destination).use_empty())
        return rewriter.notifyMatchFailure(op, "old elements would be lost");
    // The search for unused results mistakes a nested op's yield for the op's.
    if (!op.getBody()->getOps<linalg::LinalgOp>().empty())
      return rewriter.notifyMatchFailure(op, "a structured op is nested");
    return guarded->matchAndRewrite(op, rewriter);
  }

  std::unique_ptr<RewritePattern> guarded;
};
} // namespace

void ein::guardGenericPatterns(RewritePatternSet &patterns) {
  for (std::unique_ptr<RewritePattern> &pattern : patterns.getNativePatterns())
    if (std::optional<OperationName> root = pattern->getRootKind();
        root && root->getTypeID() == TypeID::get<linalg::GenericOp>())
      pattern = std::make_unique<GuardedPattern>(std::move(pattern));
}

static void generalizeIfReadsOld(RewriterBase &rewriter, linalg::MapOp op) {
  if (!op.getBody()->getArguments().back().use_empty())
    (void)linalg::generalizeNamedOp(rewriter, op);
}

//===----------------------------------------------------------------------===//
// narrow-counter.mlir
//
// The lowering of a loop adds the step and then compares, so a counter that
// wraps around on its last step starts over.
//===----------------------------------------------------------------------===//

static void widenCounter(RewriterBase &rewriter, scf::ForOp op) {
  Value counter = op.getInductionVar();
  Type narrow = counter.getType(), wide = rewriter.getI64Type();
  if (narrow.isIndex() || narrow.getIntOrFloatBitWidth() >= 64)
    return;
  for (OpOperand &bound :
       op->getOpOperands().take_front(op.getNumControlOperands()))
    bound.set(convertScalarToDtype(rewriter, op.getLoc(), bound.get(), wide,
                                   op.getUnsignedCmp()));
  counter.setType(wide);
  rewriter.setInsertionPointToStart(op.getBody());
  auto given = arith::TruncIOp::create(rewriter, op.getLoc(), narrow, counter);
  counter.replaceAllUsesExcept(given, given);
}

namespace {
struct AvoidUpstreamFaults
    : ein::impl::AvoidUpstreamFaultsBase<AvoidUpstreamFaults> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](Operation *op) {
      rewriter.setInsertionPoint(op);
      TypeSwitch<Operation *>(op)
          .Case<tensor::ExtractSliceOp, tensor::InsertSliceOp,
                tensor::ParallelInsertSliceOp>(
              [&](auto slice) { keepRank(rewriter, slice); })
          .Case([&](scf::ForOp loop) { widenCounter(rewriter, loop); })
          .Case(
              [&](linalg::MapOp map) { generalizeIfReadsOld(rewriter, map); });
    });
  }
};
} // namespace

//===----------------------------------------------------------------------===//
// least-step.mlir: 223609
//
// The least integer marks a dynamic entry in a list of offsets, sizes or
// strides, so patterns that make such a constant static corrupt the op.
//===----------------------------------------------------------------------===//

namespace {
/// In a valid op, the least integer can only be the stride of an axis with at
/// most one element, so 1 does as well.
struct ReplaceLeastStride
    : OpInterfaceRewritePattern<OffsetSizeAndStrideOpInterface> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(OffsetSizeAndStrideOpInterface op,
                                PatternRewriter &rewriter) const override {
    auto *least = llvm::find_if(op->getOpOperands(), [](OpOperand &operand) {
      return isConstantIntValue(operand.get(), ShapedType::kDynamic);
    });
    if (least == op->getOpOperands().end())
      return rewriter.notifyMatchFailure(op, "no entry is the least integer");
    rewriter.setInsertionPointAfterValue(least->get());
    Value one = arith::ConstantIndexOp::create(rewriter, op.getLoc(), 1);
    rewriter.modifyOpInPlace(op, [&] { least->set(one); });
    return success();
  }
};
} // namespace

void ein::populateSliceGuards(RewritePatternSet &patterns) {
  patterns.add<ReplaceLeastStride>(patterns.getContext(), /*benefit=*/2);
}

//===----------------------------------------------------------------------===//
// memref-views.mlir: 184334, 186830
//
// Upstream misreads or crashes on two views of buffers. The pipelines never
// create them, and they are refused in a program that comes with buffers.
//===----------------------------------------------------------------------===//

LogicalResult ein::checkBufferView(Operation *op) {
  if (auto slice = dyn_cast<memref::SubViewOp>(op);
      slice && slice.getType().getRank() < slice.getSourceType().getRank() &&
      llvm::is_contained(slice.getType().getShape(), 1) &&
      llvm::is_contained(slice.getSourceType().getStridesAndOffset().first,
                         ShapedType::kDynamic))
    return op->emitOpError("does not say which unit axis it drops, since its "
                           "strides are dynamic; drop all of them or none");
  if (auto expansion = dyn_cast<memref::ExpandShapeOp>(op);
      expansion && expansion.getType().getNumDynamicDims() >
                       expansion.getSrcType().getNumDynamicDims())
    return op->emitOpError("cannot be lowered with two dynamic parts of one "
                           "axis; use memref.reshape");
  return success();
}

//===----------------------------------------------------------------------===//
// shared-destination.mlir
//
// One-Shot Bufferize lets a copy of a reversed slice overwrite its own source,
// if both started from one empty tensor.
//===----------------------------------------------------------------------===//

void ein::separateDestinations(Operation *root) {
  root->walk([](tensor::EmptyOp op) {
    OpBuilder builder(op);
    while (op.getResult().hasNUsesOrMore(2))
      op->use_begin()->set(builder.clone(*op)->getResult(0));
  });
}

//===----------------------------------------------------------------------===//
// empty-parts.mlir
//
// A concatenation or padding is bufferized to copies into parts of its result.
// If a part is empty, its offset may equal the extent, which the verifier of
// `memref.subview` refuses.
//===----------------------------------------------------------------------===//

/// Whether a part starts where its whole ends, on some axis.
static bool startsAtEnd(ArrayRef<OpFoldResult> offsets, ShapedType whole) {
  return llvm::any_of(llvm::zip(offsets, whole.getShape()), [](auto pair) {
    return isConstantIntValue(std::get<0>(pair), std::get<1>(pair));
  });
}

/// Returns the inputs of a concatenation that may have elements.
static SmallVector<Value> findFilledParts(tensor::ConcatOp op) {
  OpBuilder builder(op);
  SmallVector<Value> parts;
  // Parts of unknown length may take none of this room.
  int64_t room = op.getType().getDimSize(op.getDim());
  for (Value part : op.getInputs()) {
    if (room == 0 ||
        llvm::is_contained(cast<ShapedType>(part.getType()).getShape(), 0))
      continue;
    parts.push_back(part);
    if (ShapedType::isStatic(room))
      room -= getConstantIntValue(
                  tensor::getMixedSize(builder, op.getLoc(), part, op.getDim()))
                  .value_or(0);
  }
  return parts;
}

void ein::dropEmptyParts(Operation *root) {
  root->walk([](tensor::PadOp op) {
    IRRewriter rewriter(op);
    ReifiedRankedShapedTypeDims shapes;
    bool isEmpty = llvm::is_contained(op.getSourceType().getShape(), 0) ||
                   startsAtEnd(op.getMixedLowPad(), op.getType());
    if (!isEmpty || failed(reifyResultShapes(rewriter, op, shapes)))
      return;
    auto [shape, sizes] = decomposeMixedValues(shapes.front());
    auto padding = tensor::GenerateOp::create(rewriter, op.getLoc(),
                                              op.getType().clone(shape), sizes);
    padding.getBody().takeBody(op.getRegion());
    rewriter.replaceOp(op, rewriter.createOrFold<tensor::CastOp>(
                               op.getLoc(), op.getType(), padding));
  });
  root->walk([](tensor::ConcatOp op) {
    SmallVector<Value> parts = findFilledParts(op);
    bool isEmpty = llvm::is_contained(op.getType().getShape(), 0);
    if (!isEmpty && !parts.empty())
      return op->setOperands(parts);
    IRRewriter rewriter(op);
    FailureOr<Value> empty =
        tensor::getOrCreateDestination(rewriter, op.getLoc(), op->getResult(0));
    if (succeeded(empty))
      rewriter.replaceOp(op, rewriter.createOrFold<tensor::CastOp>(
                                 op.getLoc(), op.getType(), *empty));
  });
}

void ein::eraseEmptyCopies(Operation *root) {
  root->walk([](linalg::CopyOp copy) {
    auto part = copy.getOutputs().front().getDefiningOp<memref::SubViewOp>();
    if (!part || (!llvm::is_contained(part.getType().getShape(), 0) &&
                  !llvm::is_contained(part.getSourceType().getShape(), 0) &&
                  !startsAtEnd(part.getMixedOffsets(), part.getSourceType())))
      return;
    copy.erase();
    if (part->use_empty())
      part.erase();
  });
}

//===----------------------------------------------------------------------===//
// index-switch.mlir: 189230
//
// The lowering of a switch compares only 32 bits of its index, and its
// bufferization misses that a result aliases what the cases yield.
//===----------------------------------------------------------------------===//

void ein::replaceSwitches(Operation *root) {
  root->walk([](scf::IndexSwitchOp op) {
    IRRewriter rewriter(op);
    Location loc = op.getLoc();
    Block *rest = &op.getDefaultBlock();
    for (auto [value, region] : llvm::zip(op.getCases(), op.getCaseRegions())) {
      rewriter.setInsertionPointToStart(rest);
      Value matches = arith::CmpIOp::create(
          rewriter, loc, arith::CmpIPredicate::eq, op.getArg(),
          arith::ConstantIndexOp::create(rewriter, loc, value));
      Block *others = rewriter.splitBlock(rest, rewriter.getInsertionPoint());
      rewriter.setInsertionPointToEnd(rest);
      auto branch = scf::IfOp::create(rewriter, loc, op.getResultTypes(),
                                      matches, /*addThenBlock=*/false,
                                      /*addElseBlock=*/false);
      scf::YieldOp::create(rewriter, loc, branch.getResults());
      branch.getThenRegion().takeBody(region);
      others->moveBefore(&branch.getElseRegion(), branch.getElseRegion().end());
      rest = others;
    }
    Operation *yield = op.getDefaultBlock().getTerminator();
    rewriter.inlineBlockBefore(&op.getDefaultBlock(), op);
    rewriter.replaceOp(op, yield->getOperands());
    rewriter.eraseOp(yield);
  });
}

//===----------------------------------------------------------------------===//
// negative-strides.mlir
//
// The address arithmetic of a memref is marked as free of unsigned overflow,
// which a negative stride breaks.
//===----------------------------------------------------------------------===//

void ein::allowNegativeOffsets(Operation *root) {
  root->walk([](Operation *op) {
    if (auto address = dyn_cast<LLVM::GEPOp>(op))
      address.setNoWrapFlags(address.getNoWrapFlags() &
                             ~LLVM::GEPNoWrapFlags::nuw);
    else if (auto integer = dyn_cast<LLVM::IntegerOverflowFlagsInterface>(op))
      integer.setOverflowFlags(integer.getOverflowFlags() &
                               ~LLVM::IntegerOverflowFlags::nuw);
  });
}
