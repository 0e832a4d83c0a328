//===- PoolTest.cpp - Tests of the threads that run kernels ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Pool.h"

#include <gtest/gtest.h>

#include <atomic>
#include <cfenv>
#include <thread>

namespace {
/// Work that waits for a second thread, and records how that one rounds.
struct RoundingProbe {
  static void work(void *data) {
    auto &probe = *static_cast<RoundingProbe *>(data);
    if (std::this_thread::get_id() != probe.caller) {
      std::feraiseexcept(FE_OVERFLOW);
      probe.found = std::fegetround();
    }
    while (probe.found < 0)
      std::this_thread::yield();
  }

  std::thread::id caller = std::this_thread::get_id();
  std::atomic<int> found = -1;
};
} // namespace

static int getRoundingOfHelper(int callersMode) {
  RoundingProbe probe;
  std::fesetround(callersMode);
  eincRunInParallel(RoundingProbe::work, &probe, /*threads=*/2, /*flags=*/0);
  std::fesetround(FE_TONEAREST);
  return probe.found;
}

TEST(Pool, WorkersRoundAsEachCallerDoes) {
  for (int mode : {FE_UPWARD, FE_TONEAREST, FE_DOWNWARD})
    EXPECT_EQ(getRoundingOfHelper(mode), mode);
}

TEST(Pool, BorrowedThreadsRoundAsTheCallerAndAreLeftAsTheyWere) {
  auto startTeam = [](void (*work)(void *), void *data, unsigned, unsigned) {
    std::thread helper([&] {
      std::fesetround(FE_TOWARDZERO);
      std::feclearexcept(FE_ALL_EXCEPT);
      work(data);
      EXPECT_EQ(std::fegetround(), FE_TOWARDZERO);
      EXPECT_FALSE(std::fetestexcept(FE_ALL_EXCEPT));
    });
    work(data);
    helper.join();
  };
  eincBorrowThreads(startTeam, /*count=*/2);
  EXPECT_EQ(getRoundingOfHelper(FE_UPWARD), FE_UPWARD);
  eincBorrowThreads(nullptr, /*count=*/0);
}
