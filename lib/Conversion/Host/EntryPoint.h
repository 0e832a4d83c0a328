//===- EntryPoint.h - The function that a library exports -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CONVERSION_HOST_ENTRYPOINT_H
#define EINC_LIB_CONVERSION_HOST_ENTRYPOINT_H

#include "Dialect/EinRT/EinRTOps.h"
#include "HostBuilder.h"

namespace mlir::ein {

/// Builds the exported function `symbol`, which has the C type `EincEntry` of
/// `einc/abi.h`. It checks the arguments' shapes against the signature of
/// `entry`, calls that, frees what the call still holds, and returns 1 if the
/// call failed or 0 if it succeeded.
void buildEntryPoint(HostBuilder &host, StringRef symbol,
                     LLVM::LLVMFuncOp entry);

/// Checks the results' shapes in a run on given buffers. Otherwise it reports
/// them, and asks a host for the buffers. Those must not overlap.
void lowerDeclareResults(HostBuilder &host, einrt::DeclareResultsOp op,
                         LLVM::LLVMFuncOp entry);
void lowerResult(HostBuilder &host, einrt::ResultOp op);
/// Takes the caller's workspace or allocates one, unless a query ends here.
void lowerWorkspace(HostBuilder &host, einrt::WorkspaceOp op);

} // namespace mlir::ein

#endif // EINC_LIB_CONVERSION_HOST_ENTRYPOINT_H
