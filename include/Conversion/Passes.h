//===- Passes.h - Lowerings of the ein dialect ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_CONVERSION_PASSES_H
#define EINC_CONVERSION_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::ein {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Conversion/Passes.h.inc"

/// The entry point's signature before it was lowered to the LLVM dialect.
constexpr llvm::StringLiteral kSignatureAttrName = "einrt.signature";
/// Marks a generated kernel, which can neither fail nor allocate.
constexpr llvm::StringLiteral kKernelAttrName = "einrt.kernel";

/// Registers the passes and `--convert-ein-to-linalg`.
void registerConversions();

void registerBufferizationModels(DialectRegistry &registry);

/// Reads a buffer as a row-major one of other sizes.
Value buildRowMajorCast(OpBuilder &builder, Location loc, MemRefType type,
                        Value source, ArrayRef<OpFoldResult> sizes);

} // namespace mlir::ein

#endif // EINC_CONVERSION_PASSES_H
