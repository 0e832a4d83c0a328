//===- LinalgBuilder.h - Builds linalg ops for ein ops --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_CONVERSION_LINALGBUILDER_H
#define EINC_CONVERSION_LINALGBUILDER_H

#include "Dialect/Ein/EinOps.h"
#include "Dialect/Ein/ExtentBuilder.h"

namespace mlir::ein {

/// Builds the upstream form of one evaluated op, right before it.
class LinalgBuilder {
public:
  /// Builds a broadcast that an indexing map cannot express.
  using Stretch = function_ref<Value(Value source, const Shape &target)>;

  LinalgBuilder(ShapeContext &context, Operation *op)
      : context(context), builder(op), loc(op->getLoc()),
        extents(context, builder, loc) {}

  Value buildEinsum(EinsumOp op, Stretch stretch);
  SmallVector<Value> buildElementwise(Operation *op);
  Value buildSplat(SplatElementsAttr splat);
  Value buildCopy(Value source);
  Value buildTranspose(TransposeOp op);
  Value buildBroadcast(Value source, const Shape &target);
  Value buildReshape(Value source, const Shape &target);
  Value buildView(Value root, const Layout &layout, bool isRowMajor);

private:
  /// A tensor, and where a loop nest reads it.
  struct Access {
    Value tensor;
    SmallVector<AffineExpr> indices;
  };
  using Body = function_ref<SmallVector<Value>(OpBuilder &, ValueRange)>;

  Value buildEmpty(ArrayRef<Extent> shape, Type element);
  SmallVector<AffineExpr> getLoops(size_t count);
  std::optional<Access> readBroadcast(Value source, const Shape &target,
                                      ArrayRef<AffineExpr> indices);
  Access lookThroughViews(Access access, bool throughBroadcasts,
                          int budget = 16);
  SmallVector<Value> buildGeneric(ArrayRef<Access> inputs, ValueRange outputs,
                                  size_t numLoops, Body body);

  ShapeContext &context;
  OpBuilder builder;
  Location loc;
  ExtentBuilder extents;
};

} // namespace mlir::ein

#endif // EINC_CONVERSION_LINALGBUILDER_H
