//===- Session.cpp - One compilation's context and IR ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Session.h"
#include "CpuGuard.h"
#include "Dialect/Ein/EinOps.h"
#include "Dialect/Ein/Scalars.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Import/Onnx.h"
#include "ObjectFile.h"
#include "Transforms/Passes.h"
#include "WeightFile.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace mlir::ein;

constexpr llvm::StringLiteral kEntryName = "einc.entry";

static const DialectRegistry &getRegistry() {
  static const DialectRegistry *registry = [] {
    auto *created = new DialectRegistry;
    registerDialects(*created);
    return created;
  }();
  return *registry;
}

Session::Session() : context(getRegistry(), MLIRContext::Threading::DISABLED) {
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
    needsShapes |= asksForShapes(diagnostic);
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      diagnostics += einrt::getErrorPrefix(diagnostic.getLocation()) +
                     diagnostic.str() + "\n";
    else if (diagnostic.getSeverity() == DiagnosticSeverity::Warning)
      warnings += einrt::describePlace(diagnostic.getLocation()) +
                  ": warning: " + diagnostic.str() + "\n";
  });
}

llvm::Error Session::takeError() {
  StringRef message = StringRef(diagnostics).rtrim();
  if (needsShapes)
    return llvm::make_error<NeedsShapesError>(message,
                                              llvm::inconvertibleErrorCode());
  return llvm::createStringError(message);
}

LogicalResult Session::parse(const llvm::MemoryBuffer &source) {
  StringRef bytes = source.getBuffer();
  bytes.consume_front("\xEF\xBB\xBF");
  if (!isBytecode(source.getMemBufferRef()) && bytes.contains('\0'))
    return emitError(
        FileLineColLoc::get(&context, source.getBufferIdentifier(), 0, 0),
        "expected MLIR as UTF-8 text or as bytecode, or a file named *.onnx, "
        "but this is other binary data");
  sources->AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBuffer(bytes, source.getBufferIdentifier(),
                                       /*RequiresNullTerminator=*/false),
      SMLoc());
  module = parseSourceFile<ModuleOp>(sources, &context);
  if (module && !isa<FileLineColLoc>(module->getLoc()))
    module.get()->setLoc(
        FileLineColLoc::get(&context, source.getBufferIdentifier(), 0, 0));
  return success(static_cast<bool>(module));
}

llvm::Error Session::parseWhole(const Program &program, StringRef data) {
  bool readsFiles = data.empty();
  auto files = TensorFiles::open(readsFiles ? program.getTensors()
                                            : std::vector<StoredTensor>());
  if (!files)
    return llvm::createStringError(files.getError().message);
  if (failed(parse(program.getSource())))
    return takeError();
  auto &resources = DenseResourceElementsHandle::getManagerInterface(&context)
                        .getBlobManager();
  for (const StoredTensor &tensor : program.getTensors()) {
    StringRef given = data.take_front(tensor.bytes);
    data = data.drop_front(given.size());
    // A resource that no op uses is absent from the source.
    if (!resources.lookup(tensor.name))
      continue;
    AsmResourceBlob blob =
        HeapAsmResourceBlob::allocate(tensor.bytes, alignof(int64_t));
    if (!readsFiles)
      llvm::copy(given, blob.getMutableData().begin());
    else if (MaybeError error =
                 (*files)->read(tensor.name, Packing::getWhole(tensor.bytes),
                                blob.getMutableData().data()))
      return llvm::createStringError(error->message);
    resources.update(tensor.name, std::move(blob));
  }
  return llvm::Error::success();
}

func::FuncOp Session::findEntry(StringRef name) {
  name.consume_front("@");
  auto named = module->lookupSymbol<func::FuncOp>(name.empty() ? "main" : name);
  if (named && !named.isExternal())
    return named;
  SmallVector<func::FuncOp> candidates;
  for (auto function : module->getOps<func::FuncOp>())
    if (function.isPublic() && !function.isExternal())
      candidates.push_back(function);
  if (name.empty() && candidates.size() == 1)
    return candidates.front();
  InFlightDiagnostic error =
      emitError(module->getLoc(), "there is no function @")
      << (name.empty() ? "main" : name);
  if (!candidates.empty())
    error << "; name one of these as the entry:";
  for (func::FuncOp function : candidates)
    error << " " << function.getName();
  return nullptr;
}

static std::optional<TensorSpec> describeType(Type type) {
  TensorSpec spec;
  if (auto tensor = dyn_cast<TensorType>(type)) {
    spec.isRanked = tensor.hasRank();
    for (int64_t size : spec.isRanked ? tensor.getShape() : ArrayRef<int64_t>())
      spec.shape.push_back(ShapedType::isDynamic(size) ? kAnySize : size);
    type = tensor.getElementType();
  }
  std::optional<Element> element =
      type.isIndex() ? Element::I64 : getElement(type);
  if (!element)
    return std::nullopt;
  spec.element = *element;
  return spec;
}

FailureOr<Signature> Session::getSignature(func::FuncOp function) {
  Signature signature{function.getName().str(), {}, {}};
  for (bool isResult : {false, true}) {
    for (auto [index, type] :
         llvm::enumerate(isResult ? function.getResultTypes()
                                  : function.getArgumentTypes())) {
      std::optional<TensorSpec> spec = describeType(type);
      if (!spec)
        return function.emitError("an entry point cannot ")
               << (isResult ? "return " : "take ") << type;
      if (auto name = isResult ? function.getResultAttrOfType<StringAttr>(
                                     index, kOnnxNameAttrName)
                               : function.getArgAttrOfType<StringAttr>(
                                     index, kOnnxNameAttrName))
        spec->name = name.str();
      if (spec->element == Element::I8 &&
          (isResult ? function.getResultAttr(index, kOnnxUnsignedAttrName)
                    : function.getArgAttr(index, kOnnxUnsignedAttrName)))
        spec->element = Element::U8;
      (isResult ? signature.results : signature.arguments).push_back(*spec);
    }
  }
  return signature;
}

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
  // A copy, because the program may call its own entry point.
  func::FuncOp entry = findEntry(program.getSignature().name).clone();
  for (auto symbol : module->getOps<SymbolOpInterface>())
    symbol.setPrivate();
  adopt(entry, options);

  for (auto [argument, shape] : llvm::zip(entry.getArguments(), options.shapes))
    sharpenArgument(argument, shape);
  entry.setType(FunctionType::get(&context, entry.front().getArgumentTypes(),
                                  entry.getResultTypes()));
  for (auto [index, type] : llvm::enumerate(entry.getArgumentTypes())) {
    auto tensor = dyn_cast<TensorType>(type);
    if (tensor && !tensor.hasRank())
      return entry.emitError("the rank of argument ")
             << index << " must be known";
    if (tensor && !tensor.hasStaticShape() && index < options.hints.size())
      entry.setArgAttr(index, EinDialect::kSizeHintAttrName,
                       DenseI64ArrayAttr::get(&context, options.hints[index]));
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
  pipeline.planSeed = options.planSeed;
  weightFile = options.weightFile;
}

LogicalResult Session::plan(function_ref<LogicalResult()> editBuffers) {
  FailureOr<Machine> chosen = getMachine(*module, pipeline.cpu, caller);
  if (failed(chosen))
    return failure();
  machine = std::move(*chosen);
  pipeline.cpu = machine->str();
  report("optimizing the graph");
  if (failed(run(buildGraphStage)))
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

llvm::Expected<Artifact> Session::emit(Threads threads) {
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
  llvm::StringSet<> stored;
  for (const StoredTensor &tensor : tensors)
    stored.insert(tensor.name);
  Artifact artifact{signature, {}, takeWeights(*module, stored), tensors};
  if (failed(run(buildLLVMStage)))
    return takeError();

  std::optional<WeightFile> file;
  if (threads == Threads::Included &&
      !(artifact.weights.empty() && weightFile.empty())) {
    report("packing weights");
    auto files = TensorFiles::open(tensors);
    Result<WeightFile> packed =
        files
            ? WeightFile::get(std::exchange(artifact.weights, {}), files->get())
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
