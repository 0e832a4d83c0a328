//===- Schedule.h - Cutting a problem into blocks and sharing them among threads
//-*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_SCHEDULE_H
#define EINC_LIB_CODEGEN_SCHEDULE_H

#include "KernelBuilder.h"

namespace mlir::ein::codegen {

/// A bound that leaves an axis in one piece.
constexpr int64_t kWhole = 1LL << 60;

/// Cuts a box into tasks. Each thread takes a run of successive tasks.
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

/// The pieces of an axis.
struct Cut {
  Extent size, count;
};
using Cuts = SmallVector<Cut>;

/// Pieces of about equal size.
Cut cutAxis(KernelBuilder &builder, Extent extent, ExtentOrInt bound,
            int64_t grain);
Cuts cutAxes(KernelBuilder &builder, const Shape &extents, const Sizes &bounds,
             const Sizes &grains);

/// Visits the pieces that cutting some axes of a box gives.
void forEachBlock(KernelBuilder &builder, const Box &box, const Cuts &cuts,
                  ArrayRef<Axis> axes, function_ref<void(const Box &)> body);

/// The tasks of a schedule, and the threads that they keep busy.
class Tasks {
public:
  /// Refines `cuts`, which follow the schedule's bounds.
  Tasks(KernelBuilder &builder, const Shape &extents, Cuts cuts,
        const Schedule &schedule, Extent threads);

  const Cuts &getCuts() const { return cuts; }
  /// Visits those of the running part.
  void forEach(function_ref<void(const Box &)> body);

private:
  Extent count() const;
  void balance(Axis axis);

  KernelBuilder &builder;
  Shape extents;
  Cuts cuts;
  const Schedule &schedule;
  Extent threads;
};

/// How many threads repay the time that it takes to start them.
int64_t getUsefulThreads(double cycles, int64_t threads);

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

/// Visits the whole steps of an extent in a loop, and then what remains.
KernelBuilder::Values forEachStep(
    KernelBuilder &builder, Extent extent, int64_t step, ValueRange initial,
    function_ref<KernelBuilder::Values(Extent start, Extent count, ValueRange)>
        body,
    int64_t maxUnrolled = 1);
void forEachStep(KernelBuilder &builder, Extent extent, int64_t step,
                 function_ref<void(Extent start, Extent count)> body,
                 int64_t maxUnrolled = 1);
/// The same in one loop, whose last trip may have a smaller count.
void forEachRaggedStep(KernelBuilder &builder, Extent extent, int64_t step,
                       function_ref<void(Extent start, Extent count)> body);
/// What may remain of an extent after whole steps, if that is known.
std::optional<Sizes> getRemainders(KernelBuilder &builder, Extent extent,
                                   int64_t step);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_SCHEDULE_H
