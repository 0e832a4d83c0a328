//===- Dialects.h - Registers Einc's own dialects ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_COMPILER_DIALECTS_H
#define EINC_COMPILER_DIALECTS_H

#include "mlir/IR/DialectRegistry.h"

namespace mlir::ein {

/// Registers `ein` and `einrt` with all their external models, for a host that
/// registers upstream's dialects itself.
void registerOwnDialects(DialectRegistry &registry);

} // namespace mlir::ein

#endif // EINC_COMPILER_DIALECTS_H
