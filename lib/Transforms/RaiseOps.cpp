//===- RaiseOps.cpp - Upstream's ops as `ein` ops -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/SymbolicShapes.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Dialect/Ein/Rewrites.h"
#include "Dialect/Ein/Scalars.h"
#include "RaiseSemirings.h"
#include "Support/Limits.h"
#include "Transforms/Passes.h"
#include "Transforms/Workarounds.h"
#include "Transforms/Zeros.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::ein {
#define GEN_PASS_DEF_RAISEOPS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

namespace {
/// A tensor, with the loop that indexes each of its axes.
struct Indexed {
  Value tensor;
  Labels loops;
};

/// Raises each op once its operands are raised and its regions are evaluated.
class Raiser : public ShapeWalker {
public:
  Raiser(ShapeContext &context, MLIRContext *ir)
      : ShapeWalker(context), builder(UnknownLoc::get(ir), ir) {}

  /// The checks in the bodies of raised ops, which the walk may not erase.
  SmallVector<Operation *> proved;

private:
  LogicalResult visit(Operation *op) override;
  void leave(Operation *op) override;

  Value record(Operation *op);
  void replace(Operation *op, Value value);
  /// The loop of each axis of an operand, or -1 for an axis of extent 1 at the
  /// index 0. Gives nothing for any other map.
  std::optional<Labels> getLoops(linalg::LinalgOp op, OpOperand &operand);
  Indexed dropUnitAxes(Indexed term);
  /// Views a term as a tensor with other loops, along which it may be
  /// broadcast.
  Value arrange(Indexed term, const Labels &loops, const Shape &shape);
  Value raiseCopy(linalg::LinalgOp op, const Labels &output);
  Value raiseIndexedBroadcast(linalg::LinalgOp op, const Labels &output);
  Value raiseContraction(linalg::LinalgOp op, const Labels &output);

  ImplicitLocOpBuilder builder;
};
} // namespace

static bool isEinTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.getRank() <= kMaxRank &&
         isEinElement(tensor.getElementType());
}

static bool isReshape(Operation *op) {
  return isa<tensor::CollapseShapeOp, tensor::ExpandShapeOp, tensor::ReshapeOp>(
      op);
}

Value Raiser::record(Operation *op) {
  (void)context.evaluate(op);
  Value result = op->getResult(0);
  if (isa<EinDialect>(op->getDialect()))
    result.setType(context.getSharpestType(result));
  return result;
}

void Raiser::replace(Operation *op, Value value) {
  Value old = op->getResult(0);
  if (value.getType() != old.getType())
    value = record(tensor::CastOp::create(builder, old.getType(), value));
  old.replaceAllUsesWith(value);
  // The op is left without users, but its body may hold checks that are now
  // proved.
  op->walk([&](einrt::AssertOp check) { proved.push_back(check); });
}

std::optional<Labels> Raiser::getLoops(linalg::LinalgOp op,
                                       OpOperand &operand) {
  if (!isEinTensor(operand.get().getType()))
    return std::nullopt;
  Labels loops;
  for (auto [index, extent] :
       llvm::zip(op.getMatchingIndexingMap(&operand).getResults(),
                 context.getRankedShape(operand.get()))) {
    if (auto loop = dyn_cast<AffineDimExpr>(index))
      loops.push_back(static_cast<Label>(loop.getPosition()));
    else if (index == 0 && extent.is(1))
      loops.push_back(-1);
    else
      return std::nullopt;
  }
  return loops;
}

Indexed Raiser::dropUnitAxes(Indexed term) {
  SmallVector<int64_t> axes;
  for (auto [axis, loop] : llvm::enumerate(term.loops))
    if (loop < 0)
      axes.push_back(static_cast<int64_t>(axis));
  llvm::erase(term.loops, -1);
  if (!axes.empty())
    term.tensor = record(SqueezeOp::create(builder, term.tensor, axes));
  return term;
}

/// Turns loop numbers into letters, which keep the text of a usual equation
/// readable.
static Labels spell(Labels loops) {
  constexpr Label kLetters = 26;
  for (Label &loop : loops)
    loop = loop < kLetters ? 'a' + loop : -loop;
  return loops;
}

Value Raiser::arrange(Indexed term, const Labels &loops, const Shape &shape) {
  Labels kept;
  SmallVector<int64_t> order, added;
  for (auto [axis, loop] : llvm::enumerate(loops)) {
    if (auto place = llvm::find(term.loops, loop); place == term.loops.end()) {
      added.push_back(static_cast<int64_t>(axis));
    } else {
      kept.push_back(loop);
      order.push_back(place - term.loops.begin());
    }
  }
  Value value = term.tensor;
  if (kept.size() < term.loops.size())
    value = record(EinsumOp::create(
        builder, Equation{{spell(term.loops)}, spell(kept)}, value));
  else if (!isIdentityPermutation(order))
    value = record(TransposeOp::create(builder, value, order));
  // `ein.broadcast` adds leading axes itself, so only the others need an
  // unsqueeze.
  bool addsOnlyInFront = added.empty() || added.back() + 1 == llvm::size(added);
  if (!addsOnlyInFront)
    value = record(UnsqueezeOp::create(builder, value, added));
  if (context.getRankedShape(value) == shape)
    return value;
  value = BroadcastOp::create(
      builder, value,
      ExtentBuilder(context, builder, builder.getLoc()).getMixed(shape));
  value.setType(
      cast<TensorType>(term.tensor.getType()).clone(getStaticShape(shape)));
  context.setShape(value, shape);
  return value;
}

/// Raises an op that only moves one operand's elements: a copy, a transpose, a
/// broadcast or a diagonal.
Value Raiser::raiseCopy(linalg::LinalgOp op, const Labels &output) {
  Block &body = *op.getBlock();
  auto element = dyn_cast<BlockArgument>(body.back().getOperand(0));
  if (!element || element.getOwner() != &body ||
      element.getArgNumber() >= op.getNumDpsInputs() ||
      !body.without_terminator().empty())
    return {};
  OpOperand &source = op->getOpOperand(element.getArgNumber());
  std::optional<Labels> loops = getLoops(op, source);
  if (!loops)
    return {};
  if (isa<linalg::CopyOp>(op))
    return record(ContiguousOp::create(builder, source.get()));
  return arrange(dropUnitAxes({source.get(), *loops}), output,
                 context.getRankedShape(op->getResult(0)));
}

/// Raises a broadcast of dynamic extents, whose body reads each element itself.
/// Its index must be the loop's, or 0 where the source has the extent 1.
Value Raiser::raiseIndexedBroadcast(linalg::LinalgOp op, const Labels &output) {
  Block &body = *op.getBlock();
  auto read = body.back().getOperand(0).getDefiningOp<tensor::ExtractOp>();
  if (!read || read->getBlock() != &body ||
      !isEinTensor(read.getTensor().getType()) ||
      read.getTensor().getParentBlock() == &body)
    return {};
  // Any other check in the body would be lost.
  if (llvm::any_of(body, [&](Operation &inner) {
        return !isPure(&inner) && &inner != read &&
               !(isa<einrt::AssertOp>(inner) &&
                 inner.getLoc() == read.getLoc());
      }))
    return {};
  // An index that is looked up is 0 in an axis of extent 1 only if its check
  // passes, so that check must stay.
  if (!llvm::hasSingleElement(body.getOps<tensor::ExtractOp>()) ||
      !llvm::all_of(body.getArguments(),
                    [](Value element) { return element.use_empty(); }))
    return {};
  ExtentPool &pool = context.getPool();
  Shape target = context.getRankedShape(op->getResult(0));
  Indexed term{read.getTensor(), {}};
  for (auto [value, length] :
       llvm::zip(read.getIndices(), context.getRankedShape(term.tensor))) {
    Extent extent = length, index = context.getScalar(value),
           isOne = pool.simplify(eq(extent, 1));
    auto holdsIf = [&](Extent condition, Extent lhs, Extent rhs) {
      ExtentPool::Scope scope(pool);
      pool.assume(condition);
      return condition.is(0) || pool.provesEqual(lhs, rhs);
    };
    auto follows = [&](linalg::IndexOp loop) {
      size_t axis = llvm::find(output, loop.getDim()) - output.begin();
      Extent own = context.getScalar(loop.getResult());
      bool isEqual = pool.provesEqual(extent, target[axis]);
      return !llvm::is_contained(term.loops, loop.getDim()) &&
             holdsIf(negate(isOne), index, own) &&
             (holdsIf(isOne, index, context.constant(0)) ||
              (isEqual && holdsIf(isOne, index, own))) &&
             (isEqual || pool.simplify(isOne | eq(extent, target[axis])).is(1));
    };
    auto loops = body.getOps<linalg::IndexOp>();
    if (isOne.is(1) && index.is(0))
      term.loops.push_back(-1);
    else if (auto loop = llvm::find_if(loops, follows); loop != loops.end())
      term.loops.push_back(static_cast<Label>((*loop).getDim()));
    else
      return {};
  }
  return arrange(dropUnitAxes(term), output, target);
}

Value Raiser::raiseContraction(linalg::LinalgOp op, const Labels &output) {
  Block &body = *op.getBlock();
  Value total = body.getArguments().back(), init = op.getDpsInits().front();
  Operation *sum = body.back().getOperand(0).getDefiningOp();
  // An einsum of `f16` or `bf16` would sum in a wider type than this op does.
  if (!addsScalars(sum) || !total.hasOneUse() ||
      !llvm::is_contained(sum->getOperands(), total) ||
      getAccumulatorType(total.getType()) != total.getType() ||
      !llvm::all_of(body, [](Operation &inner) { return isPure(&inner); }))
    return {};
  SmallVector<Value, 2> factors{sum->getOperand(sum->getOperand(0) == total)};
  if (Operation *product = factors.front().getDefiningOp();
      multipliesScalars(product))
    factors = product->getOperands();
  // A reduction that keeps its summed axes with extent 1 stays a `linalg` op,
  // so that it can be fused with its users.
  if (factors.size() == 1 && llvm::is_contained(output, -1))
    return {};

  SmallVector<std::pair<Indexed, Operation *>, 2> terms;
  llvm::SmallDenseSet<Label> covered{-1};
  for (Value factor : factors) {
    Operation *widening = factor.getDefiningOp();
    if (widening &&
        !isa<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(widening))
      return {};
    auto element =
        dyn_cast<BlockArgument>(widening ? widening->getOperand(0) : factor);
    if (!element || element.getOwner() != &body)
      return {};
    OpOperand &operand = op->getOpOperand(element.getArgNumber());
    std::optional<Labels> loops = getLoops(op, operand);
    if (!loops)
      return {};
    covered.insert_range(*loops);
    terms.push_back({{operand.get(), *loops}, widening});
  }
  if (covered.size() != op.getNumLoops() + 1)
    return {};

  Labels kept = output;
  llvm::erase(kept, -1);
  Equation equation{{}, spell(kept)};
  SmallVector<Value, 2> inputs;
  for (auto &[term, widening] : terms) {
    auto [tensor, loops] = dropUnitAxes(term);
    equation.inputs.push_back(spell(loops));
    inputs.push_back(
        widening
            ? record(clone(
                  builder, widening,
                  cast<TensorType>(tensor.getType()).clone(total.getType()),
                  tensor))
            : tensor);
  }
  Value result =
      arrange({record(EinsumOp::create(builder, equation, inputs)), kept},
              output, context.getRankedShape(init));
  if (isFilledWithZero(init))
    return result;
  if (result.getType() != init.getType())
    result = record(tensor::CastOp::create(builder, init.getType(), result));
  Value empty = record(tensor::EmptyOp::create(
      builder, init.getType(),
      tensor::createDynamicDimValues(builder, op.getLoc(), init)));
  context.setShape(empty, context.getRankedShape(init));
  return record(
      linalg::AddOp::create(builder, ValueRange{result, init}, empty));
}

LogicalResult Raiser::visit(Operation *op) {
  if (!isReshape(op) || !isEinTensor(op->getOperand(0).getType()) ||
      !isEinTensor(op->getResult(0).getType()))
    return success();
  Shape shape = context.getDefiningShape(op->getResult(0));
  if (!isIndependentOf(context, shape, op))
    return success();
  builder.setLoc(op->getLoc());
  builder.setInsertionPoint(op);
  Value result =
      buildReshape(builder, op->getLoc(), context, op->getOperand(0), shape);
  context.setShape(result, shape);
  if (std::optional<Shape> elements = context.getElements(op->getResult(0));
      elements && isIndependentOf(context, *elements, op))
    context.setElements(result, *elements);
  replace(op, result);
  return success();
}

void Raiser::leave(Operation *any) {
  auto op = dyn_cast<linalg::LinalgOp>(any);
  if (!op || op->getNumResults() != 1 || !op.hasPureTensorSemantics())
    return;
  // The result must have each parallel loop once, and no other.
  std::optional<Labels> output = getLoops(op, *op.getDpsInitOperand(0));
  if (!output ||
      llvm::any_of(llvm::enumerate(op.getIteratorTypesArray()), [&](auto loop) {
        return llvm::count(*output, loop.index()) !=
               linalg::isParallelIterator(loop.value());
      }))
    return;
  builder.setLoc(op.getLoc());
  builder.setInsertionPoint(op);
  (void)context.evaluate(op);
  Value raised = op.getNumReductionLoops() > 0 ? raiseContraction(op, *output)
                                               : raiseCopy(op, *output);
  if (!raised && op.getNumReductionLoops() == 0)
    raised = raiseIndexedBroadcast(op, *output);
  if (raised)
    replace(op, raised);
}

namespace {
struct RaiseOps : ein::impl::RaiseOpsBase<RaiseOps> {
  void runOnOperation() override {
    if (!contains(getOperation(), [](Operation *op) {
          return isReshape(op) || isa<linalg::LinalgOp>(op);
        }))
      return markAllAnalysesPreserved();
    auto run = [&](FunctionOpInterface function) {
      raiseSemirings(function);
      ShapeContext context;
      Raiser raiser(context, &getContext());
      LogicalResult status = raiser.walk(function);
      for (Operation *check : raiser.proved)
        check->erase();
      eraseDeadOps(function);
      return status;
    };
    if (failed(forEachFunction(getOperation(), run)))
      return signalPassFailure();
    // Unused results of generics are erased, such as the index of a softmax's
    // maximum, because no kernel computes a reduction with several results.
    SmallVector<Operation *> generics;
    getOperation()->walk([&](linalg::GenericOp op) {
      if (op->getNumResults() > 1)
        generics.push_back(op);
    });
    RewritePatternSet patterns(&getContext());
    linalg::populateEraseUnusedOperandsAndResultsPatterns(patterns);
    guardGenericPatterns(patterns);
    (void)applyOpPatternsGreedily(
        generics, std::move(patterns),
        GreedyRewriteConfig().enableFolding(false).setStrictness(
            GreedyRewriteStrictness::ExistingAndNewOps));
  }
};
} // namespace
