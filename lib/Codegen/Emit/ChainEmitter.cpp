//===- ChainEmitter.cpp - The loop over the tasks of a chain --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emit/ChainEmitter.h"
#include "Emit/Tasks.h"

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

void codegen::emitChain(KernelBuilder &builder, const Kernel &chain,
                        const ChainPlan &plan, ArrayRef<Merges> merges,
                        function_ref<void(size_t, const Problem &)> emitStep) {
  Partition tasks = plan.getTasks(builder, chain);
  DenseMap<Value, Value> temporaries =
      allocateTemporaries(builder, chain, tasks);
  forEachTask(builder, tasks, plan.schedule, [&](const Box &task) {
    for (size_t nest = 0; nest < chain.nests.size(); ++nest) {
      Problem part = sliceNest(chain, nest, task, [&](Value temporary) {
        return temporaries.lookup(temporary);
      });
      part.mergeAxes({}, /*fixed=*/part.getAxes());
      for (auto [outer, inner] : merges[nest])
        part.merge(outer, inner);
      builder.withTemporaryScratch([&] { emitStep(nest, part); });
    }
  });
}
