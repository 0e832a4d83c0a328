//===- ObjectFile.cpp - Machine code from the LLVM dialect ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ObjectFile.h"
#include "LoopWeights.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;

/// Kernels arrive tiled, unrolled and vectorized, so they need only tidying.
/// LLVM's own levels would double the time to compile.
constexpr llvm::StringLiteral kPasses =
    "globaldce,function(sroa,early-cse,instcombine<no-verify-fixpoint>,"
    "simplifycfg,"
    "loop-mssa(loop-rotate,licm),early-cse,simplifycfg,adce)";
/// These only remove the descriptors of memrefs, and what is computed twice.
constexpr llvm::StringLiteral kQuickPasses =
    "globaldce,function(early-cse,adce)";

/// Where a CPU lacks `bf16`, LLVM calls these even to move one, and C runtimes
/// before GCC 13's do not have them. A double is first rounded to odd, so that
/// rounding twice does no harm.
constexpr llvm::StringLiteral kRoundingToBFloat = R"llvm(
define weak_odr hidden bfloat @__truncsfbf2(float %x) nounwind {
  %bits = bitcast float %x to i32
  %upper = lshr i32 %bits, 16
  %isOdd = and i32 %upper, 1
  %half = add i32 %isOdd, 32767
  %sum = add i32 %bits, %half
  %rounded = lshr i32 %sum, 16
  %quiet = or i32 %upper, 64
  %isNaN = fcmp uno float %x, %x
  %wide = select i1 %isNaN, i32 %quiet, i32 %rounded
  %narrow = trunc i32 %wide to i16
  %result = bitcast i16 %narrow to bfloat
  ret bfloat %result
}
define weak_odr hidden bfloat @__truncdfbf2(double %x) nounwind {
  %near = fptrunc double %x to float
  %back = fpext float %near to double
  %exactBits = bitcast double %x to i64
  %backBits = bitcast double %back to i64
  %isBeyond = icmp ugt i64 %backBits, %exactBits
  %isInexact = icmp ne i64 %backBits, %exactBits
  %beyond = zext i1 %isBeyond to i32
  %inexact = zext i1 %isInexact to i32
  %bits = bitcast float %near to i32
  %truncated = sub i32 %bits, %beyond
  %oddBits = or i32 %truncated, %inexact
  %odd = bitcast i32 %oddBits to float
  %result = tail call bfloat @__truncsfbf2(float %odd)
  ret bfloat %result
})llvm";

static void supplyRoundingToBFloat(llvm::Module &module) {
  auto givesBFloat = [](llvm::Instruction &instruction) {
    return instruction.getType()->getScalarType()->isBFloatTy();
  };
  if (llvm::none_of(module, [&](llvm::Function &function) {
        return llvm::any_of(llvm::instructions(function), givesBFloat);
      }))
    return;
  module.getContext().setDiscardValueNames(false);
  llvm::SMDiagnostic unused;
  llvm::parseAssemblyInto({kRoundingToBFloat, ""}, &module, nullptr, unused);
}

EINC_EMBED_BITCODE(eincPool, EINC_POOL_BITCODE);

/// Links functions into a module, as its private ones.
static void linkPart(llvm::Module &module, std::unique_ptr<llvm::Module> part) {
  part->setTargetTriple(module.getTargetTriple());
  part->setDataLayout(module.getDataLayout());
  std::vector<std::string> exported;
  for (llvm::Function &function : *part) {
    for (StringRef attribute : {"target-cpu", "target-features", "tune-cpu"})
      function.removeFnAttr(attribute);
    if (!function.isDeclaration() && function.hasExternalLinkage())
      exported.push_back(function.getName().str());
  }
  llvm::Linker::linkModules(module, std::move(part));
  for (const std::string &name : exported)
    module.getFunction(name)->setLinkage(llvm::GlobalValue::InternalLinkage);
}

void ein::linkBitcode(llvm::Module &module, StringRef bitcode) {
  linkPart(module, llvm::cantFail(llvm::parseBitcodeFile({bitcode, "runtime"},
                                                         module.getContext())));
}

void ein::wrapEntry(llvm::Module &module, StringRef entry, WrapperNames names,
                    StringRef bitcode, ArrayRef<llvm::GlobalValue *> supplied) {
  llvm::Function *inner = module.getFunction(entry);
  inner->setName(names.inner);
  linkBitcode(module, bitcode);
  inner->setLinkage(llvm::GlobalValue::InternalLinkage);
  for (llvm::GlobalValue *value : supplied)
    value->setLinkage(llvm::GlobalValue::InternalLinkage);
  llvm::Function *outer = module.getFunction(names.outer);
  outer->setName(entry);
  outer->setLinkage(llvm::GlobalValue::ExternalLinkage);
}

llvm::GlobalVariable *ein::defineConstant(llvm::Module &module, StringRef name,
                                          llvm::Constant *value) {
  return new llvm::GlobalVariable(module, value->getType(), /*isConstant=*/true,
                                  llvm::GlobalValue::ExternalLinkage, value,
                                  name);
}

/// The pool hands the caller's floating-point mode to its threads by two
/// functions of libm. These stand in for them, so that a program without math
/// functions links without that library.
constexpr llvm::StringLiteral kFloatModeOfX86 = R"llvm(
define i32 @fegetmode(ptr %mode) nounwind {
  call void @llvm.x86.sse.stmxcsr(ptr %mode)
  ret i32 0
}
define i32 @fesetmode(ptr %mode) nounwind {
  call void @llvm.x86.sse.ldmxcsr(ptr %mode)
  ret i32 0
})llvm";
constexpr llvm::StringLiteral kFloatModeOfAArch64 = R"llvm(
define i32 @fegetmode(ptr %mode) nounwind {
  %control = call i64 @llvm.aarch64.get.fpcr()
  store i64 %control, ptr %mode
  ret i32 0
}
define i32 @fesetmode(ptr %mode) nounwind {
  %control = load i64, ptr %mode
  call void @llvm.aarch64.set.fpcr(i64 %control)
  ret i32 0
})llvm";

static void supplyFloatMode(llvm::Module &module) {
  module.getContext().setDiscardValueNames(false);
  llvm::SMDiagnostic unused;
  linkPart(module, llvm::parseAssemblyString(module.getTargetTriple().isX86()
                                                 ? kFloatModeOfX86
                                                 : kFloatModeOfAArch64,
                                             unused, module.getContext()));
}

/// The lowering defines these functions with OpenMP, or as nothing, so that its
/// output runs under any tool. An object file uses our runtime's instead.
constexpr llvm::StringLiteral kRuntimeFunctions[] = {
    "eincRunParts", "eincGetDefaultThreads", "eincCountPacked"};

static void dropStandIns(llvm::Module &module, ein::Threads threads) {
  for (StringRef name : kRuntimeFunctions) {
    if (llvm::Function *function = module.getFunction(name)) {
      function->deleteBody();
      function->setDSOLocal(false);
    }
  }
  // Nobody reads a library's count, so its kernels need not keep one.
  llvm::Function *count = module.getFunction("eincCountPacked");
  if (count && threads == ein::Threads::Included)
    for (llvm::User *call : llvm::make_early_inc_range(count->users()))
      cast<llvm::Instruction>(call)->eraseFromParent();
}

static void includePool(llvm::Module &module) {
  if (llvm::none_of(kRuntimeFunctions,
                    [&](StringRef name) { return module.getFunction(name); }))
    return;
  ein::linkBitcode(module,
                   StringRef(eincPoolStart, eincPoolEnd - eincPoolStart));
  supplyFloatMode(module);
}

static void optimize(llvm::Module &module, llvm::TargetMachine &machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager manager;
  bool isQuick = machine.getOptLevel() == llvm::CodeGenOptLevel::None;
  llvm::cantFail(
      builder.parsePassPipeline(manager, isQuick ? kQuickPasses : kPasses));
  if (!isQuick)
    manager.addPass(
        llvm::createModuleToFunctionPassAdaptor(ein::WeighLoopsPass()));
  manager.run(module, modules);
}

FailureOr<std::string>
ein::emitObjectFile(ModuleOp module, llvm::TargetMachine &backend,
                    Threads threads,
                    function_ref<void(llvm::Module &)> finish) {
  registerBuiltinDialectTranslation(*module.getContext());
  registerLLVMDialectTranslation(*module.getContext());
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  std::unique_ptr<llvm::Module> translated =
      translateModuleToLLVMIR(module, context, "einc");
  if (!translated)
    return failure();
  return emitObjectFile(*translated, backend, threads, finish);
}

std::string ein::emitObjectFile(llvm::Module &module,
                                llvm::TargetMachine &backend, Threads threads,
                                function_ref<void(llvm::Module &)> finish) {
  module.setDataLayout(backend.createDataLayout());
  dropStandIns(module, threads);
  optimize(module, backend);
  if (threads == Threads::Included)
    includePool(module);
  supplyRoundingToBFloat(module);
  if (finish)
    finish(module);

  SmallString<0> object;
  llvm::raw_svector_ostream stream(object);
  llvm::legacy::PassManager manager;
  backend.addPassesToEmitFile(manager, stream, nullptr,
                              llvm::CodeGenFileType::ObjectFile);
  manager.run(module);
  return std::string(object);
}
