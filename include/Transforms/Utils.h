//===- Utils.h - Helpers that passes share ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_TRANSFORMS_UTILS_H
#define EINC_TRANSFORMS_UTILS_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::ein {

/// Erases the pure ops whose results are unused, without folding anything.
/// Unless `mayErase` is null, only the ops that it accepts are erased.
void eraseDeadOps(Operation *root,
                  function_ref<bool(Operation *)> mayErase = nullptr);

/// Calls `run` on each function with a body, until it fails.
LogicalResult
forEachFunction(ModuleOp module,
                function_ref<LogicalResult(FunctionOpInterface)> run);

/// Whether any op within another is of some kind. A pass asks this before it
/// spends the time to evaluate shapes.
inline bool contains(Operation *root,
                     function_ref<bool(Operation *)> isWanted) {
  return root
      ->walk([&](Operation *op) {
        return isWanted(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

} // namespace mlir::ein

#endif // EINC_TRANSFORMS_UTILS_H
