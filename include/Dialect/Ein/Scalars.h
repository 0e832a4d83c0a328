//===- Scalars.h - NumPy's arithmetic on one element ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_DIALECT_EIN_SCALARS_H
#define EINC_DIALECT_EIN_SCALARS_H

#include "Algebra/Contraction.h"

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

/// Returns the op with which a reduction combines such elements. A sum has
/// none, and neither have complex numbers.
std::optional<arith::AtomicRMWKind> getReductionKind(Reduction reduction,
                                                     Element element);

/// These compute in the scalars' own type. For `i1` they are "or" and "and".
Value addScalars(ImplicitLocOpBuilder &builder, Value lhs, Value rhs);
Value multiplyScalars(ImplicitLocOpBuilder &builder, Value lhs, Value rhs);
/// Whether an op, which may be null, is one that those two functions build.
bool addsScalars(Operation *op);
bool multipliesScalars(Operation *op);

} // namespace mlir::ein

#endif // EINC_DIALECT_EIN_SCALARS_H
