//===- BufferizeEinOps.h - One-Shot Bufferize on ein ops --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CONVERSION_BUFFERIZEEINOPS_H
#define EINC_LIB_CONVERSION_BUFFERIZEEINOPS_H

#include "mlir/IR/DialectRegistry.h"

namespace mlir::ein {

/// Registers the external models that bufferize each `ein` op by lowering it.
void registerLoweringModels(DialectRegistry &registry);

} // namespace mlir::ein

#endif // EINC_LIB_CONVERSION_BUFFERIZEEINOPS_H
