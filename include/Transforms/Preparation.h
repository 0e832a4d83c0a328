//===- Preparation.h - Work that is done once for weights -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_TRANSFORMS_PREPARATION_H
#define EINC_TRANSFORMS_PREPARATION_H

#include "mlir/IR/Operation.h"

namespace mlir::ein {

/// A unit attribute. On an op, it asks `--ein-outline-preparations` to take the
/// op's results even if they are small, are views, or take more room than the
/// constants that they come from. That pass also puts it on the functions and
/// calls that it makes, and the compiler on the constants that replace those.
constexpr llvm::StringLiteral kPrepareAttrName = "ein.prepare";

/// Asks that an op which depends only on constants be computed once. Where no
/// loader prepares weights, the op runs at each call like any other.
inline void askToPrepare(Operation *op) {
  op->setAttr(kPrepareAttrName, UnitAttr::get(op->getContext()));
}

} // namespace mlir::ein

#endif // EINC_TRANSFORMS_PREPARATION_H
