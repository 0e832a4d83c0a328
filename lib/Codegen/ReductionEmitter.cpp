//===- ReductionEmitter.cpp - The loops around the tiles ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emitters.h"
#include "Lookahead.h"
#include "Tasks.h"

#include "Dialect/Ein/EinOps.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

std::optional<Problem> codegen::splitSum(KernelBuilder &builder,
                                         Problem &problem,
                                         ReductionPlan &plan) {
  if (plan.splitAxis == kNoAxis)
    return std::nullopt;
  Axis pieces =
      problem.addAxis(builder.constant(plan.splitCount), /*summed=*/false);
  plan.blocks.push_back(1);
  plan.schedule.bounds.push_back(1);
  plan.schedule.grains.push_back(1);
  plan.schedule.order.insert(plan.schedule.order.begin(), pieces);

  Operand partial = problem.writes.front();
  Axes order = partial.getOrder();
  order.insert(order.begin(), pieces);
  Extent count = partial.layOut(order, problem.extents);
  partial.scalar = problem.sum->totals.front();
  partial.offset = builder.constant(0);
  partial.buffer = builder.allocateShared(count, partial.getElementType());

  Problem rest = problem;
  for (Axis axis : plan.summedAxes)
    rest.extents[axis] = builder.constant(1);
  rest.isSummed[pieces] = true;
  rest.sum->factors = {{partial.scalar, {partial}}};
  rest.mergeAxes();
  problem.dropEpilogue(partial);
  return rest;
}

namespace {
/// Scratch memory with a slot for each block of a task, along some axes.
struct Slots {
  Value start;
  int64_t bytes = 0;
  Axes axes;
};

/// Where a block stands in its task.
struct Place {
  const Box &task;
  Extent isFirstSlab, isLastSlab, isFirstStrip;
};

class ReductionEmitter {
public:
  ReductionEmitter(KernelBuilder &builder, const Problem &problem,
                   const ReductionPlan &plan)
      : builder(builder), problem(problem), plan(plan),
        factors(problem.sum->factors),
        kept(plan.getKept(problem, plan.schedule.bounds, plan.blocks)) {}

  void emit(Extent threads);

private:
  Slots allocate(const ScratchLayout &layout, Type element, Axes axes);
  int64_t countSlots(Axis axis) const;
  Value getSlot(const Slots &slots, const Box &task, const Shape &starts);
  void emitCopy(Problem map);

  Box takePiece(Box task, Extent size);
  void emitTask(const Box &task);
  void emitStrip(const Box &strip, Place place);
  std::optional<Operand> pack(size_t factor, const Box &task, const Box &block,
                              Extent isNew);
  void emitBlock(const Box &block, std::optional<Operand> wide,
                 const Place &place);

  KernelBuilder &builder;
  const Problem &problem;
  const ReductionPlan &plan;
  ArrayRef<Factor> factors;
  Kept kept;
  Cuts blocks;
  Sizes capacities;
  SmallVector<Slots, 2> packed;
  Slots staged;
  std::optional<Lookahead> lookahead;
};
} // namespace

int64_t ReductionEmitter::countSlots(Axis axis) const {
  int64_t task = std::min(plan.schedule.bounds[axis], getLimits(problem)[axis]);
  return blocks[axis].count.getConstant().value_or(
      ceilDiv(task, plan.blocks[axis]));
}

Slots ReductionEmitter::allocate(const ScratchLayout &layout, Type element,
                                 Axes axes) {
  if (!layout)
    return {};
  int64_t bytes = roundUp(layout.getBytes(capacities, getElementBytes(element)),
                          kLineBytes),
          total = bytes;
  for (Axis axis : axes)
    total *= countSlots(axis);
  return {builder.allocateScratch(builder.constant(total)), bytes,
          std::move(axes)};
}

Value ReductionEmitter::getSlot(const Slots &slots, const Box &task,
                                const Shape &starts) {
  if (slots.axes.empty())
    return slots.start;
  Extent index = builder.constant(0);
  for (Axis axis : slots.axes)
    index = index * countSlots(axis) +
            (starts[axis] - task.starts[axis]) / blocks[axis].size;
  return builder.getAddress(slots.start, index * slots.bytes);
}

void ReductionEmitter::emitCopy(Problem map) {
  map.mergeAxes();
  emitMap(builder, map, planMap(map, builder.getTarget()));
}

void ReductionEmitter::emit(Extent threads) {
  const Schedule &schedule = plan.schedule;
  Tasks tasks(
      builder, problem.extents,
      cutAxes(builder, problem.extents, schedule.bounds, schedule.grains),
      schedule, threads);
  Shape sizes = llvm::map_to_vector<4>(tasks.getCuts(),
                                       [](const Cut &cut) { return cut.size; });
  Extent &piece = sizes[plan.splitAxis];
  if (plan.splitAxis != kNoAxis)
    piece = builder.let(ceilDiv(piece, plan.splitCount));
  // A task's size is rounded up to whole grains, so a block's must be as well.
  // Otherwise a task that was planned as one block is two, which share a stage.
  for (auto [size, bound, grain] :
       llvm::zip(sizes, plan.blocks, schedule.grains)) {
    int64_t limit = roundUp(bound, grain);
    Cut cut = blocks.emplace_back(cutAxis(builder, size, limit, grain));
    capacities.push_back(
        std::max<int64_t>(cut.size.getConstant().value_or(limit), 1));
  }

  for (auto [index, layout, factor] : llvm::enumerate(plan.packings, factors))
    packed.push_back(allocate(layout, factor.value.getType(),
                              index == plan.wide ? Axes() : kept.rows));
  staged = allocate(plan.stage, problem.sum->getType(), kept.sums);
  lookahead.emplace(builder, problem, plan, tasks.getCuts(), blocks, capacities,
                    kept.rows.empty() ? 0 : packed[1 - plan.wide].bytes);
  tasks.forEach([&](const Box &task) { emitTask(takePiece(task, piece)); });
}

/// Narrows a task to its share of a split sum, which the last axis numbers.
Box ReductionEmitter::takePiece(Box task, Extent size) {
  Axis axis = plan.splitAxis;
  if (axis == kNoAxis)
    return task;
  task.starts[axis] = builder.let(task.starts.back() * size);
  task.sizes[axis] =
      size * plan.splitCount == task.sizes[axis]
          ? size
          : builder.let(
                maxOf(minOf(task.sizes[axis] - task.starts[axis], size), 0));
  return task;
}

void ReductionEmitter::emitTask(const Box &task) {
  lookahead->enterTask(task);
  forEachBlock(builder, task, blocks, plan.summedAxes, [&](const Box &slab) {
    Extent isFirst = builder.constant(1), isLast = isFirst;
    for (Axis axis : plan.summedAxes) {
      Extent done = slab.starts[axis] - task.starts[axis];
      isFirst = isFirst & eq(done, 0);
      isLast = isLast & eq(done + slab.sizes[axis], task.sizes[axis]);
    }
    lookahead->enterSlab(slab);
    forEachBlock(builder, slab, blocks, kept.columns, [&](const Box &strip) {
      emitStrip(strip, {task, isFirst, isLast, builder.constant(1)});
    });
  });
}

void ReductionEmitter::emitStrip(const Box &strip, Place place) {
  std::optional<Operand> wide =
      pack(plan.wide, place.task, strip, builder.constant(1));
  for (Axis axis : kept.columns)
    place.isFirstStrip =
        place.isFirstStrip & eq(strip.starts[axis], place.task.starts[axis]);
  lookahead->enterStrip(strip, kept.columns);
  forEachBlock(builder, strip, blocks, plan.rowAxes,
               [&](const Box &block) { emitBlock(block, wide, place); });
}

/// Unless the block is new, it is still in its slot.
std::optional<Operand> ReductionEmitter::pack(size_t factor, const Box &task,
                                              const Box &block, Extent isNew) {
  if (!plan.packings[factor])
    return std::nullopt;
  Operand operand = plan.packings[factor].describe(
      factors[factor].value, getSlot(packed[factor], task, block.starts),
      block.sizes, capacities);
  builder.when(isNew, [&] {
    Problem part = problem.slice(block);
    emitCopy(part.getPacking(part.sum->factors[factor], operand));
  });
  return operand;
}

void ReductionEmitter::emitBlock(const Box &block, std::optional<Operand> wide,
                                 const Place &place) {
  Problem part = problem.slice(block), inner = part;
  for (auto [index, factor] : llvm::enumerate(inner.sum->factors))
    if (std::optional<Operand> operand =
            index == plan.wide
                ? wide
                : pack(index, place.task, block, place.isFirstStrip))
      factor.reads = {*operand};
  lookahead->enterBlock(block, place.isFirstStrip, [&](const Shape &starts) {
    return getSlot(packed[1 - plan.wide], place.task, starts);
  });
  if (plan.stage) {
    Operand stage = plan.stage.describe(
        problem.sum->totals.front(), getSlot(staged, place.task, block.starts),
        block.sizes, capacities);
    stage.isCached = kept.sums.empty();
    inner.dropEpilogue(stage);
  }
  Operand totals = inner.writes.front();

  const Tile &tile = plan.tile;
  inner.mergeAxes({tile.lanes.axis, tile.rowAxis, tile.columnAxis},
                  tile.lanes.getFoldedAxes());
  emitTiles(builder, inner, tile, negate(place.isFirstSlab),
            lookahead->getDuty());
  if (plan.stage)
    builder.when(place.isLastSlab, [&] { emitCopy(part.getEpilogue(totals)); });
}

void codegen::emitReduction(KernelBuilder &builder, const Problem &problem,
                            const ReductionPlan &plan, Extent threads) {
  ReductionEmitter(builder, problem, plan).emit(threads);
}
