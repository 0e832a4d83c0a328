//===- Lookahead.h - Fetching a reduction's next blocks ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_LOOKAHEAD_H
#define EINC_LIB_CODEGEN_LOOKAHEAD_H

#include "Reduction.h"
#include "Tasks.h"
#include "TilePrefetcher.h"

namespace mlir::ein::codegen {

/// Follows the loops of a reduction, and queues what their next trips will
/// read, so that it arrives in the second cache while the tiles compute.
class Lookahead {
public:
  /// `capacities` are the most that a block holds of each axis. If a task keeps
  /// packed rows, each block of them takes `slotBytes`.
  Lookahead(KernelBuilder &builder, const Problem &problem,
            const ReductionPlan &plan, const Cuts &tasks, const Cuts &blocks,
            const Sizes &capacities, int64_t slotBytes);

  void enterTask(const Box &box);
  void enterSlab(const Box &box);
  void enterStrip(const Box &box, ArrayRef<Axis> axes);
  /// `getSlot` tells where the rows of a block with some starts are packed.
  void enterBlock(const Box &box, Extent isFirstStrip,
                  function_ref<Value(const Shape &)> getSlot);
  FetchDuty getDuty() { return {queue ? &*queue : nullptr, linesPerBlock}; }

private:
  /// One trip of some loops, and where the next starts.
  struct Trip {
    Box box;
    Shape next;
  };

  /// The trip that visits `box`, one of the blocks along some axes of another.
  Trip follow(const Trip &outer, const Box &box, ArrayRef<Axis> axes);
  void pushNext(ArrayRef<LineRuns> operands, const Trip &trip);

  KernelBuilder &builder;
  const Problem &problem;
  const ReductionPlan &plan;
  const Cuts &tasks, &blocks;
  int64_t slotBytes;
  SmallVector<LineRuns, 1> wideReads, otherReads;
  std::optional<PrefetchQueue> queue;
  int64_t linesPerBlock = 0;
  Trip task, slab, strip;
  /// The queue's length with only the next strip in it.
  Extent stripLines;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_LOOKAHEAD_H
