//===- Tensor.h - A value with NumPy's operators ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_BUILDER_TENSOR_H
#define EINC_LIB_IMPORT_BUILDER_TENSOR_H

#include "Builder/Formula.h"
#include "Builder/TensorBuilder.h"

namespace mlir::ein::importer {

/// A tensor together with its builder, so that layers read like their formulas.
/// The other operand of a binary operation may be a tensor of the same element
/// type, which is broadcast, or a number or an extent. Integers count as
/// signed.
class Tensor : public Formula<Tensor> {
public:
  Tensor() = default;
  Tensor(TensorBuilder &builder, Value value)
      : builder(&builder), value(value) {}
  /// The integers from 0 up to a count, as `i64`.
  static Tensor iota(TensorBuilder &builder, Extent count);
  /// Whether a condition on extents holds, as a boolean of rank 0.
  static Tensor truth(TensorBuilder &builder, Extent condition) {
    return {builder, builder.makeIntegers(condition, builder.getI1Type(),
                                          /*isScalar=*/true)};
  }

  operator Value() const { return value; }
  explicit operator bool() const { return static_cast<bool>(value); }
  TensorBuilder &getBuilder() const { return *builder; }
  Shape getShape() const { return builder->getShape(value); }
  int64_t getRank() const { return TensorBuilder::getRank(value); }
  Type getElement() const { return getElementTypeOrSelf(value); }

  /// These give a tensor of the same builder. A number or an extent gets rank
  /// 0, and this tensor's element type.
  Tensor like(Value other) const { return {*builder, other}; }
  Tensor like(double number) const;
  Tensor like(Extent extent) const;

  Tensor to(Type element) const {
    return like(builder->convert(value, element));
  }
  Tensor widen() const { return like(builder->widen(value)); }
  Tensor reshape(ArrayRef<Extent> shape) const {
    return like(builder->reshape(value, shape));
  }
  Tensor flatten() const {
    return reshape(builder->getPool().product(getShape()));
  }
  Tensor broadcast(ArrayRef<Extent> shape) const {
    return like(builder->broadcast(value, shape));
  }
  Tensor transpose(ArrayRef<int64_t> axes) const {
    return like(builder->transpose(value, axes));
  }
  /// Appends axes of extent 1, so that the first axis broadcasts to `axis` of a
  /// tensor of some rank.
  Tensor along(int64_t axis, int64_t rank) const;
  /// Combines the elements along the axes from `first` up to `end`, which stay
  /// with extent 1.
  Tensor reduce(arith::AtomicRMWKind kind, int64_t first, int64_t end) const;
  /// Takes a power of floats.
  Tensor raise(double exponent) const;
  /// The only element, which must be an integer.
  Extent toExtent() const {
    return builder->getScalar(builder->extractScalar(value));
  }

  template <typename Op>
  Tensor apply() const {
    return like(builder->apply<Op>(value));
  }
  template <typename FloatOp, typename IntegerOp, typename Other>
  Tensor combine(Other other) const {
    return like(builder->combine<FloatOp, IntegerOp>(value, like(other)));
  }
  template <typename Other>
  Tensor compare(arith::CmpFPredicate ofFloats, arith::CmpIPredicate ofIntegers,
                 Other other) const {
    return like(builder->compare(ofFloats, ofIntegers, value, like(other)));
  }

  /// Gives `other` where the condition holds, and this tensor's element
  /// elsewhere.
  template <typename Other>
  Tensor unless(Tensor condition, Other other) const {
    return like(builder->apply<arith::SelectOp>(condition, like(other), value));
  }

private:
  TensorBuilder *builder = nullptr;
  Value value;
};

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_BUILDER_TENSOR_H
