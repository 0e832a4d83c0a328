//===- Scalars.h - NumPy's arithmetic on one element ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_COMPILER_SCALARS_H
#define EINC_LIB_COMPILER_SCALARS_H

#include "Algebra/Contraction.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace mlir::ein {

/// The type that holds an element's bits.
Type getType(MLIRContext *context, Element element);

/// Converts a scalar as `numpy.ndarray.astype` does.
Value convertScalar(ImplicitLocOpBuilder &builder, Value value, Element from,
                    Element to);

/// The op that a reduction other than a sum combines such elements with, if
/// there is one.
std::optional<arith::AtomicRMWKind> getCombiner(Reduction reduction,
                                                Element element);

/// These compute in the scalars' own type. For `i1` they are "or" and "and".
Value addScalars(ImplicitLocOpBuilder &builder, Value lhs, Value rhs);
Value multiplyScalars(ImplicitLocOpBuilder &builder, Value lhs, Value rhs);

} // namespace mlir::ein

#endif // EINC_LIB_COMPILER_SCALARS_H
