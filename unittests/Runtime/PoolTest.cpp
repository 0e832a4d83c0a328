//===- PoolTest.cpp - Tests of the threads that run kernels ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Pool.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <mutex>
#include <set>
#include <sys/resource.h>
#include <thread>
#include <utility>

using PartBody = llvm::function_ref<void(int64_t part, unsigned member)>;

static void runParts(int64_t parts, unsigned threads, PartBody body) {
  eincRunParts(
      [](void *data, int64_t part, unsigned member) {
        (*static_cast<PartBody *>(data))(part, member);
      },
      &body, parts, threads);
}

static void meet(std::atomic<unsigned> &arrivals, unsigned count) {
  for (++arrivals; arrivals < count;)
    std::this_thread::yield();
}

/// Makes each member wait in its first part for all others, so that the whole
/// team joins. That is safe only if the pool has so many free workers.
static void runOnWholeTeam(int64_t parts, unsigned threads, PartBody first) {
  std::atomic<unsigned> arrivals = 0;
  std::vector<char> hasJoined(threads);
  runParts(parts, threads, [&](int64_t part, unsigned member) {
    if (std::exchange(hasJoined[member], true))
      return;
    first(part, member);
    meet(arrivals, threads);
  });
}

/// The counters are plain, so that a part which runs twice, a member that runs
/// two parts at once, and a launch that returns early are all races.
static bool runsEachPartOnce(int64_t parts, unsigned threads,
                             llvm::function_ref<void()> inner = nullptr) {
  std::vector<int> runs(parts), perMember(threads);
  runParts(parts, threads, [&](int64_t part, unsigned member) {
    int before = perMember.at(member);
    if (inner)
      inner();
    else if (part % 8 == 0)
      std::this_thread::yield();
    perMember[member] = before + 1;
    ++runs.at(part);
  });
  int64_t total = 0;
  for (int count : perMember)
    total += count;
  return total == parts && runs == std::vector<int>(parts, 1);
}

static void onThreads(unsigned count, llvm::function_ref<void()> body) {
  std::vector<std::thread> threads;
  for (unsigned index = 0; index < count; ++index)
    threads.emplace_back(body);
  for (std::thread &thread : threads)
    thread.join();
}

TEST(Pool, RunsEachPartOnce) {
  for (unsigned threads : {1, 2, 3, 16, 128})
    for (int64_t parts : {0, 1, 2, 15, 16, 17, 1000})
      EXPECT_TRUE(runsEachPartOnce(parts, threads)) << parts << " " << threads;
}

TEST(Pool, EachMemberStartsOnItsShareAndKeepsItsThread) {
  constexpr unsigned kThreads = 70;
  std::vector<std::thread::id> before(kThreads), after(kThreads);
  for (auto *threads : {&before, &after})
    runOnWholeTeam(3 * kThreads, kThreads, [&](int64_t part, unsigned member) {
      EXPECT_EQ(part, 3 * member);
      (*threads)[member] = std::this_thread::get_id();
    });
  EXPECT_EQ(before, after);
  EXPECT_EQ(before.front(), std::this_thread::get_id());
  EXPECT_EQ(std::set(before.begin(), before.end()).size(), kThreads);
}

TEST(Pool, OthersStealFromAMemberThatIsHeldUp) {
  std::atomic<unsigned> done = 0;
  runParts(20, 2, [&](int64_t part, unsigned) {
    if (part == 0)
      meet(done, 20);
    else
      ++done;
  });
  EXPECT_EQ(done, 20U);
}

TEST(Pool, CallersAtOnceGetDisjointTeams) {
  // This makes the pool large enough for all.
  ASSERT_TRUE(runsEachPartOnce(16, 16));
  std::atomic<unsigned> arrivals = 0;
  onThreads(8, [&] {
    runParts(2, 2, [&](int64_t, unsigned) { meet(arrivals, 16); });
  });
  EXPECT_EQ(arrivals, 16U);
}

TEST(Pool, CallersShareABoundedNumberOfWorkers) {
  // No test asks for more, so the pool is no larger whatever ran before.
  unsigned most = std::max(128, eincGetDefaultThreads());
  std::mutex lock;
  std::set<std::thread::id> workers;
  onThreads(8, [&] {
    std::thread::id caller = std::this_thread::get_id();
    for (int launch = 0; launch < 10; ++launch)
      runParts(256, most, [&](int64_t, unsigned) {
        if (std::this_thread::get_id() != caller) {
          std::lock_guard<std::mutex> guard(lock);
          workers.insert(std::this_thread::get_id());
        }
        std::this_thread::yield();
      });
  });
  EXPECT_FALSE(workers.empty());
  EXPECT_LT(workers.size(), most);
}

TEST(Pool, CallersAtOnceRunEachPartOnce) {
  for (unsigned threads : {3, 16, 128})
    onThreads(8, [&] {
      for (int64_t parts = 1; parts < 300; parts += 13)
        EXPECT_TRUE(runsEachPartOnce(parts, threads));
    });
}

TEST(Pool, NestedLaunchesGetIdleWorkers) {
  ASSERT_TRUE(runsEachPartOnce(16, 16));
  std::atomic<unsigned> arrivals = 0;
  runParts(4, 4, [&](int64_t, unsigned) {
    runParts(4, 4, [&](int64_t, unsigned) { meet(arrivals, 16); });
  });
  onThreads(3, [&] {
    EXPECT_TRUE(runsEachPartOnce(
        40, 16, [] { EXPECT_TRUE(runsEachPartOnce(20, 16)); }));
  });
}

TEST(PoolDeathTest, AChildOfForkStartsItsOwnWorkers) {
  runOnWholeTeam(4, 4, [](int64_t, unsigned) {});
  EXPECT_EXIT(
      {
        runOnWholeTeam(4, 4, [](int64_t, unsigned) {});
        std::_Exit(0);
      },
      testing::ExitedWithCode(0), "");
}

TEST(PoolDeathTest, TheCallerDoesAllIfNoThreadCanStart) {
  auto runWithoutStacks = [] {
    // The C library keeps some stacks for reuse, but far fewer than this needs.
    std::vector<int> runs(EINC_MAX_THREADS);
    rlimit none{};
    setrlimit(RLIMIT_AS, &none);
    runParts(EINC_MAX_THREADS, EINC_MAX_THREADS,
             [&](int64_t part, unsigned) { ++runs[part]; });
    std::_Exit(std::count(runs.begin(), runs.end(), 1) != EINC_MAX_THREADS);
  };
  if (LLVM_ADDRESS_SANITIZER_BUILD || LLVM_THREAD_SANITIZER_BUILD)
    GTEST_SKIP() << "a sanitizer ends a process that has no address space left";
  EXPECT_EXIT(runWithoutStacks(), testing::ExitedWithCode(0), "");
}

/// Returns how a thread other than the caller rounds. That one also overflows.
static int getRoundingOfHelper(int callersMode) {
  std::thread::id caller = std::this_thread::get_id();
  int found = -1;
  std::fesetround(callersMode);
  runOnWholeTeam(2, 2, [&](int64_t, unsigned) {
    if (std::this_thread::get_id() != caller) {
      std::feraiseexcept(FE_OVERFLOW);
      found = std::fegetround();
    }
  });
  std::fesetround(FE_TONEAREST);
  return found;
}

TEST(Pool, WorkersRoundAsEachCallerDoesAndHandOverTheirFlags) {
  for (int mode : {FE_UPWARD, FE_TONEAREST, FE_DOWNWARD}) {
    std::feclearexcept(FE_ALL_EXCEPT);
    EXPECT_EQ(getRoundingOfHelper(mode), mode);
    EXPECT_TRUE(std::fetestexcept(FE_OVERFLOW));
  }
  std::feclearexcept(FE_ALL_EXCEPT);
  runOnWholeTeam(2, 2, [](int64_t, unsigned) {});
  EXPECT_FALSE(std::fetestexcept(FE_OVERFLOW));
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

TEST(Pool, ABorrowedTeamOfAnySizeRunsEachPartOnce) {
  auto startTeam = [](void (*work)(void *), void *data, unsigned count,
                      unsigned) { onThreads(count, [&] { work(data); }); };
  auto staysOnItsThread = [] {
    runParts(8, 8, [](int64_t, unsigned member) { EXPECT_EQ(member, 0U); });
  };
  for (unsigned count : {1, 3, 8}) {
    eincBorrowThreads(startTeam, count);
    EXPECT_TRUE(runsEachPartOnce(50, 3, staysOnItsThread));
  }
  eincBorrowThreads(nullptr, /*count=*/0);
}
