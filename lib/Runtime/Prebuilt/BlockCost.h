//===- BlockCost.h - The estimated time of a step's blocks ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This is a rough twin of the compiler's cost model, in plain numbers, so that
// an estimate takes a fraction of a microsecond. Its figures were fitted to
// timings of `benchmarks/race.py` on a Zen 5 core.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_PREBUILT_BLOCKCOST_H
#define EINC_LIB_RUNTIME_PREBUILT_BLOCKCOST_H

#include "Prebuilt/Step.h"

namespace mlir::ein::prebuilt {

/// The rates at which a core streams long runs from its own caches, and from
/// further away.
constexpr double kCachedBytesPerCycle = 32, kMemoryBytesPerCycle = 8;

/// What all candidates for one step need to know of it.
struct StepAnalysis {
  StepAnalysis(const StepProblem &problem, const KernelSet &set);

  /// The length in bytes of a tensor's contiguous runs in a block of these
  /// sizes.
  int64_t getRun(Role role, const BoundedList<int64_t> &sizes) const;

  const StepProblem &problem;
  const KernelSet &set;
  /// The bytes of an element of the arithmetic, and the lanes of a vector.
  int64_t bytes, lanes;
  /// The number of terms.
  double work = 1;
  /// The bytes of each tensor, and the largest one.
  std::array<double, kNumRoles> footprints;
  Role largest;
  /// The loops that each tensor depends on, from the shortest stride.
  std::array<LoopList, kNumRoles> byStride;
  /// The size that each loop needs in a block for the large tensors to be read
  /// in runs of a few cache lines.
  BoundedList<int64_t> lineSizes;
};

/// The cycles in which a form adds one term to each lane of a vector.
double getUpdateCycles(const Form &form, Element element);

/// Chooses the loop order over the blocks, and estimates `blocks.cycles`.
/// `slotSizes` has the extents of the kernel's loops in one block.
void orderAndPrice(const StepAnalysis &step, const Form &form,
                   const std::array<int64_t, kNumLoops> &slotSizes,
                   Blocks &blocks);

} // namespace mlir::ein::prebuilt

#endif // EINC_LIB_RUNTIME_PREBUILT_BLOCKCOST_H
