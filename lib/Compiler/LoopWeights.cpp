//===- LoopWeights.cpp - How often loops repeat ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LoopWeights.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

/// The iterations that LLVM expects of a loop without weights.
constexpr unsigned kAssumedTrips = 32;

PreservedAnalyses
mlir::ein::WeighLoopsPass::run(Function &function,
                               FunctionAnalysisManager &analyses) {
  auto &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  for (Loop *loop :
       analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder()) {
    BasicBlock *latch = loop->getLoopLatch();
    auto *branch =
        latch ? dyn_cast<BranchInst>(latch->getTerminator()) : nullptr;
    if (!branch || latch != loop->getExitingBlock() || !branch->isConditional())
      continue;
    unsigned trips = evolution.getSmallConstantTripCount(loop);
    if (trips == 0)
      trips =
          std::min(evolution.getSmallConstantMaxTripCount(loop), kAssumedTrips);
    if (trips < 2 || trips == kAssumedTrips)
      continue;
    bool repeatsIfTrue = loop->contains(branch->getSuccessor(0));
    branch->setMetadata(
        LLVMContext::MD_prof,
        MDBuilder(function.getContext())
            .createBranchWeights(repeatsIfTrue ? trips - 1 : 1,
                                 repeatsIfTrue ? 1 : trips - 1));
  }
  return PreservedAnalyses::allInSet<CFGAnalyses>();
}
