//===- Pipelines.cpp - The graph-level pipeline ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::ein;

static void addCleanup(OpPassManager &manager, bool evaluatesShapes = true) {
  manager.addPass(createCSEPass());
  manager.addPass(createSimplify({evaluatesShapes}));
}

/// Inlines without canonicalizing, which must wait for the checks. That is set
/// through the pass's option, so that a printed pipeline says it too.
static void addInliner(OpPassManager &manager) {
  std::unique_ptr<Pass> inliner = createInlinerPass();
  (void)inliner->initializeOptions(
      "default-pipeline=", [](const Twine &error) -> LogicalResult {
        llvm::reportFatalInternalError(error);
      });
  manager.addPass(std::move(inliner));
  // Inlined functions are removed, since one with unranked arguments could not
  // be checked on its own.
  manager.addPass(createSymbolDCEPass());
}

static void addChecks(OpPassManager &manager,
                      const InsertChecksOptions &checks) {
  manager.addPass(createInsertChecks(checks));
  manager.addPass(createExpandNamedEinsums());
  manager.addPass(createAvoidUpstreamFaults());
}

void ein::buildShapePipeline(OpPassManager &manager,
                             const InsertChecksOptions &checks) {
  addInliner(manager);
  addChecks(manager, checks);
  manager.addPass(createInferShapes());
  manager.addPass(createFoldShapes());
}

void ein::buildOptimizePipeline(OpPassManager &manager,
                                const InsertChecksOptions &checks,
                                const OrderContractionsOptions &order,
                                const MergeEinsumsOptions &merging,
                                std::optional<RoundFactorsOptions> rounding,
                                bool preparesWeights,
                                std::unique_ptr<Pass> forCpu) {
  auto addPreparation = [&] {
    if (preparesWeights)
      manager.addPass(createOutlinePreparations());
  };
  addInliner(manager);
  manager.addPass(createHoistInvariants());
  addChecks(manager, checks);
  manager.addPass(createChooseLayouts());
  manager.addPass(createRaiseOps());
  manager.addPass(createDropCopies());
  manager.addPass(createInferShapes());
  manager.addPass(createFoldShapes());
  addCleanup(manager, /*evaluatesShapes=*/false);
  manager.addPass(createFuseQuantization({merging.reassociate}));
  if (rounding)
    manager.addPass(createRoundFactors(*rounding));
  // An einsum of weights alone is free, and so must not merge into its user.
  addPreparation();
  // This follows the rounding, which must not take a variance for a product.
  manager.addPass(createRaiseProducts({merging.reassociate}));
  manager.addPass(createMergeEinsums(merging));
  manager.addPass(createOrderContractions(order));
  if (merging.reassociate)
    manager.addPass(createCombineSums());
  if (forCpu)
    manager.addPass(std::move(forCpu));
  // An order may have steps on weights alone, and a weight may need a copy.
  addPreparation();
  manager.addPass(createAlignElementwise());
  manager.addPass(createPlaceCopies());
  // Sparing a copy adds reshapes, which may merge with their neighbours.
  manager.addPass(createFoldShapes());
  addCleanup(manager, /*evaluatesShapes=*/false);
  addPreparation();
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
  PrecisionOption precision{*this};
};
} // namespace

void ein::registerTransforms() {
  registerEinTransformsPasses();
  PassPipelineRegistration<>(
      "ein-canonicalize",
      "CSE and canonicalize, without upstream's faulty rewrites",
      [](OpPassManager &manager) {
        manager.addPass(createAvoidUpstreamFaults());
        addCleanup(manager);
      });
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
        std::optional<RoundFactorsOptions> rounding;
        if (options.precision == Element::BF16)
          rounding.emplace();
        buildOptimizePipeline(manager, {}, {options.memoryLimit},
                              {options.reassociate}, rounding);
      });
}
