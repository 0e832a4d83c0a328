//===- DeferredKernels.h - Kernels that are compiled late -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_PROGRAMS_DEFERREDKERNELS_H
#define EINC_LIB_RUNTIME_PROGRAMS_DEFERREDKERNELS_H

#include "Protocol/Messages.h"
#include "Runtime/Settings.h"
#include "einc/abi.h"

namespace mlir::ein {

/// Returns the record that a deferred kernel's symbols stand for.
std::shared_ptr<const char> makeDeferredRecord(const DeferredKernel &kernel);

/// Compiled code calls this as `eincFindKernel`, before each launch of a
/// deferred kernel. The first call waits for the disk cache or the compiler.
/// If that fails, it sets the call's message and returns null.
void *findDeferredKernel(void *record, EincCall *call);

/// Gets the code of all deferred kernels of the programs that are loaded, so
/// that no later call needs the compiler.
MaybeError compileDeferredKernels(Interrupt interrupt);

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_PROGRAMS_DEFERREDKERNELS_H
