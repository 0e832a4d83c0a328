//===- Programs.cpp - Compiled programs in the C API ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common.h"
#include "Runtime/Function.h"
#include "Support/Precision.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::capi;

struct EincExecutable {
  std::unique_ptr<Function> function;
  unsigned threads;
  Signature signature;
  std::vector<EincType> arguments, results;
};

static std::vector<EincType> toC(ArrayRef<TensorSpec> specs) {
  std::vector<EincType> types;
  for (const TensorSpec &spec : specs)
    types.push_back({static_cast<EincElement>(spec.element), spec.shape.size(),
                     spec.shape.data()});
  return types;
}

static Result<CompileOptions> unwrap(const EincOptions &given,
                                     const Signature &signature) {
  CompileOptions options;
  options.memoryLimit = given.memory_limit;
  Result<Element> precision =
      parsePrecision(given.precision ? given.precision : "f32");
  if (!precision)
    return precision.getError();
  options.precision = *precision;
  if (given.num_arguments > 0)
    if (MaybeError error = signature.checkArgumentCount(given.num_arguments))
      return *error;
  for (auto [index, type] :
       llvm::enumerate(ArrayRef(given.arguments, given.num_arguments))) {
    if (static_cast<size_t>(type.element) >= getAllElements().size())
      return invalid("argument ", index, " has an unknown element type");
    Sizes &shape =
        options.shapes.emplace_back(type.shape, type.shape + type.rank);
    if (MaybeError error = signature.checkArgument(
            index, {static_cast<Element>(type.element), shape}))
      return *error;
  }
  return options;
}

static MaybeError
compile(llvm::function_ref<Result<ParsedProgram>(std::string entry)> parse,
        const EincOptions *chosen, EincExecutable **executable) {
  *executable = nullptr;
  EincOptions given = chosen ? *chosen : EincOptions{};
  Result<unsigned> threads = getThreads(given.threads);
  Result<ParsedProgram> program =
      threads ? parse(given.entry ? given.entry : "") : threads.getError();
  Result<CompileOptions> options =
      program ? unwrap(given, program->signature) : program.getError();
  if (!options)
    return options.getError();

  options->threads = *threads;
  auto compiled = std::make_unique<EincExecutable>();
  compiled->function = std::make_unique<Function>(*program, *options,
                                                  Specialization::InBackground);
  compiled->threads = *threads;
  Result<Signature> signature = compiled->function->compile(*threads, nullptr);
  if (!signature)
    return signature.getError();
  fputs(signature->warnings.c_str(), stderr);
  compiled->signature = std::move(*signature);
  compiled->arguments = toC(compiled->signature.arguments);
  compiled->results = toC(compiled->signature.results);
  *executable = compiled.release();
  return std::nullopt;
}

static ModelInputs getModelInputs(const EincOptions *options) {
  ModelInputs inputs;
  if (options)
    for (const EincType &type :
         ArrayRef(options->arguments, options->num_arguments))
      inputs.shapes.emplace_back(type.shape, type.shape + type.rank);
  return inputs;
}

EincError *eincCompile(const char *source, size_t size, const char *name,
                       const EincOptions *options,
                       EincExecutable **executable) {
  auto parse = [&](std::string entry) {
    Source given{name ? name : "<string>", std::move(entry), {source, size}};
    given.inputs = getModelInputs(options);
    return ParsedProgram::parse(std::move(given), nullptr);
  };
  return guard([&] { return compile(parse, options, executable); });
}

EincError *eincCompileFile(const char *path, const EincOptions *options,
                           EincExecutable **executable) {
  auto load = [&](std::string entry) {
    return ParsedProgram::load(path, std::move(entry), nullptr,
                               getModelInputs(options));
  };
  return guard([&] { return compile(load, options, executable); });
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
  return guard([&]() -> MaybeError {
    auto shapes = executable->function->query(
        {arguments, {}, executable->threads}, nullptr);
    if (!shapes)
      return shapes.getError();
    for (auto [index, shape] : llvm::enumerate(*shapes))
      llvm::copy(shape, results[index].shape);
    return std::nullopt;
  });
}

EincError *eincRun(const EincExecutable *executable,
                   const EincBuffer *arguments, const EincBuffer *results) {
  return guard([&] {
    return executable->function->run({arguments, {}, executable->threads},
                                     results, nullptr);
  });
}

EincError *eincRunAllocating(const EincExecutable *executable,
                             const EincBuffer *arguments, EincBuffer *results,
                             EincAllocateResults *allocate, void *context) {
  auto askCaller = [&](const std::vector<Sizes> &shapes,
                       EincBuffer *buffers) -> MaybeError {
    for (auto [index, shape] : llvm::enumerate(shapes))
      llvm::copy(shape, results[index].shape);
    if (allocate(context, results) != 0)
      return Error{ErrorKind::OutOfMemory, "cannot allocate the results"};
    for (size_t index = 0; index < shapes.size(); ++index)
      buffers[index].data = results[index].data;
    return std::nullopt;
  };
  return guard([&] {
    return executable->function->call({arguments, {}, executable->threads},
                                      askCaller, nullptr);
  });
}
