//===- Simplify.h - Canonicalization with trusted rewrites ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_TRANSFORMS_SIMPLIFY_H
#define EINC_TRANSFORMS_SIMPLIFY_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::ein {

/// Applies patterns greedily, together with the folds that are trusted.
/// Upstream's driver would run every op's fold. Patterns that carry one of the
/// `disabledLabels` are left out.
void applyWithTrustedFolds(Operation *root, RewritePatternSet patterns,
                           ArrayRef<std::string> disabledLabels = {});

} // namespace mlir::ein

#endif // EINC_TRANSFORMS_SIMPLIFY_H
