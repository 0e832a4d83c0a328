//===- StepPartition.h - How threads share a step ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A *task* is one block of the result, with all of its sum or with one *piece*
// of it. Tasks are numbered in the order in which one thread would run them,
// and a *part* is a range of those numbers. Neighbouring threads so work on the
// same blocks of `Rhs`, as the threads under one L3 cache do in BLIS.
//
// Where several threads would each pack the same blocks of a factor, that
// factor is *shared*. One launch packs its blocks, each once, and the next
// computes from them. If they would overflow the L3 caches, the step takes
// several such *rounds*.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_PREBUILT_STEPPARTITION_H
#define EINC_LIB_RUNTIME_PREBUILT_STEPPARTITION_H

#include "Prebuilt/Blocks.h"

namespace mlir::ein::prebuilt {

struct StepPartition {
  int64_t threads = 1;
  /// The parts of each launch that computes.
  int64_t parts = 1;
  /// If there are several pieces, each writes partial sums of its own, which a
  /// second step adds up.
  int64_t pieces = 1;
  /// Whether `Lhs` and `Rhs` are shared.
  std::array<bool, 2> isShared = {};
  /// A round covers this many blocks along `Blocks::outer`. It packs those of
  /// `Rhs` that they need. The first round also packs all of `Lhs`.
  int64_t outerPerRound = 1;
  /// The estimated cycles from the start to the end, with all threads at work.
  double span = 0;
};

/// The pieces that a sum gets whatever they cost: for the accuracy of a long
/// sum, or because its result is so small that they cost next to nothing.
int64_t countLeastPieces(const StepProblem &problem, const Machine &machine,
                         const Blocks &blocks, int64_t threads);

/// Makes the blocks smaller until the threads have about equal shares. The sum
/// gets `pieces`, or with `mayAddPieces` any more that shorten the span.
StepPartition choosePartition(const StepProblem &problem, const KernelSet &set,
                              Blocks &blocks, int64_t threads, int64_t pieces,
                              bool mayAddPieces);

} // namespace mlir::ein::prebuilt

#endif // EINC_LIB_RUNTIME_PREBUILT_STEPPARTITION_H
