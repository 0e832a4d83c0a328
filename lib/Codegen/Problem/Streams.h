//===- Streams.h - Which ops take the same rows in turn ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A tensor that outgrows its sources is computed a few rows at a time, and
// those are consumed at once. Its *rows* are the indices of some of its axes,
// which need not be the first ones. A *sink* is an op that reads such a tensor,
// and whose own result is stored.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_STREAMS_H
#define EINC_LIB_CODEGEN_PROBLEM_STREAMS_H

#include "Problem/Growth.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::ein::codegen {

/// One axis of a stream's rows, as its position in each tensor that has it.
using RowAxis = DenseMap<Value, unsigned>;

/// Successive sinks of one block that can all work on the same rows, so that
/// they share the tensors that lead to them.
struct RowStream {
  SmallVector<const TensorNest *> sinks;
  /// The sinks that sum over the rows.
  DenseSet<const TensorNest *> carried;
  /// The outgrowing tensors that the sinks need, each after those it needs.
  SetVector<Value> tensors;
  /// The axes of the rows, outermost first.
  SmallVector<RowAxis, 1> rows;
};

/// Deals all sinks of a function out to streams. A tensor that several streams
/// need is computed in each. Those that are better stored, or that no choice of
/// rows can serve, are noted in `growth`.
SmallVector<RowStream, 0> findStreams(Growth &growth);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_STREAMS_H
