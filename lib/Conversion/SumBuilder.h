//===- SumBuilder.h - The linalg ops of a sum in a semiring -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CONVERSION_SUMBUILDER_H
#define EINC_LIB_CONVERSION_SUMBUILDER_H

#include "Support/Semiring.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace mlir::ein {

/// Builds the loop nests that add up products of some tensors' elements. The
/// outermost loops index the result's axes in order, and the rest are summed.
class SumBuilder {
public:
  /// A factor is a tensor, and the map from the loops to its subscripts.
  struct MappedTensor {
    Value tensor;
    AffineMap map;
  };

  /// The result has the given sizes, and elements of the type `wide`, to which
  /// narrower factors are extended.
  SumBuilder(Location loc, OpBuilder &builder, ArrayRef<MappedTensor> factors,
             ArrayRef<OpFoldResult> sizes, Type wide);

  /// Builds one `linalg.generic`. In `log`, one finds the largest term of each
  /// result, and another adds up the exponentials of the terms less that.
  Value build(Semiring semiring);
  /// Builds a product of two factors in `log` as `Algebra/LogShifts.h` says. If
  /// any of its sums cannot be trusted, a branch computes all as `build` does.
  Value buildShiftedLog();

private:
  using ScalarFunction = function_ref<Value(ValueRange)>;

  Value getConstant(double value);
  Value buildEmpty(AffineMap result);
  /// Builds a nest that adds up a term in a semiring, along the loops that
  /// `result` lacks.
  MappedTensor reduce(ArrayRef<MappedTensor> inputs, AffineMap result,
                      Semiring semiring, ScalarFunction buildTerm);
  /// Computes a tensor of the first input's shape, element by element.
  MappedTensor map(ArrayRef<MappedTensor> inputs, ScalarFunction compute);
  Value multiply(ValueRange scalars, Semiring semiring);
  /// Returns the largest sum of some factors, or 0 where that is not finite.
  MappedTensor buildShift(ArrayRef<MappedTensor> inputs, AffineMap result);
  /// Returns the sums of the shifted terms' exponentials, and the shifts.
  SmallVector<Value, 2> sumExponentials();
  /// Computes the result in `log` from those two tensors.
  Value addLogarithm(ValueRange sumsAndShifts);

  ImplicitLocOpBuilder builder;
  ArrayRef<MappedTensor> factors;
  ArrayRef<OpFoldResult> sizes;
  Type wide;
  AffineMap output;
};

} // namespace mlir::ein

#endif // EINC_LIB_CONVERSION_SUMBUILDER_H
