//===- LoopKernels.h - Kernels that a loop calls ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PASSES_LOOPKERNELS_H
#define EINC_LIB_CODEGEN_PASSES_LOOPKERNELS_H

#include "Dialect/EinRT/EinRTOps.h"
#include "Machine/Machine.h"

#include "llvm/ADT/StringSet.h"

namespace mlir::ein::codegen {

/// Knows which kernels a loop calls on constants, as a recurrent layer calls
/// the product with its weights. The threads stay awake from one call to the
/// next, and each keeps its share of the constants in its own cache. So much
/// less work than usual repays a thread.
class LoopKernels {
public:
  explicit LoopKernels(ModuleOp module);

  /// The machine for which to plan a kernel.
  Machine adapt(Machine machine, einrt::KernelOp kernel) const;

private:
  llvm::StringSet<> names;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PASSES_LOOPKERNELS_H
