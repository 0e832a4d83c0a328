//===- Thread.h - Threads of ours in the host's process ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_PLATFORM_THREAD_H
#define EINC_PLATFORM_THREAD_H

#include <pthread.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The number of cores that the process may run on.
int eincCountCores(void);

/// Lets the calling thread use all cores of the process. A thread starts on the
/// cores of its creator, which may be pinned to one.
void eincUnpinThread(void);

/// Starts a thread that has `stackBytes` for its calls, and returns whether it
/// could. Signals are for the host's threads, so this one blocks them all.
bool eincStartThread(pthread_t *thread, void *(*run)(void *), void *data,
                     size_t stackBytes);

#ifdef __cplusplus
}
#endif

#endif // EINC_PLATFORM_THREAD_H
