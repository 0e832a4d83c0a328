//===- Candidates.cpp - The plans that a kernel could take ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Candidates.h"
#include "Families/Family.h"
#include "Passes/LoopKernels.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

FailureOr<std::vector<PlanCandidate>>
ein::listCandidates(einrt::KernelOp op, const Machine &machine,
                    unsigned threads, size_t count) {
  ExtentPool pool;
  FailureOr<Kernel> kernel = readKernel(op, pool);
  if (failed(kernel))
    return failure();
  Machine adapted =
      LoopKernels(op->getParentOfType<ModuleOp>()).adapt(machine, op);
  const KernelFamily &family = *findFamily(*kernel);
  std::vector<PlanCandidate> candidates;
  for (auto [fields, cycles] :
       findDistinctPlans(*kernel, {adapted, threads, count})) {
    Checker checker;
    candidates.push_back(
        {einrt::PlanAttr::get(op.getContext(), family.getName(), fields),
         cycles,
         llvm::join(family.check(*kernel, fields, checker)->describe(),
                    " / ")});
  }
  return candidates;
}
