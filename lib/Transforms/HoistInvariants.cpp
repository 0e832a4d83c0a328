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
#include "Motion.h"
#include "Transforms/Failures.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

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

/// Whether a use overwrites its tensor or passes it on to the next iteration.
/// A tensor from outside the loop would have to be copied for that.
static bool consumes(OpOperand &use) {
  auto update = dyn_cast<DestinationStyleOpInterface>(use.getOwner());
  return (update && update.isDpsInit(&use)) ||
         use.getOwner()->hasTrait<OpTrait::IsTerminator>();
}

/// Lists, in their order, the ops of a loop's body that are worth running once
/// before it, with the assertions and the cheap ops that go with them.
static SmallVector<Operation *> findInvariants(Operation *loop, Block &body) {
  SetVector<Operation *> invariants;
  // No failure may overtake an effect that stays in the loop.
  bool followsEffect = false;
  for (Operation &op : body.without_terminator()) {
    bool isFree = isMemoryEffectFree(&op);
    if ((isFree || onlyAsserts(&op)) &&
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

/// Evaluates the loop's condition once more, for its initial values.
static FailureOr<Value> buildGuard(OpBuilder &builder, scf::WhileOp loop) {
  Block::iterator end = loop.getConditionOp()->getIterator();
  auto test = llvm::make_range(loop.getBeforeBody()->begin(), end);
  if (llvm::any_of(test, [](Operation &op) {
        return !isMemoryEffectFree(&op) || computesTensor(&op);
      }))
    return failure();
  IRMapping first;
  first.map(loop.getBeforeArguments(), loop.getInits());
  for (Operation &op : test)
    builder.clone(op, first);
  return first.lookupOrDefault(loop.getConditionOp().getCondition());
}

/// Builds the condition that a loop's body runs, or gives null if that is sure.
static FailureOr<Value> buildGuard(OpBuilder &builder,
                                   LoopLikeOpInterface loop) {
  if (auto general = dyn_cast<scf::WhileOp>(loop.getOperation()))
    return buildGuard(builder, general);
  std::optional<SmallVector<OpFoldResult>> firsts = loop.getLoopLowerBounds(),
                                           ends = loop.getLoopUpperBounds();
  if (!firsts || !ends)
    return failure();
  auto counted = dyn_cast<scf::ForOp>(loop.getOperation());
  arith::CmpIPredicate isBelow = counted && counted.getUnsignedCmp()
                                     ? arith::CmpIPredicate::ult
                                     : arith::CmpIPredicate::slt;
  Value guard;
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
    guard = guard ? arith::AndIOp::create(builder, loc, guard, runs) : runs;
  }
  return guard;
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
  if (invariants.empty())
    return;
  OpBuilder builder(loop);
  FailureOr<Value> guard = buildGuard(builder, loop);
  if (failed(guard))
    return;

  // A cheap op also stays in the loop if it is used there, since it may be a
  // destination that each iteration overwrites.
  DenseSet<Operation *> leaving;
  SmallVector<Value> results;
  for (Operation *op : llvm::reverse(invariants)) {
    bool isUsedInLoop = llvm::any_of(op->getUsers(), [&](Operation *user) {
      return !leaving.contains(region.front().findAncestorOpInBlock(*user));
    });
    if (isUsedInLoop && !computesTensor(op))
      continue;
    leaving.insert(op);
    if (isUsedInLoop)
      llvm::append_range(results, op->getResults());
  }

  Location loc = loop.getLoc();
  auto cloneInvariants = [&](OpBuilder &outside) {
    IRMapping hoisted;
    for (Operation *op : invariants)
      outside.clone(*op, hoisted);
    return llvm::map_to_vector(
        results, [&](Value result) { return hoisted.lookup(result); });
  };
  auto buildPlaceholders = [&](OpBuilder &outside, Location) {
    scf::YieldOp::create(
        outside, loc, llvm::map_to_vector(results, [&](Value result) {
          return buildPlaceholder(outside, loc, result.getType());
        }));
  };
  SmallVector<Value> hoisted;
  if (*guard)
    hoisted =
        scf::IfOp::create(
            builder, loc, *guard,
            [&](OpBuilder &outside, Location) {
              scf::YieldOp::create(outside, loc, cloneInvariants(outside));
            },
            buildPlaceholders)
            .getResults();
  else
    hoisted = cloneInvariants(builder);
  for (auto [result, value] : llvm::zip(results, hoisted))
    result.replaceAllUsesWith(value);
  for (Operation *op : llvm::reverse(invariants))
    if (leaving.contains(op))
      op->erase();
}

namespace {
struct HoistInvariants : ein::impl::HoistInvariantsBase<HoistInvariants> {
  // Inner loops come first, so that work can leave several loops.
  void runOnOperation() override { getOperation()->walk(hoistFrom); }
};
} // namespace
