//===- Passes.h - Passes that generate code ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_CODEGEN_PASSES_H
#define EINC_CODEGEN_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::ein {

/// On a constant buffer whose resource has no data, holds the numbers of the
/// `Packing` that gives the buffer's bytes from the resource's.
constexpr llvm::StringLiteral kPackingAttrName = "einrt.packing";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Codegen/Passes.h.inc"

/// Gets each function of a kernel as soon as it is emitted, and may take its
/// body. A rare one serves only unlikely sizes, or is a fallback.
using KernelSink = std::function<void(Operation *function, bool isRare)>;
std::unique_ptr<Pass> createEmitKernels(EmitKernelsOptions options,
                                        KernelSink sink);

/// Has the verifier of `einrt.kernel` check plans. Without it, only
/// `--ein-emit-kernels` does.
void registerKernelVerifier(DialectRegistry &registry);

} // namespace mlir::ein

#endif // EINC_CODEGEN_PASSES_H
