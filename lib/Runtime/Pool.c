//===- Pool.c - The threads that run kernels ----------------------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This file is also compiled to bitcode once, and linked into libraries for
// any 64-bit Linux. So it uses no instruction or system call of one CPU.
//
//===----------------------------------------------------------------------===//

#define _GNU_SOURCE
#include "Runtime/Pool.h"
#include "Platform/ControlGroup.h"
#include "Platform/Thread.h"
#include "Platform/Topology.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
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

static struct Pool {
  /// Whether a caller has the pool. Only that caller changes the plain fields.
  atomic_bool isTaken;
  bool isReady, stops;
  unsigned numWorkers;
  void (*work)(void *);
  void *data;
  /// How the caller rounds, and whether it flushes subnormals. The padding is
  /// the size of `femode_t` on x86-64, which is larger than on AArch64.
  union {
    femode_t mode;
    uint64_t padding;
  } floatMode;
  sem_t wakeups;
  /// The workers that sleep and have not been sent a wakeup.
  atomic_int sleepers;
  /// How many more workers may join the current call, and how many are done.
  _Alignas(64) atomic_int tickets;
  _Alignas(64) atomic_int finished;
  /// The floating-point exceptions that workers have raised in this call.
  atomic_int floatErrors;
  pthread_t workers[EINC_MAX_THREADS];
} pool;

/// A positive number of threads from the environment, or 0. OpenMP's variable
/// may list further numbers, for nested levels.
static long readThreads(const char *name) {
  const char *text = getenv(name);
  char *end = NULL;
  long count = text ? strtol(text, &end, 10) : 0;
  return count > 0 && (*end == '\0' || *end == ',' || *end == ' ') ? count : 0;
}

/// The cores that the process may use, within its quota of CPU time. More
/// threads would use that up early in each period, and stall the whole program.
static long countUsableCores(void) {
  int64_t cores = eincReadTopology().cores, limit = eincReadCoreLimit("");
  return cores < limit ? cores : limit;
}

int eincGetDefaultThreads(void) {
  static atomic_int known;
  if (known)
    return known;
  long count = readThreads("EINC_NUM_THREADS");
  if (!count)
    count = readThreads("OMP_NUM_THREADS");
  if (!count)
    count = countUsableCores();
  return known = count < EINC_MAX_THREADS ? (int)count : EINC_MAX_THREADS;
}

static int64_t getNanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

/// Passes the time between two polls. Returns how long the wait has lasted.
static int64_t pausePolling(int64_t start) {
  int64_t waited = getNanoseconds() - start;
  if (waited > kBusyNanoseconds)
    sched_yield();
  return waited;
}

/// Subtracts 1 from a counter unless it is 0, and returns whether it did.
static bool takeOne(atomic_int *counter) {
  int left = *counter;
  while (left > 0 && !atomic_compare_exchange_weak(counter, &left, left - 1))
    continue;
  return left > 0;
}

static void waitForTicket(void) {
  for (int64_t start = getNanoseconds(); !takeOne(&pool.tickets);) {
    if (pausePolling(start) < kIdleNanoseconds)
      continue;
    // A caller that offered tickets before this increment sends no wakeup, so
    // the tickets are checked once more.
    ++pool.sleepers;
    if (pool.tickets == 0 || !takeOne(&pool.sleepers))
      while (sem_wait(&pool.wakeups) != 0)
        continue;
    start = getNanoseconds();
  }
}

#ifdef EINC_PASSES_FLOAT_ERRORS
/// Clears this thread's floating-point exceptions, and returns them.
static int takeFloatErrors(void) {
  int raised = fetestexcept(FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID);
  if (raised)
    feclearexcept(raised);
  return raised;
}

static void raiseFloatErrors(int raised) { feraiseexcept(raised); }
#else
// A compiled library does without these, so that it links without libm.
static int takeFloatErrors(void) { return 0; }
static void raiseFloatErrors(int raised) {}
#endif

static void *serve(void *unused) {
  eincUnpinThread();
  // A thread starts with the exceptions of the one that created it.
  takeFloatErrors();
  for (waitForTicket(); !pool.stops; waitForTicket()) {
    fesetmode(&pool.floatMode.mode);
    pool.work(pool.data);
    int raised = takeFloatErrors();
    if (raised)
      pool.floatErrors |= raised;
    ++pool.finished;
  }
  return NULL;
}

/// A child of `fork` has none of the workers, and starts its own.
static void forgetWorkers(void) {
  pool.numWorkers = pool.sleepers = pool.tickets = 0;
  pool.isTaken = false;
  sem_init(&pool.wakeups, 0, 0);
}

/// Starts workers until there are `count`, or one cannot be started.
static void addWorkers(unsigned count) {
  if (!pool.isReady) {
    sem_init(&pool.wakeups, 0, 0);
    pool.isReady = pthread_atfork(NULL, NULL, forgetWorkers) == 0;
  }
  while (
      pool.isReady && pool.numWorkers < count &&
      eincStartThread(&pool.workers[pool.numWorkers], serve, NULL, kStackBytes))
    ++pool.numWorkers;
}

static void offerTickets(int count) {
  pool.tickets = count;
  int awake = (int)pool.numWorkers - pool.sleepers;
  for (; awake < count && takeOne(&pool.sleepers); ++awake)
    sem_post(&pool.wakeups);
}

#ifdef EINC_BORROWS_THREADS
static _Thread_local struct {
  EincParallelEntry *entry;
  unsigned count;
} borrowed;

void eincBorrowThreads(EincParallelEntry *entry, unsigned count) {
  borrowed.entry = entry;
  borrowed.count = count;
}

struct Loan {
  void (*work)(void *);
  void *data;
  atomic_int tickets;
  femode_t floatMode;
};

/// OpenMP would end and start threads for a team of another size. So the whole
/// team starts, and only some of it works.
static void joinLoan(void *data) {
  struct Loan *loan = data;
  if (!takeOne(&loan->tickets))
    return;
  // The thread goes back to its owner with the mode and the flags that it had.
  fenv_t own;
  fegetenv(&own);
  fesetmode(&loan->floatMode);
  loan->work(loan->data);
  fesetenv(&own);
}
#endif

void eincRunInParallel(void (*work)(void *), void *data, unsigned threads,
                       unsigned flags) {
#ifdef EINC_BORROWS_THREADS
  if (threads > 1 && borrowed.entry) {
    struct Loan loan = {.work = work, .data = data, .tickets = (int)threads};
    fegetmode(&loan.floatMode);
    borrowed.entry(joinLoan, &loan, borrowed.count, 0);
    return;
  }
#endif
  // The pool serves one call at a time, and any other runs on its own thread.
  if (threads <= 1 || atomic_exchange(&pool.isTaken, true)) {
    work(data);
    return;
  }
  int helpers =
      threads < EINC_MAX_THREADS ? (int)threads - 1 : EINC_MAX_THREADS - 1;
  if ((int)pool.numWorkers < helpers)
    addWorkers(helpers);
  pool.work = work;
  pool.data = data;
  fegetmode(&pool.floatMode.mode);
  pool.finished = 0;
  offerTickets(helpers);
  work(data);

  // The caller never waits for a worker that has not started.
  int started = helpers - atomic_exchange(&pool.tickets, 0);
  for (int64_t start = getNanoseconds(); pool.finished != started;)
    pausePolling(start);
  if (pool.floatErrors)
    raiseFloatErrors(atomic_exchange(&pool.floatErrors, 0));
  pool.isTaken = false;
}

/// Ends the workers before a library that holds their code is unloaded. If the
/// process exits during a call on another thread, that call keeps them.
__attribute__((destructor)) static void stopWorkers(void) {
  if (atomic_exchange(&pool.isTaken, true))
    return;
  pool.stops = true;
  offerTickets((int)pool.numWorkers);
  for (unsigned worker = 0; worker < pool.numWorkers; ++worker)
    pthread_join(pool.workers[worker], NULL);
}
