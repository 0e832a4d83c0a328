//===- SumPlan.h - The plan for a nest with a sum ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Every product and reduction runs the loops of a BLIS matrix product, with
// any number of axes in each role:
//
//   for each task: a block of the batch, and ranges of columns and rows
//     for each block of the summed axes
//       for each block of columns
//         pack the column factor
//         for each block of rows
//           pack the row factor, if this is the first block of columns
//           run the micro-kernel on each register tile
//           apply the epilogue to the buffered sums, if they are complete
//
// Either packing, and the buffer for the sums, are optional. A launch before
// these loops may pack a factor once for all tasks, and a launch after them may
// add up the pieces of a sum that the threads have split.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PLAN_SUMPLAN_H
#define EINC_LIB_CODEGEN_PLAN_SUMPLAN_H

#include "Plan/MapPlan.h"
#include "Plan/ScratchLayout.h"
#include "Plan/Tile.h"

namespace mlir::ein::codegen {

/// When the threads pack all blocks of a factor together, and tasks then read
/// those instead of packing their own.
struct SharingPlan {
  /// The packed factor may take this many bytes for each thread that has a
  /// task. With 0, it is never shared.
  int64_t bytesPerThread = 0;
  /// It is shared only if at least this many threads have a task.
  int64_t minThreads = 1;
  /// Threads divide a block along this axis if there are few blocks.
  Axis axis = kNoAxis;

  void mapFields(Fields &fields);
};

/// A block of a factor or of the sums in scratch memory, and the map that
/// fills or empties it.
struct Scratch {
  ScratchLayout layout;
  MapPlan copy = {};
  SharingPlan sharing = {};

  void mapFields(Fields &fields);
};

/// What the micro-kernel prefetches for the blocks that follow its own. The
/// addresses wait in a queue, from which it takes a few at a time.
struct LookaheadPlan {
  /// The most addresses in the queue, or 0 if there is none.
  int64_t capacity = 0;
  /// The reads whose next block is queued, numbered through both factors.
  AxisSizes reads;
  /// Whether the next block of rows is queued if it is already packed.
  bool includesPackedRows = false;
  /// The micro-kernel prefetches `lines` cache lines in each `period` steps of
  /// its innermost loop. With a period of 0, it does so before that loop.
  int64_t lines = 1, period = 0;

  static constexpr int64_t kMaxLines = 16;

  void mapFields(Fields &fields, const Problem &problem);
};

/// The axes along which a task has several blocks that it comes back to.
struct KeptAxes {
  /// The blocks of columns, which all use the same packing of the row factor.
  Axes columns;
  /// The packed blocks of the row factor, each of which needs its own slot.
  Axes rows;
  /// The blocks of buffered sums, each of which needs its own slot.
  Axes sums;
};

struct SumPlan {
  /// The factor whose own axes are the columns. The other has the rows.
  int64_t columnFactor = 0;
  /// The order of the loops over blocks within each role, outermost first.
  Axes order;
  /// The most indices that a cache block holds of each axis.
  AxisSizes blocks;
  Schedule schedule;
  /// For each factor, how its blocks are packed, unless it is read in place.
  std::array<std::optional<Scratch>, 2> packings;
  /// Where the sums accumulate, unless they go straight to the result.
  std::optional<Scratch> sumBuffer;
  Tile tile;
  LookaheadPlan lookahead;

  /// If threads share the sum, this axis is cut into `splitCount` pieces. A
  /// second kernel, with the one plan in `rest`, adds up the partial sums.
  Axis splitAxis = kNoAxis;
  int64_t splitCount = 1;
  /// Unless this is 0, the run rounds `splitCount` up to a multiple of its
  /// threads, or of as many as each get this many indices of the axis.
  int64_t minSplitIndices = 0;
  std::vector<SumPlan> rest;

  /// The axes by role, which `assignRoles` derives. Both factors have the batch
  /// axes, only the column factor has the columns, and it lacks the rows.
  Axes batchAxes, columnAxes, rowAxes, summedAxes;

  void mapFields(Fields &fields, const Problem &problem);
  /// Checks the plan, and derives what the attribute does not hold.
  bool check(const Problem &problem, Checker &checker);
  void assignRoles(const Problem &problem);

  int64_t getRowFactor() const { return 1 - columnFactor; }
  bool packsRows() const { return packings[getRowFactor()].has_value(); }
  /// For each factor, whether threads may share its packed blocks.
  std::array<bool, 2> getSharedFactors() const;
  /// Whether the plan has a launch that packs shared blocks.
  bool sharesBlocks() const {
    return llvm::is_contained(getSharedFactors(), true);
  }
  /// Whether buffered sums must last from one block of the sum to the next.
  bool continuesSumBuffer(const Problem &problem,
                          const AxisSizes &blocks) const;
  KeptAxes getKeptAxes(const Problem &problem, const AxisSizes &tasks,
                       const AxisSizes &blocks) const;
};

/// The most bytes of partial sums for each thread, which bounds the workspace.
constexpr int64_t kMaxPartialBytes = 4 << 20;

/// The two nests that compute a sum which a plan splits among threads.
struct SplitSum {
  /// `allocate` gives a buffer for so many partial sums.
  SplitSum(ExtentNamer &names, const Problem &whole, const SumPlan &wholePlan,
           function_ref<Value(Extent count)> allocate);
  /// The same for planning, with a placeholder for that buffer.
  SplitSum(ExtentNamer &names, const Problem &whole, const SumPlan &wholePlan);

  /// The nest that writes the partial sums. Its last axis numbers the pieces.
  Problem pieces;
  SumPlan plan;
  /// The nest that adds them up, and applies the epilogue.
  Problem rest;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PLAN_SUMPLAN_H
