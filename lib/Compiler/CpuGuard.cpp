//===- CpuGuard.cpp - Keeps a library from running on a lesser CPU --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CpuGuard.h"
#include "ObjectFile.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

using namespace mlir;
using namespace mlir::ein;

EINC_EMBED_BITCODE(eincX86Check, EINC_X86_CHECK_BITCODE);
EINC_EMBED_BITCODE(eincArmCheck, EINC_ARM_CHECK_BITCODE);

void ein::guardAgainstLesserCpus(llvm::Module &module, StringRef entry,
                                 const Machine &machine) {
  if (!machine.features)
    return;
  auto *needed = llvm::ConstantInt::get(
      llvm::Type::getInt64Ty(module.getContext()), machine.features);
  wrapEntry(
      module, entry, {"eincCallOnAnyCpu", "eincCallIfCpuFits"},
      machine.architecture == Architecture::X86_64
          ? StringRef(eincX86CheckStart, eincX86CheckEnd - eincX86CheckStart)
          : StringRef(eincArmCheckStart, eincArmCheckEnd - eincArmCheckStart),
      {defineConstant(module, "eincNeededFeatures", needed)});
}
