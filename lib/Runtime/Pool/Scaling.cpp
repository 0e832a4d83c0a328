//===- Scaling.cpp - Predicts the time of launches on many cores ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Scaling.h"
#include "Machine/Machine.h"
#include "Runtime/Pool.h"
#include "Runtime/Shares.h"

#include "llvm/ADT/ScopeExit.h"

#include <algorithm>
#include <cmath>
#include <queue>
#include <utility>
#include <vector>

using namespace mlir::ein;

namespace {
struct Stopwatch {
  Stopwatch(double (*clock)(), unsigned cores) : clock(clock), cores(cores) {
    constexpr int kTrials = 16;
    for (int trial = 0; trial < kTrials; ++trial) {
      double start = clock();
      secondsPerRead = std::min(secondsPerRead, clock() - start);
    }
  }

  /// The predicted time since some fixed moment.
  double read() {
    return clock() - static_cast<double>(++reads) * secondsPerRead -
           savedSeconds;
  }

  double (*clock)();
  /// Reading a thread's CPU time is a system call, which takes as long as a
  /// launch. That time is left out.
  double secondsPerRead = INFINITY;
  int64_t reads = 0;
  double secondsPerLevel =
      (getHostMachine() ? getHostMachine()->rates : Rates()).wakeLevelSeconds;
  /// The cores that a launch has, which are fewer if it is nested.
  unsigned cores;
  /// How much less time the launches so far would take than they did.
  double savedSeconds = 0;
  ScalingPrediction prediction = {};
};
} // namespace

static thread_local Stopwatch *stopwatch = nullptr;

void eincCountPacked(int64_t bytes) {
  if (stopwatch)
    stopwatch->prediction.packedBytes += bytes;
}

/// The levels below the caller in the wake-up tree of a team.
static unsigned countLevels(unsigned members) {
  unsigned levels = 0;
  for (; members > 1; ++levels)
    members = (members - 1 + EINC_WAKE_FANOUT - 1) / EINC_WAKE_FANOUT;
  return levels;
}

/// The time at which the last member is done, if each claims its next part as
/// soon as it is free.
static double schedule(const EincShares &shares,
                       const std::vector<double> &partSeconds) {
  using FreeMember = std::pair<double, unsigned>;
  std::priority_queue<FreeMember, std::vector<FreeMember>, std::greater<>> free;
  for (unsigned member = 0; member < shares.members; ++member)
    free.emplace(0, member);
  std::vector<unsigned> emptied(shares.members);
  double end = 0;
  while (!free.empty()) {
    auto [time, member] = free.top();
    free.pop();
    end = time;
    if (int64_t part = eincClaimPart(&shares, member, &emptied[member]);
        part >= 0)
      free.emplace(time + partSeconds[part], member);
  }
  return end;
}

static void timeParts(EincPartWork *work, void *data, int64_t parts,
                      unsigned threads) {
  Stopwatch &watch = *stopwatch;
  double start = watch.read();
  unsigned cores = watch.cores, members = std::min(threads, cores);
  std::vector<int64_t> claims(members);
  EincShares shares = eincCutShares(parts, members, claims.data());
  std::vector<double> partSeconds(parts);
  watch.cores = cores / members;
  // Each part runs as the member whose share it is in, so that it reuses only
  // what that member has packed.
  double last = watch.read();
  for (unsigned member = 0; member < members; ++member) {
    for (int64_t part = eincGetShareStart(&shares, member),
                 end = eincGetShareStart(&shares, member + 1);
         part < end; ++part) {
      work(data, part, member);
      double now = watch.read();
      partSeconds[part] = now - std::exchange(last, now);
    }
  }
  watch.cores = cores;
  double seconds = schedule(shares, partSeconds) +
                   countLevels(members) * watch.secondsPerLevel;
  watch.savedSeconds += watch.read() - start - seconds;
  watch.prediction.launches += members > 1;
}

ScalingPrediction mlir::ein::predictScaling(unsigned cores,
                                            llvm::function_ref<void()> call,
                                            double (*clock)()) {
  Stopwatch watch(clock, std::max(cores, 1U));
  llvm::scope_exit restore([outer = std::exchange(stopwatch, &watch),
                            runner = eincDivertLaunches(timeParts)] {
    stopwatch = outer;
    eincDivertLaunches(runner);
  });
  double start = watch.read();
  call();
  watch.prediction.span = watch.read() - start;
  watch.prediction.work = watch.prediction.span + watch.savedSeconds;
  return watch.prediction;
}
