//===- Session.cpp - One run of the compiler ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Session.h"
#include "Analysis/ImageSizes.h"
#include "CpuGuard.h"
#include "Dialect/Ein/EinOps.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "ObjectFile.h"
#include "Preparations.h"
#include "WeightFile.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ein;

constexpr llvm::StringLiteral kEntryName = "einc.entry";

static void sharpenArgument(BlockArgument argument, const Sizes &shape) {
  auto declared = dyn_cast<TensorType>(argument.getType());
  if (!declared)
    return;
  Sizes sizes(shape);
  llvm::replace(sizes, kAnySize, ShapedType::kDynamic);
  argument.setType(declared.clone(sizes));
  if (argument.getType() == declared)
    return;
  auto builder = OpBuilder::atBlockBegin(argument.getOwner());
  auto cast =
      tensor::CastOp::create(builder, argument.getLoc(), declared, argument);
  argument.replaceAllUsesExcept(cast, cast);
}

LogicalResult Session::open(const Program &program,
                            const CompileOptions &options) {
  if (failed(parse(program.getSource())))
    return failure();
  tensors = program.getTensors();
  context.loadDialect<EinDialect, tensor::TensorDialect>();
  // Compile a copy of the function, because the program may call its own entry
  // point.
  func::FuncOp entry = findEntry(program.getSignature().name).clone();
  for (auto symbol : module->getOps<SymbolOpInterface>())
    symbol.setPrivate();
  adopt(entry, options);
  pipeline.preparesWeights = true;

  for (auto [argument, shape] : llvm::zip(entry.getArguments(), options.shapes))
    sharpenArgument(argument, shape);
  entry.setType(FunctionType::get(&context, entry.front().getArgumentTypes(),
                                  entry.getResultTypes()));
  for (auto [index, type] : llvm::enumerate(entry.getArgumentTypes())) {
    auto tensor = dyn_cast<TensorType>(type);
    if (tensor && !tensor.hasRank())
      return entry.emitError("the rank of argument ")
             << index << " must be known";
    if (!tensor || tensor.hasStaticShape())
      continue;
    auto setHint = [&, position = index](ArrayRef<int64_t> sizes) {
      entry.setArgAttr(position, EinDialect::kSizeHintAttrName,
                       DenseI64ArrayAttr::get(&context, sizes));
    };
    if (index < options.hints.size())
      setHint(options.hints[index]);
    else if (!entry.getArgAttr(index, EinDialect::kSizeHintAttrName))
      if (auto sizes = guessImageSizes(tensor.getShape()))
        setHint(*sizes);
  }
  return success();
}

void Session::adopt(func::FuncOp entry, const CompileOptions &options) {
  entry.setName(kEntryName);
  entry.setPublic();
  module->push_back(entry);
  pipeline.entry = kEntryName;
  pipeline.symbol = options.symbol;
  pipeline.cpu = options.cpu;
  caller = options.caller;
  pipeline.threads = options.threads;
  pipeline.memoryLimit = options.memoryLimit;
  pipeline.optimize = options.optimize;
  pipeline.reassociate = options.reassociate;
  pipeline.precision = options.precision;
  pipeline.planSeed = options.planSeed;
  weightFile = options.weightFile;
}

llvm::StringSet<> Session::getTensorNames() const {
  llvm::StringSet<> names;
  for (const StoredTensor &tensor : tensors)
    names.insert(tensor.name);
  for (const PreparedTensor &tensor : prepared)
    names.insert(tensor.name);
  return names;
}

LogicalResult Session::optimizeGraph() {
  if (failed(run(buildGraphStage)))
    return failure();
  auto taken = takePreparations(*module, getTensorNames());
  if (failed(taken))
    return failure();
  prepared = std::move(*taken);
  return success();
}

LogicalResult Session::plan(function_ref<LogicalResult()> editBuffers) {
  FailureOr<Machine> chosen = getMachine(*module, pipeline.cpu, caller);
  if (failed(chosen))
    return failure();
  machine = std::move(*chosen);
  pipeline.cpu = machine->str();
  report("optimizing the graph");
  if (failed(optimizeGraph()))
    return failure();
  FailureOr<Signature> sharpened = getSignature(getEntry());
  if (failed(sharpened))
    return failure();
  signature = std::move(*sharpened);
  report("planning kernels");
  return failure(failed(run(buildBufferStage)) ||
                 (editBuffers && failed(editBuffers())) ||
                 failed(run(buildPlanStage)));
}

llvm::Expected<Artifact> Session::emit(Threads threads,
                                       RunPreparation prepare) {
  if (threads == Threads::Imported) {
    llvm::Expected<Machine> host =
        describeMachine(caller.empty() ? "native" : caller);
    if (!host)
      return host.takeError();
    if (MaybeError error = machine->checkRunsOn(*host))
      return llvm::createStringError(error->message);
  }
  report("emitting kernels");
  if (failed(run(buildEmitStage)))
    return takeError();
  Artifact artifact{
      signature, {}, takeWeights(*module, getTensorNames()), tensors, prepared};
  if (failed(run(buildLLVMStage)))
    return takeError();

  std::optional<WeightFile> file;
  if (threads == Threads::Included &&
      !(artifact.weights.empty() && weightFile.empty())) {
    report("packing weights");
    auto files = TensorFiles::open(tensors);
    Result<WeightFile> packed =
        files ? WeightFile::get(std::exchange(artifact.weights, {}), prepared,
                                files->get(), prepare)
              : files.getError();
    if (!packed)
      return llvm::createStringError(packed.getError().message);
    file = std::move(*packed);
    // LLVM's assembler counts the bytes of a section in 32 bits.
    if (weightFile.empty() && file->bytes.size() > UINT32_MAX - UINT16_MAX)
      return llvm::createStringError(
          "a library can hold 4 GiB of weights; use --separate-weights");
  }
  report("generating machine code");
  FailureOr<std::string> object =
      emitObjectFile(*module, *machine, threads, [&](llvm::Module &code) {
        if (file)
          weightFile.empty() ? file->embed(code)
                             : file->refer(code, pipeline.symbol, weightFile);
        if (threads == Threads::Included)
          guardAgainstLesserCpus(code, pipeline.symbol, *machine);
      });
  if (failed(object))
    return takeError();
  artifact.object = std::move(*object);
  artifact.signature.warnings = warnings;
  if (file)
    artifact.weightFile = std::move(file->bytes);
  return artifact;
}

func::FuncOp Session::getEntry() {
  return module->lookupSymbol<func::FuncOp>(kEntryName);
}

LogicalResult Session::run(
    function_ref<void(OpPassManager &, const PipelineOptions &)> buildStage) {
  PassManager manager(&context);
  manager.enableVerifier(false);
  buildStage(manager, pipeline);
  return manager.run(*module);
}
