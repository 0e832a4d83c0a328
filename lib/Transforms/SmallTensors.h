//===- SmallTensors.h - The contents of small tensors -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_TRANSFORMS_SMALLTENSORS_H
#define EINC_LIB_TRANSFORMS_SMALLTENSORS_H

#include "Dialect/Ein/ShapeContext.h"

namespace mlir::ein {

/// An `i64` that depends on extents alone, or a constant float.
struct KnownNumber {
  Extent integer;
  FloatAttr real = {};
};
/// The elements of a tensor, in row-major order.
using KnownNumbers = SmallVector<KnownNumber, 0>;

/// Follows the contents of small tensors through a walk over shapes. A
/// `ShapeContext` tracks only vectors of integers, but exported models also
/// compute sizes with floats, reductions and matrices.
class SmallTensors {
public:
  explicit SmallTensors(ShapeContext &context) : context(context) {}

  /// Takes an op that the context has evaluated. If its result holds sizes that
  /// the context does not know, they are built anew for the result's users.
  void evaluate(Operation *op);

private:
  std::optional<SmallVector<int64_t>> getSmallShape(Value value);
  std::optional<KnownNumbers> getNumbers(Value value);
  std::optional<KnownNumbers> compute(Operation *op, ArrayRef<int64_t> shape);
  void rebuild(Value result, const KnownNumbers &numbers);

  ShapeContext &context;
  DenseMap<Value, KnownNumbers> computed;
};

} // namespace mlir::ein

#endif // EINC_LIB_TRANSFORMS_SMALLTENSORS_H
