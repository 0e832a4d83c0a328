//===- Executable.cpp - Compiled code in this process ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Executable.h"
#include "Platform/Libraries.h"
#include "Programs/DeferredKernels.h"
#include "Programs/PackedWeights.h"
#include "Runtime/Pool.h"
#include "Runtime/Scaling.h"
#include "Workspace.h"

#include <chrono>
#include <cmath>
#include <cstring>

using namespace mlir;
using namespace mlir::ein;

/// The address of a function that compiled code calls, or null.
static void *findFunction(const std::string &name) {
  if (name == "eincRunParts")
    return reinterpret_cast<void *>(eincRunParts);
  if (name == "eincCountPacked")
    return reinterpret_cast<void *>(eincCountPacked);
  if (name == "eincGetDefaultThreads")
    return reinterpret_cast<void *>(eincGetDefaultThreads);
  if (name == "eincFindKernel")
    return reinterpret_cast<void *>(findDeferredKernel);
  return findSystemFunction(name);
}

Result<std::shared_ptr<const Executable>>
Executable::load(const Image &image, Signature signature,
                 const TensorFiles *files, RunPreparation prepare) {
  auto executable = std::make_shared<Executable>();
  Result<PackedWeights> weights =
      loadWeights(image.weights, image.prepared, files, prepare);
  if (!weights)
    return weights.getError();
  executable->data = std::move(*weights);
  for (const DeferredKernel &kernel : image.deferred) {
    std::shared_ptr<const char> record = makeDeferredRecord(kernel);
    for (const std::string &symbol : kernel.symbols)
      executable->data[symbol] = record;
  }
  Result<Memory> memory = Memory::allocate(llvm::size(image.bytes));
  if (!memory)
    return memory.getError();
  char *base = memory->data();
  llvm::copy(image.bytes, base);
  for (const auto &[offset, symbol, addend] : image.fixups) {
    auto own = executable->data.find(symbol);
    const char *address = symbol.empty() ? base
                          : own != executable->data.end()
                              ? own->second.get()
                              : static_cast<char *>(findFunction(symbol));
    if (!address)
      return invalid("cannot link @", signature.name, ": there is no function ",
                     symbol);
    address += addend;
    std::memcpy(base + offset, &address, sizeof(address));
  }
  if (MaybeError error = memory->makeExecutable(image.writableOffset))
    return *error;

  executable->signature = std::move(signature);
  executable->memory = std::move(*memory);
  executable->entry = reinterpret_cast<EincEntry *>(base + image.entryOffset);
  return executable;
}

/// Leaves the message uninitialized, because clearing it would slow a tiny
/// call.
static void initialize(EincCall &call, int64_t query, unsigned threads) {
  call.query = query;
  call.threads = threads;
  call.workspace = nullptr;
  call.workspace_bytes = 0;
}

namespace {
/// Results without data, into which compiled code writes their shapes.
struct BlankResults {
  explicit BlankResults(const Signature &signature) {
    shapes.reserve(signature.results.size());
    buffers.reserve(signature.results.size());
    for (const TensorSpec &type : signature.results)
      buffers.push_back(
          {nullptr, shapes.emplace_back(type.shape.size()).data()});
  }

  std::vector<Sizes> shapes;
  std::vector<EincBuffer> buffers;
};

/// Answers what compiled code asks for during one call. An exception must not
/// unwind through that code, which would not free its memory.
class CallHost {
public:
  using Provide = llvm::function_ref<MaybeError(EincBuffer *results)>;

  /// Without `provide`, the results must have their data.
  CallHost(const CallSettings &settings, Provide provide)
      : settings(settings), provide(provide) {}

  MaybeError enter(EincEntry *entry, const EincBuffer *arguments,
                   const EincBuffer *results);

private:
  using Clock = std::chrono::steady_clock;

  static int allocateResults(void *context, EincBuffer *results);
  static void *allocateWorkspace(void *context, int64_t bytes);
  static int shouldStop(void *context);

  const CallSettings &settings;
  Provide provide;
  Workspace workspace;
  std::optional<Clock::time_point> lastAsked;
  /// Why the host has made the call fail.
  MaybeError error;
};
} // namespace

int CallHost::allocateResults(void *context, EincBuffer *results) {
  auto &host = *static_cast<CallHost *>(context);
  try {
    host.error = host.provide(results);
  } catch (const std::bad_alloc &) {
    // The message is so short that its string needs no allocation.
    host.error = Error{ErrorKind::OutOfMemory, "out of memory"};
  }
  return host.error.has_value();
}

/// If this fails, the code tries to allocate the workspace itself, and reports
/// that failure with a source location.
void *CallHost::allocateWorkspace(void *context, int64_t bytes) {
  try {
    return static_cast<CallHost *>(context)->workspace.take(bytes);
  } catch (const std::bad_alloc &) {
    return nullptr;
  }
}

int CallHost::shouldStop(void *context) {
  // Asking may wait for an interpreter's lock, and a person notices no delay
  // this short.
  constexpr std::chrono::milliseconds kInterval(50);
  auto &host = *static_cast<CallHost *>(context);
  Clock::time_point now = Clock::now();
  if (!host.lastAsked)
    host.lastAsked = now;
  if (now - *host.lastAsked < kInterval)
    return false;
  host.lastAsked = now;
  if (host.settings.interrupt(NAN))
    host.error = Error{ErrorKind::Interrupted, "interrupted"};
  return host.error.has_value();
}

MaybeError CallHost::enter(EincEntry *entry, const EincBuffer *arguments,
                           const EincBuffer *results) {
  EincHostedCall hosted;
  initialize(hosted.call, EINC_HOSTED, settings.threads);
  hosted.context = this;
  hosted.allocate_results = provide ? allocateResults : nullptr;
  hosted.allocate_workspace =
      settings.keepsWorkspace ? allocateWorkspace : nullptr;
  hosted.should_stop = settings.interrupt ? shouldStop : nullptr;
  llvm::fill(hosted.reserved, nullptr);
  if (entry(arguments, results, &hosted.call) == 0)
    return std::nullopt;
  return error ? error : invalid(hosted.call.message);
}

Result<std::vector<Sizes>> Executable::query(const EincBuffer *arguments,
                                             unsigned threads) const {
  BlankResults results(signature);
  EincCall call;
  initialize(call, /*query=*/1, threads);
  if (entry(arguments, results.buffers.data(), &call) != 0)
    return invalid(call.message);
  return std::move(results.shapes);
}

MaybeError Executable::run(const EincBuffer *arguments,
                           const EincBuffer *results,
                           const CallSettings &settings) const {
  return CallHost(settings, nullptr).enter(entry, arguments, results);
}

MaybeError Executable::call(const EincBuffer *arguments,
                            AllocateResults allocate,
                            const CallSettings &settings) const {
  BlankResults results(signature);
  auto provide = [&](EincBuffer *buffers) {
    return allocate(results.shapes, buffers);
  };
  return CallHost(settings, provide)
      .enter(entry, arguments, results.buffers.data());
}
