//===- ScheduleSearch.h - Choosing blocks and tasks -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_SEARCH_SCHEDULESEARCH_H
#define EINC_LIB_CODEGEN_SEARCH_SCHEDULESEARCH_H

#include "Plan/Schedule.h"
#include "Search/SearchOptions.h"

namespace mlir::ein::codegen {

/// How many of the threads repay the time that it takes to wake them.
int64_t getUsefulThreads(double cycles, int64_t threads,
                         const Machine &machine);

/// The likely extents, with room for dynamic ones to turn out larger.
AxisSizes getRoomyExtents(const Problem &problem);

/// Doubles the bounds of some axes, one at a time, while that lowers the cost.
/// An axis with a dynamic extent may grow beyond its likely value. An infinite
/// cost forbids the bounds.
void growBounds(
    const Problem &problem, AxisSizes &bounds, const AxisSizes &grains,
    ArrayRef<Axis> axes,
    function_ref<double(const AxisSizes &extents, const AxisSizes &bounds)>
        getCost);

/// Cuts a schedule's tasks so that they keep all threads busy. If the extents
/// or threads are dynamic, it lists the axes that the run should cut instead.
///
/// `cycles` is the time on one thread as the schedule stands, and `getCycles`
/// gives that time for tasks of other sizes. Returns the busiest thread's time.
double balanceTasks(const Problem &problem, Schedule &schedule, double cycles,
                    const SearchOptions &options,
                    function_ref<double(const AxisSizes &)> getCycles);

/// Sets the threads and runs of a schedule whose work takes so many cycles on
/// one thread. `getTasks` cuts the extents as the schedule then says.
void chooseThreads(Schedule &schedule, const Shape &extents, double cycles,
                   const SearchOptions &options,
                   function_ref<Partition(ExtentNamer &)> getTasks);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_SEARCH_SCHEDULESEARCH_H
