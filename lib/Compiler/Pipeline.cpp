//===- Pipeline.cpp - The way from ein to the LLVM dialect ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Pipeline.h"
#include "Codegen/Passes.h"
#include "Codegen/Target.h"
#include "Conversion/Passes.h"
#include "ShortPipeline.h"
#include "Transforms/Passes.h"

#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/SCF/Transforms/Passes.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::ein;

/// How the precision has factors rounded, if it does.
static std::optional<RoundFactorsOptions>
getRounding(const PipelineOptions &options) {
  if (options.precision == Element::F32)
    return std::nullopt;
  // The passes that plan kernels report an unknown CPU.
  std::optional<Machine> machine =
      llvm::expectedToOptional(describeMachine(options.cpu));
  const Update *dot =
      machine
          ? machine->findUpdate({Element::BF16, Element::BF16, Element::F32})
          : nullptr;
  return RoundFactorsOptions{/*storesNarrow=*/dot && dot->architecture};
}

void ein::buildGraphStage(OpPassManager &manager,
                          const PipelineOptions &options) {
  manager.addPass(createFromTosa());
  manager.addPass(createDropSigns());
  manager.addPass(createDecompose());
  std::optional<RoundFactorsOptions> rounding = getRounding(options);
  // Winograd's transform needs its filters prepared, and its factors in `f32`.
  bool usesWinograd = options.reassociate && options.preparesWeights &&
                      !(rounding && rounding->storesNarrow);
  if (options.optimize)
    return buildOptimizePipeline(
        manager, {options.entry}, {options.memoryLimit}, {options.reassociate},
        rounding, options.preparesWeights,
        usesWinograd ? createWinograd({options.cpu}) : nullptr);
  buildShapePipeline(manager, {options.entry});
  if (rounding)
    manager.addPass(createRoundFactors(*rounding));
  manager.addPass(createOrderContractions({options.memoryLimit}));
  manager.addPass(createPlaceCopies());
}

void ein::buildBufferStage(OpPassManager &manager,
                           const PipelineOptions &options) {
  manager.addPass(createLowerToLinalg({/*stridedViews=*/true}));
  manager.addPass(createSeparateChecks());
  manager.addPass(createSplitReductions());
  if (options.optimize) {
    manager.addPass(createAccumulateSums());
    manager.addPass(createFuseElementwise());
    manager.addPass(createStreamIntermediates());
  }
  manager.addPass(createBufferize({options.forbidCopies}));
  manager.addPass(createSimplify());
  manager.addPass(createWriteResultsInPlace());
  manager.addPass(createExpandAffine());
  // Only buffers show that loops may be reordered with their checks.
  manager.addPass(createSeparateChecks());
}

void ein::buildPlanStage(OpPassManager &manager,
                         const PipelineOptions &options) {
  manager.addPass(createFormKernels({options.cpu, options.threads}));
  manager.addPass(createPackWeights({options.cpu}));
  manager.addPass(createGroupBytes({options.cpu}));
  if (options.optimize)
    manager.addPass(createVersionKernels({options.cpu, options.threads}));
  if (options.optimize && options.reassociate)
    manager.addPass(createHoistScales());
  manager.addPass(createPlanKernels(
      {options.cpu, options.threads, options.candidate, options.planSeed}));
}

void ein::buildEmitStage(OpPassManager &manager,
                         const PipelineOptions &options) {
  // Launches with the same values for their sizes share their arithmetic.
  manager.addNestedPass<func::FuncOp>(createCSEPass());
  manager.addPass(createEmitKernels(
      {options.cpu, options.threads, options.remarks}, options.takeKernel));
  manager.addPass(createSymbolDCEPass());
  manager.addPass(createPlanWorkspace());
}

void ein::buildLLVMStage(OpPassManager &manager,
                         const PipelineOptions &options) {
  buildShortLLVMStage(manager, options, {});
}

void ein::buildShortLLVMStage(OpPassManager &manager,
                              const PipelineOptions &options,
                              ModuleContents contents) {
  // Several of upstream's passes below fold every op that they find, which is
  // wrong for complex arithmetic.
  manager.addPass(createExpandComplex());
  manager.addPass(createDeallocate());
  if (contents.hasLinalg)
    manager.addPass(createConvertLinalgToLoopsPass());
  manager.addPass(createForallToForLoopPass());
  manager.addPass(createLowerVectors());
  if (contents.hasMemRefs)
    manager.addPass(memref::createExpandStridedMetadataPass());
  manager.addPass(createExpandAffine());
  if (contents.hasVectors)
    manager.addPass(createConvertVectorToSCFPass());
  manager.addPass(createExpandMath());
  manager.addPass(createConvertMathToFuncs());
  manager.addPass(createExpandArith());
  manager.addPass(createSCFToControlFlowPass());
  manager.addPass(createLowerToLLVM({options.cpu}));
  manager.addPass(createLowerRuntime({options.symbol}));
}

namespace {
struct ToLLVMOptions : PassPipelineOptions<ToLLVMOptions> {
  Option<std::string> cpu{*this, "cpu", llvm::cl::desc("CPU to tune for"),
                          llvm::cl::init("native")};
  Option<unsigned> threads{
      *this, "threads", llvm::cl::desc("Threads to use, or 0 to ask OpenMP")};
  Option<std::string> entry{
      *this, "entry",
      llvm::cl::desc("Function to export with the ABI of einc/abi.h")};
  Option<uint64_t> memoryLimit{
      *this, "memory-limit",
      llvm::cl::desc("Bytes that an einsum's intermediate should not exceed")};
  Option<bool> optimize{*this, "optimize",
                        llvm::cl::desc("Fold, cancel copies and fuse"),
                        llvm::cl::init(true)};
  Option<bool> reassociate{
      *this, "reassociate",
      llvm::cl::desc(
          "Choose one order for an einsum and the einsum that uses it"),
      llvm::cl::init(true)};
  PrecisionOption precision{*this};
  Option<bool> forbidCopies{
      *this, "forbid-copies",
      llvm::cl::desc("Make a copy that was not planned an error")};
  Option<bool> remarks{*this, "remarks",
                       llvm::cl::desc("Describe each kernel in a remark")};

  PipelineOptions get() const {
    PipelineOptions options;
    options.entry = entry;
    options.cpu = cpu;
    options.threads = threads;
    options.memoryLimit = memoryLimit;
    options.optimize = optimize;
    options.reassociate = reassociate;
    options.precision = precision;
    options.forbidCopies = forbidCopies;
    options.remarks = remarks;
    return options;
  }
};
} // namespace

using Stage = void (*)(OpPassManager &, const PipelineOptions &);

static void registerStages(StringRef name, StringRef description,
                           SmallVector<Stage> stages) {
  PassPipelineRegistration<ToLLVMOptions>(
      name, description,
      [stages](OpPassManager &manager, const ToLLVMOptions &flags) {
        for (Stage build : stages)
          build(manager, flags.get());
      });
}

void ein::registerPasses() {
  registerTransforms();
  registerConversions();
  registerEinCodegenPasses();
  registerStages("ein-to-buffers", "Compile down to linalg ops on buffers",
                 {buildGraphStage, buildBufferStage});
  registerStages("ein-to-plans", "Compile down to kernel ops with their plans",
                 {buildGraphStage, buildBufferStage, buildPlanStage});
  registerStages(
      "ein-to-kernels",
      "Compile down to kernels of vector code and their launches",
      {buildGraphStage, buildBufferStage, buildPlanStage, buildEmitStage});
  registerStages("ein-to-llvm", "Compile down to the LLVM dialect",
                 {buildGraphStage, buildBufferStage, buildPlanStage,
                  buildEmitStage, buildLLVMStage});
  registerStages("ein-plans-to-llvm",
                 "Compile kernel ops with plans down to the LLVM dialect",
                 {buildEmitStage, buildLLVMStage});
}
