//===- ViewFolds.h - Folding views with known shapes ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_DIALECT_EIN_VIEWFOLDS_H
#define EINC_DIALECT_EIN_VIEWFOLDS_H

#include "Dialect/Ein/EinOps.h"

#include "mlir/IR/PatternMatch.h"

namespace mlir::ein {

/// The debug label of each canonicalization pattern that evaluates the shapes
/// of its op's nearest producers. A pass that knows all shapes of a function
/// can leave those out.
constexpr llvm::StringLiteral kEvaluatesShapes = "ein-evaluates-shapes";

/// Does the work of those patterns for a view, if the context has evaluated it
/// and all ops before it. The rewriter must leave a replaced op in place.
LogicalResult foldEvaluatedView(Operation *op, ShapeContext &context,
                                PatternRewriter &rewriter);

} // namespace mlir::ein

#endif // EINC_DIALECT_EIN_VIEWFOLDS_H
