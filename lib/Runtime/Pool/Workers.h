//===- Workers.h - The pool's threads and their mailboxes ---------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_POOL_WORKERS_H
#define EINC_LIB_RUNTIME_POOL_WORKERS_H

#include "Machine/CacheLine.h"
#include "Runtime/Pool.h"

#include <stdbool.h>

enum {
  /// A set of workers has one bit for each, in this many words.
  EINC_WORKER_WORDS = EINC_MAX_THREADS / 64,
  /// Data that lie this many bytes apart share no cache line, nor a pair of
  /// lines that a CPU fetches together.
  EINC_SHARING_BYTES = 2 * EINC_LINE_BYTES,
};

/// What a worker is asked to do: it calls `join` with its number in the team.
typedef struct EincOffer {
  void (*join)(struct EincOffer *offer, unsigned member);
} EincOffer;

/// Reserves up to `count` free workers among the first `bound`, the lowest
/// first, and starts those that have no thread yet. `among`, unless it is null,
/// is the set to choose from. Lists them in `hired`, and returns their number.
/// Sets `*hasFailed` if a thread cannot be started.
unsigned eincHireWorkers(unsigned count, unsigned bound, const uint64_t *among,
                         uint16_t *hired, bool *hasFailed);
/// Frees the hired workers in the first `words` words of a set. They must hold
/// no offer.
void eincReleaseWorkers(const uint64_t *set, unsigned words);

/// Puts an offer into a hired worker's mailbox, and wakes the worker.
void eincPostOffer(unsigned worker, EincOffer *offer, unsigned member);
/// Takes an offer back, and returns false if the worker has accepted it.
bool eincWithdrawOffer(unsigned worker, EincOffer *offer);

/// Frees all workers in a child of `fork`, which has none of their threads.
void eincForgetWorkers(void);

/// Passes the time between two polls of a wait, and returns how many
/// nanoseconds that has lasted. `*start` is 0 at first.
int64_t eincPausePolling(int64_t *start);

#endif // EINC_LIB_RUNTIME_POOL_WORKERS_H
