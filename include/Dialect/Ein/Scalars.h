//===- Scalars.h - NumPy's arithmetic on one element ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_DIALECT_EIN_SCALARS_H
#define EINC_DIALECT_EIN_SCALARS_H

#include "Support/Semiring.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace mlir::ein {

/// Returns the type that holds an element's bits. Integers are signless.
Type getType(MLIRContext *context, Element element);
/// Returns the element of a type, if the dialect's ops take tensors of it.
std::optional<Element> getElement(Type type);

/// Converts integers or floats, as a scalar or in a tensor, with the one
/// `arith` op that does so. `isUnsigned` describes the integers on either side,
/// and an `i1` is always unsigned. `to` must differ from the value's element
/// type.
Value buildCast(OpBuilder &builder, Location loc, Value value, Type to,
                bool isUnsigned);

/// Converts a scalar as `numpy.ndarray.astype` does.
Value convertScalar(ImplicitLocOpBuilder &builder, Value value, Element from,
                    Element to);

/// The value of an empty sum in a semiring, such as `-inf`. The attribute is
/// for a real type, and the value may also be complex.
TypedAttr getZeroAttr(Type type, Semiring semiring);
Value buildZeroScalar(ImplicitLocOpBuilder &builder, Type type,
                      Semiring semiring);

/// The two operations of a semiring, in the scalars' own type. Each is one op,
/// but for the addition of `log`, which needs the `math` dialect.
Value addScalars(ImplicitLocOpBuilder &builder, Value lhs, Value rhs,
                 Semiring semiring = Semiring::PlusTimes);
Value multiplyScalars(ImplicitLocOpBuilder &builder, Value lhs, Value rhs,
                      Semiring semiring = Semiring::PlusTimes);
/// The semiring whose addition an op is, if any. The op may be null.
std::optional<Semiring> matchAddition(Operation *op);
/// Whether an op, which may be null, is the addition of `plus_times`, or the
/// multiplication of a semiring.
bool addsScalars(Operation *op);
bool multipliesScalars(Operation *op, Semiring semiring = Semiring::PlusTimes);

} // namespace mlir::ein

#endif // EINC_DIALECT_EIN_SCALARS_H
