//===- FoldViews.cpp - Canonical views and copies -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/Rewrites.h"
#include "OpSupport.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ein;

OpFoldResult ein::detail::foldView(Operation *op, Attribute input) {
  auto type = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  auto constant = dyn_cast_if_present<DenseElementsAttr>(input);
  if (!constant || !type || !type.hasStaticShape())
    return {};
  // A splat is not folded into a larger one that would be costly to store,
  // since the broadcast takes no memory.
  if (constant.isSplat() &&
      type.getNumElements() <= std::max(constant.size(), kMaxStoredSplat))
    return constant.resizeSplat(type);
  // Reordering or repeating elements would store a constant twice.
  if (!isReshaping(op) || constant.getNumElements() != type.getNumElements())
    return {};
  return constant.reshape(type);
}

/// Finds the axes of extent 1 whose removal turns `wide` into `narrow`.
static std::optional<SmallVector<int64_t>>
getExtraAxes(ArrayRef<Extent> wide, ArrayRef<Extent> narrow) {
  SmallVector<int64_t> axes;
  for (int64_t axis = 0; axis < llvm::size(wide); ++axis) {
    if (!narrow.empty() &&
        wide[axis].getPool().provesEqual(wide[axis], narrow.front()))
      narrow = narrow.drop_front();
    else if (wide[axis].is(1))
      axes.push_back(axis);
    else
      return std::nullopt;
  }
  return narrow.empty() ? std::optional(axes) : std::nullopt;
}

/// Replaces an op whose elements are the source's, in the same order, by the
/// plainest op that gives them its shape.
static void replaceByReshaping(Operation *op, Value source,
                               ShapeContext &context,
                               PatternRewriter &rewriter) {
  Shape from = context.getRankedShape(source);
  Shape to = context.getRankedShape(op->getResult(0));
  Location loc = op->getLoc();
  if (auto axes = getExtraAxes(from, to))
    source = axes->empty() ? source
                           : SqueezeOp::create(rewriter, loc, source, *axes);
  else if ((axes = getExtraAxes(to, from)))
    source = UnsqueezeOp::create(rewriter, loc, source, *axes);
  else
    source = buildReshape(rewriter, loc, context, source, to);
  replaceWithCast(rewriter, op, source);
}

/// This callback returns a context that has evaluated the op, or null if the op
/// is invalid. It lets a pattern put off that cost until its cheap tests have
/// passed.
using Evaluate = function_ref<ShapeContext *()>;

/// Calls `evaluate`, but returns null unless `source` is ranked and the shape
/// of the op's result can be computed without the op.
static ShapeContext *evaluateForRebuild(Evaluate evaluate, Operation *op,
                                        Value source) {
  ShapeContext *context =
      isa<RankedTensorType>(source.getType()) ? evaluate() : nullptr;
  std::optional<Shape> shape =
      context ? context->getShape(op->getResult(0)) : std::nullopt;
  return shape && isIndependentOf(*context, *shape, op) ? context : nullptr;
}

static LogicalResult removeIdentity(Operation *op, Evaluate evaluate,
                                    PatternRewriter &rewriter) {
  Value source = op->getOperand(0), result = op->getResult(0);
  ShapeContext *context =
      succeeded(verifyCompatibleShape(source.getType(), result.getType()))
          ? evaluateForRebuild(evaluate, op, source)
          : nullptr;
  if (!context ||
      !context->getPool().provesEqual(context->getRankedShape(source),
                                      context->getRankedShape(result)))
    return rewriter.notifyMatchFailure(op, "the shape may change");
  replaceWithCast(rewriter, op, source);
  return success();
}

/// Whether a squeeze or unsqueeze has axes that are known only at run time.
/// Such an op is a view of any layout, which a merged reshape would hide.
static bool hasRunTimeAxes(Operation *op) {
  return isa<SqueezeOp, UnsqueezeOp>(op) && op->getNumOperands() > 1;
}

static LogicalResult mergeReshapes(Operation *op, Evaluate evaluate,
                                   PatternRewriter &rewriter) {
  Operation *inner = op->getOperand(0).getDefiningOp();
  if (!op->hasTrait<Reshaping>() || !inner || !inner->hasTrait<Reshaping>() ||
      hasRunTimeAxes(op) || hasRunTimeAxes(inner))
    return rewriter.notifyMatchFailure(
        op, "expected two reshaping ops with constant axes");
  Value source = inner->getOperand(0);
  ShapeContext *context = evaluateForRebuild(evaluate, op, source);
  if (!context ||
      !isIndependentOf(*context, context->getRankedShape(op->getResult(0)),
                       inner))
    return rewriter.notifyMatchFailure(
        op, "the shape cannot be computed without the two ops");
  replaceByReshaping(op, source, *context, rewriter);
  return success();
}

static LogicalResult mergeTransposes(TransposeOp op,
                                     PatternRewriter &rewriter) {
  SmallVector<int64_t> permutation = op.getPermutation();
  Value source = op.getInput();
  if (auto inner = source.getDefiningOp<TransposeOp>();
      inner && inner.getAxes().size() == permutation.size()) {
    permutation = applyPermutation(inner.getPermutation(), permutation);
    source = inner.getInput();
  }
  if (isIdentityPermutation(permutation))
    replaceWithCast(rewriter, op, source);
  else if (source != op.getInput() || ArrayRef(permutation) != op.getAxes())
    rewriter.replaceOpWithNewOp<TransposeOp>(op, op.getType(), source,
                                             permutation);
  else
    return rewriter.notifyMatchFailure(op, "the permutation is in normal form");
  return success();
}

static LogicalResult mergeBroadcasts(BroadcastOp op,
                                     PatternRewriter &rewriter) {
  auto inner = op.getInput().getDefiningOp<BroadcastOp>();
  if (!inner)
    return rewriter.notifyMatchFailure(op, "the operand is no broadcast");
  rewriter.modifyOpInPlace(op,
                           [&] { op.getInputMutable().set(inner.getInput()); });
  return success();
}

/// Returns the last few views that lead to a value, starting with the one that
/// defines it.
static SmallVector<Operation *> getViewChain(Value value, bool throughCopies) {
  constexpr size_t kMaxLength = 8;
  SmallVector<Operation *> chain;
  while (chain.size() < kMaxLength) {
    Operation *op = value.getDefiningOp();
    if (!isa_and_nonnull<StridedViewOpInterface>(op) &&
        !(throughCopies && isa_and_nonnull<ContiguousOp>(op)))
      break;
    chain.push_back(op);
    value = op->getOperand(0);
  }
  return chain;
}

/// Whether a chain of views gives all elements of its source, in their order.
static bool keepsOrder(ShapeContext &context, ArrayRef<Operation *> chain) {
  std::optional<Shape> shape = context.getShape(chain.back()->getOperand(0));
  if (!shape)
    return false;
  std::optional<Layout> layout =
      Layout::getRowMajor(*shape, context.constant(0));
  for (Operation *op : llvm::reverse(chain)) {
    if (!layout || !context.getShape(op->getResult(0)))
      return false;
    if (auto view = dyn_cast<StridedViewOpInterface>(op))
      layout = view.inferLayout(context, *layout);
  }
  return layout && layout->coversInOrder(*shape);
}

/// Replaces a chain of views from one transpose to another by a reshape, if
/// together they leave the elements in their order.
static LogicalResult cancelShuffles(TransposeOp op, Evaluate evaluate,
                                    PatternRewriter &rewriter) {
  SmallVector<Operation *> chain = getViewChain(op, /*throughCopies=*/true);
  ShapeContext *evaluated =
      llvm::count_if(chain, llvm::IsaPred<TransposeOp>) > 1
          ? evaluateForRebuild(evaluate, op, op.getInput())
          : nullptr;
  if (!evaluated)
    return rewriter.notifyMatchFailure(
        op, "expected a valid chain with several transposes");
  ShapeContext &context = *evaluated;
  for (; chain.size() > 1; chain.pop_back()) {
    Value source = chain.back()->getOperand(0);
    if (!isa<TransposeOp>(chain.back()) ||
        !isa<RankedTensorType>(source.getType()) || !keepsOrder(context, chain))
      continue;
    if (llvm::any_of(chain, llvm::IsaPred<ContiguousOp>)) {
      source = ContiguousOp::create(rewriter, op.getLoc(), source);
      (void)context.evaluate(source.getDefiningOp());
    }
    replaceByReshaping(op, source, context, rewriter);
    return success();
  }
  return rewriter.notifyMatchFailure(
      op, "the chain changes the order of the elements");
}

static LogicalResult foldWithShapes(Operation *op, Evaluate evaluate,
                                    PatternRewriter &rewriter) {
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return cancelShuffles(transpose, evaluate, rewriter);
  return success((op->hasTrait<Reshaping>() || isa<BroadcastOp>(op)) &&
                 (succeeded(removeIdentity(op, evaluate, rewriter)) ||
                  succeeded(mergeReshapes(op, evaluate, rewriter))));
}

LogicalResult ein::foldEvaluatedView(Operation *op, ShapeContext &context,
                                     PatternRewriter &rewriter) {
  auto transpose = dyn_cast<TransposeOp>(op);
  return success(
      (transpose && succeeded(mergeTransposes(transpose, rewriter))) ||
      succeeded(foldWithShapes(op, [&] { return &context; }, rewriter)));
}

template <typename Op>
static LogicalResult foldWithNearShapes(Op op, PatternRewriter &rewriter) {
  std::optional<ShapeContext> context;
  bool isValid = false;
  return foldWithShapes(
      op,
      [&] {
        if (!context)
          isValid = succeeded(context.emplace().evaluateWithProducers(op));
        return isValid ? &*context : nullptr;
      },
      rewriter);
}

static bool isKnownRowMajor(ContiguousOp op) {
  SmallVector<Operation *> chain =
      getViewChain(op.getInput(), /*throughCopies=*/false);
  if (chain.empty())
    return true;
  if (chain.back()->getOperand(0).getDefiningOp<StridedViewOpInterface>())
    return false;
  ShapeContext context;
  return llvm::all_of(chain, isReshaping) ||
         (succeeded(context.evaluateWithProducers(op)) &&
          keepsOrder(context, chain));
}

/// Removes a copy if its operand is row-major, or if all its users read any
/// layout. A view does not count as such a user: that depends on its own users,
/// which `--ein-place-copies` considers.
static LogicalResult removeCopy(ContiguousOp op, PatternRewriter &rewriter) {
  if (!llvm::all_of(op->getUses(), readsAnyLayout) && !isKnownRowMajor(op))
    return rewriter.notifyMatchFailure(op, "a user may need the copy");
  replaceWithCast(rewriter, op, op.getInput());
  return success();
}

/// Adds `foldWithNearShapes` for each of these ops that is a view.
template <typename... Ops>
static void addForEachView(RewritePatternSet &patterns) {
  ((Ops::template hasTrait<StridedViewOpInterface::Trait>()
        ? ein::detail::addShapePattern(patterns, foldWithNearShapes<Ops>)
        : void()),
   ...);
}

void ein::detail::populateViewFolds(RewritePatternSet &patterns) {
  patterns.add(mergeTransposes).add(mergeBroadcasts);
  addForEachView<
#define GET_OP_LIST
#include "Dialect/Ein/EinOps.cpp.inc"
      >(patterns);
  addShapePattern(patterns, removeCopy);
}
