//===- HostLoops.cpp - Loops apart from the code around kernels -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HostLoops.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace mlir;

static bool launchesKernel(const llvm::Loop &loop,
                           const llvm::StringSet<> &launchers) {
  return llvm::any_of(loop.blocks(), [&](llvm::BasicBlock *block) {
    return llvm::any_of(*block, [&](llvm::Instruction &instruction) {
      auto *call = dyn_cast<llvm::CallInst>(&instruction);
      return call && launchers.contains(call->getCalledOperand()->getName());
    });
  });
}

/// Makes a function of each outermost loop that launches nothing.
static void outlineLoops(llvm::Function &function,
                         const llvm::StringSet<> &launchers,
                         SmallVectorImpl<llvm::Function *> &outlined) {
  llvm::DominatorTree dominators(function);
  llvm::LoopInfo loops(dominators);
  if (loops.empty())
    return;
  llvm::CodeExtractorAnalysisCache cache(function);
  for (auto open = llvm::to_vector(loops); !open.empty();) {
    llvm::Loop *loop = open.pop_back_val();
    llvm::Function *body =
        launchesKernel(*loop, launchers)
            ? nullptr
            : llvm::CodeExtractor(loop->getBlocks()).extractCodeRegion(cache);
    if (body)
      outlined.push_back(body);
    else
      llvm::append_range(open, loop->getSubLoops());
  }
}

/// Returns the functions that no constant refers to, directly or through calls.
static DenseSet<const llvm::GlobalValue *>
findHostFunctions(llvm::Module &host) {
  DenseSet<const llvm::GlobalValue *> found;
  auto isInHost = [&](llvm::User *user) {
    auto *instruction = dyn_cast<llvm::Instruction>(user);
    return instruction && found.contains(instruction->getFunction());
  };
  for (size_t before = SIZE_MAX; before != found.size();) {
    before = found.size();
    for (llvm::Function &function : host)
      if (llvm::all_of(function.users(), isInHost))
        found.insert(&function);
  }
  return found;
}

std::unique_ptr<llvm::Module>
ein::takeHostLoops(llvm::Module &host, const llvm::StringSet<> &launchers) {
  SmallVector<llvm::Function *> outlined;
  for (llvm::Function *function :
       llvm::to_vector(llvm::make_pointer_range(host)))
    if (!function->isDeclaration())
      outlineLoops(*function, launchers, outlined);
  if (outlined.empty())
    return nullptr;

  // An image has one entry, so the host reaches the loops through a table.
  llvm::IRBuilder<> builder(host.getContext());
  auto *type = llvm::ArrayType::get(builder.getPtrTy(), outlined.size());
  auto *table = new llvm::GlobalVariable(
      host, type, /*isConstant=*/true, llvm::GlobalValue::ExternalLinkage,
      llvm::ConstantArray::get(type,
                               llvm::to_vector_of<llvm::Constant *>(outlined)),
      kLoopTableSymbol);
  for (auto [index, function] : llvm::enumerate(outlined)) {
    auto *call = cast<llvm::CallInst>(
        *llvm::find_if(function->users(), llvm::IsaPred<llvm::CallInst>));
    builder.SetInsertPoint(call);
    call->setCalledOperand(builder.CreateLoad(
        builder.getPtrTy(), builder.CreateConstGEP2_64(type, table, 0, index)));
  }

  DenseSet<const llvm::GlobalValue *> staying = findHostFunctions(host);
  llvm::ValueToValueMapTy copies;
  std::unique_ptr<llvm::Module> loops =
      llvm::CloneModule(host, copies, [&](const llvm::GlobalValue *value) {
        return !staying.contains(value);
      });
  table->setInitializer(nullptr);
  for (llvm::Function *function : outlined) {
    function->removeDeadConstantUsers();
    function->eraseFromParent();
  }
  return loops;
}
