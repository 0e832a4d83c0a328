//===- HoistInvariants.cpp - Moving work out of loops ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Upstream's loop-invariant code motion moves only ops that cannot fail. This
// pass also moves those that can, since it runs before their checks are
// inserted, and puts them under the condition that the loop runs at all.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/EinOps.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::ein {
#define GEN_PASS_DEF_HOISTINVARIANTS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

/// Whether an op, or one within it, computes the elements of a tensor. Views,
/// fills and scalars cost too little to be worth moving on their own.
static bool computesTensor(Operation *root) {
  return contains(root, [](Operation *op) {
    return isa<EinsumOp, NamedEinsumOp>(op) || isElementwiseOnTensors(op) ||
           (isa<linalg::LinalgOp>(op) && !isa<linalg::FillOp>(op));
  });
}

static bool cannotFail(Operation *root) {
  return isSpeculatable(root) && !contains(root, [](Operation *op) {
           ShapeContext context;
           return failed(context.evaluate(op)) ||
                  !context.getRequirements().empty();
         });
}

/// Whether a use overwrites its tensor or passes it on to the next iteration.
/// A tensor from outside the loop would have to be copied for that.
static bool consumes(OpOperand &use) {
  auto update = dyn_cast<DestinationStyleOpInterface>(use.getOwner());
  return (update && update.isDpsInit(&use)) ||
         use.getOwner()->hasTrait<OpTrait::IsTerminator>();
}

/// The operands of an op, and the values that its regions capture.
static SetVector<Value> getInputs(Operation *op) {
  SetVector<Value> inputs(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}

/// Lists, in their order, the ops of a loop's body that are worth running once
/// before it, with the assertions and the cheap ops that go with them.
static SmallVector<Operation *> findInvariants(Operation *loop, Block &body) {
  SetVector<Operation *> invariants;
  // No failure may overtake an effect that stays in the loop.
  bool followsEffect = false;
  for (Operation &op : body.without_terminator()) {
    bool isFree = isMemoryEffectFree(&op);
    if ((isFree || isa<cf::AssertOp, einrt::AssertOp>(op)) &&
        llvm::all_of(getInputs(&op),
                     [&](Value input) {
                       return !loop->isAncestor(
                                  input.getParentBlock()->getParentOp()) ||
                              invariants.contains(input.getDefiningOp());
                     }) &&
        (!followsEffect || (isFree && cannotFail(&op))))
      invariants.insert(&op);
    else
      followsEffect |= !isFree;
  }

  DenseSet<Operation *> wanted;
  bool savesWork = false;
  for (Operation *op : llvm::reverse(invariants)) {
    bool isWork = computesTensor(op) && !llvm::all_of(op->getUses(), consumes);
    savesWork |= isWork;
    if (isWork || !isMemoryEffectFree(op) || wanted.contains(op)) {
      wanted.insert(op);
      for (Value input : getInputs(op))
        wanted.insert(input.getDefiningOp());
    }
  }
  return llvm::filter_to_vector(invariants, [&](Operation *op) {
    return savesWork && wanted.contains(op);
  });
}

namespace {
/// The condition under which a loop's body runs, and the loop's results if it
/// does not. The condition is null for a loop that is sure to run.
struct LoopGuard {
  Value runs;
  SmallVector<Value> otherwise;
};
} // namespace

/// Evaluates the loop's condition once more, for its initial values.
static std::optional<LoopGuard> buildGuard(OpBuilder &builder,
                                           scf::WhileOp loop) {
  Block::iterator end = loop.getConditionOp()->getIterator();
  auto test = llvm::make_range(loop.getBeforeBody()->begin(), end);
  if (llvm::any_of(test, [](Operation &op) {
        return !isMemoryEffectFree(&op) || computesTensor(&op);
      }))
    return std::nullopt;
  IRMapping first;
  first.map(loop.getBeforeArguments(), loop.getInits());
  for (Operation &op : test)
    builder.clone(op, first);
  LoopGuard guard{first.lookupOrDefault(loop.getConditionOp().getCondition()),
                  {}};
  for (Value passed : loop.getConditionOp().getArgs())
    guard.otherwise.push_back(first.lookupOrDefault(passed));
  return guard;
}

static std::optional<LoopGuard> buildGuard(OpBuilder &builder,
                                           LoopLikeOpInterface loop) {
  if (auto general = dyn_cast<scf::WhileOp>(loop.getOperation()))
    return buildGuard(builder, general);
  std::optional<SmallVector<OpFoldResult>> firsts = loop.getLoopLowerBounds(),
                                           ends = loop.getLoopUpperBounds();
  if (!firsts || !ends || loop.getInits().size() != loop->getNumResults())
    return std::nullopt;
  auto counted = dyn_cast<scf::ForOp>(loop.getOperation());
  arith::CmpIPredicate isBelow = counted && counted.getUnsignedCmp()
                                     ? arith::CmpIPredicate::ult
                                     : arith::CmpIPredicate::slt;
  LoopGuard guard{{}, llvm::to_vector_of<Value>(loop.getInits())};
  Location loc = loop.getLoc();
  for (auto [first, end] : llvm::zip(*firsts, *ends)) {
    auto low = getConstantAPIntValue(first), high = getConstantAPIntValue(end);
    if (low && high &&
        arith::applyCmpPredicate(isBelow, low->first, high->first))
      continue;
    Value runs = arith::CmpIOp::create(
        builder, loc, isBelow,
        getValueOrCreateConstantIndexOp(builder, loc, first),
        getValueOrCreateConstantIndexOp(builder, loc, end));
    guard.runs = guard.runs
                     ? arith::AndIOp::create(builder, loc, guard.runs, runs)
                     : runs;
  }
  return guard;
}

/// Moves a loop into an `scf.if` of its guard.
static void applyGuard(Operation *loop, const LoopGuard &guard) {
  OpBuilder builder(loop);
  Location loc = loop->getLoc();
  auto branch =
      scf::IfOp::create(builder, loc, loop->getResultTypes(), guard.runs,
                        /*addThenBlock=*/true, /*addElseBlock=*/true);
  loop->replaceAllUsesWith(branch);
  builder.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(builder, loc, guard.otherwise);
  builder.setInsertionPointToEnd(branch.thenBlock());
  loop->moveBefore(scf::YieldOp::create(builder, loc, loop->getResults()));
}

/// Makes the body read the initial value of what the loop only passes on, as
/// front ends write for a value that a loop captures.
static void forwardUnchangedValues(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    for (auto [initial, carried, next] :
         llvm::zip(loop.getInits(), loop.getRegionIterArgs(),
                   loop.getBody()->getTerminator()->getOpOperands()))
      if (next.get() == carried)
        carried.replaceAllUsesExcept(initial, next.getOwner());
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    for (auto [initial, tested, next] :
         llvm::zip(loop.getInits(), loop.getBeforeArguments(),
                   loop.getYieldOp().getResults()))
      if (auto carried = dyn_cast<BlockArgument>(next);
          carried && carried.getOwner() == loop.getAfterBody() &&
          loop.getConditionOp().getArgs()[carried.getArgNumber()] == tested)
        carried.replaceAllUsesExcept(initial, loop.getYieldOp());
}

static void hoistFrom(LoopLikeOpInterface loop) {
  Region &region = *loop.getLoopRegions().back();
  if (!region.hasOneBlock() || !computesTensor(loop))
    return;
  forwardUnchangedValues(loop);
  SmallVector<Operation *> invariants = findInvariants(loop, region.front());
  OpBuilder builder(loop);
  std::optional<LoopGuard> guard =
      invariants.empty() ? std::nullopt : buildGuard(builder, loop);
  if (!guard)
    return;
  if (guard->runs)
    applyGuard(loop, *guard);

  // A cheap op also stays in the loop, where it may be a destination that each
  // iteration overwrites.
  builder.setInsertionPoint(loop);
  IRMapping hoisted;
  for (Operation *op : invariants)
    builder.clone(*op, hoisted);
  for (Operation *op : llvm::reverse(invariants)) {
    if (computesTensor(op))
      op->replaceAllUsesWith(hoisted.lookup(op));
    if (op->use_empty())
      op->erase();
  }
}

namespace {
struct HoistInvariants : ein::impl::HoistInvariantsBase<HoistInvariants> {
  // Inner loops come first, so that work can leave several loops.
  void runOnOperation() override { getOperation()->walk(hoistFrom); }
};
} // namespace
