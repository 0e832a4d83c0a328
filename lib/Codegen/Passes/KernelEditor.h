//===- KernelEditor.h - Changing the kernel of one call ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PASSES_KERNELEDITOR_H
#define EINC_LIB_CODEGEN_PASSES_KERNELEDITOR_H

#include "Problem/Outline.h"

namespace mlir::ein::codegen {

/// Replaces calls by calls of edited kernels, and removes the kernels that are
/// then never called.
class KernelEditor {
public:
  explicit KernelEditor(ModuleOp module) : module(module), symbols(module) {}

  /// Calls `edit` on each call that `isWanted` accepts and whose kernel has no
  /// plan, with a private copy of that kernel. `edit` returns the kernels to
  /// call instead, or none to keep the call. Their buffers may be the copy's,
  /// or values of the caller. Returns whether a call changed.
  FailureOr<bool>
  run(StringRef name,
      function_ref<bool(einrt::CallOp, einrt::KernelOp)> isWanted,
      function_ref<SmallVector<Kernel, 1>(einrt::CallOp, Kernel)> edit);

  /// The value that a call passes for an argument of its kernel. Any other
  /// value stands for itself.
  static Value getPassedValue(Value value, einrt::CallOp call);

  ModuleOp module;
  SymbolTable symbols;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PASSES_KERNELEDITOR_H
