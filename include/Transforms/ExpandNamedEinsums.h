//===- ExpandNamedEinsums.h - A named einsum as plainer ops -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_TRANSFORMS_EXPANDNAMEDEINSUMS_H
#define EINC_TRANSFORMS_EXPANDNAMEDEINSUMS_H

#include "Dialect/Ein/EinOps.h"

namespace mlir::ein {

/// Builds a named einsum's result from the other ops, right before it. The
/// context must have evaluated the op. Returns null if an operand is unranked.
Value expandNamedEinsum(NamedEinsumOp op, ShapeContext &context);

} // namespace mlir::ein

#endif // EINC_TRANSFORMS_EXPANDNAMEDEINSUMS_H
