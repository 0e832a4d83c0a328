//===- Lookahead.cpp - Queueing the next cache blocks ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emit/Lookahead.h"
#include "Emit/Tasks.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

Lookahead::Lookahead(KernelBuilder &builder, const Problem &problem,
                     const SumPlan &plan, const Blocking &blocking,
                     std::array<Extent, 2> isShared)
    : builder(builder), problem(problem), plan(plan), blocking(blocking),
      isShared(isShared) {
  if (plan.lookahead.capacity == 0)
    return;
  queue.emplace(builder, plan.lookahead.capacity);
  AxisSizes likely = getLikelySizes(blocking.blocks);
  int64_t number = 0;
  for (auto [index, factor] : llvm::enumerate(problem.sum->factors))
    for (const Operand &read : factor.reads)
      if (llvm::is_contained(plan.lookahead.reads, number++) && read.buffer)
        (static_cast<int64_t>(index) == plan.columnFactor ? columnReads
                                                          : rowReads)
            .emplace_back(read, likely);
}

Lookahead::Iteration Lookahead::follow(const Iteration &outer, const Box &box,
                                       ArrayRef<Axis> axes) {
  return {box, getNextStarts(builder, box, outer.box, blocking.blocks, axes,
                             outer.next)};
}

/// Queues each operand's block in the next iteration, unless it is the same
/// block.
void Lookahead::pushNext(ArrayRef<LineRuns> operands,
                         const Iteration &iteration) {
  Box next{iteration.next, {}};
  for (auto [start, extent, cut] :
       llvm::zip(iteration.next, problem.extents, blocking.blocks))
    next.sizes.push_back(extent == cut.size ? extent
                                            : minOf(cut.size, extent - start));
  for (const LineRuns &runs : operands) {
    Extent moves = builder.constant(0);
    for (auto [axis, start] : llvm::enumerate(iteration.next))
      if (runs.operand.dependsOn(axis))
        moves = moves | ne(start, iteration.box.starts[axis]);
    builder.when(moves, [&] { queue->push(runs, next); });
  }
}

void Lookahead::enterTask(const Box &box) {
  if (!queue)
    return;
  Box whole = Box::getWhole(problem.extents);
  task = {box, getNextStarts(builder, box, whole, blocking.tasks.cuts,
                             plan.schedule.order, whole.starts)};
}

void Lookahead::enterSumBlock(const Box &box) {
  if (queue)
    sumBlock = follow(task, box, plan.summedAxes);
}

void Lookahead::enterColumnBlock(const Box &box) {
  if (!queue)
    return;
  columnBlock = follow(sumBlock, box, blocking.kept.columns);
  queue->truncate(builder.constant(0));
  builder.when(negate(isShared[plan.columnFactor]),
               [&] { pushNext(columnReads, columnBlock); });
  columnLines = queue->getLength();
}

void Lookahead::enterRowBlock(const Box &box, Extent isFirstColumnBlock,
                              function_ref<Value(const Shape &)> getSlot) {
  if (!queue)
    return;
  // Whatever is still queued for this block of rows would come too late.
  queue->truncate(columnLines);
  if (plan.lookahead.includesPackedRows && plan.packsRows())
    queue->push(getSlot(follow({columnBlock.box, columnBlock.box.starts}, box,
                               plan.rowAxes)
                            .next),
                blocking.getSlotBytes(*plan.packings[plan.getRowFactor()]));
  if (!rowReads.empty())
    builder.when(
        isFirstColumnBlock & negate(isShared[plan.getRowFactor()]), [&] {
          pushNext(rowReads,
                   follow({columnBlock.box, sumBlock.next}, box, plan.rowAxes));
        });
}
