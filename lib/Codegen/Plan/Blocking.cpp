//===- Blocking.cpp - The cache blocks of a sum ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Plan/Blocking.h"

#include "Dialect/Ein/EinOps.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

Blocking::Blocking(ExtentNamer &names, const Problem &problem,
                   const SumPlan &plan)
    : tasks(names, problem.extents, plan.schedule),
      kept(plan.getKeptAxes(problem, plan.schedule.bounds, plan.blocks)),
      names(names), problem(problem), plan(plan) {
  AxisSizes bounds = clamp(plan.blocks, getLimits(problem));
  for (auto [axis, task] : llvm::enumerate(tasks.cuts)) {
    Extent size = task.size;
    if (axis != kNoAxis && axis == plan.splitAxis)
      size = pieceSize = names.let(ceilDiv(size, problem.extents.back()));
    // A task's size is rounded up to whole grains, so a block's must be too.
    // Otherwise a task that was planned as one block would be two.
    int64_t grain = plan.schedule.grains[axis],
            limit = roundUp(std::max<int64_t>(bounds[axis], 1), grain);
    Cut cut = blocks.emplace_back(cutAxis(names, size, limit, grain));
    capacities.push_back(
        std::max<int64_t>(cut.size.getConstant().value_or(limit), 1));
  }
}

Box Blocking::takePiece(Box task) const {
  Axis axis = plan.splitAxis;
  if (axis == kNoAxis)
    return task;
  task.sizes.back() = names.constant(1);
  Extent extent = task.sizes[axis];
  task.starts[axis] = names.let(task.starts.back() * pieceSize);
  task.sizes[axis] =
      pieceSize * problem.extents.back() == extent
          ? pieceSize
          : names.let(maxOf(minOf(extent - task.starts[axis], pieceSize), 0));
  return task;
}

Cuts Blocking::getLoopedBlocks() const {
  Cuts looped = blocks;
  for (Axis axis : llvm::concat<const Axis>(plan.batchAxes, plan.columnAxes))
    if (!llvm::is_contained(kept.columns, axis))
      looped[axis].count = names.constant(1);
  return looped;
}

Box Blocking::getAnyBlock() const {
  return getAnyPiece(names, takePiece(tasks.getAnyTask(names)),
                     getLoopedBlocks());
}

int64_t Blocking::countSlots(Axis axis) const {
  int64_t task = std::min(plan.schedule.bounds[axis], getLimits(problem)[axis]);
  int64_t block =
      roundUp(std::max<int64_t>(std::min(plan.blocks[axis], task), 1),
              plan.schedule.grains[axis]);
  return blocks[axis].count.getConstant().value_or(ceilDiv(task, block));
}

int64_t Blocking::getSlotBytes(const Scratch &scratch) const {
  return roundUp(scratch.layout.getBytes(
                     capacities, getElementBytes(problem.sum->getType())),
                 kLineBytes);
}

double Blocking::estimateScratchBytes() const {
  auto estimate = [&](const std::optional<Scratch> &scratch,
                      ArrayRef<Axis> slotAxes) {
    if (!scratch)
      return 0.0;
    auto bytes = static_cast<double>(getElementBytes(problem.sum->getType()));
    for (const Axes &group : scratch->layout.groups)
      bytes *= getVolume(capacities, group);
    for (Axis axis : slotAxes)
      bytes *= static_cast<double>(countSlots(axis));
    return bytes;
  };
  return estimate(plan.packings[plan.columnFactor], {}) +
         estimate(plan.packings[plan.getRowFactor()], kept.rows) +
         estimate(plan.sumBuffer, kept.sums);
}

Operand Blocking::describe(const Scratch &scratch, Value scalar, Value buffer,
                           const Box &block) const {
  return scratch.layout.describe(scalar, buffer ? buffer : scalar, block.sizes,
                                 capacities);
}

Problem Blocking::getPacking(size_t factor, const Box &block,
                             Value buffer) const {
  Problem part = problem.slice(block);
  const Factor &source = part.sum->factors[factor];
  return part.getPacking(
      source, describe(*plan.packings[factor], source.value, buffer, block));
}

Problem Blocking::getEpilogue(const Box &block, Value buffer) const {
  Operand sums =
      describe(*plan.sumBuffer, problem.sum->totals.front(), buffer, block);
  sums.isCached = kept.sums.empty();
  return problem.slice(block).getEpilogue(sums);
}

Problem Blocking::getTiles(const Box &block, std::array<Value, 2> packed,
                           Value sumBuffer) const {
  Problem tiles = problem.slice(block);
  for (auto [factor, packing, buffer] :
       llvm::zip(tiles.sum->factors, plan.packings, packed))
    if (packing)
      factor.reads = {describe(*packing, factor.value, buffer, block)};
  if (plan.sumBuffer)
    tiles.dropEpilogue(getEpilogue(block, sumBuffer).reads.back());
  const Tile &tile = plan.tile;
  tiles.mergeAxes({tile.lanes.axis, tile.rowAxis, tile.columnAxis},
                  tile.lanes.folded);
  return tiles;
}
