//===- RecomputeMask.h - Computes a mask where it is used -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CONVERSION_RECOMPUTEMASK_H
#define EINC_LIB_CONVERSION_RECOMPUTEMASK_H

#include "Analysis/Layouts.h"
#include "Dialect/Ein/ShapeContext.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::ein {

/// A mask is a matrix that elementwise ops and lookups in tables compute. This
/// computes it again wherever it is used, so that it is never stored.
class MaskRecomputer {
public:
  MaskRecomputer(ShapeContext &shapes, Layouts &layouts)
      : shapes(shapes), layouts(layouts) {}

  /// If `op` is elementwise, and some operands are views of masks, returns an
  /// op that computes those and then the result of `op`. Otherwise returns
  /// null. No result of `scoreOps` counts as a mask. The walk that infers the
  /// shapes must stand at `op`.
  Operation *mergeInto(Operation *op, const DenseSet<Operation *> &scoreOps);

  /// Gives each reduction of a merged mask, such as the check of a lookup's
  /// indices, a copy of its own, which fusion can then take.
  LogicalResult copyForReductions(FunctionOpInterface function);

private:
  ShapeContext &shapes;
  Layouts &layouts;
  /// The masks that have been merged, and the matrices that led to them.
  SetVector<Value> merged;
};

} // namespace mlir::ein

#endif // EINC_LIB_CONVERSION_RECOMPUTEMASK_H
