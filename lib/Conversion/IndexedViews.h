//===- IndexedViews.h - Views that become indexing maps ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Upstream's tensors can be sliced and reshaped in place, but not transposed or
// broadcast. Only the indexing map of a reader can do that without a copy. So
// the lowering for other compilers moves each slice and reshape ahead of the
// transposes and broadcasts before it, and folds those into their readers.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CONVERSION_INDEXEDVIEWS_H
#define EINC_LIB_CONVERSION_INDEXEDVIEWS_H

#include "Dialect/Ein/EinOps.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::ein {

class IndexedViews {
public:
  explicit IndexedViews(ShapeContext &context) : context(context) {}

  /// Lowers a view, which the context has evaluated, to a `linalg` op that
  /// moves elements. Returns null if it involves no transpose or broadcast, or
  /// if no indexing map can express it.
  Value lower(Operation *op);

  /// Lets each `linalg` op read the sources of those views. Call it once they
  /// have replaced their ops.
  void foldIntoReaders();

private:
  /// A tensor that reads `base`. For each of its axes, it has the axis of the
  /// base that moves with it, or none. Any other axis of the base has extent 1.
  struct IndexedView {
    Value base;
    SmallVector<std::optional<int64_t>> axes;
  };

  std::optional<IndexedView> describe(Operation *op);
  std::optional<IndexedView> describe(BroadcastOp op, IndexedView source);
  IndexedView describe(tensor::ExtractSliceOp op, IndexedView source);
  std::optional<IndexedView> describeReshape(Operation *op,
                                             const IndexedView &source);

  ShapeContext &context;
  DenseMap<Value, IndexedView> views;
  SmallVector<linalg::LinalgOp> moves;
};

} // namespace mlir::ein

#endif // EINC_LIB_CONVERSION_INDEXEDVIEWS_H
