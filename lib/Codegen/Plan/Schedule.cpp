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
  fields.mapAxisGroups("square", squareGroups);
  fields.mapNumber("threads", threads, {0, kMaxThreads}, 1);
  fields.mapNumber("points_per_thread", pointsPerThread, {1, kWhole});
  fields.mapNumber("points_per_extra_thread", pointsPerExtraThread,
                   {0, kWhole});
  fields.mapNumber("runs_per_thread", runsPerThread, {1, kMaxRuns});
}

/// The first of some axes that is in a group, or `kNoAxis`.
static Axis findFirstOf(ArrayRef<Axis> axes, ArrayRef<Axis> group) {
  const Axis *found = llvm::find_if(
      axes, [&](Axis axis) { return llvm::is_contained(group, axis); });
  return found == axes.end() ? kNoAxis : *found;
}

bool Schedule::check(const Shape &extents, const Axes &cuttable,
                     Checker &checker) {
  order = arrange(cuttable, order);
  auto hasSpareAxis = [&](const Axes &group) {
    return findFirstOf(spareAxes, group) != kNoAxis;
  };
  return checker.within("tasks", [&] {
    checker.require(
        squareGroups.empty() ||
            (squareGroups.size() == 2 &&
             llvm::all_of(squareGroups, hasSpareAxis) &&
             findFirstOf(squareGroups[0], squareGroups[1]) == kNoAxis),
        "square", "must hold two disjoint lists, each with a spare loop");
    for (auto [axis, extent] : llvm::enumerate(extents))
      if (!llvm::is_contained(cuttable, axis))
        checker.require(bounds[axis] >= extent.getConstant().value_or(kWhole) &&
                            !llvm::is_contained(spareAxes, axis),
                        "bounds",
                        "and 'spare' must leave loop " + Twine(getLoop(axis)) +
                            " whole");
  });
}

Extent Schedule::countThreads(ExtentNamer &names, Shape extents,
                              Extent maxThreads) const {
  extents[uncountedAxis] = names.constant(1);
  Extent points = maxThreads.getPool().product(extents);
  Extent repaid = points / pointsPerThread;
  if (pointsPerExtraThread)
    repaid = select(lt(repaid, 2), 1,
                    (points - 2 * pointsPerThread) / pointsPerExtraThread + 2);
  return names.let(minOf(maxThreads, maxOf(repaid, 1)), 1);
}

Cut codegen::cutInto(ExtentNamer &names, Extent extent, Extent count,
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

/// The pieces, at least `pieces`, that an axis needs so that the threads are
/// about equally busy, if the other axes make `others` tasks of each piece.
static Extent countEvenPieces(ExtentNamer &names, Extent pieces, Extent others,
                              Extent threads) {
  // With this many pieces, one more or fewer changes the load by an eighth.
  constexpr int64_t kFinePieces = 8;
  // Threads may be idle for one part in `kParts` of their time for each of
  // them, up to `kMaxIdleParts`. With many, evening them out takes tasks so
  // small that it costs more than it gains.
  constexpr int64_t kParts = 32, kMaxIdleParts = 6;
  Extent busyParts =
      names.let(names.constant(kParts) - minOf(threads, kMaxIdleParts));
  auto fill = [&](Extent rounds) {
    return names.let(maxOf(rounds * threads / others, pieces));
  };

  // A multiple of the threads is always even, and fine pieces nearly so.
  Extent wanted = names.let(roundUp(pieces, threads));
  if (!le(threads, kFinePieces).is(1))
    wanted = names.let(
        minOf(wanted, fill(names.let(ceilDiv(
                          maxOf(pieces, kFinePieces) * others, threads)))));
  // It is better if one task for each thread, or else two, are even enough.
  for (int64_t rounds = le(threads, 2).is(1) ? 1 : 2; rounds > 0; --rounds) {
    Extent fewer = fill(names.constant(rounds)),
           tasks = names.let(fewer * others);
    Extent isEven = le(roundUp(tasks, threads) * busyParts, tasks * kParts);
    wanted = names.let(select(isEven, fewer, wanted));
  }
  return wanted;
}

Extent Partition::countTasks(ExtentNamer &names, Axis omitted) const {
  Extent total = names.constant(1);
  for (auto [axis, cut] : llvm::enumerate(cuts))
    if (axis != omitted)
      total = total * cut.count;
  return names.let(total);
}

void Partition::cutAcross(ExtentNamer &names, const Schedule &schedule,
                          Axis axis, Extent threads) {
  // Square tasks for 256 threads take this many cuts of each side.
  constexpr int64_t kMaxFactor = 16;
  bool isInFirst = llvm::is_contained(schedule.squareGroups.front(), axis);
  const Axes &own = schedule.squareGroups[!isInFirst],
             &other = schedule.squareGroups[isInFirst];
  auto getSide = [&](const Axes &group) {
    Extent side = names.constant(1);
    for (Axis member : group)
      side = names.let(side * cuts[member].size);
    return side;
  };
  // The factor is the power of two that is nearest to the root of `missing`
  // times the ratio of the sides, and leaves `axis` at least a cut in two.
  Extent missing = names.let(threads / maxOf(countTasks(names), 1));
  Extent ownSide = getSide(own),
         limit = names.let(getSide(other) * missing * 2);
  Extent factor = names.constant(1);
  for (int64_t tried = 2; tried <= kMaxFactor; tried *= 2)
    factor = names.let(
        select(le(ownSide * (tried * tried), limit) & ge(missing, 2 * tried),
               tried, factor));
  Axis across = findFirstOf(schedule.spareAxes, other);
  if (!le(extents[across], schedule.grains[across]).is(1))
    cuts[across] =
        cutInto(names, extents[across], names.let(cuts[across].count * factor),
                schedule.grains[across]);
}

Partition::Partition(ExtentNamer &names, const Shape &extents,
                     const Schedule &schedule, ArrayRef<Extent> bounds)
    : extents(extents) {
  for (auto [axis, extent] : llvm::enumerate(extents))
    cuts.push_back(cutAxis(
        names, extent,
        bounds.empty() ? names.constant(schedule.bounds[axis]) : bounds[axis],
        schedule.grains[axis]));
  maxThreads = schedule.getMaxThreads(names);
  Extent threads = schedule.countThreads(names, extents, maxThreads);

  Axes squareAxes;
  for (const Axes &group : schedule.squareGroups)
    llvm::append_range(squareAxes, group);
  for (Axis axis : schedule.spareAxes) {
    if (threads.is(1))
      break;
    if (axis == findFirstOf(schedule.spareAxes, squareAxes))
      cutAcross(names, schedule, axis, threads);
    if (le(extents[axis], schedule.grains[axis]).is(1))
      continue;
    Extent others = names.let(maxOf(countTasks(names, axis), 1), 1);
    cuts[axis] =
        cutInto(names, extents[axis],
                countEvenPieces(names, cuts[axis].count, others, threads),
                schedule.grains[axis]);
  }
  numTasks = countTasks(names);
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
