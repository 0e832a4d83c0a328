//===- Lookahead.cpp - Fetching a reduction's next blocks -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lookahead.h"
#include "Traffic.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

Lookahead::Lookahead(KernelBuilder &builder, const Problem &problem,
                     const ReductionPlan &plan, const Cuts &tasks,
                     const Cuts &blocks, const Sizes &capacities,
                     int64_t slotBytes)
    : builder(builder), problem(problem), plan(plan), tasks(tasks),
      blocks(blocks), slotBytes(slotBytes) {
  auto estimate = [](const Cuts &cuts) {
    return llvm::map_to_vector(cuts, [](const Cut &cut) {
      return std::max<int64_t>(cut.size.estimate(), 1);
    });
  };
  Sizes likely = estimate(blocks);
  auto blocksPerStrip =
      static_cast<int64_t>(countPieces(estimate(tasks), likely, plan.rowAxes));

  int64_t capacity = slotBytes ? PrefetchQueue::countLines(slotBytes) : 0;
  linesPerBlock = capacity;
  for (auto [index, factor] : llvm::enumerate(problem.sum->factors)) {
    bool isWide = index == plan.wide;
    for (const Operand &read : factor.reads) {
      if (!(plan.fetchedAhead >> index & 1) ||
          !Traffic(read).comesFromAfar(problem.getEstimates(),
                                       builder.getTarget()))
        continue;
      const LineRuns &runs =
          (isWide ? wideReads : otherReads).emplace_back(read, likely);
      linesPerBlock +=
          ceilDiv(runs.countLines(likely), isWide ? blocksPerStrip : 1);
      capacity += runs.countLines(capacities);
    }
  }
  if (capacity > 0)
    queue.emplace(builder, std::min(capacity, builder.getTarget().level2Bytes /
                                                  kLineBytes));
}

Lookahead::Trip Lookahead::follow(const Trip &outer, const Box &box,
                                  ArrayRef<Axis> axes) {
  return {box,
          getNextStarts(builder, box, outer.box, blocks, axes, outer.next)};
}

void Lookahead::pushNext(ArrayRef<LineRuns> operands, const Trip &trip) {
  Box next{trip.next, {}};
  for (auto [start, extent, cut] :
       llvm::zip(trip.next, problem.extents, blocks))
    next.sizes.push_back(extent == cut.size ? extent
                                            : minOf(cut.size, extent - start));
  for (const LineRuns &runs : operands) {
    Extent moves = builder.constant(0);
    for (auto [axis, start] : llvm::enumerate(trip.next))
      if (runs.dependsOn(axis))
        moves = moves | ne(start, trip.box.starts[axis]);
    builder.when(moves, [&] { queue->push(runs, next); });
  }
}

void Lookahead::enterTask(const Box &box) {
  if (!queue)
    return;
  Box whole = Box::getWhole(problem.extents);
  task = {box, getNextStarts(builder, box, whole, tasks, plan.schedule.order,
                             whole.starts)};
}

void Lookahead::enterSlab(const Box &box) {
  if (queue)
    slab = follow(task, box, plan.summedAxes);
}

void Lookahead::enterStrip(const Box &box, ArrayRef<Axis> axes) {
  if (!queue)
    return;
  strip = follow(slab, box, axes);
  queue->truncate(builder.constant(0));
  pushNext(wideReads, strip);
  stripLines = queue->getLength();
}

void Lookahead::enterBlock(const Box &box, Extent isFirstStrip,
                           function_ref<Value(const Shape &)> getSlot) {
  if (!queue)
    return;
  queue->truncate(stripLines);
  if (slotBytes)
    queue->push(
        getSlot(follow({strip.box, strip.box.starts}, box, plan.rowAxes).next),
        slotBytes);
  if (!otherReads.empty())
    builder.when(isFirstStrip, [&] {
      pushNext(otherReads, follow({strip.box, slab.next}, box, plan.rowAxes));
    });
}
