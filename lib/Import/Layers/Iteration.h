//===- Iteration.h - Loops over tensors -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_ITERATION_H
#define EINC_LIB_IMPORT_LAYERS_ITERATION_H

#include "Builder/Tensor.h"

namespace mlir::ein::importer {

/// What one iteration gives, or a whole loop.
struct LoopValues {
  /// The next iteration gets these. Their extents may change, but not their
  /// ranks or element types.
  SmallVector<Tensor> carried;
  /// The loop stacks these along a new first axis, so each must have one shape
  /// in all iterations.
  SmallVector<Tensor> stacked = {};
  /// The condition for another iteration, or null if there is none.
  Extent goesOn = {};
};

using LoopBody =
    function_ref<LoopValues(Extent index, ArrayRef<Tensor> carried)>;

/// Builds a loop of at most `limit` iterations, or of any number if that is
/// null. It runs only if the condition `starts` holds. `body` is called again
/// whenever it turns out to change an extent of a carried tensor. The result is
/// empty if the builder has failed.
LoopValues iterate(Extent limit, Extent starts, ArrayRef<Tensor> initial,
                   TensorBuilder &builder, LoopBody body);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_ITERATION_H
