//===- Einc.cpp - The C API of the compiler -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "einc/einc.h"
#include "Compiler/Executable.h"
#include "Compiler/ThreadPool.h"

using namespace mlir;
using namespace mlir::ein;

static_assert(static_cast<int>(Element::C128) == EINC_COMPLEX_F64);

struct EincError {
  std::string message;
};

struct EincExecutable {
  std::shared_ptr<Executable> code;
  unsigned threads;
  std::vector<EincType> arguments, results;
};

static EincError *toC(llvm::Error error) {
  return error ? new EincError{toString(std::move(error))} : nullptr;
}

static std::vector<EincType> toC(ArrayRef<TensorSpec> specs) {
  std::vector<EincType> types;
  for (const TensorSpec &spec : specs)
    types.push_back({static_cast<EincElement>(spec.element), spec.shape.size(),
                     spec.shape.data()});
  return types;
}

static llvm::Expected<CompileOptions> unwrap(const EincOptions &given,
                                             const Signature &signature) {
  if (given.threads < 0 || given.threads > kMaxThreads)
    return llvm::createStringError("threads must be from 0 to %u", kMaxThreads);
  CompileOptions options;
  options.threads = given.threads ? given.threads : getDefaultThreads();
  options.memoryLimit = given.memory_limit;
  if (given.num_arguments > 0)
    if (llvm::Error error = signature.checkArgumentCount(given.num_arguments))
      return error;
  for (auto [index, type] :
       llvm::enumerate(ArrayRef(given.arguments, given.num_arguments))) {
    if (static_cast<size_t>(type.element) >= getElements().size())
      return llvm::createStringError("argument %zu has an unknown element type",
                                     index);
    Sizes &shape = options.shapes.emplace_back(ArrayRef(type.shape, type.rank));
    if (llvm::Error error = signature.checkArgument(
            index, {static_cast<Element>(type.element), shape}))
      return error;
  }
  return options;
}

static llvm::Error
compile(function_ref<llvm::Expected<Program>(StringRef entry)> parse,
        const EincOptions *chosen, EincExecutable **executable) {
  *executable = nullptr;
  EincOptions given = chosen ? *chosen : EincOptions{};
  Program program;
  CompileOptions options;
  Artifact artifact;
  std::shared_ptr<Executable> code;
  if (llvm::Error error = parse(given.entry).moveInto(program))
    return error;
  if (llvm::Error error =
          unwrap(given, program.getSignature()).moveInto(options))
    return error;
  if (llvm::Error error = program.compile(options).moveInto(artifact))
    return error;
  if (llvm::Error error = Executable::load(artifact).moveInto(code))
    return error;
  const Signature &signature = code->getSignature();
  *executable = new EincExecutable{
      code, options.threads, toC(signature.arguments), toC(signature.results)};
  return llvm::Error::success();
}

EincError *eincCompile(const char *source, size_t size, const char *name,
                       const EincOptions *options,
                       EincExecutable **executable) {
  auto parse = [&](StringRef entry) {
    return Program::parse(llvm::MemoryBuffer::getMemBufferCopy(
                              {source, size}, name ? name : "<string>"),
                          entry);
  };
  return toC(compile(parse, options, executable));
}

EincError *eincCompileFile(const char *path, const EincOptions *options,
                           EincExecutable **executable) {
  return toC(
      compile([&](StringRef entry) { return Program::load(path, entry); },
              options, executable));
}

void eincExecutableFree(EincExecutable *executable) { delete executable; }

const EincType *eincGetArguments(const EincExecutable *executable,
                                 size_t *count) {
  *count = executable->arguments.size();
  return executable->arguments.data();
}

const EincType *eincGetResults(const EincExecutable *executable,
                               size_t *count) {
  *count = executable->results.size();
  return executable->results.data();
}

EincError *eincQuery(const EincExecutable *executable,
                     const EincBuffer *arguments, const EincBuffer *results) {
  return toC(executable->code
                 ->query({arguments, executable->arguments.size()},
                         {results, executable->results.size()})
                 .takeError());
}

EincError *eincRun(const EincExecutable *executable,
                   const EincBuffer *arguments, const EincBuffer *results) {
  // A query overwrites shapes, and the run must still see the caller's.
  std::vector<Array> asked;
  for (const TensorSpec &type : executable->code->getSignature().results)
    asked.push_back({type, {}});
  ArrayRef from(arguments, executable->arguments.size());
  llvm::Expected<int64_t> workspaceBytes =
      executable->code->query(from, getBuffers(asked));
  if (!workspaceBytes)
    return toC(workspaceBytes.takeError());
  return toC(executable->code->run(from, {results, asked.size()},
                                   *workspaceBytes, executable->threads));
}

const char *eincErrorMessage(const EincError *error) {
  return error->message.c_str();
}

void eincErrorFree(EincError *error) { delete error; }
