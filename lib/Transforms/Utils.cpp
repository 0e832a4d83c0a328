//===- Utils.cpp - Helpers that passes share ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Utils.h"

#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;

LogicalResult
ein::forEachFunction(ModuleOp module,
                     function_ref<LogicalResult(FunctionOpInterface)> run) {
  for (auto function : module.getOps<FunctionOpInterface>())
    if (!function.isExternal() && failed(run(function)))
      return failure();
  for (auto nested : module.getOps<ModuleOp>())
    if (failed(forEachFunction(nested, run)))
      return failure();
  return success();
}

void ein::eraseDeadOps(Operation *root,
                       function_ref<bool(Operation *)> mayErase) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && (!mayErase || mayErase(op)) && isOpTriviallyDead(op))
      op->erase();
  });
}
