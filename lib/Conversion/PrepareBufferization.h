//===- PrepareBufferization.h - Rewrites before bufferization ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CONVERSION_PREPAREBUFFERIZATION_H
#define EINC_LIB_CONVERSION_PREPAREBUFFERIZATION_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::ein {

/// Rewrites what One-Shot Bufferize handles badly, and marks the functions'
/// tensor arguments as read-only, since they belong to the caller.
void prepareBufferization(ModuleOp module);

} // namespace mlir::ein

#endif // EINC_LIB_CONVERSION_PREPAREBUFFERIZATION_H
