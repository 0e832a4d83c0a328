//===- Schedule.cpp - Cutting a problem into blocks and sharing them among
// threads ===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Schedule.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// Less work than this does not repay waking a thread.
constexpr double kMinCyclesPerThread = 20'000;

Sizes codegen::clamp(const Sizes &sizes, const Sizes &bounds) {
  Sizes result = sizes;
  for (auto [size, bound] : llvm::zip(result, bounds))
    size = std::min(size, bound);
  return result;
}

int64_t codegen::getUsefulThreads(double cycles, int64_t threads) {
  return static_cast<int64_t>(std::clamp(cycles / kMinCyclesPerThread, 1.0,
                                         static_cast<double>(threads)));
}

//===----------------------------------------------------------------------===//
// Planning
//===----------------------------------------------------------------------===//

/// The size of the pieces, if an extent is cut into at most `count`.
static int64_t getPieceSize(int64_t extent, int64_t count, int64_t grain) {
  return std::min(extent, roundUp(ceilDiv(extent, count), grain));
}

void codegen::growBounds(
    const Problem &problem, Sizes &bounds, const Sizes &grains,
    ArrayRef<Axis> axes,
    function_ref<double(const Sizes &, const Sizes &)> getCost) {
  auto grow = [&](const Sizes &extents) {
    for (double cost = getCost(extents, bounds);;) {
      Sizes best;
      double bestCost = cost * 0.997;
      for (Axis axis : axes) {
        int64_t count = ceilDiv(extents[axis], bounds[axis]);
        if (count <= 1)
          continue;
        Sizes grown = bounds;
        grown[axis] =
            getPieceSize(extents[axis], ceilDiv(count, 2), grains[axis]);
        if (!problem.extents[axis].getConstant())
          grown[axis] = roundUp(grown[axis], grains[axis]);
        if (double grownCost = getCost(extents, grown); grownCost < bestCost)
          std::tie(best, bestCost) = std::pair(grown, grownCost);
      }
      if (best.empty())
        return;
      std::tie(bounds, cost) = std::pair(best, bestCost);
    }
  };
  Sizes extents = problem.getEstimates();
  grow(extents);

  // What is left of the caches serves extents that turn out larger.
  constexpr int64_t kHeadroom = 8;
  Sizes larger = extents;
  for (Axis axis : axes)
    if (!problem.extents[axis].getConstant())
      larger[axis] *= kHeadroom;
  if (larger != extents)
    grow(larger);
}

/// The share of all work that the busiest thread does.
static double getBusiestShare(const Sizes &extents, const Sizes &sizes,
                              ArrayRef<Axis> order, int64_t threads) {
  double tasks = 1;
  for (Axis axis : order)
    tasks *= static_cast<double>(ceilDiv(extents[axis], sizes[axis]));
  // The first tasks are the largest, so they make the longest run.
  double left = std::ceil(tasks / static_cast<double>(threads)), share = 0,
         scale = 1;
  for (Axis axis : order) {
    tasks /= static_cast<double>(ceilDiv(extents[axis], sizes[axis]));
    double pieces = std::floor(left / tasks);
    double fraction =
        static_cast<double>(sizes[axis]) / static_cast<double>(extents[axis]);
    share += scale * std::min(1.0, pieces * fraction);
    scale *= std::clamp(1 - pieces * fraction, 0.0, fraction);
    left -= pieces * tasks;
  }
  return order.empty() ? 1 : std::max(share, 1 / static_cast<double>(threads));
}

double codegen::planThreads(const Problem &problem, Schedule &schedule,
                            ArrayRef<Axis> axes, Extent threads,
                            function_ref<double(const Sizes &)> getCycles) {
  if (threads.is(1))
    return schedule.cycles;
  Sizes extents = problem.getEstimates(),
        sizes = clamp(extents, schedule.bounds);
  bool isStatic =
      threads.getConstant() && llvm::all_of(problem.extents, [](Extent extent) {
        return extent.getConstant();
      });
  int64_t count = isStatic
                      ? getUsefulThreads(schedule.cycles, threads.estimate())
                      : threads.estimate();
  if (count == 1)
    return schedule.cycles;
  auto getTime = [&](const Sizes &tried) {
    return getCycles(tried) *
           getBusiestShare(extents, tried, schedule.order, count);
  };
  auto cutBest = [&](Axis axis) {
    std::pair best(getTime(sizes), sizes);
    int64_t pieces = ceilDiv(extents[axis], sizes[axis]);
    for (int64_t wanted :
         {pieces + 1, 2 * pieces, 3 * pieces, 4 * pieces,
          roundUp(pieces, count), roundUp(pieces, count) + count}) {
      Sizes tried = sizes;
      tried[axis] = getPieceSize(extents[axis], wanted, schedule.grains[axis]);
      if (double time = getTime(tried); time < best.first * 0.99)
        best = {time, tried};
    }
    return best;
  };

  if (!isStatic) {
    constexpr size_t kMaxSpareAxes = 3;
    SmallVector<std::pair<double, size_t>> ranked;
    for (auto [index, axis] : llvm::enumerate(axes))
      ranked.emplace_back(cutBest(axis).first, index);
    llvm::sort(ranked);
    for (auto [time, index] : ArrayRef(ranked).take_front(kMaxSpareAxes))
      schedule.spareAxes.push_back(axes[index]);
    return ranked.empty() ? schedule.cycles : ranked.front().first;
  }
  for (bool improved = true; improved;) {
    std::pair best(getTime(sizes), sizes);
    for (Axis axis : axes)
      if (auto tried = cutBest(axis); tried.first < best.first * 0.995)
        best = tried;
    improved = std::exchange(sizes, best.second) != best.second;
  }
  schedule.bounds = sizes;
  return getTime(sizes);
}

//===----------------------------------------------------------------------===//
// Emission
//===----------------------------------------------------------------------===//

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

std::optional<Sizes> codegen::getRemainders(KernelBuilder &builder,
                                            Extent extent, int64_t step) {
  if (llvm::all_of(extent.getPolynomial().getTerms(), [&](const Term &term) {
        return term.coefficient % step == 0;
      }))
    return Sizes();
  Sizes values = builder.getValues(extent), remainders;
  for (int64_t value : values)
    if (value % step != 0 && !llvm::is_contained(remainders, value % step))
      remainders.push_back(value % step);
  return values.empty() ? std::nullopt : std::optional(remainders);
}

KernelBuilder::Values codegen::forEachStep(
    KernelBuilder &builder, Extent extent, int64_t step, ValueRange initial,
    function_ref<KernelBuilder::Values(Extent, Extent, ValueRange)> body,
    int64_t maxUnrolled) {
  Extent trips = builder.let(extent / step);
  KernelBuilder::Values carried = builder.loop(
      trips, initial,
      [&](Extent trip, ValueRange values) {
        return body(trip * step, builder.constant(step), values);
      },
      maxUnrolled);
  std::optional<Sizes> remainders = getRemainders(builder, extent, step);
  if (remainders && remainders->empty())
    return carried;
  Extent rest = extent - trips * step;
  return builder.when(gt(rest, 0), carried, [&] {
    bool isKnown = remainders && remainders->size() == 1;
    return body(trips * step,
                isKnown ? builder.constant(remainders->front())
                        : builder.let(rest, 1),
                carried);
  });
}

void codegen::forEachStep(KernelBuilder &builder, Extent extent, int64_t step,
                          function_ref<void(Extent, Extent)> body,
                          int64_t maxUnrolled) {
  forEachStep(
      builder, extent, step, {},
      [&](Extent start, Extent count, ValueRange) {
        body(start, count);
        return KernelBuilder::Values();
      },
      maxUnrolled);
}

void codegen::forEachRaggedStep(KernelBuilder &builder, Extent extent,
                                int64_t step,
                                function_ref<void(Extent, Extent)> body) {
  bool isEven = getRemainders(builder, extent, step) == Sizes();
  builder.loop(builder.let(ceilDiv(extent, step)), [&](Extent trip) {
    body(trip * step, isEven
                          ? builder.constant(step)
                          : builder.let(minOf(extent - trip * step, step), 1));
  });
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
  Extent first = builder.let(ceilDiv(part * total, parts));
  Extent trips = parts == total ? builder.constant(1)
                                : ceilDiv((part + 1) * total, parts) - first;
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
