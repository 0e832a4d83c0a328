//===- UpdateArguments.h - Results in the buffers of arguments --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CONVERSION_UPDATEARGUMENTS_H
#define EINC_LIB_CONVERSION_UPDATEARGUMENTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ein {

/// Finds the results that start as a copy of an argument and are then changed
/// in part, and skips each such copy in calls that pass one buffer for both.
/// The results' buffers are the arguments from `numInputs` on. The function
/// records what it found under `kUpdatesAttrName`.
void updateArgumentsInPlace(func::FuncOp function, size_t numInputs);

} // namespace mlir::ein

#endif // EINC_LIB_CONVERSION_UPDATEARGUMENTS_H
