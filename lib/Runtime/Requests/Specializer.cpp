//===- Specializer.cpp - The compile policy -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Requests/Specializer.h"
#include "Machine/Machine.h"
#include "Platform/Lock.h"
#include "Requests/Deadline.h"

#include <chrono>

using namespace mlir::ein;

/// Each side of the race is timed this often, since a first call is cold and
/// any one may be disturbed.
constexpr int kLaps = 4;

Patience Patience::forSource(const Source &source) {
  // Transformers of 30 to 60 KiB of bytecode compile in 1 to 2 s for known
  // shapes. A source of megabytes is mostly weights, which are only copied.
  constexpr double kSecondsPerOpByte = 3e-5, kMaxOpBytes = 1 << 18,
                   kSecondsPerWeightByte = 1e-8;
  // A compiler that starts after this many times its own duration, and after a
  // few seconds at least, adds at most a tenth to the time spent so far.
  constexpr double kTimesToCompete = 10, kMinSecondsToCompete = 3;
  auto bytes = static_cast<double>(source.bytes.size());
  Patience patience;
  if (bytes > kSmallSourceBytes) {
    double seconds = kSecondsPerOpByte * std::min(bytes, kMaxOpBytes) +
                     kSecondsPerWeightByte * bytes;
    patience.lookup *= seconds / patience.compile;
    patience.compile = seconds;
  }
  patience.compete =
      std::max(kTimesToCompete * patience.compile, kMinSecondsToCompete);
  return patience;
}

unsigned mlir::ein::choosePlannedThreads(unsigned limit) {
  Result<CompilePolicy> policy = getCompilePolicy();
  const Result<Machine> &host = getHostMachine();
  bool mayRise = host && limit < host->topology.cores;
  return mayRise && policy && *policy != CompilePolicy::Background ? 0 : limit;
}

Request Specializer::getRequest() const {
  Request request = describe();
  request.hasDeadline = true;
  return request;
}

MaybeError Specializer::waitForCode(Interrupt interrupt) {
  if (code.get())
    return std::nullopt;
  auto lock = lockRuntime();
  double allowedSeconds = getAllowedSeconds(getRequest());
  if (allowedSeconds <= missedSeconds)
    return getTimeoutError(missedSeconds);
  lock.unlock();
  Result<const Executable *> ready =
      code.wait([&] { return getRequest(); }, interrupt);
  if (ready)
    return std::nullopt;
  // A deadline that passes is an error here, like an interruption. To run the
  // general code instead would let timing choose the result.
  ErrorKind kind = ready.getError().kind;
  if (kind == ErrorKind::TimedOut) {
    lock.lock();
    missedSeconds = allowedSeconds;
  } else if (kind != ErrorKind::Interrupted) {
    hasFailed = true;
    return std::nullopt;
  }
  return ready.getError();
}

MaybeError
Specializer::call(CompilePolicy policy, Interrupt interrupt,
                  llvm::function_ref<MaybeError(const Executable *)> run) {
  if (policy == CompilePolicy::Never)
    return run(nullptr);
  if (policy == CompilePolicy::Wait) {
    if (hasFailed || (callsBeforeWaiting > 0 && callsBeforeWaiting-- > 0))
      return run(nullptr);
    if (MaybeError error = waitForCode(interrupt))
      return error;
    return run(code.get());
  }

  Phase now = phase;
  if (now == Phase::SpecializedWon || now == Phase::GeneralWon)
    return run(now == Phase::SpecializedWon ? code.get() : nullptr);
  bool isSpecialized = now == Phase::Racing && laps[1] <= laps[0];
  auto start = std::chrono::steady_clock::now();
  MaybeError error = run(isSpecialized ? code.get() : nullptr);
  std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  if (!error)
    record(isSpecialized, time.count());
  return error;
}

void Specializer::record(bool wasSpecialized, double seconds) {
  auto lock = lockRuntime();
  if (phase == Phase::Racing) {
    ++laps[wasSpecialized];
    bestSeconds[wasSpecialized] =
        std::min(bestSeconds[wasSpecialized], seconds);
    if (laps[0] >= kLaps && laps[1] >= kLaps)
      phase = bestSeconds[1] <= bestSeconds[0] ? Phase::SpecializedWon
                                               : Phase::GeneralWon;
  }
  if (phase >= Phase::Racing)
    return;

  // A first call shows nothing of how often others will follow.
  bool isFirst = totalSeconds == 0;
  totalSeconds += seconds;
  if (job && job->isOrphaned()) {
    job = nullptr;
    phase = Phase::Cold;
  }
  if (job && !job->isDone) {
    if (job->urgency == Urgency::Background && totalSeconds > patience.compete)
      job = submit(getRequest(), Urgency::Foreground, lock);
    job->priority = totalSeconds;
    return;
  }
  if (job)
    code.adopt(std::exchange(job, nullptr)->executable);

  if (code.get()) {
    phase = Phase::Racing;
  } else if (phase == Phase::Requested) {
    phase = Phase::GeneralWon;
  } else if (phase == Phase::Cold && totalSeconds > patience.lookup &&
             (!isFirst || totalSeconds > patience.compile)) {
    job = submit(getRequest(), Urgency::Lookup, lock);
    phase = Phase::LookedUp;
  } else if (phase == Phase::LookedUp && totalSeconds > patience.compile) {
    job = submit(getRequest(), Urgency::Background, lock);
    job->priority = totalSeconds;
    phase = Phase::Requested;
  }
}
