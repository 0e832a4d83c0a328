//===- ChainPlan.cpp - The plan for nests that run together ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Plan/ChainPlan.h"
#include "Machine/CacheLine.h"
#include "Problem/Chaining.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

void ChainPlan::mapFields(Fields &fields) {
  fields.mapNumber("task_bytes", taskBytes, {0, kWhole});
  fields.mapNumber("min_indices", minIndices, {1, kWhole});
  fields.mapRecord("tasks", schedule);
  fields.mapList("steps", steps);
  fields.mapList("additions", additions);
}

Shape codegen::getSharedExtents(const Kernel &chain) {
  const Problem &first = chain.nests.front();
  Shape extents = first.getExtents(chain.shared.front());
  extents.insert(extents.begin(), first.extents[kNoAxis]);
  return extents;
}

Extent codegen::getIntermediateBytes(const Kernel &chain) {
  ExtentPool &pool = chain.guard.getPool();
  Extent total = pool.constant(0);
  for (auto [nest, shared] :
       llvm::zip(llvm::drop_end(chain.nests), chain.shared)) {
    if (isCarried(nest, shared))
      continue;
    Extent bytes = pool.constant(nest.writes.front().getElementBytes());
    for (Axis axis : nest.getParallelAxes())
      if (!llvm::is_contained(shared, axis))
        bytes = bytes * nest.extents[axis];
    total = total + bytes;
  }
  return total;
}

Shape ChainPlan::getBounds(const Kernel &chain) const {
  ExtentPool &pool = chain.guard.getPool();
  Shape bounds = getSharedExtents(chain);
  Extent bytes = maxOf(getIntermediateBytes(chain), 1);
  for (Axis axis : llvm::reverse(llvm::seq<Axis>(bounds.size()))) {
    Extent &bound = bounds[axis], extent = bound;
    bound = taskBytes ? maxOf(pool.constant(taskBytes) / bytes,
                              axis + 1 == bounds.size() ? minIndices : 1)
                      : pool.constant(kWhole);
    if (!schedule.bounds.empty() && schedule.bounds[axis] < kWhole)
      bound = minOf(bound, schedule.bounds[axis]);
    bytes = bytes * maxOf(extent, 1);
  }
  return bounds;
}

Partition ChainPlan::getTasks(ExtentNamer &names, const Kernel &chain) const {
  Shape bounds = getBounds(chain);
  for (Extent &bound : bounds)
    bound = names.let(bound, 1);
  return Partition(names, getSharedExtents(chain), schedule, bounds);
}

SmallVector<size_t> codegen::findCarriedNests(const Kernel &chain) {
  return llvm::filter_to_vector(
      llvm::seq(chain.nests.size()), [&](size_t nest) {
        return isCarried(chain.nests[nest], chain.shared[nest]);
      });
}

Extent codegen::countPartialSums(const Problem &nest) {
  // Whole cache lines keep the runs of different threads apart.
  return roundUp(
      nest.getPool().product(nest.getExtents(nest.getParallelAxes())),
      kLineBytes / nest.writes.front().getElementBytes());
}

/// Lays out partial sums without gaps, in the order of the nest's result.
static Operand getPartialSums(const Problem &nest, Value scalar, Value buffer) {
  Extent zero = nest.getPool().constant(0);
  Operand sums{scalar, buffer, zero, Shape(nest.extents.size(), zero),
               /*isCached=*/true};
  sums.layOut(arrange(nest.getParallelAxes(), nest.writes.front().getOrder()),
              nest.extents);
  return sums;
}

Problem codegen::getAddition(const Problem &nest, Value partialSums) {
  return nest.getEpilogue(getPartialSums(nest, {}, partialSums));
}

Problem codegen::sliceNest(const Kernel &chain, size_t nest, const Box &task,
                           function_ref<Value(Value)> buffers) {
  Problem whole = chain.nests[nest];
  if (isCarried(whole, chain.shared[nest])) {
    Value sums = buffers(whole.writes.front().buffer);
    whole.reads = {getPartialSums(whole, whole.reads.front().scalar, sums)};
    whole.writes = {getPartialSums(whole, whole.writes.front().scalar, sums)};
  }
  Box box = Box::getWhole(whole.extents);
  for (auto [index, axis] : llvm::enumerate(chain.shared[nest])) {
    box.starts[axis] = task.starts[getAxis(index)];
    box.sizes[axis] = task.sizes[getAxis(index)];
  }
  Problem part = whole.slice(box);
  for (auto [operand, original] :
       llvm::zip(part.getOperands(), whole.getOperands())) {
    const Problem *writer =
        llvm::find_if(chain.nests, [buffer = operand->buffer](auto &other) {
          return other.writes.front().buffer == buffer;
        });
    operand->isCached |=
        operand != &part.writes.front() && writer != chain.nests.end();
    // A task's part of a temporary starts with the first element that the task
    // writes. A read may start later, as three of the bytes in a word do.
    if (!llvm::is_contained(chain.temporaries, operand->buffer))
      continue;
    const Operand &write = writer->writes.front();
    int64_t depth = operand->getElementBytes() / write.getElementBytes();
    *operand = {operand->scalar, buffers(operand->buffer),
                original->offset - write.offset / depth, operand->strides,
                /*isCached=*/true};
  }
  return part;
}

ChainStep::ChainStep(const Kernel &chain, size_t nest, const Box &anyTask)
    // Scratch memory does not exist while planning, so a scalar stands for it.
    : problem(sliceNest(
          chain, nest, anyTask,
          [&](Value) { return chain.nests[nest].writes.front().scalar; })),
      merges(problem.mergeAxes()) {}
