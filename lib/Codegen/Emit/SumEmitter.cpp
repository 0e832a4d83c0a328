//===- SumEmitter.cpp - The loops around the micro-kernel -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emit/Emitters.h"
#include "Emit/Lookahead.h"
#include "Emit/SharedPacking.h"
#include "Emit/Tasks.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

namespace {
/// Scratch memory with a slot for each block of a task along some axes.
struct Slots {
  Value start;
  int64_t slotBytes = 0;
  Axes axes;
};

/// The conditions that a block is its task's first or last along the summed
/// axes, and its first along the columns.
struct Place {
  const Box &task;
  Extent startsSum, endsSum, isFirstColumnBlock;
};

/// For each factor, the buffer of its shared blocks, or null.
using SharedBuffers = std::array<Value, 2>;

/// Emits the loops that `SumPlan.h` shows.
class SumEmitter {
public:
  SumEmitter(KernelBuilder &builder, const Problem &problem,
             const SumPlan &plan, SharedBuffers sharedBuffers);

  void emit();

private:
  Slots allocate(const std::optional<Scratch> &scratch, Axes axes);
  /// Returns the slot of the block at `starts`, or null if there are no slots.
  Value getSlot(const Slots &slots, const Box &task, const Shape &starts);
  /// The same for a factor's packed block, which may be a shared one.
  Value getPacked(size_t factor, const Box &task, const Shape &starts);
  /// Packs a block into the thread's own slot, unless the run shares it.
  void pack(size_t factor, const Box &task, const Box &block);
  void emitTask(const Box &task);
  void emitColumnBlock(const Box &columns, Place place);
  void emitRowBlock(const Box &block, const Place &place);

  KernelBuilder &builder;
  const SumPlan &plan;
  Blocking blocking;
  std::array<Slots, 2> packed;
  SharedBuffers sharedBuffers;
  std::array<std::optional<SharedPacking>, 2> shared;
  /// For each factor, the condition that the run shares its packed blocks.
  std::array<Extent, 2> isShared;
  Slots sums;
  std::optional<Lookahead> lookahead;
};
} // namespace

SumEmitter::SumEmitter(KernelBuilder &builder, const Problem &problem,
                       const SumPlan &plan, SharedBuffers sharedBuffers)
    : builder(builder), plan(plan), blocking(builder, problem, plan),
      sharedBuffers(sharedBuffers) {
  for (int64_t factor : {0, 1}) {
    isShared[factor] =
        sharedBuffers[factor]
            ? shared[factor]
                  .emplace(builder, problem, plan, blocking, factor)
                  .isUsed()
            : builder.constant(0);
    if (!isShared[factor].is(1))
      packed[factor] =
          allocate(plan.packings[factor],
                   factor == plan.columnFactor ? Axes() : blocking.kept.rows);
  }
  sums = allocate(plan.sumBuffer, blocking.kept.sums);
  lookahead.emplace(builder, problem, plan, blocking, isShared);
}

Slots SumEmitter::allocate(const std::optional<Scratch> &scratch, Axes axes) {
  if (!scratch)
    return {};
  int64_t slotBytes = blocking.getSlotBytes(*scratch), total = slotBytes;
  for (Axis axis : axes)
    total *= blocking.countSlots(axis);
  return {builder.allocateScratch(builder.constant(total)), slotBytes,
          std::move(axes)};
}

Value SumEmitter::getSlot(const Slots &slots, const Box &task,
                          const Shape &starts) {
  if (slots.axes.empty())
    return slots.start;
  Extent index = builder.constant(0);
  for (Axis axis : slots.axes)
    index = index * blocking.countSlots(axis) +
            (starts[axis] - task.starts[axis]) / blocking.blocks[axis].size;
  return builder.getAddress(slots.start, index * slots.slotBytes);
}

Value SumEmitter::getPacked(size_t factor, const Box &task,
                            const Shape &starts) {
  Value own = getSlot(packed[factor], task, starts);
  if (isShared[factor].is(0))
    return own;
  Value common = builder.getAddress(sharedBuffers[factor],
                                    shared[factor]->getOffset(task, starts));
  return own ? arith::SelectOp::create(
                   builder, builder.getCondition(isShared[factor]), common, own)
             : common;
}

void SumEmitter::pack(size_t factor, const Box &task, const Box &block) {
  if (!plan.packings[factor])
    return;
  builder.when(negate(isShared[factor]), [&] {
    Value slot = getSlot(packed[factor], task, block.starts);
    emitPacking(builder, blocking.getPacking(factor, block, slot),
                plan.packings[factor]->copy);
  });
}

void SumEmitter::emit() {
  forEachTask(builder, blocking.tasks, plan.schedule,
              [&](const Box &task) { emitTask(blocking.takePiece(task)); });
}

void SumEmitter::emitTask(const Box &task) {
  const Cuts &blocks = blocking.blocks;
  lookahead->enterTask(task);
  forEachBlock(builder, task, blocks, plan.summedAxes, [&](const Box &terms) {
    Extent one = builder.constant(1);
    Place place{task, one, one, one};
    for (Axis axis : plan.summedAxes) {
      Extent done = terms.starts[axis] - task.starts[axis];
      place.startsSum = place.startsSum & eq(done, 0);
      place.endsSum =
          place.endsSum & eq(done + terms.sizes[axis], task.sizes[axis]);
    }
    lookahead->enterSumBlock(terms);
    forEachBlock(builder, terms, blocks, blocking.kept.columns,
                 [&](const Box &columns) { emitColumnBlock(columns, place); });
  });
}

void SumEmitter::emitColumnBlock(const Box &columns, Place place) {
  pack(plan.columnFactor, place.task, columns);
  for (Axis axis : blocking.kept.columns)
    place.isFirstColumnBlock =
        place.isFirstColumnBlock &
        eq(columns.starts[axis], place.task.starts[axis]);
  lookahead->enterColumnBlock(columns);
  forEachBlock(builder, columns, blocking.blocks, plan.rowAxes,
               [&](const Box &block) { emitRowBlock(block, place); });
}

void SumEmitter::emitRowBlock(const Box &block, const Place &place) {
  int64_t rowFactor = plan.getRowFactor();
  std::array<Value, 2> factors;
  for (auto [factor, slot] : llvm::enumerate(factors))
    slot = getPacked(factor, place.task, block.starts);
  // Later blocks of columns find the rows still in their slot.
  if (plan.packsRows())
    builder.when(place.isFirstColumnBlock,
                 [&] { pack(rowFactor, place.task, block); });
  lookahead->enterRowBlock(block, place.isFirstColumnBlock,
                           [&](const Shape &starts) {
                             return getPacked(rowFactor, place.task, starts);
                           });

  Value buffer = getSlot(sums, place.task, block.starts);
  emitTiles(builder, blocking.getTiles(block, factors, buffer), plan,
            negate(place.startsSum), lookahead->getQueue());
  if (plan.sumBuffer)
    builder.when(place.endsSum, [&] {
      emitMap(builder, blocking.getEpilogue(block, buffer),
              plan.sumBuffer->copy);
    });
}

void codegen::emitPacking(KernelBuilder &builder, const Problem &map,
                          const MapPlan &plan) {
  builder.countPacked(map.getPool().product(map.extents) *
                      map.writes.front().getElementBytes());
  emitMap(builder, map, plan);
}

/// Emits the launch in which the threads pack the factors that they share.
static SharedBuffers emitSharedPacking(KernelBuilder &builder,
                                       const Problem &problem,
                                       const SumPlan &plan) {
  Blocking blocking(builder, problem, plan);
  SharedBuffers buffers;
  std::array<std::optional<SharedPacking>, 2> shared;
  Extent hasWork = builder.constant(0);
  for (auto [factor, mayShare] : llvm::enumerate(plan.getSharedFactors())) {
    if (!mayShare)
      continue;
    Extent isUsed = shared[factor]
                        .emplace(builder, problem, plan, blocking, factor)
                        .isUsed();
    hasWork = hasWork | isUsed;
    if (!isUsed.is(0))
      buffers[factor] = shared[factor]->allocate();
  }

  // Each thread that will compute has one task here, which is its share.
  Extent parts = builder.let(select(hasWork, blocking.tasks.busyThreads, 1), 1);
  Schedule schedule;
  schedule.bounds = schedule.grains = {1, 1};
  schedule.order = {getAxis(0)};
  schedule.threads = plan.schedule.threads;
  Partition tasks(builder, {builder.constant(1), parts}, schedule);
  forEachTask(builder, tasks, schedule, [&](const Box &task) {
    for (auto [packing, buffer] : llvm::zip(shared, buffers))
      if (buffer)
        packing->pack(buffer, task.starts.back(), parts);
  });
  return buffers;
}

/// Emits the launch that computes the sum, or its pieces.
static void emitProducts(KernelBuilder &builder, const Problem &problem,
                         const SumPlan &plan, SharedBuffers shared) {
  if (plan.splitAxis == kNoAxis)
    return SumEmitter(builder, problem, plan, shared).emit();
  Value partialSums;
  SplitSum split(builder, problem, plan, [&](Extent count) {
    return partialSums = builder.allocateShared(count, problem.sum->getType());
  });
  SumEmitter(builder, split.pieces, split.plan, shared).emit();
  // A builder knows only its own symbols, so the next one counts the pieces
  // again.
  builder.setNextLaunch([problem, &plan, partialSums](KernelBuilder &next) {
    SplitSum again(next, problem, plan, [&](Extent) { return partialSums; });
    emitSum(next, again.rest, plan.rest.front());
  });
}

void codegen::emitSum(KernelBuilder &builder, const Problem &problem,
                      const SumPlan &plan) {
  unlessEmpty(builder, problem, [&] {
    if (!plan.sharesBlocks())
      return emitProducts(builder, problem, plan, {});
    SharedBuffers shared;
    if (plan.splitAxis == kNoAxis) {
      shared = emitSharedPacking(builder, problem, plan);
    } else {
      SplitSum split(builder, problem, plan);
      shared = emitSharedPacking(builder, split.pieces, split.plan);
    }
    builder.setNextLaunch([problem, &plan, shared](KernelBuilder &next) {
      unlessEmpty(next, problem,
                  [&] { emitProducts(next, problem, plan, shared); });
    });
  });
}
