//===- einc-compiler.cpp - The runtime's child process --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Answers the requests of `Support/Messages.h` on the socket that is its input.
//
//===----------------------------------------------------------------------===//

#include "Codegen/Target.h"
#include "Compiler/ContractionProgram.h"
#include "Compiler/Link.h"
#include "Tools.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/thread.h"

#include <csignal>
#include <fstream>
#include <sys/prctl.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::ein;

static llvm::Expected<Program> parse(const Source &source) {
  return Program::parse(
      llvm::MemoryBuffer::getMemBuffer(source.bytes, source.name), source.entry,
      source.tensors);
}

static llvm::Expected<Reply> load(const Request &request) {
  // A relative path is the caller's, and errors repeat it as it was given.
  std::ignore = llvm::sys::fs::set_current_path(request.folder);
  llvm::Expected<Program> program =
      Program::load(request.source->name, request.source->entry);
  if (!program)
    return program.takeError();
  return Reply{{},
               program->getSignature(),
               {request.source->name, request.source->entry,
                program->getSource().getBuffer().str(), program->getTensors()}};
}

static llvm::Expected<Reply> makeWhole(const Source &source) {
  Reply reply;
  llvm::raw_string_ostream bytes(reply.source.bytes);
  llvm::Expected<Program> program = parse(source);
  if (llvm::Error error = program ? program->write(bytes, /*asBytecode=*/true)
                                  : program.takeError())
    return error;
  return reply;
}

static llvm::Expected<Artifact> compile(const Request &request) {
  const CompileOptions &options = request.options;
  llvm::Expected<Target> target = Target::get(options.cpu);
  if (!target)
    return target.takeError();
  if (!target->runsHere())
    return llvm::createStringError("this machine cannot run code for " +
                                   options.cpu);
  if (request.kind == Request::Kind::CompileContraction)
    return compileContraction(request.contraction, options);
  llvm::Expected<Program> program = parse(*request.source);
  return program ? program->compile(options, Threads::Imported)
                 : program.takeError();
}

static llvm::Expected<Reply> answer(const Request &request) {
  if (request.kind == Request::Kind::Load)
    return load(request);
  if (request.kind == Request::Kind::Export)
    return makeWhole(*request.source);
  if (request.kind == Request::Kind::Parse) {
    llvm::Expected<Program> program = parse(*request.source);
    if (!program)
      return program.takeError();
    return Reply{{}, program->getSignature()};
  }
  llvm::Expected<Artifact> artifact = compile(request);
  if (!artifact)
    return artifact.takeError();
  Reply reply{{}, artifact->signature};
  if (llvm::Error error = linkImage(artifact->object, request.options.symbol)
                              .moveInto(reply.image))
    return error;
  reply.image.weights = std::move(artifact->weights);
  return reply;
}

static void serve() {
  while (std::optional<std::string> bytes = receiveMessage(STDIN_FILENO)) {
    llvm::Expected<Reply> reply = answer(decodeRequest(*bytes));
    if (!reply) {
      ErrorKind kind = reply.errorIsA<NeedsShapesError>()
                           ? ErrorKind::NeedsShapes
                           : ErrorKind::Invalid;
      reply = Reply{Error{kind, toString(reply.takeError())}};
    }
    if (!sendMessage(STDIN_FILENO, encode(*reply)))
      return;
  }
}

int mlir::ein::compilerMain(int, char **) {
  // This process ends with the thread that started it. If the machine runs out
  // of memory, it is the one to be killed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  // The stack's bytes do not depend on the host's limit, and are enough for
  // programs that are nested thousands of levels deep.
  constexpr unsigned kStackBytes = 64 << 20;
  llvm::thread(std::optional(kStackBytes), serve).join();
  return 0;
}
