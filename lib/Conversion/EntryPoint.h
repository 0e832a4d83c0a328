//===- EntryPoint.h - The function that a library exports -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_CONVERSION_ENTRYPOINT_H
#define EINC_CONVERSION_ENTRYPOINT_H

#include "Runtime.h"

namespace mlir::ein {

/// Builds an `EincEntry` that checks its buffers against the signature, and
/// passes them to `entry`.
void buildEntryPoint(Runtime &runtime, StringRef symbol, LLVM::LLVMFuncOp entry,
                     FunctionType signature);

} // namespace mlir::ein

#endif // EINC_CONVERSION_ENTRYPOINT_H
