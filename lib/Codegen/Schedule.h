//===- Schedule.h - Cutting a problem into tasks --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_SCHEDULE_H
#define EINC_LIB_CODEGEN_SCHEDULE_H

#include "Problem.h"

namespace mlir::ein::codegen {

/// A bound that leaves an axis in one piece.
constexpr int64_t kWhole = 1LL << 60;

/// Cuts a box into tasks. Threads take runs of successive tasks.
struct Schedule {
  /// The most that a task holds of each axis.
  Sizes bounds;
  /// What a piece's size is a multiple of, unless it is the last.
  Sizes grains;
  /// The axes that tasks cut, outermost first.
  Axes order;
  /// Where to cut further, best first, if the tasks would leave threads idle.
  Axes spareAxes;
  /// Estimated time for the whole box on one thread.
  double cycles = 0;
};

/// Less work than this does not repay waking a thread.
constexpr double kMinCyclesPerThread = 20'000;

/// How many threads repay the time that it takes to start them.
int64_t getUsefulThreads(double cycles, int64_t threads);

/// Long work comes in several runs for each thread, so that a core that is slow
/// or busy with something else leaves some of its share to the others.
int64_t getRunsPerThread(double cycles, int64_t threads);

/// The static extents, and `kWhole` for the others.
Sizes getLimits(const Problem &problem);
/// The estimates, with room for dynamic extents to turn out larger.
Sizes getRoomyExtents(const Problem &problem);

/// Doubles bounds on some axes while that lowers the cost. An axis with a
/// dynamic extent may grow beyond its estimate. An infinite cost forbids.
void growBounds(
    const Problem &problem, Sizes &bounds, const Sizes &grains,
    ArrayRef<Axis> axes,
    function_ref<double(const Sizes &extents, const Sizes &bounds)> getCost);

/// Sets the schedule's spare axes, and if nothing is left to the run, cuts the
/// tasks there. `getCycles` is the time on one thread for tasks of some sizes.
/// Returns the time that the busiest thread takes.
double planThreads(const Problem &problem, Schedule &schedule,
                   ArrayRef<Axis> axes, Extent threads,
                   function_ref<double(const Sizes &)> getCycles);

/// Each size, but at most its bound.
Sizes clamp(const Sizes &sizes, const Sizes &bounds);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_SCHEDULE_H
