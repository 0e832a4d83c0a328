//===- Tasks.h - Loops over tasks and cache blocks --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_EMIT_TASKS_H
#define EINC_LIB_CODEGEN_EMIT_TASKS_H

#include "Emit/KernelBuilder.h"
#include "Plan/Schedule.h"

namespace mlir::ein::codegen {

/// The number of runs of successive tasks. Each is one part of the launch.
Extent countRuns(const Partition &tasks, const Schedule &schedule);

/// Visits the tasks of the running part, and makes the kernel run on as many
/// threads as have tasks. `enterRun` first gets the index of the part.
void forEachTask(KernelBuilder &builder, const Partition &tasks,
                 const Schedule &schedule, function_ref<void(const Box &)> body,
                 function_ref<void(Extent run)> enterRun = nullptr);

/// Emits loops over the blocks into which `cuts` divide a box along some axes,
/// which are listed outermost first.
void forEachBlock(KernelBuilder &builder, const Box &box, const Cuts &cuts,
                  ArrayRef<Axis> axes, function_ref<void(const Box &)> body);

/// Returns the starts of the block that `forEachBlock` visits after `piece`. If
/// `piece` is the last block of `box`, the result is `following`.
Shape getNextStarts(KernelBuilder &builder, const Box &piece, const Box &box,
                    const Cuts &cuts, ArrayRef<Axis> axes,
                    const Shape &following);

/// Runs `body` unless the problem writes no element.
void unlessEmpty(KernelBuilder &builder, const Problem &problem,
                 function_ref<void()> body);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_TASKS_H
