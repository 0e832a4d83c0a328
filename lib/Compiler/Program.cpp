//===- Program.cpp - A source, and its compilation to an object file ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Program.h"
#include "Compiler/Session.h"
#include "Onnx/Import.h"

#include "mlir/Bytecode/BytecodeWriter.h"

using namespace mlir;
using namespace mlir::ein;

llvm::Expected<Program>
Program::parse(std::unique_ptr<llvm::MemoryBuffer> source, StringRef entry) {
  Session session;
  if (failed(session.parse(*source)))
    return session.takeError();
  func::FuncOp function = session.findEntry(entry);
  if (!function)
    return session.takeError();
  FailureOr<Signature> signature = session.getSignature(function);
  if (failed(signature))
    return session.takeError();
  Program program;
  program.source = std::move(source);
  program.signature = *signature;
  return program;
}

llvm::Expected<Program> Program::load(StringRef path, StringRef entry) {
  // Volatile, so that the file is read and may then change.
  auto source = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/true,
                                            /*IsVolatile=*/true);
  if (!source)
    return llvm::createStringError(path +
                                   ": error: " + source.getError().message());
  if (!path.ends_with_insensitive(".onnx"))
    return parse(std::move(*source), entry);

  Session session;
  session.module = importOnnx((*source)->getBuffer(), path, session.context);
  SmallString<0> bytecode;
  llvm::raw_svector_ostream stream(bytecode);
  if (!session.module || failed(writeBytecodeToFile(*session.module, stream)))
    return session.takeError();
  return parse(llvm::MemoryBuffer::getMemBufferCopy(bytecode, path), entry);
}

void Program::print(raw_ostream &os, bool asBytecode) const {
  // The source has been parsed before.
  Session session;
  std::ignore = session.parse(*source);
  if (asBytecode)
    std::ignore = writeBytecodeToFile(*session.module, os);
  else
    session.module->print(os);
}

llvm::Expected<Artifact> Program::compile(const CompileOptions &options,
                                          Threads threads) const {
  Session session;
  if (failed(session.open(*this, options)) || failed(session.plan()))
    return session.takeError();
  llvm::Expected<Artifact> artifact = session.emit(threads);
  if (artifact)
    artifact->signature.name = signature.name;
  return artifact;
}
