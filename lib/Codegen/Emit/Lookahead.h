//===- Lookahead.h - Queueing the next cache blocks -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_EMIT_LOOKAHEAD_H
#define EINC_LIB_CODEGEN_EMIT_LOOKAHEAD_H

#include "Emit/PrefetchQueue.h"
#include "Plan/Blocking.h"

namespace mlir::ein::codegen {

/// Follows the loops over a sum's blocks, and queues the lines that their next
/// iterations will read. The micro-kernel prefetches those while it computes.
class Lookahead {
public:
  /// `isShared` has the condition for each factor that it is packed already, so
  /// that tasks do not read it.
  Lookahead(KernelBuilder &builder, const Problem &problem, const SumPlan &plan,
            const Blocking &blocking, std::array<Extent, 2> isShared);

  /// Each of these is called at the start of a iteration of the loops that it
  /// names.
  void enterTask(const Box &box);
  void enterSumBlock(const Box &box);
  void enterColumnBlock(const Box &box);
  /// `getSlot` maps the starts of a block to the address of its packed rows.
  void enterRowBlock(const Box &box, Extent isFirstColumnBlock,
                     function_ref<Value(const Shape &)> getSlot);

  /// Returns the prefetch queue, or null if the plan has no lookahead.
  PrefetchQueue *getQueue() { return queue ? &*queue : nullptr; }

private:
  /// The box of one iteration of some loops, and where the next iteration's box
  /// starts.
  struct Iteration {
    Box box;
    Shape next;
  };

  /// The iteration that visits `box`, which is a block of `outer` along some
  /// axes.
  Iteration follow(const Iteration &outer, const Box &box, ArrayRef<Axis> axes);
  void pushNext(ArrayRef<LineRuns> operands, const Iteration &iteration);

  KernelBuilder &builder;
  const Problem &problem;
  const SumPlan &plan;
  const Blocking &blocking;
  std::array<Extent, 2> isShared;
  SmallVector<LineRuns, 1> columnReads, rowReads;
  std::optional<PrefetchQueue> queue;
  Iteration task, sumBlock, columnBlock;
  /// The length of the queue while it holds only the next block of columns.
  Extent columnLines;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_LOOKAHEAD_H
