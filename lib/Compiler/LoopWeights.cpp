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

/// The iterations that LLVM expects of a loop without weights.
constexpr unsigned kAssumedTrips = 32;

llvm::PreservedAnalyses
mlir::ein::WeighLoopsPass::run(llvm::Function &function,
                               llvm::FunctionAnalysisManager &analyses) {
  auto &evolution = analyses.getResult<llvm::ScalarEvolutionAnalysis>(function);
  for (llvm::Loop *loop :
       analyses.getResult<llvm::LoopAnalysis>(function).getLoopsInPreorder()) {
    llvm::BasicBlock *latch = loop->getLoopLatch();
    auto *branch =
        latch ? llvm::dyn_cast<llvm::BranchInst>(latch->getTerminator())
              : nullptr;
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
        llvm::LLVMContext::MD_prof,
        llvm::MDBuilder(function.getContext())
            .createBranchWeights(repeatsIfTrue ? trips - 1 : 1,
                                 repeatsIfTrue ? 1 : trips - 1));
  }
  return llvm::PreservedAnalyses::allInSet<llvm::CFGAnalyses>();
}
