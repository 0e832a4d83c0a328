//===- Passes.h - Passes on the ein dialect -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_TRANSFORMS_PASSES_H
#define EINC_TRANSFORMS_PASSES_H

#include "Dialect/EinRT/EinRTOps.h"
#include "Support/Element.h"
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

/// `--ein-optimize`. The pass `forCpu` may add einsums whose order is final.
void buildOptimizePipeline(OpPassManager &manager,
                           const InsertChecksOptions &checks = {},
                           const OrderContractionsOptions &order = {},
                           const MergeEinsumsOptions &merging = {},
                           std::optional<RoundFactorsOptions> rounding = {},
                           bool preparesWeights = false,
                           std::unique_ptr<Pass> forCpu = nullptr);

/// The option `precision` of a pipeline.
struct PrecisionOption : mlir::detail::PassOptions::Option<Element> {
  explicit PrecisionOption(mlir::detail::PassOptions &pipeline)
      : Option(pipeline, "precision",
               llvm::cl::desc("What products of f32 round their factors to"),
               llvm::cl::init(Element::F32),
               llvm::cl::values(
                   clEnumValN(Element::F32, "f32", "They stay exact"),
                   clEnumValN(Element::BF16, "bf16", "They are rounded"))) {}
};

/// Registers the passes and their pipelines.
void registerTransforms();

} // namespace mlir::ein

#endif // EINC_TRANSFORMS_PASSES_H
