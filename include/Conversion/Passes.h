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

/// Registers the passes and `--convert-ein-to-linalg`.
void registerConversions();

void registerBufferizationModels(DialectRegistry &registry);

/// Reads a buffer as a row-major one of other sizes.
Value buildRowMajorCast(OpBuilder &builder, Location loc, MemRefType type,
                        Value source, ArrayRef<OpFoldResult> sizes);

} // namespace mlir::ein

#endif // EINC_CONVERSION_PASSES_H
