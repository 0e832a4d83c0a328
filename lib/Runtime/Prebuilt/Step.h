//===- Step.h - One or two operands on prebuilt kernels ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A step cuts its loops into blocks that fit in a cache, and makes one call of
// a kernel for each. Each loop of that kernel stands for a list of the step's
// loops, its *slot*. A tensor is used in place if its strides walk each slot as
// one loop, in the way that the kernel needs. Otherwise its blocks are packed
// into scratch memory, and are converted there if their type differs.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_PREBUILT_STEP_H
#define EINC_LIB_RUNTIME_PREBUILT_STEP_H

#include "Prebuilt/BoundedList.h"
#include "Prebuilt/Kernels.h"
#include "Runtime/Einsum.h"

namespace mlir::ein::prebuilt {

class BoxCopy;

struct Loop {
  int64_t extent;
  std::array<int64_t, kNumRoles> strides;
  bool isSummed;
};

/// Some loops, by their positions in a step's list.
using LoopList = BoundedList<uint8_t>;

struct StepProblem {
  std::vector<Loop> loops;
  bool hasRhs = false;
  /// The type of each tensor in memory, and that of the arithmetic.
  std::array<Element, kNumRoles> stored;
  Element element;
  Scaling scaling = Scaling::None;
  Reduction reduction = Reduction::Sum;
  /// Whether a tensor holds partial sums, which must not be rounded to
  /// `element`.
  std::array<bool, kNumRoles> keepsPrecision = {};

  /// The loops of a contraction with at most two operands, merged where all
  /// tensors allow it.
  static Result<StepProblem> get(const Contraction &contraction);

  Element getComputed() const { return getInfo(element).computed; }
  /// The type that a tensor's values are rounded to, between their stored type
  /// and the one that kernels compute in.
  Element getRounded(Role role) const {
    return keepsPrecision[role] ? getComputed() : element;
  }
  bool needsConversion(Role role) const {
    return getInfo(stored[role]).signless != getComputed() ||
           getInfo(getRounded(role)).signless != getComputed();
  }
  /// Whether the result has the bits of the one operand, in another order.
  bool isPlainCopy() const;
  void swapFactors();
};

/// How a step's loops are blocked, and where its kernel finds each tensor.
struct Blocks {
  struct Placement {
    bool isPacked = false;
    /// The tensor's stride along each slot, in place or in scratch memory.
    std::array<int64_t, kNumLoops> strides = {};
    /// The elements that a packed block spans.
    int64_t span = 0;
  };

  /// An index into the forms. A plain copy has none, and all loops in slot 0.
  std::optional<size_t> form;
  bool swapsFactors = false;
  /// The most indices of each loop in a block, which is 1 outside the slots.
  BoundedList<int64_t> sizes;
  /// The loops of each slot, from the innermost.
  std::array<LoopList, kNumLoops> slots;
  std::array<Placement, kNumRoles> placements;
  /// The loops that have several blocks, each list from the innermost. For each
  /// block of `outer`, and within that of `summed`, those of `inner` follow
  /// each other and share one packing of `Rhs`.
  LoopList outer, summed, inner;
  /// The estimated time on one thread.
  double cycles = 0;

  /// Fills in `outer`, `summed` and `inner`. With `sumsLast`, the summed loops
  /// are innermost, and `inner` stays empty.
  void orderLoops(const StepProblem &problem, Role guide, bool sumsLast);
  /// Describes the copy of a block with some sizes to or from scratch memory.
  void describeCopy(const StepProblem &problem, Role role, const int64_t *sizes,
                    bool isStore, BoxCopy &copy) const;
};

/// Chooses a kernel and its cache blocks. If `swapsFactors` is set in the
/// result, they apply to the problem with its factors swapped.
Blocks chooseBlocks(const StepProblem &problem, const KernelSet &set);

class Step {
public:
  Step(StepProblem problem, const KernelSet &set, unsigned threads);

  MaybeError run(const char *lhs, const char *rhs, char *out,
                 const ScaleFactors &factors) const;

  /// The estimated time on one thread.
  double getCycles() const { return blocks.cycles; }

private:
  friend class StepRunner;

  void adopt(StepProblem chosen);
  int64_t countBlocks(const LoopList &loops) const;
  int64_t countTasks() const {
    return countBlocks(blocks.outer) * countBlocks(blocks.inner);
  }
  int64_t choosePieces() const;
  void splitSum(int64_t count);
  void cutForThreads();
  void layOutScratch();

  const KernelSet &set;
  StepProblem problem;
  Blocks blocks;
  bool swapsFactors = false;
  int64_t threads;
  /// Threads claim this many runs of tasks, one at a time.
  int64_t runs = 1;
  /// If the sum is split, each of its pieces writes a dense partial result of
  /// `pieceBytes`, and the step `rest` adds those up.
  int64_t pieces = 1, pieceBytes = 0;
  std::unique_ptr<Step> rest;
  /// Offsets in a thread's scratch memory: of each tensor's packed block, of
  /// two buffers for type conversions, and of the end.
  std::array<int64_t, kNumRoles + 3> scratchOffsets = {};
};

} // namespace mlir::ein::prebuilt

#endif // EINC_LIB_RUNTIME_PREBUILT_STEP_H
