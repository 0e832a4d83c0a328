//===- FastSelection.cpp - Code that is quick to compile ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FastSelection.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

static void expandExtreme(llvm::MinMaxIntrinsic &extreme) {
  llvm::IRBuilder<> builder(&extreme);
  llvm::Value *lhs = extreme.getLHS(), *rhs = extreme.getRHS();
  extreme.replaceAllUsesWith(builder.CreateSelect(
      builder.CreateICmp(extreme.getPredicate(), lhs, rhs), lhs, rhs));
  extreme.eraseFromParent();
}

/// Whether an instruction takes or makes a value of several registers. The
/// selector gives up on those, and on all that precedes them in their block.
static bool spansRegisters(llvm::Instruction &instruction) {
  auto isWide = [](llvm::Value *value) {
    return value->getType()->isAggregateType() ||
           value->getType()->isIntegerTy(128);
  };
  return !llvm::isa<llvm::PHINode, llvm::CallInst>(instruction) &&
         (isWide(&instruction) || llvm::any_of(instruction.operands(), isWide));
}

void mlir::ein::easeFastSelection(llvm::Module &module) {
  // Falling back for one more block costs as much as for so many instructions.
  constexpr int kFewInstructions = 8;
  llvm::SmallVector<llvm::Instruction *> starts;
  for (llvm::Function &function : module) {
    for (llvm::Instruction &instruction :
         llvm::make_early_inc_range(llvm::instructions(function)))
      if (auto *extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&instruction))
        expandExtreme(*extreme);
    for (llvm::BasicBlock &block : function) {
      int numPlain = 0;
      for (llvm::Instruction &instruction : block)
        if (!spansRegisters(instruction))
          ++numPlain;
        else if (std::exchange(numPlain, 0) > kFewInstructions)
          starts.push_back(&instruction);
    }
  }
  // Splitting moves the rest of a block, so the reverse order is linear.
  for (llvm::Instruction *start : llvm::reverse(starts))
    start->getParent()->splitBasicBlock(start);
}
