//===- BlockCost.h - The estimated time of a step's blocks ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This reads the same rates as the compiler's cost model, but is far rougher,
// so that an estimate takes a fraction of a microsecond.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_PREBUILT_BLOCKCOST_H
#define EINC_LIB_RUNTIME_PREBUILT_BLOCKCOST_H

#include "Prebuilt/Blocks.h"

namespace mlir::ein::prebuilt {

/// What all candidates for one step need to know of it.
struct StepAnalysis {
  StepAnalysis(const StepProblem &problem, const KernelSet &set);

  /// The length in bytes of a tensor's contiguous runs in a block of these
  /// sizes.
  int64_t getRun(Role role, const BoundedList<int64_t> &sizes) const;
  /// The cycles in which a form adds one term to each lane of a vector.
  double getUpdateCycles(const Form &form) const;
  /// The indices that a register tile covers along one of a kernel's loops.
  int64_t getGrain(const Form &form, size_t group) const {
    return form.loops[group].tile *
           (static_cast<int>(group) == form.lanes ? lanes : 1);
  }
  const Form &getForm(const Blocks &blocks) const {
    return set.getFormsFor(problem.getComputed())[*blocks.form];
  }

  const StepProblem &problem;
  const KernelSet &set;
  /// The bytes of an element of the arithmetic, and the lanes of a vector.
  int64_t bytes, lanes;
  /// The instruction that multiplies and adds.
  const Update &update;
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

/// A number for each tensor of a kernel.
using PerRole = std::array<double, kNumRoles>;

/// What blocks of some sizes cost, in whichever order they run.
struct BlockCost {
  /// The blocks must have a form.
  BlockCost(const StepAnalysis &step, const Blocks &blocks);

  /// The cycles of the step on one thread, if it comes to a new block of each
  /// tensor so many times.
  double getCycles(const Machine &machine, const PerRole &visits) const;

  /// The cycles of all calls of the kernel, with their data in L1.
  double arithmetic;
  /// The cycles of one visit to a tensor's block. Either it is packed, or it is
  /// moved into the cache while the kernel runs.
  PerRole packing = {}, moving = {};
};

/// How many times each tensor's block changes, in the order that the blocks
/// have. A short last block counts as its fraction of a full one.
PerRole countVisits(const StepProblem &problem, const Blocks &blocks);

/// Chooses the loop order over the blocks, and estimates `blocks.cycles`.
void orderAndPrice(const StepAnalysis &step, Blocks &blocks);

} // namespace mlir::ein::prebuilt

#endif // EINC_LIB_RUNTIME_PREBUILT_BLOCKCOST_H
