//===- UpstreamChecks.h - Checks made of upstream ops -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The message of a `cf.assert` is a constant. So a check whose message has
// numbers also calls a *report*: a private function that prints the whole
// message to stderr if the condition is false.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_TRANSFORMS_UPSTREAMCHECKS_H
#define EINC_TRANSFORMS_UPSTREAMCHECKS_H

#include "Dialect/EinRT/EinRTOps.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::ein {

/// Builds a `cf.assert` right before a check. In its message, a question mark
/// stands for each number.
void buildUpstreamAssert(einrt::AssertOp check);

/// Builds a call of a new report right before a check, if that has numbers.
LogicalResult buildReport(einrt::AssertOp check,
                          SymbolTableCollection &symbols);

/// Turns each call of a report back into a check, and removes the reports.
void raiseReports(ModuleOp module);

} // namespace mlir::ein

#endif // EINC_TRANSFORMS_UPSTREAMCHECKS_H
