//===- Function.cpp - Programs, compiled by a child process ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Function.h"
#include "Machine/Machine.h"
#include "RecentCache.h"
#include "Requests/Specializer.h"

#include <filesystem>

using namespace mlir;
using namespace mlir::ein;

static Result<Reply> ask(const Request &request, Interrupt interrupt) {
  std::shared_ptr<Job> job =
      submit(request, Urgency::Foreground, lockRuntime());
  if (MaybeError error = await(*job, interrupt))
    return *error;
  return std::move(job->reply);
}

Result<ParsedProgram> ParsedProgram::parse(Source source, Interrupt interrupt) {
  Request request{RequestKind::Parse,
                  std::make_shared<Source>(std::move(source))};
  Result<Reply> reply = ask(request, interrupt);
  if (!reply)
    return reply.getError();
  if (!reply->source.bytes.empty())
    request.source = std::make_shared<Source>(std::move(reply->source));
  return ParsedProgram{request.source, std::move(reply->signature)};
}

Result<ParsedProgram> ParsedProgram::load(std::string path, std::string entry,
                                          Interrupt interrupt,
                                          ModelInputs inputs) {
  Source source{std::move(path), std::move(entry), {}, {}, std::move(inputs)};
  Request request{RequestKind::Load,
                  std::make_shared<Source>(std::move(source))};
  std::error_code ignored;
  request.folder = std::filesystem::current_path(ignored);
  Result<Reply> reply = ask(request, interrupt);
  auto files =
      reply ? TensorFiles::open(reply->source.tensors) : reply.getError();
  if (!files)
    return files.getError();
  // Only the names are kept, so that models that differ only in their weights
  // share one cache entry for their code.
  for (StoredTensor &tensor : reply->source.tensors)
    tensor = {tensor.name};
  return ParsedProgram{std::make_shared<Source>(std::move(reply->source)),
                       std::move(reply->signature), *files};
}

Result<std::string> ParsedProgram::getWholeSource(Interrupt interrupt) const {
  if (source->tensors.empty())
    return source->bytes;
  auto listed = std::make_shared<Source>(
      Source{source->name, source->entry, source->bytes});
  for (const auto &[name, tensor] : files->getTensors())
    listed->tensors.push_back(tensor);
  Request request{RequestKind::Export, listed};
  request.files = files;
  Result<Reply> reply = ask(request, interrupt);
  if (!reply)
    return reply.getError();
  return std::move(reply->source.bytes);
}

Result<std::string> ParsedProgram::print(Interrupt interrupt) const {
  Result<Reply> reply = ask({RequestKind::Print, source}, interrupt);
  if (!reply)
    return reply.getError();
  return std::move(reply->source.bytes);
}

/// Code that runs under any limit on threads, since each launch obeys that.
struct Function::GeneralCode {
  explicit GeneralCode(unsigned threads) : threads(threads) {}

  SharedCode code;
  /// The threads that it is planned for, or 0 if it follows each call's.
  unsigned threads;
};

struct Function::Versions {
  /// There is one for each set of shapes if the program cannot be compiled
  /// without them.
  RecentCache<GeneralCode> general{16};
  RecentCache<Specializer> special{256};
  std::atomic<bool> needsShapes = false;
};

Function::Function(ParsedProgram parsed, CompileOptions chosen,
                   Specialization wanted)
    : program(std::move(parsed)), options(std::move(chosen)),
      specialization(wanted), versions(std::make_unique<Versions>()) {
  if (options.shapes.empty())
    for (const TensorSpec &argument : program.signature.arguments) {
      options.shapes.push_back(argument.shape);
      versions->needsShapes = versions->needsShapes || !argument.isRanked;
    }
  if (specialization == Specialization::Automatic)
    specialization = program.source->bytes.size() <= kSmallSourceBytes
                         ? Specialization::Always
                         : Specialization::InBackground;
  if (llvm::none_of(options.shapes, [](const Sizes &shape) {
        return llvm::is_contained(shape, kAnySize);
      }))
    specialization = Specialization::Never;
}

Function::~Function() = default;

Request Function::describe(const std::vector<Sizes> &shapes,
                           unsigned threads) const {
  Request request{RequestKind::CompileSource, program.source, options};
  request.options.shapes = shapes;
  request.options.threads = threads;
  request.files = program.files;
  return request;
}

static std::string getKey(const std::vector<Sizes> &shapes, unsigned threads) {
  std::string key = std::to_string(threads);
  for (const Sizes &shape : shapes) {
    key += static_cast<char>(shape.size());
    key.append(reinterpret_cast<const char *>(shape.data()),
               shape.size() * sizeof(int64_t));
  }
  return key;
}

Result<std::shared_ptr<const Function::GeneralCode>>
Function::getGeneral(const std::vector<Sizes> &shapes, unsigned threads,
                     Interrupt interrupt) {
  std::string key = getKey(shapes, /*threads=*/0);
  std::shared_ptr<GeneralCode> general = versions->general.find(key);
  if (!general)
    general = versions->general.insert(
        key,
        std::make_shared<GeneralCode>(
            options.threads ? threads : choosePlannedThreads(threads)),
        1);
  // Only general code leaves kernels for later, so that specializing never
  // makes a call wait. Under the policy `never`, no call may start the
  // compiler.
  auto getRequest = [&] {
    Request request = describe(shapes, general->threads);
    Result<CompilePolicy> policy = getCompilePolicy();
    request.options.settings.defersKernels =
        policy && *policy != CompilePolicy::Never;
    return request;
  };
  Result<const Executable *> ready = general->code.wait(getRequest, interrupt);
  if (!ready)
    return ready.getError();
  return std::shared_ptr<const GeneralCode>(std::move(general));
}

Result<Signature> Function::compile(unsigned threads, Interrupt interrupt) {
  if (versions->needsShapes)
    return Error{ErrorKind::NeedsShapes, "the rank of each argument of @" +
                                             program.signature.name +
                                             " must be known"};
  auto code = getGeneral(options.shapes, threads, interrupt);
  if (code)
    return (*code)->code.get()->getSignature();
  versions->needsShapes = code.getError().kind == ErrorKind::NeedsShapes;
  return code.getError();
}

Result<std::vector<Sizes>> Function::query(const Arguments &arguments,
                                           Interrupt interrupt) {
  auto code =
      getGeneral(versions->needsShapes ? arguments.shapes : options.shapes,
                 arguments.threads, interrupt);
  if (!code)
    return code.getError();
  return (*code)->code.get()->query(arguments.buffers, arguments.threads);
}

MaybeError Function::run(const Arguments &arguments, const EincBuffer *results,
                         Interrupt interrupt) {
  return dispatch(arguments, interrupt, [&](const Executable &code) {
    return code.run(arguments.buffers, results, {arguments.threads, interrupt});
  });
}

MaybeError Function::call(const Arguments &arguments, AllocateResults allocate,
                          Interrupt interrupt) {
  return dispatch(arguments, interrupt, [&](const Executable &code) {
    return code.call(arguments.buffers, allocate,
                     {arguments.threads, interrupt});
  });
}

/// Whether specialized code takes each buffer as both argument and result that
/// the general code would take for the same shapes.
static bool keepsUpdates(const Signature &general, const Signature &special) {
  for (auto [wanted, result] : llvm::zip(general.results, special.results)) {
    if (wanted.updates < 0 || result.updates == wanted.updates)
      continue;
    const TensorSpec &argument = special.arguments[wanted.updates];
    if (!argument.isStatic() || result.admits(argument.shape))
      return false;
  }
  return true;
}

MaybeError
Function::dispatch(const Arguments &arguments, Interrupt interrupt,
                   llvm::function_ref<MaybeError(const Executable &)> use) {
  const std::vector<Sizes> &generalShapes =
      versions->needsShapes ? arguments.shapes : options.shapes;
  auto general = getGeneral(generalShapes, arguments.threads, interrupt);
  if (!general)
    return general.getError();
  auto runOn = [&](const Executable *special) -> MaybeError {
    const Executable &usual = *(*general)->code.get();
    return use(
        special && keepsUpdates(usual.getSignature(), special->getSignature())
            ? *special
            : usual);
  };
  bool fixesShapes =
      specialization != Specialization::Never && !versions->needsShapes;
  unsigned threads = (*general)->threads;
  bool needsMoreThreads = threads && arguments.threads > threads;
  if (!fixesShapes && !needsMoreThreads)
    return runOn(nullptr);
  Result<CompilePolicy> policy = getCompilePolicy();
  if (!policy)
    return policy.getError();
  // Where a call may wait for the compiler, code is not planned anew for
  // another limit.
  if (*policy == CompilePolicy::Background)
    threads = arguments.threads;
  else if (!fixesShapes || specialization == Specialization::InBackground)
    return runOn(nullptr);
  const std::vector<Sizes> &shapes =
      fixesShapes ? arguments.shapes : generalShapes;

  // Under the policy `wait`, a shape gets its own code after this many calls.
  // Unlike a time, a count is reproducible, and rare shapes are never compiled.
  constexpr int64_t kCallsBeforeWaiting = 100;
  std::string key = getKey(shapes, threads);
  std::shared_ptr<Specializer> specializer = versions->special.find(key);
  if (!specializer) {
    Patience patience = Patience::forSource(*program.source);
    // Code that only uses more threads gains nothing unless cores are idle.
    if (!fixesShapes)
      patience.compete = INFINITY;
    specializer = versions->special.insert(
        key,
        std::make_shared<Specializer>(
            [this, shapes, threads] { return describe(shapes, threads); },
            kCallsBeforeWaiting, patience),
        1);
  }
  return specializer->call(*policy, interrupt, runOn);
}
