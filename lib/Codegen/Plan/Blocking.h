//===- Blocking.h - The cache blocks of a sum -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PLAN_BLOCKING_H
#define EINC_LIB_CODEGEN_PLAN_BLOCKING_H

#include "Plan/SumPlan.h"

namespace mlir::ein::codegen {

/// The tasks and cache blocks that a plan makes of a sum, and the smaller nests
/// that run on each block. The planner, the verifier and the emitter all derive
/// them here, and so agree on which sizes are static.
class Blocking {
public:
  /// If the plan splits the sum, these must be a `SplitSum`'s pieces and plan.
  Blocking(ExtentNamer &names, const Problem &problem, const SumPlan &plan);

  /// Narrows a task to its piece of a split sum.
  Box takePiece(Box task) const;
  /// `blocks`, but with one piece on each axis that the loops over blocks leave
  /// out, since a task is known to be one block of it.
  Cuts getLoopedBlocks() const;
  /// A block of unknown position, whose known sizes hold for every block.
  Box getAnyBlock() const;

  /// The most blocks that a task has along a kept axis.
  int64_t countSlots(Axis axis) const;
  /// The bytes that one block takes in a layout, in whole cache lines.
  int64_t getSlotBytes(const Scratch &scratch) const;
  /// The bytes in all slots of a thread, without padding and without overflow.
  double estimateScratchBytes() const;

  // Scratch memory does not exist while planning, so a null buffer stands for
  // it in these functions.

  /// The map that packs a block of a factor. Its one write is the packed block.
  Problem getPacking(size_t factor, const Box &block, Value buffer = {}) const;
  /// The map that applies the epilogue to a block of buffered sums.
  Problem getEpilogue(const Box &block, Value buffer = {}) const;
  /// The nest that the micro-kernel runs on a block, with its axes merged.
  Problem getTiles(const Box &block, std::array<Value, 2> packed = {},
                   Value sumBuffer = {}) const;

  Partition tasks;
  /// How each axis of a task is cut into blocks.
  Cuts blocks;
  /// The most indices that a block holds of each axis.
  AxisSizes capacities;
  KeptAxes kept;

private:
  Operand describe(const Scratch &scratch, Value scalar, Value buffer,
                   const Box &block) const;

  ExtentNamer &names;
  const Problem &problem;
  const SumPlan &plan;
  /// The size of each piece of a split sum.
  Extent pieceSize;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PLAN_BLOCKING_H
