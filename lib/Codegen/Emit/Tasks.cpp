//===- Tasks.cpp - Loops over tasks, blocks and steps ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emit/Tasks.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

void codegen::unlessEmpty(KernelBuilder &builder, const Problem &problem,
                          function_ref<void()> body) {
  Extent hasResults = builder.constant(1);
  for (Axis axis : problem.getParallelAxes())
    hasResults = hasResults & gt(problem.extents[axis], 0);
  builder.when(hasResults, body);
}

void codegen::forEachBlock(KernelBuilder &builder, const Box &box,
                           const Cuts &cuts, ArrayRef<Axis> axes,
                           function_ref<void(const Box &)> body) {
  if (axes.empty())
    return body(box);
  Axis axis = axes.front();
  Cut cut = cuts[axis];
  // An empty axis has one empty piece, so that an empty sum is still stored.
  Extent count = cut.count.is(1) ? cut.count
                                 : maxOf(ceilDiv(box.sizes[axis], cut.size), 1);
  builder.loop(count, [&](Extent index) {
    forEachBlock(builder, getPiece(builder, box, axis, cut, index), cuts,
                 axes.drop_front(), body);
  });
}

Shape codegen::getNextStarts(KernelBuilder &builder, const Box &piece,
                             const Box &box, const Cuts &cuts,
                             ArrayRef<Axis> axes, const Shape &following) {
  Shape starts = piece.starts;
  Extent carries = builder.constant(1);
  for (Axis axis : llvm::reverse(axes)) {
    if (cuts[axis].count.is(1))
      continue;
    Extent moved = builder.let(piece.starts[axis] + piece.sizes[axis]);
    Extent isLast = ge(moved, box.starts[axis] + box.sizes[axis]);
    starts[axis] = builder.let(select(
        carries, select(isLast, box.starts[axis], moved), piece.starts[axis]));
    carries = carries & isLast;
  }
  for (auto [start, later] : llvm::zip(starts, following))
    start = builder.let(select(carries, later, start));
  return starts;
}

/// Divides the tasks into `runs` runs of about equal length, and emits a loop
/// over the tasks of the run with index `run`.
static void forEachInRun(KernelBuilder &builder, const Partition &tasks,
                         const Schedule &schedule, Extent run, Extent runs,
                         function_ref<void(const Box &)> body) {
  const Cuts &cuts = tasks.cuts;
  Extent total = tasks.numTasks;
  Extent first = builder.let(ceilDiv(run * total, runs));
  Extent iterations = runs == total ? builder.constant(1)
                                    : ceilDiv((run + 1) * total, runs) - first;
  builder.loop(iterations, [&](Extent iteration) {
    Box box = Box::getWhole(tasks.extents);
    Extent rest = first + iteration;
    for (Axis axis : llvm::reverse(schedule.order)) {
      if (cuts[axis].count.is(1))
        continue;
      Extent outer = builder.let(rest / cuts[axis].count);
      box = getPiece(builder, box, axis, cuts[axis],
                     builder.let(rest - outer * cuts[axis].count));
      rest = outer;
    }
    body(box);
  });
}

Extent codegen::countRuns(const Partition &tasks, const Schedule &schedule) {
  Extent threads = tasks.busyThreads;
  return threads.is(1) ? threads : threads * schedule.runsPerThread;
}

void codegen::forEachTask(KernelBuilder &builder, const Partition &tasks,
                          const Schedule &schedule,
                          function_ref<void(const Box &)> body,
                          function_ref<void(Extent)> enterRun) {
  Extent threads = tasks.busyThreads, runs = countRuns(tasks, schedule);
  Extent run = threads.is(1) ? builder.constant(0)
                             : builder.divide(runs, threads, tasks.maxThreads);
  if (enterRun)
    enterRun(run);
  if (threads.is(1))
    return forEachBlock(builder, Box::getWhole(tasks.extents), tasks.cuts,
                        schedule.order, body);
  forEachInRun(builder, tasks, schedule, run, runs, body);
}
