//===- SharedPacking.h - Blocks that threads pack together ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Tasks that differ only in their rows need the same packed columns, and the
// other way round. BLIS lets its threads pack such a block together, and then
// meet at a barrier. No worker is sure to join a launch, so here one launch
// packs all blocks, and the next computes from them. Both deal out their work
// in the order of the tasks, so neighbouring threads mostly read what they have
// packed.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_EMIT_SHAREDPACKING_H
#define EINC_LIB_CODEGEN_EMIT_SHAREDPACKING_H

#include "Emit/KernelBuilder.h"
#include "Plan/Blocking.h"

namespace mlir::ein::codegen {

/// The slots that hold all packed blocks of one factor, for all tasks.
class SharedPacking {
public:
  SharedPacking(KernelBuilder &builder, const Problem &problem,
                const SumPlan &plan, const Blocking &blocking, size_t factor);

  /// The condition that this run shares the factor: several tasks read each of
  /// its blocks, and it is within the plan's limits.
  Extent isUsed() const { return used; }
  /// Allocates the slots, which take no memory unless they are used.
  Value allocate();
  /// Packs the `part`-th of `parts` equal shares of the blocks.
  void pack(Value buffer, Extent part, Extent parts);
  /// The offset in bytes of the slot for the block of a task at `starts`.
  Extent getOffset(const Box &task, const Shape &starts);

private:
  /// Packs one of `numSlices` slices of the block that belongs in a slot.
  void packSlice(Value buffer, Extent slot, Extent slice, Extent numSlices);

  KernelBuilder &builder;
  const Blocking &blocking;
  size_t factor;
  const Scratch &packing;
  Cuts blocks;
  /// The axes along which the factor has several tasks, and several blocks in a
  /// task. A slot's number has a digit for each, in this order.
  Axes taskAxes, blockAxes;
  int64_t slotBytes;
  Extent numSlots, used;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_SHAREDPACKING_H
