//===- Blocks.h - The cache blocks of a step --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A step cuts its loops into blocks that fit in a cache, and makes one call of
// a kernel for each. Each loop of that kernel stands for a *group* of the
// step's loops. A tensor is used in place if its strides walk each group as one
// loop, in the way that the kernel needs. Otherwise its blocks are packed into
// scratch memory, and are converted there if their type differs.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_PREBUILT_BLOCKS_H
#define EINC_LIB_RUNTIME_PREBUILT_BLOCKS_H

#include "Prebuilt/Kernels.h"
#include "Prebuilt/StepProblem.h"

namespace mlir::ein::prebuilt {

class BoxCopy;

/// What a copy takes of a block of words. A block whose last word is not full
/// is copied in two parts. A kernel that joins planes is told only of the
/// first.
enum class WordPart : uint8_t { All, FullWords, LastWord, FirstPlane };

/// How a step's loops are blocked, and where its kernel finds each tensor.
struct Blocks {
  struct Placement {
    bool isPacked = false;
    /// The tensor's stride along each group, in place or in scratch memory.
    std::array<int64_t, kNumLoops> strides = {};
    /// The elements that a packed block spans.
    int64_t span = 0;
  };

  /// An index into the forms. A plain copy has none, and all loops in one
  /// group.
  std::optional<size_t> form;
  bool swapsFactors = false;
  /// The most indices of each loop in a block, which is 1 outside the groups.
  BoundedList<int64_t> sizes;
  /// The loops of each group, from the innermost.
  std::array<LoopList, kNumLoops> groups;
  std::array<Placement, kNumRoles> placements;
  /// The loops that have several blocks, each list from the innermost. For each
  /// block of `outer`, and within that of `summed`, those of `inner` follow
  /// each other and share one packing of `Rhs`.
  LoopList outer, summed, inner;
  /// The estimated time on one thread.
  double cycles = 0;

  /// The number of blocks along one loop, and along several.
  int64_t count(const StepProblem &problem, uint8_t loop) const {
    return llvm::divideCeilSigned(problem.loops[loop].extent, sizes[loop]);
  }
  int64_t count(const StepProblem &problem, const LoopList &loops) const;
  /// The blocks of the result.
  int64_t countResultBlocks(const StepProblem &problem) const {
    return count(problem, outer) * count(problem, inner);
  }
  /// The extent of one of the kernel's loops in a full block.
  int64_t getGroupSize(size_t group) const;
  /// The bytes of scratch memory for a tensor's packed block, in whole lines.
  int64_t getPackedBytes(const StepProblem &problem, Role role) const;
  /// The loops along which a factor has several blocks, the summed ones first.
  LoopList listFactorLoops(const StepProblem &problem, Role role) const;
  /// The loops that a tensor's packed block spans, as a set of bits.
  uint64_t getPackedLoops(Role role) const;

  /// Gives a tensor a packed layout for the present sizes.
  void layOutPacked(const StepProblem &problem, const Form &form, Role role);
  /// Fills in `outer`, `summed` and `inner`. With `sumsLast`, the summed loops
  /// are innermost, and `inner` stays empty.
  void orderLoops(const StepProblem &problem, Role guide, bool sumsLast);
  /// Describes the copy of a block with some sizes to or from scratch memory.
  /// Adjacent elements of a word stay so. Others go to one *plane* for each
  /// place in a word, and each plane is laid out as the packed block is.
  void describeCopy(const StepProblem &problem, Role role, const int64_t *sizes,
                    bool isStore, BoxCopy &copy,
                    WordPart part = WordPart::All) const;
  /// The stride of a loop in a tensor's packed block with some sizes.
  int64_t getPackedStride(Role role, uint8_t loop, const int64_t *sizes) const;
};

/// Chooses a kernel and its cache blocks. If `swapsFactors` is set in the
/// result, they apply to the problem with its factors swapped.
Blocks chooseBlocks(const StepProblem &problem, const KernelSet &set);

} // namespace mlir::ein::prebuilt

#endif // EINC_LIB_RUNTIME_PREBUILT_BLOCKS_H
