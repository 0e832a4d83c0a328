//===- Workers.c - The pool's threads and their mailboxes ---------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Compiled libraries carry this file, under the same rules as `Launch.c`.
//
//===----------------------------------------------------------------------===//

#define _GNU_SOURCE
#include "Workers.h"
#include "Platform/Thread.h"

#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <time.h>

enum {
  /// A thread that waits keeps its core for this many nanoseconds, which covers
  /// the gap between two kernels of one call. Then it yields between polls.
  kBusyNanoseconds = 5000,
  /// An idle worker sleeps after this many nanoseconds, which is about twice
  /// the time to wake it.
  kIdleNanoseconds = 100000,
  /// A worker's stack is small, since kernels keep large buffers off it.
  kStackBytes = 1 << 20,
};

/// Whoever has hired a worker may write its plain fields.
static struct Worker {
  /// An offer, null, or one of the two marks below.
  _Alignas(EINC_SHARING_BYTES) _Atomic(EincOffer *) mailbox;
  unsigned member;
  /// This is posted once for each time that `asleep` leaves the mailbox.
  sem_t wakeup;
  pthread_t thread;
} workers[EINC_MAX_THREADS];

/// These mark that a worker sleeps, and that it is to end.
static EincOffer asleep, dismissal;

/// The set of workers that are in a team, and of those that have a thread.
static _Atomic uint64_t hiredWorkers[EINC_WORKER_WORDS],
    startedWorkers[EINC_WORKER_WORDS];

int64_t eincPausePolling(int64_t *start) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  int64_t now = time.tv_sec * 1000000000 + time.tv_nsec;
  if (*start == 0)
    *start = now;
  if (now - *start > kBusyNanoseconds)
    sched_yield();
  return now - *start;
}

static EincOffer *acceptOffer(struct Worker *self) {
  for (int64_t start = 0;;) {
    EincOffer *offer = self->mailbox;
    if (offer) {
      // The offer comes from another core's cache while the mailbox does.
      __builtin_prefetch(offer);
      if (atomic_compare_exchange_strong(&self->mailbox, &offer, NULL))
        return offer;
      start = 0;
    } else if (eincPausePolling(&start) >= kIdleNanoseconds &&
               atomic_compare_exchange_strong(&self->mailbox, &offer,
                                              &asleep)) {
      while (sem_wait(&self->wakeup) != 0)
        continue;
      start = 0;
    }
  }
}

static void *serve(void *worker) {
  struct Worker *self = worker;
  eincUnpinThread();
  for (EincOffer *offer; (offer = acceptOffer(self)) != &dismissal;)
    offer->join(offer, self->member);
  return NULL;
}

void eincPostOffer(unsigned worker, EincOffer *offer, unsigned member) {
  workers[worker].member = member;
  if (atomic_exchange(&workers[worker].mailbox, offer) == &asleep)
    sem_post(&workers[worker].wakeup);
}

bool eincWithdrawOffer(unsigned worker, EincOffer *offer) {
  return workers[worker].mailbox == offer &&
         atomic_compare_exchange_strong(&workers[worker].mailbox, &offer, NULL);
}

static bool startWorker(struct Worker *worker) {
  worker->mailbox = NULL;
  sem_init(&worker->wakeup, 0, 0);
  return eincStartThread(&worker->thread, serve, worker, kStackBytes);
}

/// Reserves the lowest `count` free workers among some of one word, or all of
/// them if they are fewer, and returns their bits.
static uint64_t reserveWorkers(unsigned word, uint64_t among, unsigned count) {
  uint64_t hired = hiredWorkers[word], chosen;
  do {
    uint64_t available = among & ~hired, rest = available;
    for (unsigned taken = 0; rest && taken < count; ++taken)
      rest &= rest - 1;
    chosen = available ^ rest;
  } while (chosen && !atomic_compare_exchange_weak(&hiredWorkers[word], &hired,
                                                   hired | chosen));
  return chosen;
}

unsigned eincHireWorkers(unsigned count, unsigned bound, const uint64_t *among,
                         uint16_t *hired, bool *hasFailed) {
  unsigned found = 0;
  for (unsigned word = 0; word * 64 < bound && found < count; ++word) {
    uint64_t allowed = among ? among[word] : UINT64_MAX;
    if (bound - word * 64 < 64)
      allowed &= (UINT64_C(1) << bound % 64) - 1;
    for (uint64_t rest = reserveWorkers(word, allowed, count - found); rest;
         rest &= rest - 1) {
      unsigned worker = word * 64 + __builtin_ctzll(rest);
      uint64_t bit = rest & -rest;
      if (!(startedWorkers[word] & bit)) {
        if (*hasFailed || !startWorker(&workers[worker])) {
          *hasFailed = true;
          hiredWorkers[word] &= ~bit;
          continue;
        }
        startedWorkers[word] |= bit;
      }
      hired[found++] = worker;
    }
  }
  return found;
}

void eincReleaseWorkers(const uint64_t *set, unsigned words) {
  for (unsigned word = 0; word < words; ++word)
    if (set[word])
      hiredWorkers[word] &= ~set[word];
}

void eincForgetWorkers(void) {
  for (unsigned word = 0; word < EINC_WORKER_WORDS; ++word)
    hiredWorkers[word] = startedWorkers[word] = 0;
}

/// Ends the workers before a library that holds their code is unloaded. They
/// stay hired, so that later launches run without them. If the process exits
/// during a launch on another thread, that launch keeps its team.
__attribute__((destructor)) static void stopWorkers(void) {
  for (unsigned word = 0; word < EINC_WORKER_WORDS; ++word) {
    uint64_t idle = ~atomic_exchange(&hiredWorkers[word], UINT64_MAX);
    idle &= startedWorkers[word];
    for (uint64_t rest = idle; rest; rest &= rest - 1)
      eincPostOffer(word * 64 + __builtin_ctzll(rest), &dismissal, 0);
    for (uint64_t rest = idle; rest; rest &= rest - 1)
      pthread_join(workers[word * 64 + __builtin_ctzll(rest)].thread, NULL);
  }
}
