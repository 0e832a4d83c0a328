//===- UpstreamRules.h - Shape rules of upstream ops ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_DIALECT_EIN_UPSTREAMRULES_H
#define EINC_LIB_DIALECT_EIN_UPSTREAMRULES_H

#include "Dialect/Ein/ShapeContext.h"

namespace mlir::ein {

/// Attaches the shape and layout interfaces to upstream ops.
void registerUpstreamRules(DialectRegistry &registry);

/// Applies the shape rule of a constant, an elementwise op or a `linalg` op.
/// Those are recognized by trait or interface, and are not listed one by one.
void applyGenericShapeRule(Operation *op, ShapeContext &context);

/// Records the contents of an elementwise op's result, if it holds integers.
void computeIntegers(Operation *op, ShapeContext &context);

} // namespace mlir::ein

#endif // EINC_LIB_DIALECT_EIN_UPSTREAMRULES_H
