//===- ThreadPool.cpp - The threads of code that runs in this process -----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// LLVM's pool queues tasks and wakes a thread for each, which takes longer than
// many kernels. These workers spin briefly, and a caller never waits for one
// that has not started.
//
//===----------------------------------------------------------------------===//

#include "Compiler/ThreadPool.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Threading.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <pthread.h>
#include <thread>

using namespace mlir::ein;

namespace {
class Pool {
public:
  void run(void (*work)(void *), void *data, unsigned helpers);

private:
  static void *serve(void *pool);
  bool takeTicket();
  void waitForTicket();

  std::mutex callerLock, sleepLock;
  std::condition_variable wake;
  unsigned numWorkers = 0;
  std::atomic<unsigned> sleepers = 0;
  alignas(64) std::atomic<unsigned> tickets = 0;
  void (*job)(void *) = nullptr;
  void *jobData = nullptr;
  alignas(64) std::atomic<unsigned> finished = 0;
};
} // namespace

/// Polls, and after a while leaves the core to other threads between polls.
/// Gives up after `patience`.
template <typename Condition>
static bool spinUntil(Condition condition, std::chrono::microseconds patience) {
  constexpr std::chrono::microseconds kBusyTime(20);
  auto start = std::chrono::steady_clock::now();
  while (!condition()) {
    auto waited = std::chrono::steady_clock::now() - start;
    if (waited > patience)
      return false;
    if (waited > kBusyTime)
      std::this_thread::yield();
  }
  return true;
}

bool Pool::takeTicket() {
  unsigned left = tickets.load();
  while (left > 0 && !tickets.compare_exchange_weak(left, left - 1))
    continue;
  return left > 0;
}

void Pool::waitForTicket() {
  constexpr std::chrono::microseconds kPatience(2000);
  while (!spinUntil([&] { return takeTicket(); }, kPatience)) {
    std::unique_lock lock(sleepLock);
    ++sleepers;
    if (tickets == 0)
      wake.wait(lock);
    --sleepers;
  }
}

void *Pool::serve(void *pool) {
  for (Pool &self = *static_cast<Pool *>(pool);;) {
    self.waitForTicket();
    self.job(self.jobData);
    ++self.finished;
  }
}

void Pool::run(void (*work)(void *), void *data, unsigned helpers) {
  std::unique_lock caller(callerLock, std::try_to_lock);
  if (!caller)
    return work(data);
  for (pthread_t thread; numWorkers < helpers &&
                         pthread_create(&thread, nullptr, serve, this) == 0;
       ++numWorkers)
    pthread_detach(thread);
  job = work;
  jobData = data;
  finished = 0;
  tickets = helpers;
  if (sleepers > 0) {
    std::lock_guard lock(sleepLock);
    wake.notify_all();
  }
  work(data);
  unsigned started = helpers - tickets.exchange(0);
  while (
      !spinUntil([&] { return finished == started; }, std::chrono::seconds(1)))
    continue;
}

void mlir::ein::runInParallel(void (*work)(void *), void *data,
                              unsigned threads, unsigned) {
  // Never destroyed, because its workers outlive `main`. A child of `fork` has
  // none of them, and starts a new pool.
  static Pool *pool = [] {
    pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
    return new Pool;
  }();
  pool->run(work, data, std::min(threads, kMaxThreads) - 1);
}

unsigned mlir::ein::getDefaultThreads() {
  static const unsigned threads = [] {
    unsigned asked = 0;
    if (llvm::StringRef(std::getenv("EINC_NUM_THREADS"))
            .trim()
            .getAsInteger(10, asked) ||
        asked == 0)
      asked = llvm::hardware_concurrency().compute_thread_count();
    return std::min(asked, kMaxThreads);
  }();
  return threads;
}
