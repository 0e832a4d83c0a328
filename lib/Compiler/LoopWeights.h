//===- LoopWeights.h - How often loops repeat -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_COMPILER_LOOPWEIGHTS_H
#define EINC_LIB_COMPILER_LOOPWEIGHTS_H

#include "llvm/IR/PassManager.h"

namespace mlir::ein {

/// Gives the branch that closes each loop weights from its trip count, if that
/// is known. LLVM otherwise takes every loop to repeat 32 times, and so keeps
/// registers for the deepest nest. That is often a copy in many short loops,
/// whose constants would make the micro-kernel beside it spill.
struct WeighLoopsPass : llvm::PassInfoMixin<WeighLoopsPass> {
  llvm::PreservedAnalyses run(llvm::Function &function,
                              llvm::FunctionAnalysisManager &analyses);
};

} // namespace mlir::ein

#endif // EINC_LIB_COMPILER_LOOPWEIGHTS_H
