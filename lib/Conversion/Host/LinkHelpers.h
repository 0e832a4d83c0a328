//===- LinkHelpers.h - Adds the C code that a module calls ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CONVERSION_HOST_LINKHELPERS_H
#define EINC_LIB_CONVERSION_HOST_LINKHELPERS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::ein {

/// Registers what `linkHelpers` needs to import bitcode.
void registerHelperDialects(DialectRegistry &registry);

/// Defines, in the LLVM dialect, those functions of `Helpers.c` that the module
/// declares. Outside a library they link to OpenMP weakly, and use one thread
/// if it is absent.
LogicalResult linkHelpers(ModuleOp module, bool isLibrary);

} // namespace mlir::ein

#endif // EINC_LIB_CONVERSION_HOST_LINKHELPERS_H
