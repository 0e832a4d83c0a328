//===- Session.cpp - One run of the compiler ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Session.h"
#include "Analysis/ImageSizes.h"
#include "Compiler/Link.h"
#include "Conversion/Passes.h"
#include "CpuGuard.h"
#include "Dialect/Ein/EinOps.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "FastSelection.h"
#include "HostLoops.h"
#include "KernelQueue.h"
#include "ObjectFile.h"
#include "Preparations.h"
#include "ShortPipeline.h"
#include "WeightFile.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/IR/Module.h"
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

/// If a module launches many kernels, returns the names of the functions that
/// it calls to do so. Optimizing such code takes long, and saves only
/// nanoseconds for each launch.
static std::optional<llvm::StringSet<>> findManyLaunchers(ModuleOp module) {
  // Fewer launches are optimized in under 0.1 s.
  constexpr int64_t kManyLaunches = 48;
  if (!llvm::all_of(module.getOps<memref::GlobalOp>(),
                    [](memref::GlobalOp op) { return op.getConstant(); }) ||
      !module.getOps<LLVM::GlobalOp>().empty())
    return std::nullopt;
  int64_t launches = 0;
  llvm::StringSet<> launchers{kLaunchFunctionName};
  module.walk([&](einrt::LaunchOp op) {
    ++launches;
    launchers.insert(op.getKernel());
  });
  return launches < kManyLaunches ? std::nullopt : std::optional(launchers);
}

/// Takes the loops out of code that is not optimized, and compiles them as the
/// machine's kernels are. Adds nothing to `linked` if there are none.
static llvm::Error compileLoopsApart(llvm::Module &host,
                                     const llvm::StringSet<> &launchers,
                                     const Machine &machine,
                                     std::vector<LinkedKernel> &linked) {
  std::unique_ptr<llvm::Module> loops = takeHostLoops(host, launchers);
  if (!loops)
    return llvm::Error::success();
  std::string object =
      emitObjectFile(*loops, *createTargetMachine(machine), Threads::Imported);
  LinkedKernel &table = linked.emplace_back();
  table.symbols = {kLoopTableSymbol.str()};
  return linkImage(object, kLoopTableSymbol).moveInto(table.image);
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
  std::optional<llvm::StringSet<>> launchers;
  if (kernels) {
    artifact.deferred = kernels->close(*module);
    launchers = findManyLaunchers(*module);
    if (launchers)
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
  std::string linkError;
  FailureOr<std::string> object =
      emitObjectFile(*module, *backend, threads, [&](llvm::Module &code) {
        // The backend can use the memory that the module has held.
        module = nullptr;
        if (launchers) {
          linkError = toString(
              compileLoopsApart(code, *launchers, *machine, artifact.kernels));
          easeFastSelection(code);
        }
        if (file)
          weightFile.empty() ? file->embed(code)
                             : file->refer(code, pipeline.symbol, weightFile);
        if (threads == Threads::Included)
          guardAgainstLesserCpus(code, pipeline.symbol, *machine);
      });
  if (failed(object))
    return takeError();
  if (!linkError.empty())
    return llvm::createStringError(linkError);
  artifact.object = std::move(*object);
  if (kernels) {
    FailureOr<std::vector<LinkedKernel>> linked = kernels->finish(context);
    if (failed(linked))
      return takeError();
    llvm::move(*linked, std::back_inserter(artifact.kernels));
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
