//===- Operations.h - Importing a list of operations ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A list of operations is the JSON that python/einc/_operations.py records for
// the front ends in Python. That file describes each operation, and
// docs/architecture.md the format.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_IMPORT_OPERATIONS_H
#define EINC_IMPORT_OPERATIONS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::ein {

/// Whether some bytes are meant to be a list: an object whose first key is
/// "einc".
bool isOperationList(StringRef bytes);

/// Turns a list into a function `main`. `name` locates the faults that belong
/// to no operation. Returns null after a diagnostic.
OwningOpRef<ModuleOp> importOperations(StringRef bytes, StringRef name,
                                       MLIRContext &context);

} // namespace mlir::ein

#endif // EINC_IMPORT_OPERATIONS_H
