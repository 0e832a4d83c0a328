//===- Tasks.cpp - Loops over tasks, blocks and steps ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tasks.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

static Cut cutInto(KernelBuilder &builder, Extent extent, Extent count,
                   int64_t grain) {
  Extent size = builder.let(
      maxOf(roundUp(ceilDiv(extent, maxOf(count, 1)), grain), grain), 1);
  return {size, builder.let(ceilDiv(extent, size))};
}

Cut codegen::cutAxis(KernelBuilder &builder, Extent extent, ExtentOrInt bound,
                     int64_t grain) {
  Extent limit = bound.in(extent.getPool());
  if (limit.is(kWhole) || le(extent, limit).is(1))
    return {extent, builder.constant(1)};
  if (limit.is(grain))
    return {limit, builder.let(ceilDiv(extent, limit))};
  return cutInto(builder, extent, ceilDiv(extent, limit), grain);
}

Cuts codegen::cutAxes(KernelBuilder &builder, const Shape &extents,
                      const Sizes &bounds, const Sizes &grains) {
  Cuts cuts;
  for (auto [extent, bound, grain] : llvm::zip(extents, bounds, grains))
    cuts.push_back(cutAxis(builder, extent, bound, grain));
  return cuts;
}

/// Narrows a box to one piece of an axis.
static Box getPiece(KernelBuilder &builder, Box box, Axis axis, const Cut &cut,
                    Extent index) {
  if (cut.count.is(1))
    return box;
  Extent extent = box.sizes[axis], start = index * cut.size;
  Sizes values;
  if (std::optional<int64_t> size = cut.size.getConstant())
    for (int64_t whole : builder.getValues(extent))
      for (int64_t value : {std::min(whole, *size), whole % *size})
        if (value > 0 && !llvm::is_contained(values, value))
          values.push_back(value);

  box.starts[axis] = box.starts[axis] + start;
  if (values.size() == 1) {
    box.sizes[axis] = builder.constant(values.front());
  } else {
    box.sizes[axis] =
        builder.let(minOf(cut.size, extent - start),
                    values.empty() ? 0 : *llvm::min_element(values));
    if (!values.empty())
      builder.setValues(box.sizes[axis], values);
  }
  return box;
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

Tasks::Tasks(KernelBuilder &builder, const Shape &extents, Cuts cuts,
             const Schedule &schedule, Extent threads)
    : builder(builder), extents(extents), cuts(std::move(cuts)),
      schedule(schedule) {
  Extent points = builder.constant(1);
  double likelyPoints = 1;
  for (Extent extent : extents) {
    points = points * extent;
    likelyPoints *=
        static_cast<double>(std::max<int64_t>(extent.estimate(), 1));
  }
  double pointsPerThread = likelyPoints * kMinCyclesPerThread / schedule.cycles;
  this->threads = builder.let(
      minOf(threads, maxOf(points / static_cast<int64_t>(
                                        std::clamp(pointsPerThread, 1.0, 1e15)),
                           1)),
      1);
  if (!this->threads.is(1))
    for (Axis axis : schedule.spareAxes)
      balance(axis);
}

Extent Tasks::count() const {
  Extent total = builder.constant(1);
  for (Axis axis : schedule.order)
    total = total * cuts[axis].count;
  return builder.let(total);
}

void Tasks::balance(Axis axis) {
  auto isEven = [&](Extent tasks) {
    return le(roundUp(tasks, threads) * 15, tasks * 16);
  };
  Extent total = count(), pieces = cuts[axis].count;
  Extent factor = builder.let(ceilDiv(threads, maxOf(total, 1)));
  Extent wanted =
      select(isEven(total * factor), pieces * factor, roundUp(pieces, threads));
  cuts[axis] = cutInto(builder, extents[axis], builder.let(wanted),
                       schedule.grains[axis]);
}

void Tasks::forEach(function_ref<void(const Box &)> body) {
  Extent total = count();
  Extent parts = builder.let(maxOf(minOf(threads, total), 1), 1);
  if (parts.is(1))
    return forEachBlock(builder, Box::getWhole(extents), cuts, schedule.order,
                        body);

  Extent part = builder.divide(parts);
  int64_t runs = getRunsPerThread(schedule.cycles, parts.estimate());
  if (runs == 1 || parts == total)
    return forEachInRun(part, parts, total, body);
  // While threads keep pace, each of them stays in one stretch of memory.
  builder.claimEach(parts * runs, [&](Extent claim) {
    Extent round = builder.let(claim / parts);
    forEachInRun(builder.let((claim - round * parts) * runs + round),
                 parts * runs, total, body);
  });
}

void Tasks::forEachInRun(Extent run, Extent runs, Extent total,
                         function_ref<void(const Box &)> body) {
  Extent first = builder.let(ceilDiv(run * total, runs));
  Extent trips = runs == total ? builder.constant(1)
                               : ceilDiv((run + 1) * total, runs) - first;
  builder.loop(trips, [&](Extent trip) {
    Box box = Box::getWhole(extents);
    Extent rest = first + trip;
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
