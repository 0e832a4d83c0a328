//===- Jobs.h - Requests on their way to the compiler -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Threads of the runtime do all the work of a request: they read the disk
// cache, ask the compiler, and load the code. A caller therefore needs no deep
// stack, and can stop waiting at any time.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_REQUESTS_JOBS_H
#define EINC_LIB_RUNTIME_REQUESTS_JOBS_H

#include "Runtime/Executable.h"
#include "Runtime/Settings.h"

#include <atomic>
#include <mutex>

namespace mlir::ein {

enum class Urgency : uint8_t {
  /// Only the disk cache is asked.
  Lookup,
  /// The compiler runs on cores that are otherwise idle, one job at a time.
  Background,
  /// A caller waits for it, or has long left no core idle.
  Foreground,
};

/// A job lasts while someone holds it. One that nobody holds is abandoned.
struct Job {
  Request request;
  Urgency urgency = Urgency::Lookup;
  /// Of the jobs in a queue, the one with the highest priority runs first.
  std::atomic<double> priority = 0;
  /// The value of `countForks()` when the job was submitted.
  unsigned forks = 0;

  /// Whether a thread has taken the job. This needs the runtime's lock.
  bool isStarted = false;

  /// The fields below are final once this is set.
  std::atomic<bool> isDone = false;
  /// The reply, without its image, which has become the executable.
  Reply reply;
  std::shared_ptr<const Executable> executable;

  /// Whether the job was left unfinished in the parent of a `fork`, and so will
  /// never finish in this process.
  bool isOrphaned() const;
};

/// Queues a job. The caller must hold the runtime's lock, so that only one of
/// the threads that want a job submits it. If the job cannot be started, it is
/// done at once, with an error.
std::shared_ptr<Job> submit(Request request, Urgency urgency,
                            const std::unique_lock<std::mutex> &lock);

/// Waits until a job is done, and returns its error. Any number of threads may
/// wait for the same job.
MaybeError await(const Job &job, Interrupt interrupt);

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_REQUESTS_JOBS_H
