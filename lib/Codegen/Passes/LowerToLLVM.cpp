//===- LowerToLLVM.cpp - Upstream ops to the LLVM dialect -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Passes.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Passes/PassSupport.h"
#include "Transforms/Workarounds.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ComplexToLLVM/ComplexToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::ein {
#define GEN_PASS_DEF_LOWERTOLLVM
#include "Codegen/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

static void setTarget(LLVM::LLVMFuncOp function, const Machine &machine) {
  Builder builder(function.getContext());
  function.setTargetCpu(getBaselineCpu(machine));
  function.setTuneCpu(getTuningCpu(machine));
  function.setNoUnwind(true);
  // Without this attribute, LLVM splits each 512-bit vector in two on Intel's
  // CPUs.
  function.setPreferVectorWidth(std::to_string(machine.registers.bytes * 8));
  function.setTargetFeaturesAttr(LLVM::TargetFeaturesAttr::get(
      builder.getContext(), getFeatureList(machine)));
}

/// Turns a constant's data into a string of bytes, aligned to a cache line.
/// That compiles faster, since LLVM writes an array to the object file number
/// by number, but a string all at once.
static void storeAsBytes(LLVM::GlobalOp global) {
  auto resource =
      dyn_cast_or_null<DenseResourceElementsAttr>(global.getValueOrNull());
  if (!resource || resource.getData().empty())
    return;
  Builder builder(global.getContext());
  ArrayRef<char> bytes = resource.getData();
  global.setValueAttr(
      builder.getStringAttr(StringRef(bytes.data(), bytes.size())));
  global.setGlobalType(
      LLVM::LLVMArrayType::get(builder.getI8Type(), bytes.size()));
  global.setAlignment(
      std::max<uint64_t>(global.getAlignment().value_or(0), kLineBytes));
}

namespace {
struct LowerToLLVM : ein::impl::LowerToLLVMBase<LowerToLLVM> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<Machine> machine = getMachine(module, cpu);
    if (failed(machine))
      return signalPassFailure();
    LLVMTypeConverter converter(&getContext());
    RewritePatternSet patterns(&getContext());
    SymbolTableCollection symbols;
    arith::populateArithToLLVMConversionPatterns(converter, patterns);
    cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
    index::populateIndexToLLVMConversionPatterns(converter, patterns);
    ub::populateUBToLLVMConversionPatterns(converter, patterns);
    populateComplexToLLVMConversionPatterns(converter, patterns);
    populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns,
                                                   &symbols);
    populateFuncToLLVMConversionPatterns(converter, patterns, &symbols);
    populateMathToLLVMConversionPatterns(converter, patterns,
                                         /*approximateLog1p=*/false);
    populateVectorToLLVMConversionPatterns(converter, patterns,
                                           /*reassociateFPReductions=*/true);
    if (failed(applyPartialConversion(
            module, LLVMConversionTarget(getContext()), std::move(patterns))))
      return signalPassFailure();

    allowNegativeOffsets(module);
    if (machine->has("avx512f"))
      confineMaskedAccesses(module);
    module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                    StringAttr::get(&getContext(), getTriple(*machine)));
    llvm::for_each(module.getOps<LLVM::GlobalOp>(), storeAsBytes);
    for (auto function : module.getOps<LLVM::LLVMFuncOp>())
      if (!function.isExternal())
        setTarget(function, *machine);
  }
};
} // namespace
