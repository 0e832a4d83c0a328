//===- Session.cpp - One run of the compiler ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Session.h"
#include "Analysis/ImageSizes.h"
#include "Conversion/Passes.h"
#include "CpuGuard.h"
#include "Dialect/Ein/EinOps.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "KernelQueue.h"
#include "ObjectFile.h"
#include "Preparations.h"
#include "ShortPipeline.h"
#include "WeightFile.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Target/TargetMachine.h"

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
  settings = options.settings;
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
  if (failed(run(buildBufferStage)))
    return failure();
  if (auto updates =
          getEntry()->getAttrOfType<DenseI64ArrayAttr>(kUpdatesAttrName))
    for (auto [result, argument] :
         llvm::zip(signature.results, updates.asArrayRef()))
      result.updates = argument;
  return failure((editBuffers && failed(editBuffers())) ||
                 failed(run(buildPlanStage)));
}

/// Whether a module does little but launch many kernels. Optimizing such code
/// takes long, and saves only nanoseconds for each launch.
static bool isGlue(ModuleOp module) {
  // Fewer launches are optimized in under 0.1 s.
  constexpr int64_t kManyLaunches = 48;
  // So many iterations, as over the extents of a shape, cost less than a
  // launch.
  constexpr int64_t kFewIterations = 64;
  int64_t launches = 0;
  auto stop = [](einrt::LaunchOp) { return WalkResult::interrupt(); };
  auto computes = [&](Operation *op) {
    if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
      SmallVector<int64_t> extents = structured.getStaticLoopRanges();
      return ShapedType::isDynamicShape(extents) ||
             ShapedType::getNumElements(extents) > kFewIterations;
    }
    return op->getNumSuccessors() > 0 ||
           (isa<LoopLikeOpInterface>(op) && !op->walk(stop).wasInterrupted());
  };
  WalkResult walked = module.walk([&](Operation *op) {
    launches += isa<einrt::LaunchOp>(op);
    return computes(op) ? WalkResult::interrupt() : WalkResult::advance();
  });
  return !walked.wasInterrupted() && launches >= kManyLaunches;
}

static ModuleContents findContents(ModuleOp module) {
  ModuleContents contents{/*hasLinalg=*/false, /*hasMemRefs=*/true,
                          /*hasVectors=*/false};
  module.walk([&](Operation *op) {
    contents.hasLinalg |= isa<linalg::LinalgOp>(op);
    contents.hasVectors |=
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<VectorType>) ||
        isa_and_nonnull<vector::VectorDialect>(op->getDialect());
  });
  return contents;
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
  // A library must be a single object file, so its kernels stay in the module.
  std::optional<KernelQueue> kernels;
  if (threads == Threads::Imported) {
    kernels.emplace(*machine, settings);
    pipeline.takeKernel = [&](Operation *function, bool isRare) {
      kernels->add(function, isRare);
    };
  }
  LogicalResult emitted = run(buildEmitStage);
  pipeline.takeKernel = nullptr;
  if (failed(emitted))
    return takeError();
  Artifact artifact{
      signature, {}, takeWeights(*module, getTensorNames()), tensors, prepared};
  std::unique_ptr<llvm::TargetMachine> backend = createTargetMachine(*machine);
  if (kernels) {
    artifact.deferred = kernels->close(*module);
    if (isGlue(*module))
      backend->setOptLevel(llvm::CodeGenOptLevel::None);
  }
  if (failed(run([&](OpPassManager &manager, const PipelineOptions &options) {
        buildShortLLVMStage(manager, options, findContents(*module));
      })))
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
      emitObjectFile(*module, *backend, threads, [&](llvm::Module &code) {
        if (file)
          weightFile.empty() ? file->embed(code)
                             : file->refer(code, pipeline.symbol, weightFile);
        if (threads == Threads::Included)
          guardAgainstLesserCpus(code, pipeline.symbol, *machine);
      });
  if (failed(object))
    return takeError();
  artifact.object = std::move(*object);
  if (kernels) {
    FailureOr<std::vector<LinkedKernel>> linked = kernels->finish(context);
    if (failed(linked))
      return takeError();
    artifact.kernels = std::move(*linked);
  }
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
