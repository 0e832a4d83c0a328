//===- Passes.h - Passes on the ein dialect -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_TRANSFORMS_PASSES_H
#define EINC_TRANSFORMS_PASSES_H

#include "Dialect/EinRT/EinRTOps.h"
#include "Transforms/Utils.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::ein {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Transforms/Passes.h.inc"

/// Whether an error would go away if the extents of the arguments were known.
bool asksForShapes(Diagnostic &diagnostic);

/// Inlines calls, inserts checks, refines types and folds shape computations.
void buildShapePipeline(OpPassManager &manager,
                        const InsertChecksOptions &checks);

/// `--ein-optimize`.
void buildOptimizePipeline(OpPassManager &manager,
                           const InsertChecksOptions &checks = {},
                           const OrderContractionsOptions &order = {},
                           const MergeEinsumsOptions &merging = {});

/// Registers the passes and their pipelines.
void registerTransforms();

} // namespace mlir::ein

#endif // EINC_TRANSFORMS_PASSES_H
