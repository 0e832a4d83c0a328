//===- SplitFunctions.h - Splits long functions -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Upstream's deallocation takes time that is quadratic in the buffers of a
// block, and so do the lowering of `scf` and LLVM's code generator in the
// branches of a function. Splitting long functions keeps the time to compile
// linear.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CONVERSION_SPLITFUNCTIONS_H
#define EINC_LIB_CONVERSION_SPLITFUNCTIONS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::ein {

/// Wraps the ops of each block with many branches, loops or allocations in
/// several `scf.execute_region` ops, each of which holds a few of them.
void groupLongBlocks(ModuleOp module);

/// Makes a function of each such group.
void outlineGroups(ModuleOp module);

} // namespace mlir::ein

#endif // EINC_LIB_CONVERSION_SPLITFUNCTIONS_H
