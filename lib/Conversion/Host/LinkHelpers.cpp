//===- LinkHelpers.cpp - Adds the C code that a module calls --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The bitcode is imported into the module, and not linked once that has become
// LLVM IR, so that tools which know nothing of Einc can run the pipeline's
// output.
//
//===----------------------------------------------------------------------===//

#include "LinkHelpers.h"
#include "Support/Bitcode.h"

#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMIRToLLVMTranslation.h"
#include "mlir/Target/LLVMIR/Import.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"

using namespace mlir;

EINC_EMBED_BITCODE(eincHelpers, EINC_HELPERS_BITCODE);

void ein::registerHelperDialects(DialectRegistry &registry) {
  registry.insert<DLTIDialect>();
  registerLLVMDialectImport(registry);
}

/// Removes the functions that `symbols` does not need, and what ties the others
/// to the CPU that they were compiled for. Returns whether any is left.
static bool trim(llvm::Module &helpers, const SymbolTable &symbols) {
  for (llvm::Function &function : helpers) {
    if (function.isIntrinsic())
      continue;
    function.setAttributes({});
    auto declared = symbols.lookup<LLVM::LLVMFuncOp>(function.getName());
    if (!function.isDeclaration() && !(declared && declared.isExternal()))
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  llvm::ModuleAnalysisManager unused;
  llvm::GlobalDCEPass().run(helpers, unused);
  return !helpers.empty();
}

LogicalResult ein::linkHelpers(ModuleOp module, bool isLibrary) {
  SymbolTable symbols(module);
  llvm::LLVMContext context;
  StringRef bitcode(eincHelpersStart, eincHelpersEnd - eincHelpersStart);
  std::unique_ptr<llvm::Module> helpers =
      llvm::cantFail(llvm::parseBitcodeFile({bitcode, "helpers"}, context));
  if (!trim(*helpers, symbols))
    return success();
  OwningOpRef<ModuleOp> imported = translateLLVMIRToModule(
      std::move(helpers), module.getContext(), /*emitExpensiveWarnings=*/false,
      /*dropDICompositeTypeElements=*/false, /*loadAllDialects=*/false);
  if (!imported)
    return failure();

  for (auto function :
       llvm::make_early_inc_range(imported->getOps<LLVM::LLVMFuncOp>())) {
    if (Operation *known = symbols.lookup(function.getName())) {
      if (function.isExternal())
        continue;
      auto declared = dyn_cast<LLVM::LLVMFuncOp>(known);
      if (!declared || !declared.isExternal())
        return known->emitError("the name '")
               << function.getName() << "' is reserved for Einc's runtime";
      symbols.erase(known);
    }
    if (!function.isExternal())
      function.setLinkage(LLVM::Linkage::Internal);
    else if (isLibrary)
      function.setLinkage(LLVM::Linkage::External);
    function->remove();
    symbols.insert(function);
  }
  return success();
}
