//===- PassSupport.h - What the kernel passes share ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PASSES_PASSSUPPORT_H
#define EINC_LIB_CODEGEN_PASSES_PASSSUPPORT_H

#include "Search/SearchOptions.h"

#include "Dialect/EinRT/EinRTOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::ein::codegen {

/// The target that a pass's `cpu` option names, or an error at the module.
inline FailureOr<Target> getTarget(ModuleOp module, StringRef cpu) {
  llvm::Expected<Target> target = Target::get(cpu);
  if (!target)
    return emitError(module.getLoc(), toString(target.takeError()));
  return std::move(*target);
}

/// The calls of kernels in a module's own functions.
inline SmallVector<einrt::CallOp> getKernelCalls(ModuleOp module) {
  SmallVector<einrt::CallOp> calls;
  for (auto function : module.getOps<FunctionOpInterface>())
    function.walk([&](einrt::CallOp call) { calls.push_back(call); });
  return calls;
}

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PASSES_PASSSUPPORT_H
