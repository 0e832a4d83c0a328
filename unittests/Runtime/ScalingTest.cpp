//===- ScalingTest.cpp - Tests of the prediction of scaling ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Scaling.h"
#include "Runtime/Pool.h"

#include <gtest/gtest.h>

using namespace mlir::ein;

/// The tests' clock, which only `spin` moves.
static double seconds = 0;

static void spin(double duration) { seconds += duration; }
static void spinOnce(void *, int64_t, unsigned) { spin(1); }

static ScalingPrediction predict(unsigned cores,
                                 llvm::function_ref<void()> call) {
  return predictScaling(cores, call, [] { return seconds; });
}

/// The span also holds the cost of the launches, which is far below a second.
static void expectSeconds(const ScalingPrediction &found, double work,
                          double span) {
  EXPECT_NEAR(found.work, work, 1e-9);
  EXPECT_GT(found.span, span);
  EXPECT_LT(found.span, span + 1e-3);
}

TEST(Scaling, CountsSerialCodeAndTheBusiestMember) {
  ScalingPrediction found = predict(4, [] {
    spin(2);
    eincRunParts(spinOnce, nullptr, /*parts=*/9, /*threads=*/4);
    eincRunParts(spinOnce, nullptr, /*parts=*/2, /*threads=*/1);
  });
  expectSeconds(found, 13, 2 + 3 + 2);
  EXPECT_EQ(found.launches, 1);
}

TEST(Scaling, IdleMembersSteal) {
  auto work = [](void *, int64_t part, unsigned) { spin(part < 4 ? 1 : 0); };
  expectSeconds(predict(2, [&] { eincRunParts(work, nullptr, 8, 2); }), 4, 2);
}

TEST(Scaling, NestedLaunchesShareTheCores) {
  auto work = [](void *, int64_t, unsigned) {
    eincRunParts(spinOnce, nullptr, /*parts=*/4, /*threads=*/4);
  };
  expectSeconds(predict(4, [&] { eincRunParts(work, nullptr, 2, 2); }), 8, 2);
}

TEST(Scaling, ALargerTeamTakesLongerToWake) {
  auto getCost = [](unsigned threads) {
    return predict(threads,
                   [&] { eincRunParts(spinOnce, nullptr, threads, threads); })
               .span -
           1;
  };
  EXPECT_NEAR(getCost(1 + EINC_WAKE_FANOUT), getCost(2), 1e-10);
  EXPECT_NEAR(getCost(2 + EINC_WAKE_FANOUT), 2 * getCost(2), 1e-10);
}
