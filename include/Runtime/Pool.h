//===- Pool.h - The threads that run kernels --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// LLVM's pool queues tasks and wakes a thread for each, which takes longer than
// many kernels. OpenMP's runtimes end the process if they cannot start a
// thread, and hang after `fork`. This pool is C, so that compiled libraries
// can carry it too.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_RUNTIME_POOL_H
#define EINC_RUNTIME_POOL_H

#ifdef __cplusplus
extern "C" {
#endif

enum { EINC_MAX_THREADS = 1024 };

/// `EINC_NUM_THREADS`, `OMP_NUM_THREADS`, or the cores that the process may
/// use.
int eincGetDefaultThreads(void);

/// Runs `work` on the calling thread, and on at most `threads - 1` workers. No
/// worker is sure to join, so `work` must claim tasks until none is left. The
/// workers compute in the caller's floating-point mode. The signature is that
/// of `GOMP_parallel`, whose flags are ignored.
void eincRunInParallel(void (*work)(void *), void *data, unsigned threads,
                       unsigned flags);

typedef void EincParallelEntry(void (*)(void *), void *, unsigned, unsigned);

/// Makes this thread's later calls run on another library's team of `count`
/// threads, which `entry` starts as `GOMP_parallel` does. A null `entry`
/// restores our own pool.
void eincBorrowThreads(EincParallelEntry *entry, unsigned count);

#ifdef __cplusplus
}
#endif

#endif // EINC_RUNTIME_POOL_H
