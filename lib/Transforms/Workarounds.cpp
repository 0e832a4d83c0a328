//===- Workarounds.cpp - Ways around upstream's faults --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// MLIR 22 miscompiles some valid programs in code that the pipelines cannot do
// without. Each workaround here rewrites a program into an equivalent one that
// the faulty code handles. Faulty rewrites that are optional need no
// workaround: Simplify.cpp leaves them out.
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
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/Matchers.h"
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
}

// One-Shot Bufferize lets a copy of a reversed slice overwrite its own source,
// if both started from one empty tensor.
void ein::separateDestinations(Operation *root) {
  root->walk([](tensor::EmptyOp op) {
    OpBuilder builder(op);
    while (op.getResult().hasNUsesOrMore(2))
      op->use_begin()->set(builder.clone(*op)->getResult(0));
  });
}

// A concatenation or padding is bufferized to a subview for each part, and the
// verifier takes the offset of an empty one for being out of bounds.
void ein::dropEmptyParts(Operation *root) {
  root->walk([](tensor::PadOp op) {
    IRRewriter rewriter(op);
    ReifiedRankedShapedTypeDims shapes;
    if (!llvm::is_contained(op.getSourceType().getShape(), 0) ||
        failed(reifyResultShapes(rewriter, op, shapes)))
      return;
    auto [shape, sizes] = decomposeMixedValues(shapes.front());
    auto padding = tensor::GenerateOp::create(rewriter, op.getLoc(),
                                              op.getType().clone(shape), sizes);
    padding.getBody().takeBody(op.getRegion());
    rewriter.replaceOp(op, rewriter.createOrFold<tensor::CastOp>(
                               op.getLoc(), op.getType(), padding));
  });
  root->walk([](tensor::ConcatOp op) {
    auto parts = llvm::filter_to_vector(op.getInputs(), [](Value part) {
      return !llvm::is_contained(cast<ShapedType>(part.getType()).getShape(),
                                 0);
    });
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
// empty-parts.mlir
//
// A concatenation or padding is bufferized to copies into parts of its result.
// If a part is empty, its offset may equal the extent, which the verifier of
// `memref.subview` refuses.
//===----------------------------------------------------------------------===//

void ein::eraseEmptyCopies(Operation *root) {
  root->walk([](linalg::CopyOp copy) {
    auto part = copy.getOutputs().front().getDefiningOp<memref::SubViewOp>();
    if (!part || (!llvm::is_contained(part.getType().getShape(), 0) &&
                  !llvm::is_contained(part.getSourceType().getShape(), 0)))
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
// tosa-infinities.mlir: 222140
//
// The maximum of a row of -inf comes out as the least finite number. So does
// that of a pool's window of NaNs, if NaNs are to be ignored.
//===----------------------------------------------------------------------===//

bool ein::startsFromFiniteSeed(Operation *op) {
  return isa<tosa::ArgMaxOp, tosa::MaxPool2dOp, tosa::ReduceMaxOp,
             tosa::ReduceMinOp>(op);
}

/// Upstream makes a `linalg.generic` of a pool only if it ignores NaNs. Its
/// seed and its padding become NaNs, which any number replaces.
static void seedPoolWithNaN(linalg::GenericOp pool,
                            const DenseSet<Operation *> &given) {
  auto makeNaN = [&](Value value) {
    auto seed = value.getDefiningOp<arith::ConstantFloatOp>();
    if (seed)
      seed.setValueAttr(FloatAttr::get(
          seed.getType(), APFloat::getQNaN(seed.value().getSemantics())));
    return seed != nullptr;
  };
  auto fill = pool.getDpsInits()[0].getDefiningOp<linalg::FillOp>();
  if (pool.getNumDpsInits() != 1 || pool.getNumReductionLoops() == 0 || !fill ||
      !makeNaN(fill.value()))
    return;
  auto pad = pool.getInputs()[0].getDefiningOp<tensor::PadOp>();
  if (pad && !given.contains(pad))
    makeNaN(pad.getConstantPaddingValue());
  Block *body = pool.getBody();
  body->clear();
  auto b = ImplicitLocOpBuilder::atBlockEnd(pool.getLoc(), body);
  Value larger = arith::MaxNumFOp::create(b, body->getArguments().back(),
                                          body->getArgument(0));
  linalg::YieldOp::create(b, larger);
}

LogicalResult
ein::convertWithInfiniteSeeds(Operation *root,
                              function_ref<LogicalResult()> convert) {
  DenseSet<Operation *> given;
  root->walk([&](Operation *op) {
    if (isa<arith::ConstantFloatOp, linalg::GenericOp, tensor::PadOp>(op))
      given.insert(op);
  });
  if (failed(convert()))
    return failure();
  root->walk([&](arith::ConstantFloatOp op) {
    APFloat seed = op.value();
    if (!given.contains(op) && seed.isLargest())
      op.setValueAttr(
          FloatAttr::get(op.getType(), APFloat::getInf(seed.getSemantics(),
                                                       seed.isNegative())));
  });
  root->walk([&](linalg::GenericOp op) {
    if (!given.contains(op))
      seedPoolWithNaN(op, given);
  });
  return success();
}

//===----------------------------------------------------------------------===//
// integer-to-bf16.mlir
//
// An integer is rounded to `f32` on its way to `bf16`, which can make a tie of
// a number that was none. So the bits that `f32` would drop are first merged
// into the last one that it keeps, which is known as rounding to odd.
//===----------------------------------------------------------------------===//

void ein::roundIntegersOnce(Operation *root) {
  root->walk([](Operation *op) {
    if (!isa<arith::SIToFPOp, arith::UIToFPOp>(op) ||
        !getElementTypeOrSelf(op->getResult(0)).isBF16())
      return;
    Value x = op->getOperand(0);
    unsigned width = getElementTypeOrSelf(x).getIntOrFloatBitWidth(),
             kept = APFloat::semanticsPrecision(APFloat::IEEEsingle());
    if (width <= kept || isa<TensorType>(x.getType()))
      return;
    ImplicitLocOpBuilder b(op->getLoc(), op);
    auto constant = [&](int64_t value) {
      return createScalarOrSplatConstant(
          b, b.getLoc(), x.getType(), APInt(width, value, /*isSigned=*/true));
    };
    Value magnitude =
        isa<arith::SIToFPOp>(op) ? math::AbsIOp::create(b, x).getResult() : x;
    // A shift by the whole width would be undefined, so 0 counts as 1.
    Value zeros = math::CountLeadingZerosOp::create(
        b, arith::OrIOp::create(b, magnitude, constant(1)));
    Value dropped = arith::ShRUIOp::create(
        b, arith::ShRUIOp::create(b, constant(-1), constant(kept)), zeros);
    Value carry =
        arith::AddIOp::create(b, arith::AndIOp::create(b, x, dropped), dropped);
    op->setOperand(0, arith::AndIOp::create(
                          b, arith::OrIOp::create(b, x, carry),
                          arith::XOrIOp::create(b, dropped, constant(-1))));
  });
}

//===----------------------------------------------------------------------===//
// rounding-mode.mlir
//
// The mode of an `arith.truncf` becomes that of a constrained intrinsic, which
// LLVM takes as a promise about the thread's mode, and not as a request.
//===----------------------------------------------------------------------===//

/// Rounds to nearest, and then moves to the neighbouring float where the mode
/// wants that one. The bits of neighbours differ by 1, also beside a zero or an
/// infinity.
static Value roundInMode(ImplicitLocOpBuilder &b, Value wide, Type narrow,
                         arith::RoundingMode mode) {
  using arith::CmpFPredicate;
  Value nearest = arith::TruncFOp::create(b, narrow, wide);
  if (mode == arith::RoundingMode::to_nearest_even)
    return nearest;
  auto widen = [&](Value value) -> Value {
    return arith::ExtFOp::create(b, wide.getType(), value);
  };
  auto compare = [&](CmpFPredicate predicate, Value lhs, Value rhs) -> Value {
    return arith::CmpFOp::create(b, predicate, lhs, rhs);
  };
  auto magnitude = [&](Value value) -> Value {
    return math::AbsFOp::create(b, value);
  };
  Type integer =
      b.getIntegerType(getElementTypeOrSelf(narrow).getIntOrFloatBitWidth());
  if (auto vector = dyn_cast<VectorType>(narrow))
    integer = vector.clone(integer);

  Value rounded = widen(nearest);
  Value isTooLarge =
      compare(CmpFPredicate::OGT, magnitude(rounded), magnitude(wide));
  Value inward = createScalarOrSplatConstant(b, b.getLoc(), integer, -1);
  Value outward = createScalarOrSplatConstant(b, b.getLoc(), integer, 1);
  Value bits = arith::BitcastOp::create(b, integer, nearest);
  Value step = arith::SelectOp::create(b, isTooLarge, inward, outward);
  Value other =
      arith::BitcastOp::create(b, narrow, arith::AddIOp::create(b, bits, step));

  Value wantsOther = isTooLarge;
  if (mode == arith::RoundingMode::upward) {
    wantsOther = compare(CmpFPredicate::OLT, rounded, wide);
  } else if (mode == arith::RoundingMode::downward) {
    wantsOther = compare(CmpFPredicate::OGT, rounded, wide);
  } else if (mode == arith::RoundingMode::to_nearest_away) {
    Value toNearest = arith::SubFOp::create(b, wide, rounded);
    Value toOther = arith::SubFOp::create(b, widen(other), wide);
    Value isTie = compare(CmpFPredicate::OEQ, toNearest, toOther);
    wantsOther = arith::SelectOp::create(
        b, isTooLarge,
        createScalarOrSplatConstant(b, b.getLoc(), isTie.getType(), 0), isTie);
  }
  return arith::SelectOp::create(b, wantsOther, other, nearest);
}

void ein::expandRoundingModes(Operation *root) {
  root->walk([](arith::TruncFOp op) {
    if (!op.getRoundingmode() || isa<TensorType>(op.getType()))
      return;
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    op.replaceAllUsesWith(
        roundInMode(builder, op.getIn(), op.getType(), *op.getRoundingmode()));
    op.erase();
  });
}

//===----------------------------------------------------------------------===//
// math-expansions.mlir: 82622
//
// The expansion of a clamp confuses its bounds. The polynomial for `erf` loses
// the sign of a zero. LLVM's code for `round` on x86 is wrong unless the thread
// rounds to nearest. A power of 0.5 becomes a square root, which differs at -0
// and -inf, so Codegen/Passes/ConstantPowers.cpp expands it first.
//===----------------------------------------------------------------------===//

static LogicalResult expandClamp(math::ClampFOp op, PatternRewriter &rewriter) {
  Value raised = arith::MaximumFOp::create(rewriter, op.getLoc(), op.getValue(),
                                           op.getMin());
  rewriter.replaceOpWithNewOp<arith::MinimumFOp>(op, raised, op.getMax());
  return success();
}

/// Every op here is exact, so the thread's rounding mode does not matter.
static LogicalResult expandRound(math::RoundOp op, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value x = op.getOperand(), whole = math::TruncOp::create(b, x);
  Value fraction = arith::SubFOp::create(b, x, whole);
  // Twice the fraction truncates to 1 or -1 if the fraction is at least a half.
  Value step =
      math::TruncOp::create(b, arith::AddFOp::create(b, fraction, fraction));
  Value rounded = arith::AddFOp::create(b, whole, step);
  // The fraction of an infinity is NaN, and a sum of zeros may lose the sign.
  Value isWhole = arith::CmpFOp::create(b, arith::CmpFPredicate::OEQ, x, whole);
  rewriter.replaceOpWithNewOp<math::CopySignOp>(
      op, arith::SelectOp::create(b, isWhole, x, rounded), x);
  return success();
}

void ein::populateSoundMathPatterns(RewritePatternSet &patterns) {
  patterns.add(expandClamp).add(expandRound);
}

void ein::keepSignOfErf(Operation *root) {
  root->walk([](math::ErfOp op) {
    OpBuilder builder(op->getBlock(), std::next(op->getIterator()));
    auto corrected =
        math::CopySignOp::create(builder, op.getLoc(), op, op.getOperand());
    op.getResult().replaceAllUsesExcept(corrected, corrected);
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
