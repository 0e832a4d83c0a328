//===- ShapeRewrites.h - Rewrites that need symbolic shapes -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_TRANSFORMS_SHAPEREWRITES_H
#define EINC_LIB_TRANSFORMS_SHAPEREWRITES_H

#include "Dialect/Ein/ShapeContext.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::ein {

/// Takes an op that the context has just evaluated. It may insert ops and
/// replace uses, but must erase nothing.
using ShapeRewrite = function_ref<LogicalResult(Operation *, ShapeContext &)>;

/// Offers each op of a function to `rewrite` in order, and then erases the ops
/// that have become unused.
LogicalResult rewriteWithShapes(FunctionOpInterface function,
                                ShapeRewrite rewrite);
/// Does that for each function with a body.
LogicalResult rewriteWithShapes(ModuleOp module, ShapeRewrite rewrite);

} // namespace mlir::ein

#endif // EINC_LIB_TRANSFORMS_SHAPEREWRITES_H
