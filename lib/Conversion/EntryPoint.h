//===- EntryPoint.h - The function that a library exports -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_CONVERSION_ENTRYPOINT_H
#define EINC_CONVERSION_ENTRYPOINT_H

#include "Runtime.h"

namespace mlir::ein {

/// Builds the exported function `symbol`, which has the C type `EincEntry` of
/// `einc/abi.h`. It checks the arguments' shapes against `signature`, calls
/// `entry`, frees what the call still holds, and returns 1 if the call failed
/// or 0 if it succeeded.
void buildEntryPoint(Runtime &runtime, StringRef symbol, LLVM::LLVMFuncOp entry,
                     FunctionType signature);

} // namespace mlir::ein

#endif // EINC_CONVERSION_ENTRYPOINT_H
