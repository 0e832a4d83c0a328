//===- LoopKernels.cpp - Kernels that a loop calls ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Passes/LoopKernels.h"
#include "Passes/PassSupport.h"

#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

LoopKernels::LoopKernels(ModuleOp module) {
  for (einrt::CallOp call : getKernelCalls(module))
    if (call->getParentOfType<LoopLikeOpInterface>())
      names.insert(call.getKernel());
}

Machine LoopKernels::adapt(Machine machine, einrt::KernelOp kernel) const {
  // A second thread breaks even if each has as much work as the launch takes.
  // This factor on that work allows for the error of the estimates.
  constexpr double kMargin = 1.5;
  auto sumsConstant = [](einrt::ReadOp read) {
    bool feedsSum = !read->getBlock()->getOps<einrt::SumOp>().empty();
    return read.getConstant() && feedsSum ? WalkResult::interrupt()
                                          : WalkResult::advance();
  };
  if (names.contains(kernel.getSymName()) &&
      kernel.walk(sumsConstant).wasInterrupted())
    machine.rates.minCyclesPerThread = std::min(
        machine.rates.minCyclesPerThread, kMargin * machine.rates.launchCycles);
  return machine;
}
