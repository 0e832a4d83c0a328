//===- LogBlock.h - One block of a step in the semiring log -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_PREBUILT_LOGBLOCK_H
#define EINC_LIB_RUNTIME_PREBUILT_LOGBLOCK_H

#include "Prebuilt/Blocks.h"

namespace mlir::ein::prebuilt {

/// Computes a block of log-sum-exps with the form's kernel for plain sums, as
/// `Algebra/LogShifts.h` explains. Each block has shifts of its own.
struct LogBlock {
  /// The bytes of scratch memory for the largest block of a step.
  static int64_t getScratchBytes(const StepProblem &problem,
                                 const KernelSet &set, const Blocks &blocks);
  /// The estimated cycles of that block, apart from the plain kernel.
  static double getCycles(const KernelSet &set, const Form &form,
                          const std::array<int64_t, kNumLoops> &sizes);

  /// Stores the block in `out`, or with `continues` adds it to what is there.
  void run(const char *lhs, const char *rhs, char *out, const Nest &nest,
           bool continues) const;

  const StepProblem &problem;
  const KernelSet &set;
  const Blocks &blocks;
  char *scratch;
  /// Whether `scratch` still holds each factor's exponentials from the last
  /// block.
  std::array<bool, 2> isPrepared;
};

} // namespace mlir::ein::prebuilt

#endif // EINC_LIB_RUNTIME_PREBUILT_LOGBLOCK_H
