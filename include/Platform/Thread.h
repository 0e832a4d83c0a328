//===- Thread.h - Threads of ours in the host's process ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_PLATFORM_THREAD_H
#define EINC_PLATFORM_THREAD_H

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Finds the hardware threads that the process may use, which are normally
/// those of its main thread. If OpenMP pins each thread to a core, they are the
/// union over all threads.
bool eincGetProcessCores(cpu_set_t *cores);

/// Lets the calling thread use all cores of the process. A thread starts on the
/// cores of its creator, which may be pinned to one.
void eincUnpinThread(void);

/// Starts a thread that has `stackBytes` for its calls, and returns whether it
/// could. Signals are for the host's threads, so this one blocks them all.
bool eincStartThread(pthread_t *thread, void *(*run)(void *), void *data,
                     size_t stackBytes);

/// Does the same for a thread that nobody will join.
static inline bool eincStartDetachedThread(void *(*run)(void *), void *data,
                                           size_t stackBytes) {
  pthread_t thread;
  return eincStartThread(&thread, run, data, stackBytes) &&
         pthread_detach(thread) == 0;
}

#ifdef __cplusplus
}
#endif

#endif // EINC_PLATFORM_THREAD_H
