//===- Motion.h - Which ops may run earlier ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_TRANSFORMS_MOTION_H
#define EINC_LIB_TRANSFORMS_MOTION_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::ein {

/// Whether an op may run where the program would not have run it.
bool cannotFail(Operation *root);

/// Whether an op and those within it have no effect but that of an assertion.
bool onlyAsserts(Operation *root);

/// The operands of an op, and the values that its regions capture.
SetVector<Value> getInputs(Operation *op);

} // namespace mlir::ein

#endif // EINC_LIB_TRANSFORMS_MOTION_H
