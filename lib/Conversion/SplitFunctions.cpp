//===- SplitFunctions.cpp - Splits long functions -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SplitFunctions.h"

#include "Dialect/EinRT/EinRTOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::ein;

/// A group holds this many branches, loops and allocations. That keeps the
/// quadratic parts small, and a call cheap beside the work of its group.
constexpr int64_t kCostlyOpsPerGroup = 8;

static bool isCostly(Operation &op) {
  return op.getNumRegions() > 0 || isa<memref::AllocOp>(op);
}

static bool isConstant(Operation *op) {
  return op->hasTrait<OpTrait::ConstantLike>() || isa<memref::GetGlobalOp>(op);
}

/// Whether an op must stay in its function, because it returns from that or
/// takes memory from its stack.
static bool staysInPlace(Operation *op) {
  return op->hasTrait<OpTrait::IsTerminator>() ||
         isa<einrt::DeclareResultsOp, einrt::ResultOp, einrt::WorkspaceOp>(
             op) ||
         op->walk([](memref::AllocaOp) {
             return WalkResult::interrupt();
           }).wasInterrupted();
}

/// Moves successive ops into a region, which yields what later ops use.
static void wrap(ArrayRef<Operation *> ops) {
  if (ops.empty())
    return;
  OpBuilder builder(ops.back()->getNextNode());
  Location loc = ops.front()->getLoc();
  auto block = std::make_unique<Block>();
  for (Operation *op : ops)
    op->moveBefore(block.get(), block->end());
  auto isOutside = [body = block.get()](OpOperand &use) {
    return !body->findAncestorOpInBlock(*use.getOwner());
  };
  SmallVector<Value> results;
  for (Operation *op : ops)
    for (Value result : op->getResults())
      if (llvm::any_of(result.getUses(), isOutside))
        results.push_back(result);
  auto group =
      scf::ExecuteRegionOp::create(builder, loc, TypeRange(ValueRange(results)),
                                   /*no_inline=*/true);
  for (auto [inner, outer] : llvm::zip(results, group.getResults()))
    inner.replaceUsesWithIf(outer, isOutside);
  builder.setInsertionPointToEnd(block.get());
  scf::YieldOp::create(builder, loc, results);
  group.getRegion().push_back(block.release());
}

static void groupOnce(Block *block) {
  SmallVector<Operation *> ops;
  int64_t numCostly = 0;
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(*block))) {
    if (isConstant(op)) {
      op->moveBefore(&block->front());
      continue;
    }
    bool stays = staysInPlace(op);
    if (stays || numCostly == kCostlyOpsPerGroup) {
      wrap(std::exchange(ops, {}));
      numCostly = 0;
    }
    if (!stays) {
      ops.push_back(op);
      numCostly += isCostly(*op);
    }
  }
}

/// Groups a block's ops, and then groups the groups, until they are few or
/// their number stops falling.
static void group(Block *block) {
  // Up to this many costly ops, a block is quick enough as it is.
  constexpr int64_t kFewOps = 4 * kCostlyOpsPerGroup;
  for (int64_t before = INT64_MAX, count;
       (count = llvm::count_if(*block, isCostly)) > kFewOps && count < before;
       before = count)
    groupOnce(block);
}

void ein::groupLongBlocks(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>())
    if (!function->hasAttr(kKernelAttrName))
      function.walk([](Block *block) {
        if (isa<func::FuncOp, scf::ForOp, scf::IfOp, scf::WhileOp>(
                block->getParentOp()))
          group(block);
      });
}

/// Gives a region its own copies of the constants that it uses, and an argument
/// for each other outer value. Returns those values. Upstream's
/// `makeRegionIsolatedFromAbove` misses the uses in nested regions.
static SmallVector<Value> isolate(Region &region) {
  SmallVector<OpOperand *> uses;
  visitUsedValuesDefinedAbove(region, region,
                              [&](OpOperand *use) { uses.push_back(use); });
  OpBuilder builder(region);
  IRMapping inner;
  SmallVector<Value> captured;
  for (OpOperand *use : uses) {
    Value outer = use->get();
    if (!inner.contains(outer)) {
      if (Operation *op = outer.getDefiningOp(); op && isConstant(op)) {
        builder.clone(*op, inner);
      } else {
        inner.map(outer, region.addArgument(outer.getType(), outer.getLoc()));
        captured.push_back(outer);
      }
    }
    use->set(inner.lookup(outer));
  }
  return captured;
}

void ein::outlineGroups(ModuleOp module) {
  SmallVector<scf::ExecuteRegionOp> groups;
  module.walk([&](scf::ExecuteRegionOp op) {
    if (op.getNoInline() && op.getRegion().hasOneBlock() &&
        op->getParentOfType<ModuleOp>() == module && !staysInPlace(op))
      groups.push_back(op);
  });
  SymbolTable symbols(module);
  IRRewriter rewriter(module.getContext());
  for (scf::ExecuteRegionOp op : groups) {
    SmallVector<Value> arguments = isolate(op.getRegion());
    auto function = func::FuncOp::create(
        op.getLoc(), "part",
        rewriter.getFunctionType(ValueRange(arguments), op.getResultTypes()));
    function.setPrivate();
    function.getBody().takeBody(op.getRegion());
    symbols.insert(function);
    Operation *yield = function.front().getTerminator();
    rewriter.setInsertionPoint(yield);
    rewriter.replaceOpWithNewOp<func::ReturnOp>(yield, yield->getOperands());
    rewriter.setInsertionPoint(op);
    rewriter.replaceOpWithNewOp<func::CallOp>(op, function, arguments);
  }
}
