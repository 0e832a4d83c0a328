//===- ValueBounds.h - Shape rules for upstream's analysis of bounds -*- C++
//-*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_DIALECT_EIN_VALUEBOUNDS_H
#define EINC_LIB_DIALECT_EIN_VALUEBOUNDS_H

#include "mlir/IR/DialectRegistry.h"

namespace mlir::ein {

/// Gives each op a `ValueBoundsOpInterface` that follows from its shape rule.
void registerValueBounds(DialectRegistry &registry);

} // namespace mlir::ein

#endif // EINC_LIB_DIALECT_EIN_VALUEBOUNDS_H
