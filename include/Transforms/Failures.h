//===- Failures.h - Code that fails if it runs ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_TRANSFORMS_FAILURES_H
#define EINC_TRANSFORMS_FAILURES_H

#include "Dialect/EinRT/EinRTOps.h"

namespace mlir::ein {

/// Replaces a provably invalid op, and the rest of its block, by an assertion
/// that fails. Nothing after that runs, and its types need not agree.
einrt::AssertOp replaceWithFailure(Operation *invalid, StringRef error);

} // namespace mlir::ein

#endif // EINC_TRANSFORMS_FAILURES_H
