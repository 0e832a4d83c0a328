//===- Schedule.cpp - How threads share a loop nest -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Plan/Schedule.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

void Schedule::mapFields(Fields &fields) {
  // The limits only keep the arithmetic on these numbers from overflowing.
  constexpr int64_t kMaxThreads = 1 << 16, kMaxRuns = 1 << 10;
  fields.mapSizes("bounds", bounds, kWhole);
  fields.mapSizes("grains", grains, 1);
  fields.mapAxes("order", order);
  fields.mapAxes("spare", spareAxes);
  fields.mapNumber("threads", threads, {0, kMaxThreads}, 1);
  fields.mapNumber("points_per_thread", pointsPerThread, {1, kWhole});
  fields.mapNumber("runs_per_thread", runsPerThread, {1, kMaxRuns});
}

bool Schedule::check(const Shape &extents, const Axes &cuttable,
                     Checker &checker) {
  order = arrange(cuttable, order);
  return checker.within("tasks", [&] {
    for (auto [axis, extent] : llvm::enumerate(extents))
      if (!llvm::is_contained(cuttable, axis))
        checker.require(bounds[axis] >= extent.getConstant().value_or(kWhole) &&
                            !llvm::is_contained(spareAxes, axis),
                        "bounds",
                        "and 'spare' must leave loop " + Twine(getLoop(axis)) +
                            " whole");
  });
}

static Cut cutInto(ExtentNamer &names, Extent extent, Extent count,
                   int64_t grain) {
  Extent size = names.let(
      maxOf(roundUp(ceilDiv(extent, maxOf(count, 1)), grain), grain), 1);
  return {size, names.let(ceilDiv(extent, size))};
}

Cut codegen::cutAxis(ExtentNamer &names, Extent extent, ExtentOrInt bound,
                     int64_t grain) {
  Extent limit = bound.in(extent.getPool());
  if (limit.getConstant() >= kWhole || le(extent, limit).is(1) ||
      le(extent, grain).is(1))
    return {extent, names.constant(1)};
  if (limit.is(grain))
    return {limit, names.let(ceilDiv(extent, limit))};
  return cutInto(names, extent, ceilDiv(extent, limit), grain);
}

Box codegen::getPiece(ExtentNamer &names, Box box, Axis axis, const Cut &cut,
                      Extent index) {
  if (cut.count.is(1))
    return box;
  // Where the sizes are static, a piece is either full or the one remainder.
  // Knowing both lets an emitter generate only the edge tiles that can occur.
  Extent extent = box.sizes[axis], start = index * cut.size;
  AxisSizes values;
  if (std::optional<int64_t> size = cut.size.getConstant())
    for (int64_t whole : names.getValues(extent))
      for (int64_t value : {std::min(whole, *size), whole % *size})
        if (value > 0 && !llvm::is_contained(values, value))
          values.push_back(value);
  box.starts[axis] = box.starts[axis] + start;
  if (values.size() == 1) {
    box.sizes[axis] = names.constant(values.front());
  } else {
    box.sizes[axis] =
        names.let(minOf(cut.size, extent - start),
                  values.empty() ? 0 : *llvm::min_element(values));
    if (!values.empty())
      names.setValues(box.sizes[axis], values);
  }
  return box;
}

Box codegen::getAnyPiece(ExtentNamer &names, Box box, const Cuts &cuts) {
  for (auto [axis, cut] : llvm::enumerate(cuts))
    box = getPiece(names, std::move(box), axis, cut,
                   cut.size.getPool().symbol({0, INT64_MAX}, /*hint=*/0));
  return box;
}

Partition::Partition(ExtentNamer &names, const Shape &extents,
                     const Schedule &schedule, ArrayRef<Extent> bounds)
    : extents(extents) {
  for (auto [axis, extent] : llvm::enumerate(extents))
    cuts.push_back(cutAxis(
        names, extent,
        bounds.empty() ? names.constant(schedule.bounds[axis]) : bounds[axis],
        schedule.grains[axis]));
  auto countTasks = [&] {
    Extent total = names.constant(1);
    for (const Cut &cut : cuts)
      total = total * cut.count;
    return names.let(total);
  };

  maxThreads = schedule.threads ? names.constant(schedule.threads)
                                : names.askForThreads();
  Extent points = maxThreads.getPool().product(extents);
  Extent threads = names.let(
      minOf(maxThreads, maxOf(points / schedule.pointsPerThread, 1)), 1);
  for (Axis axis : schedule.spareAxes) {
    if (threads.is(1) || le(extents[axis], schedule.grains[axis]).is(1))
      continue;
    // The axis gets just enough pieces for each thread to have a task, if the
    // threads are then idle for at most a sixteenth of their time. Otherwise
    // it gets a multiple of their number.
    Extent total = countTasks(), pieces = cuts[axis].count;
    Extent factor = names.let(ceilDiv(threads, maxOf(total, 1)));
    Extent isEven =
        le(roundUp(total * factor, threads) * 15, total * factor * 16);
    Extent wanted = select(isEven, pieces * factor, roundUp(pieces, threads));
    cuts[axis] =
        cutInto(names, extents[axis], names.let(wanted), schedule.grains[axis]);
  }
  numTasks = countTasks();
  busyThreads = names.let(maxOf(minOf(threads, numTasks), 1), 1);
}

AxisSizes codegen::getLimits(const Problem &problem) {
  return llvm::map_to_vector(problem.extents, [](Extent extent) {
    return extent.getConstant().value_or(kWhole);
  });
}

AxisSizes codegen::clamp(const AxisSizes &sizes, const AxisSizes &bounds) {
  AxisSizes result = sizes;
  for (auto [size, bound] : llvm::zip(result, bounds))
    size = std::min(size, bound);
  return result;
}
