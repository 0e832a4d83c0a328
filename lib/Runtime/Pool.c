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

#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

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
  sem_t wakeups;
  /// The workers that sleep and have not been sent a wakeup.
  atomic_int sleepers;
  /// How many more workers may join the current call, and how many are done.
  _Alignas(64) atomic_int tickets;
  _Alignas(64) atomic_int finished;
  pthread_t workers[EINC_MAX_THREADS];
} pool;

/// Finds the cores that the process may use, which are normally those of its
/// main thread. If OpenMP pins each thread to a core, they are the union over
/// all threads.
static bool getProcessCores(cpu_set_t *cores) {
  if (sched_getaffinity(getpid(), sizeof *cores, cores) != 0)
    return false;
  DIR *threads = getenv("OMP_PROC_BIND") || getenv("OMP_PLACES") ||
                         getenv("GOMP_CPU_AFFINITY") || getenv("KMP_AFFINITY")
                     ? opendir("/proc/self/task")
                     : NULL;
  if (!threads)
    return true;
  cpu_set_t own;
  for (struct dirent *entry; (entry = readdir(threads));)
    if (atoi(entry->d_name) > 0 &&
        sched_getaffinity(atoi(entry->d_name), sizeof own, &own) == 0)
      CPU_OR(cores, cores, &own);
  closedir(threads);
  return true;
}

/// A positive number of threads from the environment, or 0. OpenMP's variable
/// may list further numbers, for nested levels.
static long readThreads(const char *name) {
  const char *text = getenv(name);
  char *end = NULL;
  long count = text ? strtol(text, &end, 10) : 0;
  return count > 0 && (*end == '\0' || *end == ',' || *end == ' ') ? count : 0;
}

/// The number that `format` finds at the start of a file, or 0.
__attribute__((format(scanf, 2, 0))) static long
readNumber(const char *path, const char *format) {
  long number = 0;
  FILE *file = fopen(path, "re");
  if (!file)
    return 0;
  int found = fscanf(file, format, &number);
  fclose(file);
  return found == 1 ? number : 0;
}

/// Lowers a number of cores to a container's quota of CPU time, since more
/// threads would use that up early in each period and stall the whole program.
/// A container sees its own group at these paths, in either version of cgroups.
static long applyQuota(long cores) {
  long quota = readNumber("/sys/fs/cgroup/cpu.max", "%ld"),
       period = readNumber("/sys/fs/cgroup/cpu.max", "%*s %ld");
  if (!period) {
    quota = readNumber("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "%ld");
    period = readNumber("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "%ld");
  }
  bool isLimited = quota > 0 && period > 0 && quota < cores * period;
  return isLimited ? (quota + period - 1) / period : cores;
}

int eincGetDefaultThreads(void) {
  static atomic_int known;
  if (known)
    return known;
  cpu_set_t cores;
  long count = readThreads("EINC_NUM_THREADS");
  if (!count)
    count = readThreads("OMP_NUM_THREADS");
  if (!count)
    count = applyQuota(getProcessCores(&cores) ? CPU_COUNT(&cores)
                                               : sysconf(_SC_NPROCESSORS_ONLN));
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

void eincUnpinThread(void) {
  cpu_set_t cores;
  if (getProcessCores(&cores))
    sched_setaffinity(0, sizeof cores, &cores);
}

static void *serve(void *unused) {
  eincUnpinThread();
  for (waitForTicket(); !pool.stops; waitForTicket()) {
    pool.work(pool.data);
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
  // This bitcode also runs on architectures with a larger `pthread_attr_t`, so
  // the second element is padding.
  pthread_attr_t attributes[2];
  pthread_attr_init(attributes);
  pthread_attr_setstacksize(attributes, kStackBytes);
  // Signals are for the program's own threads, so workers start with all
  // blocked.
  sigset_t all, own;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &own);
  while (pool.isReady && pool.numWorkers < count &&
         pthread_create(&pool.workers[pool.numWorkers], attributes, serve,
                        NULL) == 0)
    ++pool.numWorkers;
  pthread_sigmask(SIG_SETMASK, &own, NULL);
  pthread_attr_destroy(attributes);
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
};

/// OpenMP would end and start threads for a team of another size. So the whole
/// team starts, and only some of it works.
static void joinLoan(void *data) {
  struct Loan *loan = data;
  if (takeOne(&loan->tickets))
    loan->work(loan->data);
}
#endif

void eincRunInParallel(void (*work)(void *), void *data, unsigned threads,
                       unsigned flags) {
#ifdef EINC_BORROWS_THREADS
  if (threads > 1 && borrowed.entry) {
    struct Loan loan = {work, data, (int)threads};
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
  pool.finished = 0;
  offerTickets(helpers);
  work(data);

  // The caller never waits for a worker that has not started.
  int started = helpers - atomic_exchange(&pool.tickets, 0);
  for (int64_t start = getNanoseconds(); pool.finished != started;)
    pausePolling(start);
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
