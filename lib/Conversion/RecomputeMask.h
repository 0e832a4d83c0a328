//===- RecomputeMask.h - Computes a mask where it is used -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CONVERSION_RECOMPUTEMASK_H
#define EINC_LIB_CONVERSION_RECOMPUTEMASK_H

#include "Analysis/Layouts.h"
#include "Dialect/Ein/ShapeContext.h"

namespace mlir::ein {

/// If an operand of an elementwise op is a view of a matrix that cheap
/// elementwise ops compute, gives the op a copy of that computation, in its own
/// shape. Fusion then merges the two, and the matrix is never stored. Returns
/// the op that computes the copy, or null.
Operation *recomputeMask(OpOperand &use, ShapeContext &shapes,
                         Layouts &layouts);

} // namespace mlir::ein

#endif // EINC_LIB_CONVERSION_RECOMPUTEMASK_H
