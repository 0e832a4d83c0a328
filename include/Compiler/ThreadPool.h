//===- ThreadPool.h - The threads of code that runs in this process -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_COMPILER_THREADPOOL_H
#define EINC_COMPILER_THREADPOOL_H

namespace mlir::ein {

constexpr unsigned kMaxThreads = 1024;

/// `EINC_NUM_THREADS`, or else the cores that the process may use.
unsigned getDefaultThreads();

/// Has the current thread call `work`, and at most `threads - 1` others while
/// it does. Has the signature of `GOMP_parallel`.
void runInParallel(void (*work)(void *), void *data, unsigned threads,
                   unsigned flags);

} // namespace mlir::ein

#endif // EINC_COMPILER_THREADPOOL_H
