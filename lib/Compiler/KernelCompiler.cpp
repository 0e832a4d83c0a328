//===- KernelCompiler.cpp - Machine code for one kernel -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/KernelCompiler.h"
#include "Compiler/Link.h"
#include "Compiler/ParsedModule.h"
#include "Dialect/EinRT/SeparateKernels.h"
#include "ObjectFile.h"
#include "ShortPipeline.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace mlir::ein;

constexpr llvm::StringLiteral kKernelSymbol = "einc.kernel";

/// Replaces each location by one whose line is an index into the result. The
/// function's own location comes first.
static std::vector<Location> numberLocations(Operation *function) {
  std::vector<Location> locations;
  DenseMap<Location, LocationAttr> numbered;
  auto getNumbered = [&](Location loc) -> Location {
    LocationAttr &known = numbered[loc];
    if (!known) {
      known = FileLineColLoc::get(loc.getContext(), /*fileName=*/"",
                                  locations.size(), /*column=*/0);
      locations.push_back(loc);
    }
    return known;
  };
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    op->setLoc(getNumbered(op->getLoc()));
    for (Region &region : op->getRegions())
      for (BlockArgument argument : region.getArguments())
        argument.setLoc(op->getLoc());
  });
  return locations;
}

PortableKernel PortableKernel::takeFrom(Operation *function) {
  MLIRContext *context = function->getContext();
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(context));
  auto moved = cast<func::FuncOp>(function->cloneWithoutRegions());
  moved.getBody().takeBody(function->getRegion(0));
  moved.setName(kKernelSymbol);
  moved.setPublic();
  moved->setAttr(kSeparateAttrName, UnitAttr::get(context));
  module->push_back(moved);

  PortableKernel kernel{{}, numberLocations(moved)};
  llvm::raw_string_ostream stream(kernel.bytecode);
  std::ignore = writeBytecodeToFile(*module, stream);
  return kernel;
}

KernelCompiler::KernelCompiler(MLIRContext &context, const Machine &machine)
    : context(context), cpu(machine.str()),
      backend(createTargetMachine(machine)) {}

KernelCompiler::~KernelCompiler() = default;

llvm::Expected<Image> KernelCompiler::link(StringRef bytecode) {
  // Each kernel gets passes of its own, since some of upstream's, such as
  // `--convert-math-to-funcs`, keep pointers into the last module they saw.
  PassManager lowering(&context);
  lowering.enableVerifier(false);
  PipelineOptions options;
  options.cpu = cpu;
  buildShortLLVMStage(lowering, options,
                      {/*hasLinalg=*/false, /*hasMemRefs=*/false});
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(
      bytecode, ParserConfig(&context, /*verifyAfterParse=*/false));
  FailureOr<std::string> object = failure();
  if (module && succeeded(lowering.run(*module)))
    object = emitObjectFile(*module, *backend, Threads::Imported);
  if (failed(object))
    return llvm::createStringError("cannot generate a kernel's code");
  return linkImage(*object, kKernelSymbol);
}

CompiledKernel KernelCompiler::compile(StringRef bytecode) {
  CompiledKernel compiled;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() != DiagnosticSeverity::Error ||
        !compiled.error.empty())
      return;
    compiled.error = diagnostic.str();
    if (auto loc = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>())
      compiled.place = loc.getLine();
  });
  std::string failure = toString(link(bytecode).moveInto(compiled.image));
  if (compiled.error.empty())
    compiled.error = std::move(failure);
  return compiled;
}

llvm::Expected<Image> ein::compileDeferredKernel(StringRef bytecode,
                                                 StringRef cpu) {
  llvm::Expected<Machine> machine = describeMachine(cpu);
  if (!machine)
    return machine.takeError();
  ParsedModule scratch;
  CompiledKernel compiled =
      KernelCompiler(scratch.context, *machine).compile(bytecode);
  if (!compiled.error.empty())
    return llvm::createStringError(compiled.error);
  return std::move(compiled.image);
}
