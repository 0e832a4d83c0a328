//===- Pipelines.cpp - The graph-level pipeline ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/ViewFolds.h"
#include "Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::ein;

/// Canonicalizes, without upstream's rewrites that are wrong for dynamic
/// shapes.
static void addCleanup(OpPassManager &manager, bool evaluatesShapes = true) {
  manager.addPass(createShieldIntegerOps());
  manager.addPass(createCSEPass());
  // This pattern gives a loop's tensor the type that it starts with, even if
  // the loop changes its shape. Clang and GCC name it differently.
  SmallVector<std::string> disabled{
      "(anonymous namespace)::ForOpTensorCastFolder",
      "{anonymous}::ForOpTensorCastFolder"};
  if (!evaluatesShapes)
    disabled.push_back(kEvaluatesShapes.str());
  manager.addPass(createCanonicalizerPass(
      GreedyRewriteConfig()
          .setUseTopDownTraversal()
          .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Normal),
      disabled));
}

static void addChecks(OpPassManager &manager,
                      const InsertChecksOptions &checks) {
  // By default the inliner canonicalizes, which must wait for the checks.
  manager.addPass(createInlinerPass({}, [](OpPassManager &) {}));
  // Inlined functions are removed, since one with unranked arguments could not
  // be checked on its own.
  manager.addPass(createSymbolDCEPass());
  manager.addPass(createInsertChecks(checks));
  manager.addPass(createExpandNamedEinsums());
}

void ein::buildShapePipeline(OpPassManager &manager,
                             const InsertChecksOptions &checks) {
  addChecks(manager, checks);
  manager.addPass(createInferShapes());
  manager.addPass(createFoldShapes());
}

void ein::buildOptimizePipeline(OpPassManager &manager,
                                const InsertChecksOptions &checks,
                                const OrderContractionsOptions &order,
                                const MergeEinsumsOptions &merging) {
  addChecks(manager, checks);
  manager.addPass(createRaiseOps());
  manager.addPass(createDropCopies());
  manager.addPass(createInferShapes());
  manager.addPass(createFoldShapes());
  addCleanup(manager, /*evaluatesShapes=*/false);
  // The shields are removed, so that copy placement sees plain elementwise ops.
  manager.addPass(createShieldIntegerOps({/*undo=*/true}));
  manager.addPass(createMergeEinsums(merging));
  manager.addPass(createOrderContractions(order));
  manager.addPass(createPlaceCopies());
  addCleanup(manager, /*evaluatesShapes=*/false);
}

namespace {
struct OptimizeOptions : PassPipelineOptions<OptimizeOptions> {
  Option<uint64_t> memoryLimit{
      *this, "memory-limit",
      llvm::cl::desc("Bytes that an einsum's intermediate should not exceed")};
  Option<bool> reassociate{
      *this, "reassociate",
      llvm::cl::desc(
          "Choose one order for an einsum and the einsum that uses it"),
      llvm::cl::init(true)};
};
} // namespace

void ein::registerTransforms() {
  registerEinTransformsPasses();
  PassPipelineRegistration<>(
      "ein-canonicalize",
      "CSE and canonicalize, without upstream's "
      "rewrites that are wrong for dynamic shapes",
      [](OpPassManager &manager) { addCleanup(manager); });
  PassPipelineRegistration<>(
      "ein-raise",
      "Check, and turn upstream's contractions, views and copies into ein ops",
      [](OpPassManager &manager) {
        manager.addPass(createInsertChecks());
        manager.addPass(createRaiseOps());
      });
  PassPipelineRegistration<OptimizeOptions>(
      "ein-optimize",
      "Check, fold, order contractions and place the fewest copies",
      [](OpPassManager &manager, const OptimizeOptions &options) {
        buildOptimizePipeline(manager, {}, {options.memoryLimit},
                              {options.reassociate});
      });
}
