//===- Program.cpp - A source, and its compilation to an object file ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Program.h"
#include "Compiler/Session.h"
#include "Import/Onnx.h"
#include "Import/Operations.h"

#include "Dialect/Ein/EinOps.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace mlir::ein;

/// Makes a program of a module. That is null after an error.
static llvm::Expected<Program> storeModule(ParsedModule &parsed, StringRef name,
                                           StringRef entry,
                                           std::vector<StoredTensor> tensors) {
  SmallString<0> bytecode;
  llvm::raw_svector_ostream stream(bytecode);
  if (!parsed.module || failed(writeBytecodeToFile(*parsed.module, stream)))
    return parsed.takeError();
  return Program::parse(llvm::MemoryBuffer::getMemBufferCopy(bytecode, name),
                        entry, std::move(tensors));
}

llvm::Expected<Program>
Program::parse(std::unique_ptr<llvm::MemoryBuffer> source, StringRef entry,
               std::vector<StoredTensor> tensors, const ModelInputs &inputs) {
  ParsedModule parsed;
  StringRef name = source->getBufferIdentifier();
  if (isOperationList(source->getBuffer())) {
    parsed.module = importOperations(source->getBuffer(), name, parsed.context);
    return storeModule(parsed, name, entry, {});
  }
  if (isOnnx(source->getBuffer())) {
    parsed.module = importOnnx(source->getBuffer(), name, parsed.context,
                               /*stored=*/nullptr, inputs, /*isInFile=*/false);
    return storeModule(parsed, name, entry, {});
  }
  if (failed(parsed.parse(*source)))
    return parsed.takeError();
  func::FuncOp function = parsed.findEntry(entry);
  if (!function)
    return parsed.takeError();
  FailureOr<Signature> signature = parsed.getSignature(function);
  if (failed(signature))
    return parsed.takeError();
  Program program;
  program.source = std::move(source);
  program.signature = *signature;
  program.tensors = std::move(tensors);
  return program;
}

/// Replaces each resource whose data lies in the bytes of a file by one without
/// data.
static void detachResources(ModuleOp module, StringRef bytes, StringRef path,
                            std::vector<StoredTensor> &tensors) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](DenseResourceElementsAttr resource) -> Attribute {
    ArrayRef<char> data = resource.getData();
    if (data.empty() || data.begin() < bytes.begin() ||
        data.end() > bytes.end() ||
        llvm::size(data) != resource.getNumElements() *
                                getElementBytes(resource.getElementType()))
      return resource;
    auto handle =
        DenseResourceElementsHandle::getManagerInterface(module.getContext())
            .insert(resource.getRawHandle().getKey());
    tensors.push_back({handle.getKey().str(), path.str(),
                       data.begin() - bytes.begin(), llvm::size(data)});
    return DenseResourceElementsAttr::get(resource.getType(), handle);
  });
  replacer.recursivelyReplaceElementsIn(module);
}

/// Gives each tensor its digest and an absolute path. `model` stands for the
/// whole file before it was imported, and goes before them. Fails if that file
/// has changed since, as the module may then mix two models.
static llvm::Error recordContents(StoredTensor model,
                                  std::vector<StoredTensor> &tensors) {
  for (StoredTensor &tensor : tensors) {
    if (tensor.name.empty())
      continue;
    Result<std::string> found = tensor.readDigest();
    if (!found)
      return llvm::createStringError(found.getError().message);
    tensor.digest = std::move(*found);
  }
  if (MaybeError error = checkUnchanged({model}))
    return llvm::createStringError(error->message);
  if (!tensors.empty())
    tensors.insert(tensors.begin(), std::move(model));
  for (StoredTensor &tensor : tensors) {
    SmallString<128> absolute(tensor.path);
    std::ignore = llvm::sys::fs::make_absolute(absolute);
    tensor.path = absolute.str();
  }
  return llvm::Error::success();
}

llvm::Expected<Program> Program::load(StringRef path, StringRef entry,
                                      const ModelInputs &inputs) {
  // A program of fewer bytes holds its own data, and so never depends on its
  // file.
  constexpr int64_t kMinStoredBytes = 1 << 20;
  uint64_t fileBytes = 0;
  bool isLarge = !llvm::sys::fs::file_size(path, fileBytes) &&
                 fileBytes >= kMinStoredBytes;
  auto open = [&](bool isKept) {
    return llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                       /*RequiresNullTerminator=*/isKept,
                                       /*IsVolatile=*/isKept);
  };
  // A large file is mapped, and is hashed through reads so that its pages do
  // not count as our memory.
  StoredTensor model{/*name=*/"", path.str(), /*offset=*/0, kRestOfFile};
  if (isLarge)
    if (Result<std::string> found = model.readDigest())
      model.digest = std::move(*found);
  auto source = open(/*isKept=*/!isLarge);
  bool isModel = source && isOnnx((*source)->getBuffer(), path);
  bool isLargeBytecode = source && isLarge && isBytecode(**source);
  if (source && !isModel && !isLargeBytecode && isLarge)
    source = open(/*isKept=*/true);
  if (!source)
    return llvm::createStringError(path +
                                   ": error: " + source.getError().message());
  if (!isModel && !isLargeBytecode)
    return parse(std::move(*source), entry);
  if (!isLarge)
    model.digest = digest((*source)->getBuffer());

  ParsedModule parsed;
  std::vector<StoredTensor> tensors;
  if (isModel)
    parsed.module = importOnnx((*source)->getBuffer(), path, parsed.context,
                               &tensors, inputs);
  else if (succeeded(parsed.parse(**source)))
    detachResources(*parsed.module, (*source)->getBuffer(), path, tensors);
  if (!parsed.module)
    return parsed.takeError();
  int64_t bytes = 0;
  for (const StoredTensor &tensor : tensors)
    bytes += tensor.name.empty() ? 0 : tensor.bytes;
  if (isModel && bytes < kMinStoredBytes && !std::exchange(tensors, {}).empty())
    parsed.module = importOnnx((*source)->getBuffer(), path, parsed.context,
                               /*stored=*/nullptr, inputs);
  if (isLarge || !tensors.empty())
    if (llvm::Error error = recordContents(std::move(model), tensors))
      return error;
  return storeModule(parsed, path, entry, std::move(tensors));
}

llvm::Error Program::write(raw_ostream &os, bool asBytecode,
                           StringRef data) const {
  ParsedModule parsed;
  if (llvm::Error error = parsed.parseWhole(*this, data))
    return error;
  if (asBytecode)
    std::ignore = writeBytecodeToFile(*parsed.module, os);
  else
    parsed.module->print(os);
  return llvm::Error::success();
}

llvm::Expected<Artifact> Program::compile(const CompileOptions &options,
                                          Threads threads,
                                          function_ref<void(StringRef)> report,
                                          RunPreparation prepare) const {
  Session session;
  if (report)
    session.report = report;
  if (failed(session.open(*this, options)) || failed(session.plan()))
    return session.takeError();
  llvm::Expected<Artifact> artifact = session.emit(threads, prepare);
  if (artifact)
    artifact->signature.name = signature.name;
  return artifact;
}
