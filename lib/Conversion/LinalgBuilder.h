//===- LinalgBuilder.h - Builds linalg ops for ein ops --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CONVERSION_LINALGBUILDER_H
#define EINC_LIB_CONVERSION_LINALGBUILDER_H

#include "Dialect/Ein/EinOps.h"
#include "Dialect/Ein/ExtentBuilder.h"

namespace mlir::ein {

/// Builds the upstream ops that replace one op, and inserts them right before
/// it. The shape context must already have evaluated the op, because the sizes
/// of the new tensors come from its symbolic shapes.
class LinalgBuilder {
public:
  /// This callback broadcasts `source` to `target` where an indexing map
  /// cannot, because it is not known until run time whether an axis has extent
  /// 1.
  using Stretch = function_ref<Value(Value source, const Shape &target)>;

  LinalgBuilder(ShapeContext &context, Operation *op)
      : context(context), builder(op), loc(op->getLoc()),
        extents(context, builder, loc) {}

  /// Builds the einsum as one `linalg.generic` with a loop for each label. If
  /// it sums in a type wider than its elements, a second op rounds the result.
  /// The semiring `log` takes several ops, and with `favorsSpeed` also a
  /// branch.
  Value buildEinsum(EinsumOp op, Stretch stretch, bool favorsSpeed = false);
  /// Builds a `linalg.generic` that applies the scalar form of `op` to each
  /// element.
  SmallVector<Value> buildElementwise(Operation *op);
  /// Builds a `linalg.fill` that produces the constant at run time.
  Value buildSplat(SplatElementsAttr splat);
  Value buildCopy(Value source);
  Value buildTranspose(TransposeOp op);
  Value buildBroadcast(Value source, const Shape &target);
  /// Reshapes with `tensor.collapse_shape` and `tensor.expand_shape` where they
  /// apply, and with `tensor.reshape` otherwise.
  Value buildReshape(Value source, const Shape &target);
  /// Builds an `einrt.view` of the row-major tensor `root`. If `isRowMajor` is
  /// set, the view takes only the layout's shape, and no offset or strides.
  Value buildView(Value root, const Layout &layout, bool isRowMajor);

private:
  /// An access is a tensor with one subscript for each axis, written in terms
  /// of the induction variables of a loop nest.
  struct Subscripted {
    Value tensor;
    SmallVector<AffineExpr> indices;
  };
  /// This callback computes the values that a `linalg.generic` yields from its
  /// block arguments.
  using Body = function_ref<SmallVector<Value>(OpBuilder &, ValueRange)>;

  Value buildEmpty(ArrayRef<Extent> shape, Type element);
  /// Returns the induction variables of the `count` outermost loops.
  SmallVector<AffineExpr> getLoops(size_t count);
  std::optional<Subscripted> readBroadcast(Value source, const Shape &target,
                                           ArrayRef<AffineExpr> indices);
  Subscripted lookThroughViews(Subscripted access, bool throughBroadcasts,
                               int budget = 16);
  SmallVector<Value> buildGeneric(ArrayRef<Subscripted> inputs,
                                  ValueRange outputs, size_t numLoops,
                                  Body body);

  ShapeContext &context;
  OpBuilder builder;
  Location loc;
  ExtentBuilder extents;
};

/// Makes an integer division use the divisor 1 wherever the CPU would trap: on
/// division by zero, and on signed division of the minimum value by -1. This is
/// needed because a kernel has no way to report an error.
void disarmDivision(Operation *op);

} // namespace mlir::ein

#endif // EINC_LIB_CONVERSION_LINALGBUILDER_H
