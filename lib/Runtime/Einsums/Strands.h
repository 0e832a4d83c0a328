//===- Strands.h - Dealing steps and slices out to threads ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Steps that are too small for all threads to share run side by side instead. A
// *strand* is a fixed series of steps, with memory of its own for its
// intermediates. It runs on one thread, or on a few if there are fewer strands
// than threads. Which thread that is never changes a result.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_EINSUMS_STRANDS_H
#define EINC_LIB_RUNTIME_EINSUMS_STRANDS_H

#include "Algebra/ContractionTree.h"
#include "Einsums/SliceCounter.h"
#include "Machine/Machine.h"

namespace mlir::ein {

/// The estimated cycles of one run of a step: on one thread, and on all.
struct StepTime {
  double cycles, span;
};

/// What is to be dealt out.
struct StrandProblem {
  const Machine &machine;
  const ContractionTree &tree;
  ArrayRef<SliceLoop> loops;
  ArrayRef<StepTime> times;
  int64_t threads;
  /// The bytes of an intermediate's element, and of the result in that type.
  double elementBytes, resultBytes;
  /// Whether a strand's steps can have launches of their own.
  bool mayNest;

  /// The most of some threads that each of several strands can have.
  int64_t getMostThreadsEach(int64_t total) const {
    return mayNest ? total / 2 : std::min<int64_t>(total / 2, 1);
  }
};

/// Strands that each compute whole subtrees of the steps outside all loops.
/// They run before any other step.
struct SubtreeStrands {
  static SubtreeStrands choose(const StrandProblem &problem);

  /// The steps of each strand, in the tree's order. It may be empty.
  std::vector<std::vector<size_t>> steps;
  int64_t threadsEach = 1;
  /// The estimated cycles of all steps outside the loops, dealt out or not.
  double span = 0;
};

/// Strands that each compute a range of the slices of the inner loops. The
/// loops around those run in turn, so that their steps are computed only once.
struct SliceStrands {
  static SliceStrands choose(const StrandProblem &problem);

  int64_t count() const { return shares[0] * shares[1]; }
  /// Each share of the summed loops has partial sums of its own.
  int64_t countPieces() const { return shares[1]; }

  /// The outermost loop that is dealt out, or the number of loops if none is.
  size_t firstLoop = 0;
  /// The shares of those loops' iterations. A strand has one of each.
  KeptAndSummed<int64_t> shares = {1, 1};
  int64_t threadsEach = 1;
  /// The estimated cycles of all steps within loops: from the start to the end,
  /// and in all threads together.
  double span = 0, work = 0;
};

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_EINSUMS_STRANDS_H
