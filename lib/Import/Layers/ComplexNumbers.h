//===- ComplexNumbers.h - Tensors of complex numbers ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The ops of the complex dialect take no tensors, and few of them have vector
// code. So most functions here are formulas on the two parts.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_COMPLEXNUMBERS_H
#define EINC_LIB_IMPORT_LAYERS_COMPLEXNUMBERS_H

#include "Builder/Tensor.h"

namespace mlir::ein::importer {

inline bool isComplex(Value tensor) {
  return isa<ComplexType>(getElementTypeOrSelf(tensor));
}

/// A tensor of what `body` gives for the elements of some tensors, which are
/// broadcast.
Tensor mapScalars(ArrayRef<Tensor> inputs, Type element,
                  function_ref<Value(ImplicitLocOpBuilder &, ValueRange)> body);
/// Applies an op of the complex dialect that keeps the type.
template <typename Op>
Tensor applyToComplex(ArrayRef<Tensor> inputs) {
  Type element = inputs.front().getElement();
  return mapScalars(inputs, element,
                    [&](ImplicitLocOpBuilder &body, ValueRange scalars) {
                      return Op::create(body, TypeRange(element), scalars);
                    });
}

struct ComplexParts {
  Tensor real, imaginary;

  /// Floats get an imaginary part of 0.
  static ComplexParts of(Tensor z);
  Tensor join() const;
  ComplexParts unless(Tensor condition, ComplexParts other) const {
    return {real.unless(condition, other.real),
            imaginary.unless(condition, other.imaginary)};
  }
  Tensor hasNan() const;
  Tensor isZero() const;
  Tensor equals(ComplexParts other) const;
  /// Compares the real parts, and then the imaginary ones. NaN is in no order.
  Tensor precedes(ComplexParts other) const;
};

/// The sum or the product along some axes, which are dropped.
Tensor reduceComplex(Tensor z, ArrayRef<int64_t> axes, bool multiplies);
/// Smith's division, in which no square overflows.
Tensor divideComplex(Tensor lhs, Tensor rhs);
/// The number of magnitude 1 in the same direction, or 0.
Tensor complexSign(Tensor z);
Tensor complexExp(Tensor z);
/// These keep the real part of a small result accurate.
Tensor complexExpm1(Tensor z);
Tensor complexLog1p(Tensor z);
Tensor complexPower(Tensor base, Tensor exponent);
/// Calls a function of C's <complex.h> on doubles, such as `csqrt`. Its branch
/// cuts and special values are also NumPy's.
Tensor callComplexFunction(StringRef name, ArrayRef<Tensor> inputs);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_COMPLEXNUMBERS_H
