//===- KernelQueue.cpp - Compiling kernels in parallel --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "KernelQueue.h"
#include "Compiler/ParsedModule.h"
#include "Dialect/EinRT/SeparateKernels.h"
#include "Platform/Thread.h"
#include "Protocol/KernelCache.h"

#include "llvm/Support/Threading.h"

using namespace mlir;
using namespace mlir::ein;

/// Each thread takes about 20 MiB, and one emitter keeps no more of them busy.
constexpr unsigned kMaxCompilingThreads = 16;

static unsigned countHelpers(const CompilerSettings &settings) {
  unsigned threads = settings.threads
                         ? settings.threads
                         : llvm::hardware_concurrency().compute_thread_count();
  return std::min(threads, kMaxCompilingThreads) - 1;
}

KernelQueue::KernelQueue(const Machine &machine,
                         const CompilerSettings &settings)
    : machine(machine), settings(settings), cache(openKernelCache(settings)),
      maxHelpers(countHelpers(settings)) {}

KernelQueue::~KernelQueue() { awaitHelpers(); }

/// Drops the kernels that still wait.
void KernelQueue::awaitHelpers() {
  std::unique_lock lock(mutex);
  waiting.clear();
  isClosed = true;
  changed.notify_all();
  changed.wait(lock, [&] { return numHelpers == 0; });
}

void KernelQueue::add(Operation *function, bool isRare) {
  // A kernel that refers to a part of its module stays there.
  auto stopAtSymbol = [](SymbolUserOpInterface) {
    return WalkResult::interrupt();
  };
  if (function->getRegion(0).walk(stopAtSymbol).wasInterrupted())
    return;
  PortableKernel source = PortableKernel::takeFrom(function);
  QueuedKernel *&kernel = byDigest[digest(source.bytecode)];
  if (!kernel)
    kernel = &kernels.emplace_back(QueuedKernel{std::move(source)});
  kernel->symbols.push_back(SymbolTable::getSymbolName(function).str());
  if (!isRare || !settings.defersKernels)
    push(*kernel);
}

void KernelQueue::push(QueuedKernel &kernel) {
  // LLVM recurses over the ops of a block, which an unrolled tile makes long.
  constexpr size_t kStackBytes = 16 << 20;
  if (std::exchange(kernel.isQueued, true))
    return;
  auto help = [](void *data) -> void * {
    auto &queue = *static_cast<KernelQueue *>(data);
    {
      ParsedModule scratch;
      queue.work(scratch.context);
    }
    std::lock_guard lock(queue.mutex);
    --queue.numHelpers;
    queue.changed.notify_all();
    return nullptr;
  };
  std::lock_guard lock(mutex);
  waiting.push_back(&kernel);
  changed.notify_one();
  // The code around even one kernel takes the caller as long as that kernel.
  // If no thread starts, the caller does all.
  if (numHelpers < maxHelpers && (numHelpers == 0 || waiting.size() > 1) &&
      eincStartDetachedThread(help, this, kStackBytes))
    ++numHelpers;
}

std::vector<DeferredKernel> KernelQueue::close(ModuleOp module) {
  // Fewer kernels than this do not repay starting the compiler again for one.
  constexpr int64_t kMinDeferredKernels = 8;
  bool defers = llvm::count_if(kernels, [](const QueuedKernel &kernel) {
                  return !kernel.isQueued;
                }) >= kMinDeferredKernels;
  std::vector<DeferredKernel> deferred;
  SymbolTable symbols(module);
  for (QueuedKernel &kernel : kernels) {
    if (!defers)
      push(kernel);
    if (kernel.isQueued)
      continue;
    for (const std::string &symbol : kernel.symbols)
      if (Operation *declaration = symbols.lookup(symbol))
        declaration->setAttr(kDeferredAttrName,
                             UnitAttr::get(module.getContext()));
    deferred.push_back(
        {kernel.symbols, machine.str(), std::move(kernel.source.bytecode)});
  }
  std::lock_guard lock(mutex);
  isClosed = true;
  changed.notify_all();
  return deferred;
}

KernelQueue::QueuedKernel *KernelQueue::pop() {
  std::unique_lock lock(mutex);
  changed.wait(lock, [&] { return isClosed || !waiting.empty(); });
  if (waiting.empty())
    return nullptr;
  auto longest = llvm::max_element(waiting, [](auto *lhs, auto *rhs) {
    return lhs->source.bytecode.size() < rhs->source.bytecode.size();
  });
  QueuedKernel *kernel = *longest;
  waiting.erase(longest);
  return kernel;
}

void KernelQueue::work(MLIRContext &context) {
  KernelCompiler compiler(context, machine);
  std::string cpu = machine.str();
  while (QueuedKernel *kernel = pop()) {
    std::string key = getKernelKey(settings, cpu, kernel->source.bytecode);
    if (std::optional<std::string> stored = cache.read(key)) {
      kernel->result.image = decodeReply(*stored).image;
      continue;
    }
    kernel->result = compiler.compile(kernel->source.bytecode);
    if (kernel->result.error.empty())
      cache.write(key, encode(Reply{{}, {}, {}, kernel->result.image}));
  }
}

FailureOr<std::vector<LinkedKernel>> KernelQueue::finish(MLIRContext &context) {
  work(context);
  awaitHelpers();
  std::vector<LinkedKernel> linked;
  for (auto &[source, symbols, isQueued, result] : kernels) {
    if (!result.error.empty())
      return emitError(
          source.locations[result.place < source.locations.size() ? result.place
                                                                  : 0],
          result.error);
    if (isQueued)
      linked.push_back({std::move(symbols), std::move(result.image)});
  }
  return linked;
}
