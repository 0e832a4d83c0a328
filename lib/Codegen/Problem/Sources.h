//===- Sources.h - What scalars are computed from ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_SOURCES_H
#define EINC_LIB_CODEGEN_PROBLEM_SOURCES_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::ein::codegen {

/// Returns the results and block arguments within `scope` that are needed to
/// compute some values, including those values.
SetVector<Value> findSources(ValueRange values, Operation *scope);

/// Computes a value again, by cloning the ops within `scope` that lead to it.
/// `clones` must map each block argument that those need.
Value recompute(OpBuilder &builder, Value value, Operation *scope,
                IRMapping &clones);

/// Returns the real constant that fills a tensor, or null if none is known.
TypedAttr findFiller(Value tensor);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_SOURCES_H
