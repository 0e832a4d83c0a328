//===- SumEmitter.cpp - The loops around the micro-kernel -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emit/Emitters.h"
#include "Emit/Lookahead.h"
#include "Emit/Tasks.h"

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

/// Emits the loops that `SumPlan.h` shows.
class SumEmitter {
public:
  SumEmitter(KernelBuilder &builder, const Problem &problem,
             const SumPlan &plan);

  void emit();

private:
  Slots allocate(const std::optional<Scratch> &scratch, Axes axes);
  /// Returns the slot of the block at `starts`, or null if there are no slots.
  Value getSlot(const Slots &slots, const Box &task, const Shape &starts);
  void pack(size_t factor, const Box &block, Value slot);
  void emitTask(const Box &task);
  void emitColumnBlock(const Box &columns, Place place);
  void emitRowBlock(const Box &block, const Place &place);

  KernelBuilder &builder;
  const SumPlan &plan;
  Blocking blocking;
  std::array<Slots, 2> packed;
  Slots sums;
  std::optional<Lookahead> lookahead;
};
} // namespace

SumEmitter::SumEmitter(KernelBuilder &builder, const Problem &problem,
                       const SumPlan &plan)
    : builder(builder), plan(plan), blocking(builder, problem, plan) {
  for (int64_t factor : {0, 1})
    packed[factor] =
        allocate(plan.packings[factor],
                 factor == plan.columnFactor ? Axes() : blocking.kept.rows);
  sums = allocate(plan.sumBuffer, blocking.kept.sums);
  lookahead.emplace(builder, problem, plan, blocking);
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

void SumEmitter::pack(size_t factor, const Box &block, Value slot) {
  if (plan.packings[factor])
    emitMap(builder, blocking.getPacking(factor, block, slot),
            plan.packings[factor]->copy);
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
  pack(plan.columnFactor, columns, packed[plan.columnFactor].start);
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
  for (auto [slot, slots] : llvm::zip(factors, packed))
    slot = getSlot(slots, place.task, block.starts);
  // Later blocks of columns find the rows still in their slot.
  if (plan.packsRows())
    builder.when(place.isFirstColumnBlock,
                 [&] { pack(rowFactor, block, factors[rowFactor]); });
  lookahead->enterRowBlock(
      block, place.isFirstColumnBlock, [&](const Shape &starts) {
        return getSlot(packed[rowFactor], place.task, starts);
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

void codegen::emitSum(KernelBuilder &builder, const Problem &problem,
                      const SumPlan &plan) {
  unlessEmpty(builder, problem, [&] {
    if (plan.splitAxis == kNoAxis)
      return SumEmitter(builder, problem, plan).emit();
    SplitSum split(problem, plan, [&](Extent count) {
      return builder.allocateShared(count, problem.sum->getType());
    });
    SumEmitter(builder, split.pieces, split.plan).emit();
    builder.setNextLaunch([rest = split.rest, &plan](KernelBuilder &next) {
      emitSum(next, rest, plan.rest.front());
    });
  });
}
