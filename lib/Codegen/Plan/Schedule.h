//===- Schedule.h - How threads share a loop nest ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PLAN_SCHEDULE_H
#define EINC_LIB_CODEGEN_PLAN_SCHEDULE_H

#include "Plan/ExtentNamer.h"
#include "Plan/Fields.h"

namespace mlir::ein::codegen {

/// Cuts the loops of a nest into tasks. Threads take runs of successive tasks.
struct Schedule {
  /// The most indices that a task holds of each axis.
  AxisSizes bounds;
  /// What the size of a task or block is a multiple of on each axis, unless it
  /// is the last one.
  AxisSizes grains;
  /// The order in which tasks follow each other, outermost axis first.
  Axes order;
  /// The axes to cut further at run time, best first, if the number of tasks
  /// would leave threads idle.
  Axes spareAxes;
  /// This is empty, or holds two groups of axes, as a product's rows and
  /// columns. The run cuts a spare axis of each, so that a task holds about as
  /// many indices of one group as of the other.
  SmallVector<Axes, 2> squareGroups;
  /// The most threads to use, or 0 for as many as the run offers.
  int64_t threads = 1;
  /// The nest gets at most one thread for each `pointsPerThread` iterations.
  int64_t pointsPerThread = 1;
  /// Unless it is 0, this takes its place for each thread after the second.
  int64_t pointsPerExtraThread = 0;
  /// With more than one run for each thread, threads claim runs as they go.
  int64_t runsPerThread = 1;
  /// An axis that does not count towards the iterations, since it only numbers
  /// the pieces of another. This is derived, and is no field of a plan.
  Axis uncountedAxis = kNoAxis;

  void mapFields(Fields &fields);
  /// Checks that only the given axes are cut, and completes `order` with them.
  bool check(const Shape &extents, const Axes &cuttable, Checker &checker);

  /// The most threads that the schedule allows in this run.
  Extent getMaxThreads(ExtentNamer &names) const {
    return threads ? names.constant(threads) : names.askForThreads();
  }
  /// How many of `maxThreads` a nest with these extents repays.
  Extent countThreads(ExtentNamer &names, Shape extents,
                      Extent maxThreads) const;
};

/// The pieces into which an axis is cut. The last may be smaller.
struct Cut {
  Extent size, count;
};
using Cuts = SmallVector<Cut>;

/// The likely size of each cut's pieces, which is at least 1.
inline AxisSizes getLikelySizes(const Cuts &cuts) {
  return llvm::map_to_vector(cuts, [](const Cut &cut) {
    return std::max<int64_t>(cut.size.estimate(), 1);
  });
}

/// Cuts an axis into at most `count` pieces, whose size is a multiple of
/// `grain`.
Cut cutInto(ExtentNamer &names, Extent extent, Extent count, int64_t grain);

/// Cuts an axis into the fewest pieces of about equal size within `bound`. That
/// size is then rounded up to a multiple of `grain`.
Cut cutAxis(ExtentNamer &names, Extent extent, ExtentOrInt bound,
            int64_t grain);

/// Narrows a box to the piece of an axis with some index.
Box getPiece(ExtentNamer &names, Box box, Axis axis, const Cut &cut,
             Extent index);

/// Narrows a box to a piece of unknown index on each axis. Whatever is known
/// of the result's sizes holds for every piece.
Box getAnyPiece(ExtentNamer &names, Box box, const Cuts &cuts);

/// The tasks into which a schedule cuts some extents.
struct Partition {
  /// `bounds` replace the schedule's, if they are given.
  Partition(ExtentNamer &names, const Shape &extents, const Schedule &schedule,
            ArrayRef<Extent> bounds = {});

  Box getAnyTask(ExtentNamer &names) const {
    return getAnyPiece(names, Box::getWhole(extents), cuts);
  }

  Shape extents;
  Cuts cuts;
  Extent numTasks;
  /// The threads that the schedule allows, and those that have a task.
  Extent maxThreads, busyThreads;

private:
  /// The product of the numbers of pieces of all axes but one.
  Extent countTasks(ExtentNamer &names, Axis omitted = kNoAxis) const;
  /// Cuts the group that `axis` is not in, and leaves `axis` the other threads.
  void cutAcross(ExtentNamer &names, const Schedule &schedule, Axis axis,
                 Extent threads);
};

/// The static extents of a problem, and `kWhole` for the others.
AxisSizes getLimits(const Problem &problem);

/// Each size, but at most its bound.
AxisSizes clamp(const AxisSizes &sizes, const AxisSizes &bounds);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PLAN_SCHEDULE_H
