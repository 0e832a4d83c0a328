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
// Where extents depend on data, no one point knows all sizes. The function then
// has several stages, each with a workspace of its own.
//
//===----------------------------------------------------------------------===//

#include "Analysis/SymbolicShapes.h"
#include "Conversion/Passes.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "HoistAllocations.h"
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
  /// The size, rounded up to a multiple of `kAlignment`. It is computed where
  /// the walk meets the allocation, since the facts of later ops could rewrite
  /// it in terms of their own results.
  Extent bytes;
};

/// A slot is a range of the workspace that is shared by buffers whose live
/// ranges do not overlap. It is as large as the largest of them.
struct Slot {
  SmallVector<Buffer *> buffers;
  /// The workspace, and where the slot starts in it.
  Value workspace, offset;
  /// This is the estimated size in bytes of the slot's largest buffer.
  int64_t estimate = 0;
  /// The slot is free for another buffer after this op.
  Operation *lastUse = nullptr;
};

/// A stage is a group of buffers whose sizes are all known before one op.
struct WorkspaceStage {
  /// The declaration of the results, or else the first buffer's allocation.
  Operation *start;
  SmallVector<Buffer> buffers = {};
  SmallVector<Slot> slots = {};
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
static SmallVector<Slot> assignSlots(const BufferViewFlowAnalysis &aliases,
                                     MutableArrayRef<Buffer> buffers) {
  SmallVector<Slot> slots;
  for (Buffer &buffer : buffers) {
    Operation *lastUse = buffer.alloc;
    for (Value alias : aliases.resolve(buffer.alloc))
      for (Operation *user : alias.getUsers())
        if (Operation *use = lastUse->getBlock()->findAncestorOpInBlock(*user);
            lastUse->isBeforeInBlock(use))
          lastUse = use;
    int64_t estimate = buffer.bytes.estimate();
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

/// Creates the workspace at the start of a stage, and lays out its slots.
static void buildWorkspace(WorkspaceStage &stage, ShapeContext &context) {
  auto &[start, buffers, slots] = stage;
  OpBuilder builder(start);
  // Buffers of the same dynamic size share one overflow check.
  llvm::SmallDenseSet<const Polynomial *> checked;
  for (Buffer &buffer : buffers)
    if (buffer.bytes.getConstant() ||
        checked.insert(&buffer.bytes.getPolynomial()).second)
      checkSize(context, builder, buffer, llvm::size(slots));

  Location loc =
      buffers.empty() ? start->getLoc() : buffers.front().alloc.getLoc();
  ExtentBuilder extents(context, builder, loc);
  // The slots lie end to end.
  Value zero = extents.getIndex(context.constant(0)), end = zero;
  for (Slot &slot : slots) {
    std::set<Extent> sizes;
    for (Buffer *buffer : slot.buffers)
      sizes.insert(buffer->bytes);
    Value size = zero;
    for (Extent bytes : sizes)
      size = builder.createOrFold<arith::MaxSIOp>(loc, size,
                                                  extents.getIndex(bytes));
    slot.offset = end;
    end = builder.createOrFold<arith::AddIOp>(loc, end, size);
  }
  bool isExtra = !isa<einrt::DeclareResultsOp>(start);
  if (!isExtra)
    builder.setInsertionPointAfter(start);
  Value workspace = einrt::WorkspaceOp::create(
      builder, loc,
      MemRefType::get({ShapedType::kDynamic}, builder.getI8Type()), end,
      isExtra);
  for (Slot &slot : slots)
    slot.workspace = workspace;
}

/// Replaces the allocation of each buffer in a slot by a view of that slot.
static void replaceAllocations(const Slot &slot) {
  for (Buffer *buffer : slot.buffers) {
    memref::AllocOp alloc = buffer->alloc;
    OpBuilder builder(alloc);
    alloc.replaceAllUsesWith(memref::ViewOp::create(builder, alloc.getLoc(),
                                                    alloc.getType(),
                                                    slot.workspace, slot.offset,
                                                    alloc.getDynamicSizes())
                                 .getResult());
    alloc.erase();
  }
}

/// Replaces the arguments that stand for results by buffers which are taken
/// only after their shapes are declared, since the caller may allocate them
/// then.
static void takeResultsLate(FunctionOpInterface function,
                            einrt::DeclareResultsOp declaration) {
  auto signature = function->getAttrOfType<TypeAttr>(kSignatureAttrName);
  if (!signature)
    return;
  unsigned numInputs = cast<FunctionType>(signature.getValue()).getNumInputs();
  OpBuilder builder(declaration->getNextNode());
  ValueRange extents = declaration.getExtents();
  for (auto [position, result] :
       llvm::enumerate(function.getArguments().drop_front(numInputs))) {
    auto type = cast<MemRefType>(result.getType());
    SmallVector<OpFoldResult> sizes;
    for (auto [size, extent] : llvm::zip(type.getShape(), extents))
      sizes.push_back(ShapedType::isStatic(size)
                          ? OpFoldResult(builder.getIndexAttr(size))
                          : extent);
    for (Operation *user : result.getUsers())
      if (auto dim = dyn_cast<memref::DimOp>(user))
        if (std::optional<int64_t> axis = dim.getConstantIndex())
          dim.replaceAllUsesWith(extents[*axis]);
    extents = extents.drop_front(type.getRank());
    Value start = einrt::ResultOp::create(
        builder, result.getLoc(), MemRefType::get({}, type.getElementType()),
        static_cast<uint64_t>(position));
    result.replaceAllUsesWith(
        buildRowMajorCast(builder, result.getLoc(), type, start, sizes));
  }
  BitVector isResult(numInputs);
  isResult.resize(function.getNumArguments(), true);
  (void)function.eraseArguments(isResult);
}

/// Moves all arithmetic on the sizes of buffers up to the first op that may
/// start a stage and follows its operands. None moves further than to the
/// declaration of the results, so that a query does no more than it must.
/// Kernels compute the sizes of their scratch memory, and ask for the number of
/// threads, right where they are launched.
static void hoistSizes(Block &block) {
  auto ops = llvm::to_vector(llvm::make_pointer_range(block));
  DenseSet<Operation *> sizes;
  auto isSize = [&](Operation *op) {
    return sizes.contains(op) && (isa<arith::ArithDialect>(op->getDialect()) ||
                                  isa<einrt::ThreadsOp, memref::DimOp>(op));
  };
  for (Operation *op : llvm::reverse(ops))
    if (isa<memref::AllocOp>(op) || isSize(op))
      for (Value operand : op->getOperands())
        sizes.insert(operand.getDefiningOp());

  SmallVector<Operation *> starts;
  // For each op, the index of the first of `starts` that follows it.
  DenseMap<Operation *, size_t> nextStart;
  size_t earliest = 0;
  for (Operation *op : ops) {
    if (isa<einrt::DeclareResultsOp>(op))
      earliest = starts.size();
    if (isa<einrt::DeclareResultsOp, memref::AllocOp>(op))
      starts.push_back(op);
    size_t next = starts.size();
    if (isSize(op)) {
      next = earliest;
      for (Value operand : op->getOperands())
        next = std::max(next, nextStart.lookup(operand.getDefiningOp()));
      if (next < starts.size())
        op->moveBefore(starts[next]);
    }
    nextStart[op] = next;
  }
}

/// Whether all that a shape depends on is computed before an op.
static bool isKnownBefore(Operation *op, const Shape &shape,
                          ShapeContext &context) {
  return llvm::all_of(context.getPool().getSymbols(shape), [&](AtomId symbol) {
    Operation *source = context.getOrigin(symbol)->value.getDefiningOp();
    return !source || (source->getBlock() == op->getBlock() &&
                       source->isBeforeInBlock(op));
  });
}

/// Moves each allocation that an entry point makes unconditionally into the
/// first stage that knows its size. What follows the declaration of the results
/// goes into no stage before that, which a query would allocate. Every other
/// allocation stays, and gets an overflow check.
static LogicalResult planWorkspace(FunctionOpInterface function) {
  hoistAllocations(function);
  auto declarations = function.front().getOps<einrt::DeclareResultsOp>();
  bool isEntry = !declarations.empty();
  if (isEntry) {
    takeResultsLate(function, *declarations.begin());
    hoistSizes(function.front());
  }
  ShapeContext context;
  SmallVector<WorkspaceStage, 1> stages;
  size_t firstOpen = 0;
  LogicalResult status = walkShapes(function, context, [&](Operation *op) {
    if (isa<einrt::DeclareResultsOp>(op)) {
      firstOpen = stages.size();
      stages.push_back({op});
    }
    auto alloc = dyn_cast<memref::AllocOp>(op);
    if (!alloc)
      return success();
    Shape shape = context.getDefiningShape(alloc);
    Extent bytes = context.getPool().product(shape) *
                   getElementBytes(alloc.getType().getElementType());
    Buffer buffer{alloc, shape, ceilDiv(bytes, kAlignment) * kAlignment};
    if (!isEntry || !isUnconditional(op)) {
      OpBuilder builder(op);
      checkSize(context, builder, buffer, 1);
      return success();
    }
    WorkspaceStage *stage = std::partition_point(
        stages.begin() + firstOpen, stages.end(),
        [&](const WorkspaceStage &candidate) {
          return !isKnownBefore(candidate.start, buffer.shape, context) ||
                 !isKnownBefore(candidate.start, {buffer.bytes}, context);
        });
    if (stage == stages.end())
      stage = &stages.emplace_back(WorkspaceStage{op});
    stage->buffers.push_back(buffer);
    return success();
  });
  if (stages.empty())
    return status;

  // Each step is done for all stages before the next, because one stage may
  // compute its sizes from the buffers of another.
  BufferViewFlowAnalysis aliases(function);
  for (WorkspaceStage &stage : stages)
    stage.slots = assignSlots(aliases, stage.buffers);
  for (WorkspaceStage &stage : stages)
    buildWorkspace(stage, context);
  for (WorkspaceStage &stage : stages)
    llvm::for_each(stage.slots, replaceAllocations);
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
