//===- ShapeRewrites.cpp - Rewrites that need symbolic shapes -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ShapeRewrites.h"
#include "Analysis/SymbolicShapes.h"
#include "Transforms/Utils.h"

using namespace mlir;

LogicalResult ein::rewriteWithShapes(FunctionOpInterface function,
                                     ShapeRewrite rewrite) {
  ShapeContext context;
  LogicalResult status = walkShapes(
      function, context, [&](Operation *op) { return rewrite(op, context); });
  eraseDeadOps(function);
  return status;
}

LogicalResult ein::rewriteWithShapes(ModuleOp module, ShapeRewrite rewrite) {
  return forEachFunction(module, [&](FunctionOpInterface function) {
    return rewriteWithShapes(function, rewrite);
  });
}
