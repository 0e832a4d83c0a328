//===- LowerOp.h - The upstream ops for one ein op --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CONVERSION_LOWEROP_H
#define EINC_LIB_CONVERSION_LOWEROP_H

#include "LinalgBuilder.h"

namespace mlir::ein {

/// Builds the result of an `ein` op from upstream ops, right before it. The
/// context must have evaluated the op, which may be no named einsum. Without
/// `stretch`, an einsum gets a branch for extents of 1 that stretch at run
/// time, and copies its operands only there.
Value lowerEinOp(Operation *op, ShapeContext &context,
                 LinalgBuilder::Stretch stretch = nullptr);

/// Fails, with an error at the op, unless it has what its lowering needs.
LogicalResult checkLowerable(Operation *op, ShapeContext &context);

} // namespace mlir::ein

#endif // EINC_LIB_CONVERSION_LOWEROP_H
