//===- Launches.h - Lowers launches to calls of the pool --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CONVERSION_HOST_LAUNCHES_H
#define EINC_LIB_CONVERSION_HOST_LAUNCHES_H

#include "Dialect/EinRT/EinRTOps.h"
#include "HostBuilder.h"

namespace mlir::ein {

/// Stores a launch's arguments in a record on the stack, and hands the pool a
/// function that calls the kernel with them.
class LaunchLowering {
public:
  explicit LaunchLowering(HostBuilder &host)
      : host(host), builder(host.builder) {}

  void lower(einrt::LaunchOp op);

private:
  /// `code` is the address of a deferred kernel's code, and otherwise null.
  void launch(einrt::LaunchOp op, Value code);
  /// Returns stack memory for a record, which all launches of a function share.
  Value getRecord(einrt::LaunchOp op, LLVM::LLVMStructType record);
  Value getField(LLVM::LLVMStructType record, Value data, size_t index);
  /// Returns the `EincPartWork` of a launch's kernel.
  LLVM::LLVMFuncOp getPartWork(einrt::LaunchOp op, LLVM::LLVMStructType record,
                               bool isDeferred);

  HostBuilder &host;
  ImplicitLocOpBuilder &builder;
  DenseMap<Attribute, LLVM::LLVMFuncOp> partWorks;
  DenseMap<std::pair<Region *, Type>, Value> records;
  SymbolTableCollection symbols;
};

} // namespace mlir::ein

#endif // EINC_LIB_CONVERSION_HOST_LAUNCHES_H
