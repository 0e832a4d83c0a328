//===- DecomposeVectorAccesses.h - Vector accesses --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CONVERSION_DECOMPOSEVECTORACCESSES_H
#define EINC_LIB_CONVERSION_DECOMPOSEVECTORACCESSES_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::ein {

/// Rewrites each `vector` op that reads or writes a tensor or a buffer, either
/// as a transfer with an identity map or as a loop over single elements.
/// Reports scalable vectors, which have no lowering.
LogicalResult decomposeVectorAccesses(Operation *root, RewriterBase &rewriter);

} // namespace mlir::ein

#endif // EINC_LIB_CONVERSION_DECOMPOSEVECTORACCESSES_H
