//===- Chain.cpp - Running problems block by block ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Chain.h"
#include "Kernel.h"
#include "Schedule.h"
#include "Support/Strides.h"
#include "Tasks.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

Shape Chain::getExtents() const {
  return steps.front().problem.getExtents(shared.front());
}

std::optional<size_t> Chain::findWriter(Value buffer) const {
  for (auto [index, step] : llvm::enumerate(steps))
    if (step.problem.writes.front().buffer == buffer)
      return index;
  return std::nullopt;
}

void Chain::keepAxes(size_t count) {
  for (Axes &axes : shared)
    axes.truncate(std::min(count, axes.size()));
}

/// How many of the axes lead the operand's dense order.
static size_t countLeading(const Problem &problem, const Operand &operand,
                           ArrayRef<Axis> axes) {
  Axes order = operand.getDenseOrder(problem.extents).value_or(Axes());
  return std::mismatch(axes.begin(), axes.end(), order.begin(), order.end())
             .first -
         axes.begin();
}

/// Finds the shared axes of the next problem from one buffer that it reads. It
/// splits axes on both sides until they match.
void Chain::adopt(Problem &next, const Operand &read, size_t writer) {
  const Problem &producer = steps[writer].problem;
  Shape source = producer.getExtents(
      producer.writes.front().getDenseOrder(producer.extents).value_or(Axes()));
  Axes order = read.getDenseOrder(next.extents).value_or(Axes());
  Shape target = next.getExtents(order);
  size_t count = shared.front().size();
  ExtentPool &pool = next.getPool();
  source.push_back(pool.product(ArrayRef(source).drop_front(count)));
  source.erase(source.begin() + count, source.end() - 1);

  std::optional<Refinement> common = Refinement::find(source, target);
  // What lies within the shared axes need not be split alike.
  for (; !common && !target.empty() && count > 0;
       common = Refinement::find(source, target)) {
    source[count - 1] = source[count - 1] * source.pop_back_val();
    keepAxes(--count);
  }
  if (!common || count == 0)
    return keepAxes(0);
  for (auto [step, axes] : llvm::zip(steps, shared))
    axes = step.problem.refine(axes, common->sourceGroups, common->factors);
  Axes own = next.refine(order, common->targetGroups, common->factors);
  shared.push_back(own);
  keepAxes(std::min<size_t>(shared.front().size(),
                            llvm::find_if(own, [&](Axis axis) {
                              return next.isSummed[axis];
                            }) - own.begin()));
}

bool Chain::append(Step next) {
  Problem &problem = next.problem;
  if (problem.writes.size() != 1)
    return false;
  for (const Step &step : steps) {
    for (Value buffer : step.problem.getBuffers())
      if (!areDistinct(buffer, problem.writes.front().buffer))
        return false;
    for (const auto &[name, table] : problem.tables)
      if (!areDistinct(table.buffer, step.problem.writes.front().buffer))
        return false;
  }

  // A task may read only the slab of each buffer that it has written itself.
  for (const Operand *read : problem.getOperands()) {
    std::optional<size_t> writer = findWriter(read->buffer);
    if (!writer) {
      if (!llvm::all_of(steps, [&](const Step &step) {
            return areDistinct(read->buffer,
                               step.problem.writes.front().buffer);
          }))
        return false;
      continue;
    }
    const Problem &producer = steps[*writer].problem;
    const Operand &write = producer.writes.front();
    keepAxes(countLeading(producer, write, shared[*writer]));
    if (shared.size() == steps.size() && !shared.front().empty())
      adopt(problem, *read, *writer);
    if (shared.size() == steps.size() || read->offset != write.offset)
      return false;
    keepAxes(countLeading(problem, *read, shared.back()));
    for (auto [written, taken] : llvm::zip(shared[*writer], shared.back()))
      if (!problem.getPool().provesEqual(write.strides[written],
                                         read->strides[taken]))
        return false;
  }
  steps.push_back(std::move(next));
  return shared.size() == steps.size() && !shared.front().empty();
}

Extent Chain::getSlabBytes() const {
  Extent bytes = steps.front().problem.getPool().constant(0);
  for (auto [step, axes] : llvm::zip(llvm::drop_end(steps), shared)) {
    Extent slab =
        bytes.getPool().constant(step.problem.writes.front().getElementBytes());
    for (Axis axis : step.problem.getParallelAxes())
      if (!llvm::is_contained(axes, axis))
        slab = slab * step.problem.extents[axis];
    bytes = bytes + slab;
  }
  return bytes;
}

static int64_t getBudget(const Target &target) {
  return target.level2Bytes / 4;
}

Shape Chain::getBounds(const Target &target) const {
  Shape bounds = getExtents();
  Extent bytes = maxOf(getSlabBytes(), 1);
  for (Extent &bound : llvm::reverse(bounds)) {
    Extent extent = std::exchange(
        bound, maxOf(bytes.getPool().constant(getBudget(target)) / bytes, 1));
    bytes = bytes * maxOf(extent, 1);
  }
  return bounds;
}

bool Chain::isWorthwhile(const Target &target, int64_t threads) const {
  Shape bounds = getBounds(target);
  double indices = 1, indicesInTask = 1, repeated = 0;
  for (auto [extent, bound] : llvm::zip(getExtents(), bounds)) {
    indices *= static_cast<double>(extent.estimate());
    indicesInTask *=
        static_cast<double>(std::min(extent.estimate(), bound.estimate()));
  }
  // Every task reads again, and may pack again, what it shares with others.
  for (auto [step, axes] : llvm::zip(steps, shared)) {
    Sizes extents = step.problem.getEstimates(), sizes = extents;
    for (auto [axis, bound] : llvm::zip(axes, bounds))
      sizes[axis] = std::min(sizes[axis], bound.estimate());
    for (const Operand *operand : step.problem.getOperands())
      if (llvm::any_of(axes, [&](Axis axis) {
            return sizes[axis] < extents[axis] && !operand->dependsOn(axis);
          }))
        repeated += operand->getFootprint(sizes);
  }
  constexpr double kMinIndicesPerThread = 8;
  auto slab = static_cast<double>(getSlabBytes().estimate());
  return slab <= static_cast<double>(getBudget(target)) &&
         repeated <= slab * indicesInTask &&
         indices >= kMinIndicesPerThread * static_cast<double>(threads);
}

Chain Chain::find(ArrayRef<Step> steps, const Target &target, int64_t threads) {
  constexpr size_t kMaxSteps = 12;
  Chain chain;
  chain.steps = {steps.front()};
  const Problem &first = steps.front().problem;
  chain.shared = {
      first.writes.front().getDenseOrder(first.extents).value_or(Axes())};
  if (first.writes.size() != 1)
    return chain;
  for (const Step &step : steps.take_front(kMaxSteps).drop_front()) {
    Chain longer = chain;
    if (!longer.append(step) || !longer.isWorthwhile(target, threads))
      break;
    chain = std::move(longer);
  }
  return chain;
}

SmallVector<std::string> Chain::emit(KernelBuilder &builder) const {
  // Blocks of this many rows suit most tiles and all vectors.
  constexpr int64_t kRoundSize = 48, kLeastGrain = 8;
  Shape extents = getExtents(), bounds = getBounds(builder.getTarget());
  Schedule schedule;
  schedule.order = llvm::to_vector(llvm::seq<Axis>(extents.size()));
  Cuts cuts;
  for (auto [axis, extent, bound] : llvm::enumerate(extents, bounds)) {
    int64_t room = std::min(
        bound.estimate(), extent.estimate() / builder.getThreads().estimate());
    int64_t grain = axis + 1 < extents.size() ? 1
                    : room >= 8 * kRoundSize  ? kRoundSize
                    : room >= 2 * kLeastGrain ? kLeastGrain
                                              : 1;
    schedule.grains.push_back(grain);
    cuts.push_back(cutAxis(builder, extent, builder.let(bound, 1), grain));
  }
  schedule.spareAxes = schedule.order;
  for (const Step &step : steps) {
    const Problem &problem = step.problem;
    schedule.cycles += getVolume(problem.getEstimates(), problem.getAxes()) /
                       static_cast<double>(problem.getMaxLanes(
                           builder.getTarget().vectorBytes));
  }
  Tasks tasks(builder, extents, cuts, schedule, builder.getThreads());

  // A buffer that only the chain uses shrinks to one task's slab.
  DenseMap<Value, Value> slabs;
  for (auto [step, axes] : llvm::zip(llvm::drop_end(steps), shared)) {
    const Operand &write = step.problem.writes.front();
    if (!isPrivateTo(write.buffer, steps) ||
        countLeading(step.problem, write, axes) < axes.size() ||
        llvm::count_if(step.problem.getOperands(), [&](const Operand *operand) {
          return operand->buffer == write.buffer;
        }) > 1)
      continue;
    Extent span = write.strides[axes.back()];
    for (auto [axis, cut] : llvm::zip(axes, tasks.getCuts()))
      span = span + (maxOf(cut.size, 1) - 1) * write.strides[axis];
    slabs[write.buffer] =
        builder.allocateScratch(builder.let(span * write.getElementBytes()));
  }

  SmallVector<std::string> descriptions;
  tasks.forEach([&](const Box &task) {
    for (auto [step, axes] : llvm::zip(steps, shared)) {
      Box box = Box::getWhole(step.problem.extents);
      for (auto [axis, start, size] : llvm::zip(axes, task.starts, task.sizes))
        std::tie(box.starts[axis], box.sizes[axis]) = std::pair(start, size);
      Problem part = step.problem.slice(box);
      for (Operand *operand : part.getOperands()) {
        operand->isCached =
            findWriter(operand->buffer) && operand != &part.writes.front();
        if (Value slab = slabs.lookup(operand->buffer))
          *operand = {operand->scalar, slab, builder.constant(0),
                      operand->strides, /*isCached=*/true};
      }
      part.mergeAxes();
      builder.withTemporaryScratch([&] {
        descriptions.push_back(
            emitProblem(builder, part, builder.constant(1)).description);
      });
    }
  });
  return descriptions;
}
