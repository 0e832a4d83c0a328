//===- PassSupport.h - What the kernel passes share ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PASSES_PASSSUPPORT_H
#define EINC_LIB_CODEGEN_PASSES_PASSSUPPORT_H

#include "Search/SearchOptions.h"

#include "Codegen/Target.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::ein::codegen {

/// A unit attribute. On a `linalg` op, and then on its kernel's call, it says
/// that the op seldom runs or does little, and so repays no further versions.
constexpr llvm::StringLiteral kMinorAttrName = "einrt.minor";

/// The calls of kernels in a module's own functions.
inline SmallVector<einrt::CallOp> getKernelCalls(ModuleOp module) {
  SmallVector<einrt::CallOp> calls;
  for (auto function : module.getOps<FunctionOpInterface>())
    function.walk([&](einrt::CallOp call) { calls.push_back(call); });
  return calls;
}

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PASSES_PASSSUPPORT_H
