//===- ParsedModule.cpp - A module, with its context and its diagnostics --===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/ParsedModule.h"
#include "Compiler/AffineText.h"
#include "Compiler/Pipeline.h"
#include "Dialect/Ein/Scalars.h"
#include "Dialect/Ein/Signs.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Import/Onnx.h"
#include "Transforms/Passes.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace mlir::ein;

static const DialectRegistry &getRegistry() {
  static const DialectRegistry *registry = [] {
    auto *created = new DialectRegistry;
    registerDialects(*created);
    return created;
  }();
  return *registry;
}

ParsedModule::ParsedModule()
    : context(getRegistry(), MLIRContext::Threading::DISABLED) {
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

llvm::Error ParsedModule::takeError() {
  StringRef message = StringRef(diagnostics).rtrim();
  if (needsShapes)
    return llvm::make_error<NeedsShapesError>(message,
                                              llvm::inconvertibleErrorCode());
  return llvm::createStringError(message);
}

LogicalResult ParsedModule::parse(const llvm::MemoryBuffer &source) {
  StringRef bytes = source.getBuffer();
  bytes.consume_front("\xEF\xBB\xBF");
  if (!isBytecode(source.getMemBufferRef()) && bytes.contains('\0'))
    return emitError(
        FileLineColLoc::get(&context, source.getBufferIdentifier(), 0, 0),
        "expected MLIR as UTF-8 text or as bytecode, or an ONNX model, "
        "but this is other binary data");
  if (llvm::Error error =
          checkAffineText({bytes, source.getBufferIdentifier()})) {
    diagnostics += toString(std::move(error));
    return failure();
  }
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

llvm::Error ParsedModule::parseWhole(const Program &program, StringRef data) {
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

func::FuncOp ParsedModule::findEntry(StringRef name) {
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

static std::optional<TensorSpec> describeType(Type type, bool isUnsigned) {
  TensorSpec spec;
  if (auto tensor = dyn_cast<TensorType>(type)) {
    spec.isRanked = tensor.hasRank();
    for (int64_t size : spec.isRanked ? tensor.getShape() : ArrayRef<int64_t>())
      spec.shape.push_back(ShapedType::isDynamic(size) ? kAnySize : size);
    type = tensor.getElementType();
  }
  std::optional<Element> element =
      type.isIndex() ? Element::I64 : getElement(dropSign(type));
  if (!element)
    return std::nullopt;
  spec.element = *element;
  if (isUnsigned || type.isUnsignedInteger())
    for (const ElementInfo &info : getAllElements())
      if (info.kind == 'u' && info.signless == *element)
        spec.element = info.element;
  return spec;
}

FailureOr<Signature> ParsedModule::getSignature(func::FuncOp function) {
  Signature signature{function.getName().str(), {}, {}};
  for (bool isResult : {false, true}) {
    for (auto [index, type] :
         llvm::enumerate(isResult ? function.getResultTypes()
                                  : function.getArgumentTypes())) {
      auto isMarked = [&, position = index](StringRef name) {
        return isResult ? function.getResultAttr(position, name)
                        : function.getArgAttr(position, name);
      };
      std::optional<TensorSpec> spec = describeType(
          type, isMarked(kUnsignedAttrName) || isMarked(kOldUnsignedAttrName));
      if (!spec)
        return function.emitError("an entry point cannot ")
               << (isResult ? "return " : "take ") << type;
      if (auto name = isResult ? function.getResultAttrOfType<StringAttr>(
                                     index, kOnnxNameAttrName)
                               : function.getArgAttrOfType<StringAttr>(
                                     index, kOnnxNameAttrName))
        spec->name = name.str();
      (isResult ? signature.results : signature.arguments).push_back(*spec);
    }
  }
  return signature;
}
