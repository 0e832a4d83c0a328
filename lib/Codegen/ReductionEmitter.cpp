//===- ReductionEmitter.cpp - The loops around the tiles ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emitters.h"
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
class ReductionEmitter {
public:
  ReductionEmitter(KernelBuilder &builder, const Problem &problem,
                   const ReductionPlan &plan)
      : builder(builder), problem(problem), plan(plan),
        factors(problem.sum->factors) {}

  void emit(Extent threads);

private:
  Value allocate(const ScratchLayout &layout, Type element);
  void emitCopy(Problem map);

  Box takePiece(Box task, Extent size);
  void emitTask(const Box &task);
  std::optional<Operand> pack(size_t factor, const Box &block);
  Position getWayToNextRows() const;
  void emitBlock(const Box &block, std::optional<Operand> wide, Extent isFirst,
                 Extent isLast);

  KernelBuilder &builder;
  const Problem &problem;
  const ReductionPlan &plan;
  ArrayRef<Factor> factors;
  Cuts blocks;
  Sizes capacities;
  SmallVector<Value, 2> packed;
  Value staged;
};
} // namespace

Value ReductionEmitter::allocate(const ScratchLayout &layout, Type element) {
  if (!layout)
    return {};
  return builder.allocateScratch(
      builder.constant(layout.getBytes(capacities, getElementBytes(element))));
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

  for (auto [layout, factor] : llvm::zip(plan.packings, factors))
    packed.push_back(allocate(layout, factor.value.getType()));
  staged = allocate(plan.stage, problem.sum->getType());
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
  forEachBlock(builder, task, blocks, plan.summedAxes, [&](const Box &slab) {
    Extent isFirst = builder.constant(1), isLast = isFirst;
    for (Axis axis : plan.summedAxes) {
      Extent done = slab.starts[axis] - task.starts[axis];
      isFirst = isFirst & eq(done, 0);
      isLast = isLast & eq(done + slab.sizes[axis], task.sizes[axis]);
    }
    std::optional<Operand> wide = pack(plan.wide, slab);
    forEachBlock(builder, slab, blocks, plan.rowAxes, [&](const Box &block) {
      emitBlock(block, wide, isFirst, isLast);
    });
  });
}

std::optional<Operand> ReductionEmitter::pack(size_t factor, const Box &block) {
  if (!packed[factor])
    return std::nullopt;
  Operand operand = plan.packings[factor].describe(
      factors[factor].value, packed[factor], block.sizes, capacities);
  Problem part = problem.slice(block);
  emitCopy(part.getPacking(part.sum->factors[factor], operand));
  return operand;
}

/// Empty if the rows are few enough to come from the shared cache in time.
Position ReductionEmitter::getWayToNextRows() const {
  Sizes extents = problem.getEstimates();
  if (plan.rowAxes.empty() || factors.size() != 2 ||
      llvm::none_of(factors[1 - plan.wide].reads, [&](const Operand &read) {
        return read.getFootprint(extents) >=
               8 * static_cast<double>(builder.getTarget().level2Bytes);
      }))
    return {};
  Axis inmost = plan.rowAxes.back();
  for (Axis axis : plan.rowAxes)
    if (plan.blocks[axis] < extents[axis])
      inmost = axis;
  return {{inmost, blocks[inmost].size}};
}

void ReductionEmitter::emitBlock(const Box &block, std::optional<Operand> wide,
                                 Extent isFirst, Extent isLast) {
  Problem part = problem.slice(block), inner = part;
  for (auto [index, factor] : llvm::enumerate(inner.sum->factors))
    if (std::optional<Operand> operand =
            index == plan.wide ? wide : pack(index, block))
      factor.reads = {*operand};
  if (staged)
    inner.dropEpilogue(plan.stage.describe(problem.sum->totals.front(), staged,
                                           block.sizes, capacities));
  Operand totals = inner.writes.front();

  const Tile &tile = plan.tile;
  inner.mergeAxes({tile.lanes.axis, tile.rowAxis, tile.columnAxis},
                  tile.lanes.getFoldedAxes());
  emitTiles(builder, inner, tile, negate(isFirst), getWayToNextRows());
  if (staged)
    builder.when(isLast, [&] { emitCopy(part.getEpilogue(totals)); });
}

void codegen::emitReduction(KernelBuilder &builder, const Problem &problem,
                            const ReductionPlan &plan, Extent threads) {
  ReductionEmitter(builder, problem, plan).emit(threads);
}
