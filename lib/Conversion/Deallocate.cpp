//===- Deallocate.cpp - Frees buffers outside the workspace ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This pass frees the buffers that `ein-plan-workspace` left as separate
// allocations, by running upstream's ownership-based buffer deallocation. Long
// functions are split around that, since each part then frees its own buffers.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Passes.h"
#include "SplitFunctions.h"
#include "Transforms/Passes.h"

#include "mlir/Conversion/BufferizationToMemRef/BufferizationToMemRef.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::ein {
#define GEN_PASS_DEF_DEALLOCATE
#include "Conversion/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;

/// Adds the passes of upstream's pipeline, with ours for its canonicalizer.
static void addDeallocation(OpPassManager &manager) {
  manager.addPass(memref::createExpandReallocPass({/*emitDeallocs=*/false}));
  manager.addPass(ein::createSimplify());
  manager.addPass(bufferization::createOwnershipBasedBufferDeallocationPass());
  manager.addPass(ein::createSimplify());
  manager.addPass(bufferization::createBufferDeallocationSimplificationPass());
  manager.addPass(bufferization::createLowerDeallocationsPass());
  manager.addPass(createCSEPass());
  manager.addPass(ein::createSimplify());
}

namespace {
struct Deallocate : ein::impl::DeallocateBase<Deallocate> {
  void runOnOperation() override {
    ein::groupLongBlocks(getOperation());
    if (ein::contains(getOperation(), llvm::IsaPred<memref::AllocOp>))
      deallocate();
    ein::outlineGroups(getOperation());
  }

  void deallocate() {
    // Upstream's deallocation rejects the ops on raw pointers that generated
    // kernels contain. A kernel allocates nothing, so its body is detached
    // while the pipeline runs, which leaves only a declaration.
    SmallVector<std::pair<func::FuncOp, std::unique_ptr<Region>>> kernels;
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function->hasAttr(ein::kKernelAttrName))
        kernels.emplace_back(function, std::make_unique<Region>())
            .second->takeBody(function.getBody());

    OpPassManager manager(ModuleOp::getOperationName());
    addDeallocation(manager);
    manager.addPass(createConvertBufferizationToMemRefPass());
    if (failed(runPipeline(manager, getOperation())))
      signalPassFailure();
    for (auto &[kernel, body] : kernels)
      kernel.getBody().takeBody(*body);
  }
};
} // namespace
