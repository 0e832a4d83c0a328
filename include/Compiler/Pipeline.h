//===- Pipeline.h - The way from ein to the LLVM dialect --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_COMPILER_PIPELINE_H
#define EINC_COMPILER_PIPELINE_H

#include "Support/Element.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::ein {

struct PipelineOptions {
  /// The function to export as `symbol`, with the ABI of `einc/abi.h`. Without
  /// one, all functions keep MLIR's ABI and an error ends the process.
  std::string entry;
  std::string symbol = "einc_entry";
  std::string cpu = "native";
  /// The threads to plan for, or 0 to ask at run time.
  unsigned threads = 0;
  /// Bytes that an einsum's intermediate should not exceed, or 0 for no limit.
  uint64_t memoryLimit = 0;
  /// Whether to fold, cancel copies and fuse. Results are the same without.
  bool optimize = true;
  /// Whether an einsum may be merged into its user, for a better order of both.
  bool reassociate = true;
  /// The element to which products of `f32` round their factors.
  Element precision = Element::F32;
  /// Whether to outline the work on weights alone, for a loader to do once.
  bool preparesWeights = false;
  /// Whether it is an error if bufferization needs a copy that `--ein-optimize`
  /// did not plan.
  bool forbidCopies = false;
  /// Describes each kernel in a remark.
  bool remarks = false;
  /// Takes the plan of this rank for each kernel, where 0 is the best.
  unsigned candidate = 0;
  /// Unless it is 0, gives each kernel a random valid plan, for testing.
  uint64_t planSeed = 0;
  /// Unless it is null, the `KernelSink` that gets the emitted functions.
  std::function<void(Operation *, bool)> takeKernel;
};

/// These build the five stages of `--ein-to-llvm`. They end in checked and
/// optimized `ein` ops, in `linalg` ops on buffers, in kernel ops with their
/// plans, in vector code and a workspace, and in the LLVM dialect.
void buildGraphStage(OpPassManager &manager, const PipelineOptions &options);
void buildBufferStage(OpPassManager &manager, const PipelineOptions &options);
void buildPlanStage(OpPassManager &manager, const PipelineOptions &options);
void buildEmitStage(OpPassManager &manager, const PipelineOptions &options);
void buildLLVMStage(OpPassManager &manager, const PipelineOptions &options);

/// Registers our dialects, and the upstream ones that programs may use.
void registerDialects(DialectRegistry &registry);
/// Registers all our passes and pipelines.
void registerPasses();

} // namespace mlir::ein

#endif // EINC_COMPILER_PIPELINE_H
