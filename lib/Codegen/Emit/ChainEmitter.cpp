//===- ChainEmitter.cpp - The loop over the tasks of a chain --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emit/ChainEmitter.h"
#include "Emit/Shuffles.h"
#include "Emit/Tasks.h"
#include "Emit/VectorAccess.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// Maps each temporary to scratch memory for the part that one task writes.
static DenseMap<Value, Value> allocateTemporaries(KernelBuilder &builder,
                                                  const Kernel &chain,
                                                  const Partition &tasks) {
  DenseMap<Value, Value> temporaries;
  for (auto [nest, axes] : llvm::zip(chain.nests, chain.shared)) {
    const Operand &write = nest.writes.front();
    if (!llvm::is_contained(chain.temporaries, write.buffer))
      continue;
    Extent span = builder.constant(1);
    for (Axis axis : nest.getParallelAxes())
      if (!llvm::is_contained(axes, axis))
        span = span * nest.extents[axis];
    for (auto [axis, cut] : llvm::zip(axes, llvm::drop_begin(tasks.cuts)))
      span = span + (maxOf(minOf(cut.size, nest.extents[axis]), 1) - 1) *
                        write.strides[axis];
    temporaries[write.buffer] =
        builder.allocateScratch(builder.let(span * write.getElementBytes()));
  }
  return temporaries;
}

/// The address of one run's partial sums, within those of all runs.
static Value getSumsOfRun(KernelBuilder &builder, const Problem &nest,
                          Value buffer, Extent run) {
  return builder.getAddress(buffer,
                            builder.let(run * countPartialSums(nest) *
                                        nest.writes.front().getElementBytes()));
}

static void fillWithIdentity(KernelBuilder &builder, const Problem &nest,
                             Value sums) {
  Extent zero = builder.constant(0);
  Operand all{nest.writes.front().scalar, sums, zero,
              Shape{zero, builder.constant(1)}};
  Axis axis = getAxis(0);
  Lanes lanes = Lanes::along(axis, builder.getMachine().registers.bytes /
                                       all.getElementBytes());
  Parts identity(getNumParts(all.getElementType()),
                 splat(builder, nest.sum->identity, lanes.width));
  builder.loop(countPartialSums(nest) / lanes.width, [&](Extent index) {
    store(builder, all,
          {lanes, {{axis, index * lanes.width}}, builder.constant(lanes.width)},
          identity);
  });
}

void codegen::emitChain(KernelBuilder &builder, const Kernel &chain,
                        const ChainPlan &plan, ArrayRef<Merges> merges,
                        function_ref<void(size_t, const Problem &)> emitStep,
                        const AdditionEmitter &emitAddition) {
  Partition tasks = plan.getTasks(builder, chain);
  DenseMap<Value, Value> buffers = allocateTemporaries(builder, chain, tasks);
  // Each run has partial sums of its own, so that the result does not depend on
  // which thread takes it.
  SmallVector<std::pair<Problem, Value>, 0> carried;
  for (size_t index : findCarriedNests(chain)) {
    const Problem &nest = chain.nests[index];
    carried.emplace_back(
        nest, builder.allocateShared(countRuns(tasks, plan.schedule) *
                                         countPartialSums(nest),
                                     nest.sum->getType()));
  }
  auto enterRun = [&](Extent run) {
    for (const auto &[nest, buffer] : carried)
      fillWithIdentity(builder, nest,
                       buffers[nest.writes.front().buffer] =
                           getSumsOfRun(builder, nest, buffer, run));
  };
  auto emitTask = [&](const Box &task) {
    for (size_t nest = 0; nest < chain.nests.size(); ++nest) {
      Problem part = sliceNest(chain, nest, task, [&](Value replaced) {
        return buffers.lookup(replaced);
      });
      part.mergeAxes({}, /*fixed=*/part.getAxes());
      for (auto [outer, inner] : merges[nest])
        part.merge(outer, inner);
      builder.withTemporaryScratch([&] { emitStep(nest, part); });
    }
  };
  forEachTask(builder, tasks, plan.schedule, emitTask, enterRun);
  if (carried.empty())
    return;

  // A builder knows only its own symbols, so the next one counts the runs
  // again.
  builder.setNextLaunch([=, &plan](KernelBuilder &next) {
    next.loop(countRuns(plan.getTasks(next, chain), plan.schedule),
              [&](Extent run) {
                for (size_t index : llvm::seq(carried.size())) {
                  const auto &[nest, buffer] = carried[index];
                  emitAddition(
                      next, index,
                      getAddition(nest, getSumsOfRun(next, nest, buffer, run)));
                }
              });
  });
}
