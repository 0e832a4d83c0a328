//===- HoistAllocations.cpp - Allocates once for a whole loop -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HoistAllocations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

/// Whether a buffer may outlive its iteration, or is freed by the program.
static bool escapes(Value buffer, Operation *loop,
                    const BufferViewFlowAnalysis &aliases) {
  for (Value alias : aliases.resolve(buffer))
    for (Operation *user : alias.getUsers())
      if ((user->getParentOp() == loop &&
           user->hasTrait<OpTrait::IsTerminator>()) ||
          isa<func::CallOp, memref::DeallocOp, memref::ReallocOp>(user) ||
          (isa<memref::StoreOp>(user) && user->getOperand(0) == alias))
        return true;
  return false;
}

/// Moves the computation of a size before a loop, and tells if that worked.
static bool hoistSize(Value size, LoopLikeOpInterface loop) {
  if (loop.isDefinedOutsideOfLoop(size))
    return true;
  Operation *op = size.getDefiningOp();
  if (!op || op->getNumRegions() > 0 || !isPure(op) ||
      !llvm::all_of(op->getOperands(),
                    [&](Value operand) { return hoistSize(operand, loop); }))
    return false;
  loop.moveOutOfLoop(op);
  return true;
}

/// The checks of a size stay in the loop. So the size becomes 0 if the loop
/// does not run, or if it is negative, which those checks will report.
static void guardSizes(memref::AllocOp alloc, scf::ForOp loop) {
  ImplicitLocOpBuilder builder(alloc.getLoc(), loop);
  Value zero = arith::ConstantIndexOp::create(builder, 0);
  Value runs = builder.createOrFold<arith::CmpIOp>(
      loop.getUnsignedCmp() ? arith::CmpIPredicate::ult
                            : arith::CmpIPredicate::slt,
      loop.getLowerBound(), loop.getUpperBound());
  for (OpOperand &size : alloc.getDynamicSizesMutable())
    size.set(builder.createOrFold<arith::SelectOp>(
        runs, arith::MaxSIOp::create(builder, size.get(), zero), zero));
}

void ein::hoistAllocations(Operation *function) {
  auto getLoop = [](Operation *op) -> Operation * {
    Operation *parent = op->getParentOp();
    return isa<scf::ForOp, scf::WhileOp>(parent) ? parent : nullptr;
  };
  SmallVector<memref::AllocOp> allocs;
  function->walk([&](memref::AllocOp alloc) {
    if (getLoop(alloc) && alloc.getSymbolOperands().empty())
      allocs.push_back(alloc);
  });
  if (allocs.empty())
    return;
  BufferViewFlowAnalysis aliases(function);
  for (memref::AllocOp alloc : allocs) {
    while (Operation *loop = getLoop(alloc)) {
      if (escapes(alloc, loop, aliases))
        break;
      if (!alloc.getType().hasStaticShape()) {
        auto counted = dyn_cast<scf::ForOp>(loop);
        if (!counted || !llvm::all_of(alloc.getDynamicSizes(), [&](Value size) {
              return hoistSize(size, counted);
            }))
          break;
        guardSizes(alloc, counted);
      }
      alloc->moveBefore(loop);
    }
  }
}
