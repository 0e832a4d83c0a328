//===- AliasSets.h - Keeps bufferization's time linear ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CONVERSION_ALIASSETS_H
#define EINC_LIB_CONVERSION_ALIASSETS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::ein {

/// Rewrites a module so that few tensors may share one buffer, and few ops use
/// them. One-Shot Bufferize visits all of those for each use of one of them.
void limitAliasSets(ModuleOp module);

} // namespace mlir::ein

#endif // EINC_LIB_CONVERSION_ALIASSETS_H
