//===- Tasks.h - Loops over tasks, blocks and steps -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_TASKS_H
#define EINC_LIB_CODEGEN_TASKS_H

#include "KernelBuilder.h"
#include "Schedule.h"

namespace mlir::ein::codegen {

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

/// Where the piece after `piece` starts, if `forEachBlock` cuts `box` and then
/// a box that starts at `following`.
Shape getNextStarts(KernelBuilder &builder, const Box &piece, const Box &box,
                    const Cuts &cuts, ArrayRef<Axis> axes,
                    const Shape &following);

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
  /// Visits one of so many runs of successive tasks.
  void forEachInRun(Extent run, Extent runs, Extent total,
                    function_ref<void(const Box &)> body);

  KernelBuilder &builder;
  Shape extents;
  Cuts cuts;
  const Schedule &schedule;
  Extent threads;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_TASKS_H
