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

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  EINC_MAX_THREADS = 1024,
  /// Each member of a team wakes at most this many others. Waking a thread that
  /// sleeps costs a system call, and the member's own parts wait meanwhile.
  EINC_WAKE_FANOUT = 4,
};

/// `EINC_NUM_THREADS`, `OMP_NUM_THREADS`, or the cores that the process may
/// use.
int eincGetDefaultThreads(void);

/// Computes one part of a launch. No two parts that run at the same time have
/// the same `member`, so it can index scratch memory.
typedef void EincPartWork(void *data, int64_t part, unsigned member);

/// Runs each part once, on a team of at most `threads` members, and returns
/// when all parts are done. The calling thread is a member, and all members
/// compute in its floating-point mode.
///
/// Member `i` first takes the `i`th contiguous share of the parts, in order,
/// and then steals from the others. No other member is sure to join, so a part
/// may never wait for one that has not begun. Threads may call this at the same
/// time, and so may parts.
void eincRunParts(EincPartWork *work, void *data, int64_t parts,
                  unsigned threads);

typedef void EincPartRunner(EincPartWork *work, void *data, int64_t parts,
                            unsigned threads);

/// Sends this thread's later launches to `runner` instead of the pool, unless
/// they have only one member. Null restores the pool. Returns the last runner.
EincPartRunner *eincDivertLaunches(EincPartRunner *runner);

typedef void EincParallelEntry(void (*)(void *), void *, unsigned, unsigned);

/// Makes this thread's later launches run on another library's team of `count`
/// threads, which `entry` starts as `GOMP_parallel` does. A null `entry`
/// restores our own pool.
void eincBorrowThreads(EincParallelEntry *entry, unsigned count);

/// Whether a part of this thread's launches can get threads for a launch of its
/// own. On borrowed threads it cannot.
bool eincMayNestLaunches(void);

#ifdef __cplusplus
}
#endif

#endif // EINC_RUNTIME_POOL_H
