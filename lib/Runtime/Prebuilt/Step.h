//===- Step.h - One or two operands on prebuilt kernels ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_PREBUILT_STEP_H
#define EINC_LIB_RUNTIME_PREBUILT_STEP_H

#include "Prebuilt/StepPartition.h"
#include "Runtime/Einsum.h"

namespace mlir::ein::prebuilt {

/// The plan for a contraction of one or two operands: a kernel, its cache
/// blocks, and their partition among threads. Threads may share it.
class Step {
public:
  /// The set must outlive the step.
  Step(StepProblem problem, const KernelSet &set, unsigned threads,
       bool maySplitSum = true);

  MaybeError run(const char *lhs, const char *rhs, char *out,
                 const ScaleFactors &factors) const;

  /// The estimated cycles on one thread, and on the step's own threads.
  double getCycles() const { return cycles; }
  double getSpan() const { return span; }
  /// The plan in one line, as `einc explain` shows it.
  std::string explain() const;

private:
  friend class StepRunner;

  void adopt(StepProblem chosen);
  /// Replaces the step's first problem by one with the same result.
  void adoptIfFaster(StepProblem other);
  void splitSum(int64_t threads);
  void layOutWorkspace();
  double estimateSpan() const;
  /// The range of a shared factor's blocks that is packed for a round, which
  /// starts at some block of `Blocks::outer`.
  std::pair<int64_t, int64_t> getSharedBlocks(Role role,
                                              int64_t firstOuter) const;

  const KernelSet &set;
  StepProblem problem;
  Blocks blocks;
  StepPartition partition;
  bool swapsFactors = false;
  double cycles, span;
  /// The form's kernel that stores its sums, and the one that scales them.
  std::array<KernelFunction *, 2> kernels = {};
  /// If the sum is split, each of its pieces writes a dense partial result of
  /// `pieceBytes`, and the step `adding` adds those up.
  int64_t pieceBytes = 0;
  std::unique_ptr<Step> adding;
  /// Offsets in a thread's scratch memory: of each tensor's packed block, of
  /// two buffers for type conversions, of a `LogBlock`'s arrays, and of the
  /// end.
  std::array<int64_t, kNumRoles + 4> scratchOffsets = {};
  /// The workspace starts with the scratch memory of all threads. These are the
  /// offsets of what follows: the shared blocks of `Lhs` and of `Rhs`, the
  /// partial sums of `Out`, and the end.
  std::array<int64_t, kNumRoles + 1> commonOffsets = {};
};

} // namespace mlir::ein::prebuilt

#endif // EINC_LIB_RUNTIME_PREBUILT_STEP_H
