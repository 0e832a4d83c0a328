//===- Passes.h - Lowerings of the ein dialect ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_CONVERSION_PASSES_H
#define EINC_CONVERSION_PASSES_H

#include "Dialect/EinRT/EinRTOps.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::ein {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Conversion/Passes.h.inc"

/// Lists, for each result of an entry point, the argument whose buffer it may
/// share, or -1. An entry point without any such result has no list.
constexpr llvm::StringLiteral kUpdatesAttrName = "einrt.updates";

/// The function of `Host/Helpers.c` that shares a launch among threads.
constexpr llvm::StringLiteral kLaunchFunctionName = "eincLaunch";

/// Registers the conversion passes and the `--convert-ein-to-linalg` pipeline.
void registerConversions();

/// Registers the external models that bufferize the `ein` ops and `einrt.view`.
void registerBufferizationModels(DialectRegistry &registry);

/// Reinterprets `source`, without copying it, as a row-major buffer of the
/// given type and sizes that starts at offset 0.
Value buildRowMajorCast(OpBuilder &builder, Location loc, MemRefType type,
                        Value source, ArrayRef<OpFoldResult> sizes);

} // namespace mlir::ein

#endif // EINC_CONVERSION_PASSES_H
