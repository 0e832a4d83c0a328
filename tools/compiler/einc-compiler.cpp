//===- einc-compiler.cpp - The runtime's child process --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Answers the requests of `Protocol/Messages.h` on the socket that is its
// input.
//
//===----------------------------------------------------------------------===//

#include "Compiler/ContractionProgram.h"
#include "Compiler/KernelCompiler.h"
#include "Compiler/Link.h"
#include "Platform/ChildProcess.h"
#include "Platform/Socket.h"
#include "Tools.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/thread.h"

using namespace mlir;
using namespace mlir::ein;

static llvm::Expected<Program> parse(const Source &source) {
  return Program::parse(
      llvm::MemoryBuffer::getMemBuffer(source.bytes, source.name), source.entry,
      source.tensors, source.inputs);
}

static llvm::Expected<Reply> load(const Request &request) {
  // A relative path is the caller's, and errors repeat it as it was given.
  // After `setuid`, the caller's folder may be one that we can only inherit.
  SmallString<128> inherited;
  std::ignore = llvm::sys::fs::current_path(inherited);
  if (std::error_code code = llvm::sys::fs::set_current_path(request.folder);
      code && inherited != request.folder &&
      llvm::sys::path::is_relative(request.source->name))
    return llvm::createStringError(request.source->name +
                                   ": error: " + code.message());
  llvm::Expected<Program> program = Program::load(
      request.source->name, request.source->entry, request.source->inputs);
  if (!program)
    return program.takeError();
  return Reply{{},
               program->getSignature(),
               {request.source->name, request.source->entry,
                program->getSource().getBuffer().str(), program->getTensors()}};
}

static llvm::Expected<Reply> makeWhole(const Source &source,
                                       StringRef message) {
  size_t dataBytes = 0;
  for (const StoredTensor &tensor : source.tensors)
    dataBytes += tensor.bytes;
  Reply reply;
  llvm::raw_string_ostream bytes(reply.source.bytes);
  llvm::Expected<Program> program = parse(source);
  if (llvm::Error error = program ? program->write(bytes, /*asBytecode=*/true,
                                                   message.take_back(dataBytes))
                                  : program.takeError())
    return error;
  return reply;
}

static llvm::Expected<Reply> print(const Source &source) {
  Reply reply;
  llvm::raw_string_ostream text(reply.source.bytes);
  llvm::Expected<Program> program = parse(source);
  if (llvm::Error error = program ? program->write(text, /*asBytecode=*/false)
                                  : program.takeError())
    return error;
  return reply;
}

static llvm::Expected<Artifact> compile(const Request &request) {
  const CompileOptions &options = request.options;
  if (request.kind == RequestKind::CompileContraction)
    return compileContraction(request.contraction, options);
  llvm::Expected<Program> program = parse(*request.source);
  return program ? program->compile(options, Threads::Imported)
                 : program.takeError();
}

static llvm::Expected<Reply> answer(StringRef message) {
  Request request = decodeRequest(message);
  if (request.kind == RequestKind::Load)
    return load(request);
  if (request.kind == RequestKind::Export)
    return makeWhole(*request.source, message);
  if (request.kind == RequestKind::Print)
    return print(*request.source);
  if (request.kind == RequestKind::Parse) {
    llvm::Expected<Program> program = parse(*request.source);
    if (!program)
      return program.takeError();
    Reply reply{{}, program->getSignature()};
    const Source &given = *request.source;
    if (StringRef bytes = program->getSource().getBuffer();
        bytes.data() != given.bytes.data())
      reply.source = {given.name, given.entry, bytes.str()};
    return reply;
  }
  if (request.kind == RequestKind::CompileKernel) {
    llvm::Expected<Image> image =
        compileDeferredKernel(request.source->bytes, request.options.cpu);
    if (!image)
      return image.takeError();
    return Reply{{}, {}, {}, std::move(*image)};
  }
  llvm::Expected<Artifact> artifact = compile(request);
  if (!artifact)
    return artifact.takeError();
  Reply reply{{}, artifact->signature};
  if (llvm::Error error =
          linkProgram(std::move(*artifact), request.options.symbol)
              .moveInto(reply.image))
    return error;
  return reply;
}

static void serve(const Descriptor &socket) {
  while (std::optional<std::string> bytes = receiveMessage(socket)) {
    llvm::Expected<Reply> reply = answer(std::exchange(*bytes, {}));
    if (!reply) {
      ErrorKind kind = reply.errorIsA<NeedsShapesError>()
                           ? ErrorKind::NeedsShapes
                           : ErrorKind::Invalid;
      reply = Reply{Error{kind, toString(reply.takeError())}};
    }
    if (!sendMessage(socket, encode(*reply)))
      break;
  }
  std::_Exit(0);
}

int mlir::ein::compilerMain(int, char **) {
  Descriptor socket = attachToParent();
  // The stack's bytes do not depend on the host's limit, and are enough for
  // programs that are nested thousands of levels deep.
  constexpr unsigned kStackBytes = 64 << 20;
  llvm::thread(std::optional(kStackBytes), [&] { serve(socket); }).detach();
  exitWhenParentHangsUp();
}
