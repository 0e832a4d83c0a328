//===- Interrupts.h - Lets the caller stop long loops -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CONVERSION_HOST_INTERRUPTS_H
#define EINC_LIB_CONVERSION_HOST_INTERRUPTS_H

#include "HostBuilder.h"

namespace mlir::ein {

/// Makes each loop of a function ask now and then whether the caller wants to
/// stop, and fail if so. `mayTakeLong` tells the ops after each of which it is
/// worth asking. The function must take the `EincCall`.
void allowInterrupts(HostBuilder &host, LLVM::LLVMFuncOp function,
                     function_ref<bool(Operation &)> mayTakeLong);

} // namespace mlir::ein

#endif // EINC_LIB_CONVERSION_HOST_INTERRUPTS_H
