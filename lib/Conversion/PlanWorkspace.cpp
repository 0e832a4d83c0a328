//===- PlanWorkspace.cpp - One buffer for intermediates -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This pass places the entry point's intermediate buffers in one block of
// memory, the workspace, which the caller may supply. Buffers whose live ranges
// do not overlap share memory. The sharing is decided at compile time; sizes
// and offsets that depend on dynamic shapes are computed at run time.
//
//===----------------------------------------------------------------------===//

#include "Analysis/SymbolicShapes.h"
#include "Conversion/Passes.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::ein {
#define GEN_PASS_DEF_PLANWORKSPACE
#include "Conversion/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

/// Each buffer starts at a multiple of this many bytes, which is the alignment
/// that `einc/abi.h` requires of the workspace itself.
constexpr int64_t kAlignment = 64;

namespace {
/// A buffer pairs an allocation with its symbolic shape.
struct Buffer {
  memref::AllocOp alloc;
  Shape shape;

  /// Returns the size in bytes, rounded up to a multiple of `kAlignment`.
  Extent getBytes(ExtentPool &pool) {
    Extent bytes =
        pool.product(shape) * getElementBytes(alloc.getType().getElementType());
    return ceilDiv(bytes, kAlignment) * kAlignment;
  }
};

/// A slot is a range of the workspace that is shared by buffers whose live
/// ranges do not overlap. It is as large as the largest of them.
struct Slot {
  SmallVector<Buffer *> buffers;
  /// This is the estimated size in bytes of the slot's largest buffer.
  int64_t estimate = 0;
  /// The slot is free for another buffer after this op.
  Operation *lastUse = nullptr;
};
} // namespace

/// Asserts at run time that `count` times the buffer's size in bytes fits in an
/// `int64_t`, with a factor of 2 to spare for alignment padding. The sum of
/// `count` sizes that pass this check therefore cannot overflow. Emits nothing
/// if the bound can be proved at compile time.
static void checkSize(ShapeContext &context, OpBuilder &builder, Buffer &buffer,
                      int64_t count) {
  Shape factors = buffer.shape;
  factors.push_back(context.constant(
      2 * count * getElementBytes(buffer.alloc.getType().getElementType())));
  Extent fits = context.getPool().apply(AtomKind::ProductFits, factors);
  if (fits.is(1))
    return;
  Message message;
  message << "a tensor of shape " << buffer.shape
          << " is over the limit of int64 bytes";
  Location loc = buffer.alloc.getLoc();
  ExtentBuilder extents(context, builder, loc);
  einrt::AssertOp::create(builder, loc, extents, Requirement{fits, message});
}

/// Assigns the buffers, which are in program order, to slots by greedy best
/// fit. Each takes the free slot whose estimated size is closest to its own, or
/// a new slot if none is free. A buffer is live until the last use of any of
/// its aliases.
static SmallVector<Slot> assignSlots(Operation *function,
                                     MutableArrayRef<Buffer> buffers,
                                     ExtentPool &pool) {
  BufferViewFlowAnalysis aliases(function);
  SmallVector<Slot> slots;
  for (Buffer &buffer : buffers) {
    Operation *lastUse = buffer.alloc;
    for (Value alias : aliases.resolve(buffer.alloc))
      for (Operation *user : alias.getUsers())
        if (Operation *use = lastUse->getBlock()->findAncestorOpInBlock(*user);
            lastUse->isBeforeInBlock(use))
          lastUse = use;
    int64_t estimate = buffer.getBytes(pool).estimate();
    Slot *best = nullptr;
    for (Slot &slot : slots)
      if (slot.lastUse->isBeforeInBlock(buffer.alloc) &&
          (!best || std::abs(slot.estimate - estimate) <
                        std::abs(best->estimate - estimate)))
        best = &slot;
    Slot &slot = best ? *best : slots.emplace_back();
    slot.buffers.push_back(&buffer);
    slot.estimate = std::max(slot.estimate, estimate);
    slot.lastUse = lastUse;
  }
  return slots;
}

/// Creates the workspace right after `declaration`, the function's
/// `einrt.declare_results`, and replaces the allocation of each buffer by a
/// view of its slot.
static void buildWorkspace(Operation *declaration,
                           MutableArrayRef<Buffer> buffers,
                           ShapeContext &context) {
  SmallVector<Slot> slots =
      assignSlots(declaration->getParentOp(), buffers, context.getPool());
  OpBuilder builder(declaration->getBlock(), ++declaration->getIterator());
  // Buffers of the same dynamic size share one overflow check.
  llvm::SmallDenseSet<const Polynomial *> checked;
  for (Buffer &buffer : buffers)
    if (Extent bytes = buffer.getBytes(context.getPool());
        bytes.getConstant() || checked.insert(&bytes.getPolynomial()).second)
      checkSize(context, builder, buffer, llvm::size(slots));

  Location loc =
      buffers.empty() ? declaration->getLoc() : buffers.front().alloc.getLoc();
  ExtentBuilder extents(context, builder, loc);
  // The slots lie end to end, so the last offset is the size of the workspace.
  SmallVector<Value> offsets{extents.getIndex(context.constant(0))};
  for (Slot &slot : slots) {
    std::set<Extent> sizes;
    for (Buffer *buffer : slot.buffers)
      sizes.insert(buffer->getBytes(context.getPool()));
    Value size = offsets.front();
    for (Extent bytes : sizes)
      size = builder.createOrFold<arith::MaxSIOp>(loc, size,
                                                  extents.getIndex(bytes));
    offsets.push_back(
        builder.createOrFold<arith::AddIOp>(loc, offsets.back(), size));
  }
  Value workspace = einrt::WorkspaceOp::create(
      builder, loc,
      MemRefType::get({ShapedType::kDynamic}, builder.getI8Type()),
      offsets.back());
  for (auto [slot, offset] : llvm::zip(slots, offsets)) {
    for (Buffer *buffer : slot.buffers) {
      memref::AllocOp alloc = buffer->alloc;
      builder.setInsertionPoint(alloc);
      alloc.replaceAllUsesWith(
          memref::ViewOp::create(builder, alloc.getLoc(), alloc.getType(),
                                 workspace, offset, alloc.getDynamicSizes())
              .getResult());
      alloc.erase();
    }
  }
}

/// Moves before the declaration of the results all arithmetic on the sizes of
/// buffers that needs no later value. Kernels compute the sizes of their
/// scratch memory, and ask for the number of threads, right where they are
/// launched.
static void hoistSizes(FunctionOpInterface function) {
  auto declarations = function.front().getOps<einrt::DeclareResultsOp>();
  if (declarations.empty())
    return;
  Operation *declaration = *declarations.begin();
  auto later = llvm::to_vector(llvm::make_pointer_range(
      llvm::make_range(++declaration->getIterator(), function.front().end())));
  DenseSet<Operation *> sizes, late(later.begin(), later.end());
  auto isArithmetic = [](Operation *op) {
    return isa<arith::ArithDialect>(op->getDialect()) ||
           isa<einrt::ThreadsOp, memref::DimOp>(op);
  };
  for (Operation *op : llvm::reverse(later))
    if (isa<memref::AllocOp>(op) || (sizes.contains(op) && isArithmetic(op)))
      for (Value operand : op->getOperands())
        sizes.insert(operand.getDefiningOp());
  for (Operation *op : later) {
    if (sizes.contains(op) && isArithmetic(op) &&
        llvm::none_of(op->getOperands(), [&](Value operand) {
          return late.contains(operand.getDefiningOp());
        })) {
      late.erase(op);
      op->moveBefore(declaration);
    }
  }
}

/// Moves into the workspace each allocation that follows
/// `einrt.declare_results`, runs unconditionally, and has a size that is known
/// at that declaration. Every other allocation stays, and gets an overflow
/// check.
static LogicalResult planWorkspace(FunctionOpInterface function) {
  hoistSizes(function);
  ShapeContext context;
  Operation *declaration = nullptr;
  AtomId firstLateSymbol = 0;
  SmallVector<Buffer> planned;
  // Symbols are numbered in the order in which the walk creates them, so those
  // below `firstLateSymbol` are defined before the declaration.
  auto isKnownEarly = [&](AtomId symbol) {
    Value origin = context.getOrigin(symbol)->value;
    return symbol < firstLateSymbol || isa<BlockArgument>(origin);
  };
  LogicalResult status = walkShapes(function, context, [&](Operation *op) {
    if (isa<einrt::DeclareResultsOp>(op)) {
      declaration = op;
      firstLateSymbol = context.getPool().getNumAtoms();
    }
    auto alloc = dyn_cast<memref::AllocOp>(op);
    if (!alloc)
      return success();
    Buffer buffer{alloc, context.getDefiningShape(alloc)};
    if (declaration && isUnconditional(op) &&
        llvm::all_of(context.getPool().getSymbols(buffer.shape),
                     isKnownEarly)) {
      planned.push_back(buffer);
    } else {
      OpBuilder builder(op);
      checkSize(context, builder, buffer, 1);
    }
    return success();
  });
  if (declaration)
    buildWorkspace(declaration, planned, context);
  return status;
}

namespace {
struct PlanWorkspace : ein::impl::PlanWorkspaceBase<PlanWorkspace> {
  void runOnOperation() override {
    auto run = [](FunctionOpInterface function) {
      return function->hasAttr(kKernelAttrName) ? success()
                                                : planWorkspace(function);
    };
    if (failed(forEachFunction(getOperation(), run)))
      signalPassFailure();
  }
};
} // namespace
