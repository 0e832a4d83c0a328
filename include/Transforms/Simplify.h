//===- Simplify.h - Canonicalization with trusted rewrites ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_TRANSFORMS_SIMPLIFY_H
#define EINC_TRANSFORMS_SIMPLIFY_H

#include "mlir/Transforms/DialectConversion.h"

namespace mlir::ein {

/// Applies patterns greedily, together with the folds that are trusted.
/// Upstream's driver would run every op's fold. Patterns that carry one of the
/// `disabledLabels` are left out.
void applyWithTrustedFolds(Operation *root, RewritePatternSet patterns,
                           ArrayRef<std::string> disabledLabels = {});

/// Applies a partial conversion. By default, upstream's driver would first fold
/// each op that the target does not call legal.
LogicalResult convertWithoutFolding(Operation *root,
                                    const ConversionTarget &target,
                                    RewritePatternSet patterns);

} // namespace mlir::ein

#endif // EINC_TRANSFORMS_SIMPLIFY_H
