//===- PlanWorkspace.cpp - One buffer for intermediates -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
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

constexpr int64_t kAlignment = 64;

namespace {
struct Buffer {
  memref::AllocOp alloc;
  Shape shape;

  Extent getBytes(ExtentPool &pool) {
    Extent bytes =
        pool.product(shape) * getElementBytes(alloc.getType().getElementType());
    return ceilDiv(bytes, kAlignment) * kAlignment;
  }
};

/// A part of the workspace that buffers use one after another.
struct Slot {
  SmallVector<Buffer *> buffers;
  int64_t estimate = 0;
  Operation *lastUse = nullptr;
};
} // namespace

/// Leaves room to add up `count` such sizes.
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

static void buildWorkspace(Operation *declaration,
                           MutableArrayRef<Buffer> buffers,
                           ShapeContext &context) {
  SmallVector<Slot> slots =
      assignSlots(declaration->getParentOp(), buffers, context.getPool());
  OpBuilder builder(declaration->getBlock(), ++declaration->getIterator());
  llvm::SmallDenseSet<const Polynomial *> checked;
  for (Buffer &buffer : buffers)
    if (Extent bytes = buffer.getBytes(context.getPool());
        bytes.getConstant() || checked.insert(&bytes.getPolynomial()).second)
      checkSize(context, builder, buffer, llvm::size(slots));

  Location loc =
      buffers.empty() ? declaration->getLoc() : buffers.front().alloc.getLoc();
  ExtentBuilder extents(context, builder, loc);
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

static LogicalResult planWorkspace(FunctionOpInterface function) {
  ShapeContext context;
  Operation *declaration = nullptr;
  AtomId firstLateSymbol = 0;
  SmallVector<Buffer> planned;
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
