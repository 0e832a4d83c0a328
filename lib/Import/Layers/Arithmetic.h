//===- Arithmetic.h - Arithmetic with special cases -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_ARITHMETIC_H
#define EINC_LIB_IMPORT_LAYERS_ARITHMETIC_H

#include "Builder/Tensor.h"

namespace mlir::ein::importer {

/// These combine booleans, or the bits of integers.
Tensor operator&(Tensor lhs, Tensor rhs);
Tensor operator|(Tensor lhs, Tensor rhs);
Tensor operator~(Tensor x);

Tensor operator-(Tensor x);
/// The absolute value of floats or signed integers.
Tensor magnitude(Tensor x);
Tensor copySign(Tensor x, Tensor sign);
Tensor isNan(Tensor x);
/// These take floats.
Tensor isInfinite(Tensor x);
Tensor isFinite(Tensor x);

/// Reads the bits as another element of the same width.
Tensor reinterpret(Tensor x, Type element);
/// Maps unsigned integers to signed ones in the same order, and back.
Tensor flipHighestBit(Tensor x);
/// Converts a float to a narrow or unsigned integer by way of a wider, signed
/// one. That makes values out of range wrap as in NumPy, PyTorch and ONNX
/// Runtime.
Tensor convertWrapping(Tensor x, bool isUnsigned, Type element,
                       bool yieldsUnsigned);
/// A distance that is negative, or not below the width, shifts all bits out.
Tensor shiftBits(Tensor x, Tensor distance, bool goesLeft, bool isUnsigned);

/// The remainder of floats or signed integers that has the divisor's sign.
Tensor flooredRemainder(Tensor x, Tensor divisor);
/// The quotient that belongs to that remainder. For floats, rounding down a
/// rounded quotient would not always give it.
Tensor flooredQuotient(Tensor x, Tensor divisor);
/// A power of integers, which wraps. A negative one is truncated, and is 0 for
/// a base of 0.
Tensor raiseIntegers(Tensor base, Tensor exponent, bool isUnsigned);

/// The length of a vector of `f32` or `f64`. No square overflows or underflows.
Tensor hypotenuse(Tensor x, Tensor y);
/// The float next to `x` in the direction of `target`.
Tensor stepToward(Tensor x, Tensor target);
/// The logarithm of the sum of two powers, to the base 2 or else e.
Tensor addLogarithms(Tensor x, Tensor y, bool isBinary);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_ARITHMETIC_H
