//===- Scalar.h - Loops over single elements --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Sorting and the like are no maps or reductions. They are written as loops
// that carry tensors, and read and write one element at a time. The body of a
// loop may use nothing of the builder that takes an extent.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_BUILDER_SCALAR_H
#define EINC_LIB_IMPORT_BUILDER_SCALAR_H

#include "Builder/Tensor.h"

namespace mlir::ein::importer {

/// An index, an integer, a float or a boolean, together with its builder. The
/// other operand of a binary operation is of the same type, or an integer.
class Scalar : public Formula<Scalar> {
public:
  Scalar(TensorBuilder &builder, Value value)
      : builder(&builder), value(value) {}
  Scalar(TensorBuilder &builder, Extent extent)
      : Scalar(builder, builder.getIndex(extent)) {}

  operator Value() const { return value; }
  TensorBuilder &getBuilder() const { return *builder; }

  Scalar like(Value other) const { return {*builder, other}; }
  /// A constant of this scalar's type.
  Scalar like(int64_t number) const;
  /// Converts between an index and an integer. A boolean gives 0 or 1.
  Scalar to(Type type) const;
  Scalar toIndex() const { return to(builder->getIndexType()); }

  template <typename FloatOp, typename IntegerOp, typename Other>
  Scalar combine(Other other) const {
    Value rhs = like(other);
    if (isFloat(value))
      return like(FloatOp::create(*builder, value, rhs).getResult());
    return like(IntegerOp::create(*builder, value, rhs).getResult());
  }
  template <typename Other>
  Scalar compare(arith::CmpFPredicate ofFloats, arith::CmpIPredicate ofIntegers,
                 Other other) const {
    Value rhs = like(other);
    if (isFloat(value))
      return like(
          arith::CmpFOp::create(*builder, ofFloats, value, rhs).getResult());
    return like(
        arith::CmpIOp::create(*builder, ofIntegers, value, rhs).getResult());
  }

  Scalar operator&(Scalar other) const;
  Scalar operator!() const { return equals(0); }

  /// Gives `other` if the condition holds, and otherwise this scalar.
  template <typename Other>
  Scalar unless(Scalar condition, Other other) const {
    Value chosen = like(other);
    return like(
        arith::SelectOp::create(*builder, condition.value, chosen, value)
            .getResult());
  }

private:
  TensorBuilder *builder;
  Value value;
};

/// These take indices that are known to be in range. An index that is written
/// is converted to the tensor's element type.
Scalar readElement(Value tensor, ArrayRef<Scalar> position);
Value writeElement(Value tensor, ArrayRef<Scalar> position, Scalar element);

/// What one iteration passes to the next. A tensor is updated in place if each
/// list has it at the same position.
using LoopState = SmallVector<Value, 4>;

/// Runs the body for each index from `first` up to `end`.
LoopState
buildFor(Scalar first, Scalar end, const LoopState &start,
         function_ref<LoopState(Scalar index, ValueRange state)> body);
/// `test` returns whether to go on, and may append to the state what the body
/// needs. The loop gives the state as the last test has left it.
LoopState buildWhile(TensorBuilder &builder, const LoopState &start,
                     function_ref<Scalar(LoopState &state)> test,
                     function_ref<LoopState(ValueRange state)> body);
/// Gives what the body does if the condition holds, and else `otherwise`.
LoopState buildIf(Scalar condition, const LoopState &otherwise,
                  function_ref<LoopState()> body);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_BUILDER_SCALAR_H
