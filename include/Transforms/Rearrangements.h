//===- Rearrangements.h - Ops that only move elements -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_TRANSFORMS_REARRANGEMENTS_H
#define EINC_TRANSFORMS_REARRANGEMENTS_H

#include "mlir/IR/Value.h"

namespace mlir::ein {

/// Whether an op, which may be null, only reshapes, transposes or broadcasts
/// its first operand, and both that and its result are ranked.
bool isRearrangement(Operation *op);

/// Returns the tensor before any such ops.
Value skipRearrangements(Value tensor);

} // namespace mlir::ein

#endif // EINC_TRANSFORMS_REARRANGEMENTS_H
