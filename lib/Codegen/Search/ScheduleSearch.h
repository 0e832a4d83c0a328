//===- ScheduleSearch.h - Choosing tasks and threads ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_SEARCH_SCHEDULESEARCH_H
#define EINC_LIB_CODEGEN_SEARCH_SCHEDULESEARCH_H

#include "Plan/Schedule.h"
#include "Search/SearchOptions.h"

namespace mlir::ein::codegen {

/// What a nest asks of the machine.
struct Workload {
  /// The time on one thread.
  double cycles;
  /// The bytes that no cache holds.
  double memoryBytes = 0;

  /// How many of some threads make the work faster.
  int64_t countUsefulThreads(const Machine &machine, int64_t threads) const;
  /// The time on some threads, if the busiest would take `busiest` cycles with
  /// a core and the memory to itself.
  double getTime(const Machine &machine, double busiest, int64_t threads) const;
};

/// Cuts a schedule's tasks so that they keep `threads` busy. If the extents or
/// threads are dynamic, it lists the axes that the run should cut instead, with
/// one of each group that the schedule is to keep square.
///
/// `cycles` is the work that those threads share, and `getCycles` gives the
/// time on one thread for tasks of any sizes. Returns the busiest thread's
/// time.
double balanceTasks(const Problem &problem, Schedule &schedule, double cycles,
                    int64_t threads, const SearchOptions &options,
                    function_ref<double(const AxisSizes &)> getCycles);

/// Lets a schedule use as many threads as its work repays.
void allowThreads(Schedule &schedule, const Shape &extents, Workload work,
                  const SearchOptions &options);

/// Does the same, and then sets what depends on the tasks, into which
/// `getTasks` cuts the extents as the schedule says.
void chooseThreads(Schedule &schedule, const Shape &extents, Workload work,
                   const SearchOptions &options,
                   function_ref<Partition(ExtentNamer &)> getTasks);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_SEARCH_SCHEDULESEARCH_H
