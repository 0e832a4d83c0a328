//===- Rewrites.h - Rewrites that shapes justify --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_DIALECT_EIN_REWRITES_H
#define EINC_DIALECT_EIN_REWRITES_H

#include "Dialect/Ein/EinOps.h"

#include "mlir/IR/PatternMatch.h"

namespace mlir::ein {

/// Builds a reshape in normal form. The values that the shape's symbols stand
/// for must dominate the insertion point.
ReshapeOp buildReshape(OpBuilder &builder, Location loc, ShapeContext &context,
                       Value input, ArrayRef<Extent> shape);

/// Puts the integers of an `IntegerListOpInterface`, which the context has
/// evaluated, in normal form. Fails if they are in it already, or if the op is
/// of another kind.
LogicalResult normalizeEntries(RewriterBase &rewriter, ShapeContext &context,
                               Operation *op);

/// Whether the extents can be computed without a result of the op.
bool isIndependentOf(ShapeContext &context, ArrayRef<Extent> extents,
                     Operation *op);

/// Replaces an op by a tensor, cast to the op's type.
void replaceWithCast(RewriterBase &rewriter, Operation *op, Value value);

} // namespace mlir::ein

#endif // EINC_DIALECT_EIN_REWRITES_H
