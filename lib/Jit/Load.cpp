//===- Load.cpp - Runs compiled code in this process ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The runtime never links the compiler, and the compiler builds a part of the
// runtime. So only tools, which hold both, can load what they have just
// compiled.
//
//===----------------------------------------------------------------------===//

#include "Jit/Load.h"
#include "Compiler/Link.h"

using namespace mlir;
using namespace mlir::ein;

llvm::Expected<std::shared_ptr<const Executable>>
ein::loadHere(const Artifact &artifact, StringRef symbol) {
  llvm::Expected<Image> image = linkProgram(artifact, symbol);
  if (!image)
    return image.takeError();
  auto files = TensorFiles::open(artifact.tensors);
  auto executable = files ? Executable::load(*image, artifact.signature,
                                             files->get(), getLocalPreparer())
                          : files.getError();
  if (!executable)
    return llvm::createStringError(executable.getError().message);
  return *executable;
}

static llvm::Expected<std::shared_ptr<const Executable>>
compileAndLoad(const Source &source, const CompileOptions &options) {
  llvm::Expected<Program> program = Program::parse(
      llvm::MemoryBuffer::getMemBuffer(source.bytes, source.name));
  if (!program)
    return program.takeError();
  llvm::Expected<Artifact> artifact =
      program->compile(options, Threads::Imported);
  return artifact ? loadHere(*artifact, options.symbol) : artifact.takeError();
}

Preparer ein::getLocalPreparer() {
  return Preparer([](const Source &source, const CompileOptions &options)
                      -> Result<std::shared_ptr<const Executable>> {
    auto executable = compileAndLoad(source, options);
    if (!executable)
      return invalid(toString(executable.takeError()));
    return *executable;
  });
}
