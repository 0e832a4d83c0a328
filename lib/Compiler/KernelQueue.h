//===- KernelQueue.h - Compiling kernels in parallel ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_COMPILER_KERNELQUEUE_H
#define EINC_LIB_COMPILER_KERNELQUEUE_H

#include "Compiler/KernelCompiler.h"
#include "Compiler/Program.h"
#include "Platform/DiskCache.h"

#include "llvm/ADT/StringMap.h"

#include <condition_variable>
#include <deque>
#include <mutex>

namespace mlir::ein {

/// Takes a program's kernels as they are emitted, and gets the code of each
/// distinct one from the disk cache or by compiling it. Other threads do that
/// while the caller goes on with the rest of the program.
class KernelQueue {
public:
  KernelQueue(const Machine &machine, const CompilerSettings &settings);
  ~KernelQueue();

  /// Leaves only the declaration of a kernel's function.
  void add(Operation *function, bool isRare);
  /// Follows the last `add`. Either queues the rare kernels too, or marks their
  /// declarations as deferred and returns them.
  std::vector<DeferredKernel> close(ModuleOp module);
  /// Helps until the queue is empty. Errors are reported in the context, which
  /// must be that of the kernels.
  FailureOr<std::vector<LinkedKernel>> finish(MLIRContext &context);

private:
  struct QueuedKernel {
    PortableKernel source;
    /// The names of all functions that have this code.
    std::vector<std::string> symbols = {};
    bool isQueued = false;
    CompiledKernel result = {};
  };

  void push(QueuedKernel &kernel);
  /// Takes the longest kernel that waits, so that the threads end together.
  /// Returns null once no more will come.
  QueuedKernel *pop();
  void work(MLIRContext &context);
  void awaitHelpers();

  const Machine &machine;
  const CompilerSettings &settings;
  DiskCache cache;
  unsigned maxHelpers;
  std::deque<QueuedKernel> kernels;
  llvm::StringMap<QueuedKernel *> byDigest;

  /// This guards the fields below it.
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<QueuedKernel *> waiting;
  unsigned numHelpers = 0;
  bool isClosed = false;
};

} // namespace mlir::ein

#endif // EINC_LIB_COMPILER_KERNELQUEUE_H
