//===- ExtentTest.cpp - Tests of symbolic integers ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Symbolic/Extent.h"

#include "llvm/Support/raw_ostream.h"
#include "gmock/gmock.h"

#include <random>

using namespace mlir;
using namespace mlir::ein;

namespace {
struct ExtentTest : testing::Test {
  ExtentPool pool;
  Extent a = pool.symbol({0, INT64_MAX}), b = pool.symbol({0, INT64_MAX});
  Extent any = pool.symbol();
};
} // namespace

static std::string str(Extent extent) {
  std::string text;
  llvm::raw_string_ostream os(text);
  printExtent(os, extent, [](AtomId id) { return std::string(1, 'a' + id); });
  return text;
}

TEST_F(ExtentTest, AConditionAndItsNegationDecide) {
  EXPECT_EQ(str(lt(a, b) | negate(lt(a, b))), "1");
  EXPECT_EQ(str(eq(a, b) & ne(a, b)), "0");
}

TEST_F(ExtentTest, CommonFactorsCancel) {
  EXPECT_EQ(str((a * b * 12) / (b * a * 4)), "3");
  EXPECT_EQ(str((a * b * 6) / (b * 4)), "div(3*a, 2)");
  EXPECT_EQ(str(a / 2 * 2), "2*div(a, 2)");
  EXPECT_EQ(str(ceilDiv(a * 8, 4)), "2*a");
}

TEST_F(ExtentTest, RangesDecideComparisons) {
  EXPECT_TRUE(ge(a * b + 1, 1).is(1));
  EXPECT_TRUE(eq(a + 1, 0).is(0));
  EXPECT_FALSE(ge(any, 0).getConstant());
  EXPECT_FALSE(eq(a, b).getConstant());
  EXPECT_EQ(eq(a, b), eq(b * 2, a * 2));
  EXPECT_EQ(maxOf(a, 0), a);
}

TEST_F(ExtentTest, FactorThatMayBeZeroDoesNotCancelInAnEquation) {
  pool.assume(eq(a * b, a * 4));
  EXPECT_FALSE(pool.provesEqual(b, pool.constant(4)));
  pool.assume(gt(a, 0));
  EXPECT_EQ(eq(a * any, a * 4), eq(any, 4));
}

TEST_F(ExtentTest, FactsEndWithTheirScope) {
  {
    ExtentPool::Scope scope(pool);
    pool.assume(eq(b, a * 2) & le(a, 5));
    EXPECT_EQ(str(pool.simplify(b + a)), "3*a");
    EXPECT_EQ(pool.getRange(a).upper, 5);
  }
  EXPECT_EQ(str(pool.simplify(b + a)), "b + a");
  EXPECT_EQ(pool.getRange(a).upper, INT64_MAX);
}

TEST_F(ExtentTest, Broadcast) {
  auto broadcast = [&](Extent lhs, Extent rhs) {
    return pool.apply(AtomKind::Broadcast, {lhs, rhs});
  };
  EXPECT_EQ(broadcast(a, pool.constant(1)), a);
  EXPECT_TRUE(broadcast(a, pool.constant(0)).is(0));
  EXPECT_EQ(broadcast(broadcast(a, b), a), broadcast(b, a));
  EXPECT_NE(broadcast(a, b), a);
}

TEST_F(ExtentTest, ProductFitsIgnoresZeros) {
  Extent half = pool.constant(INT64_MAX / 2), zero = pool.constant(0);
  EXPECT_TRUE(pool.apply(AtomKind::ProductFits, {half, zero + 2}).is(1));
  EXPECT_TRUE(pool.apply(AtomKind::ProductFits, {zero, half, half}).is(0));
}

/// A symbol's hint serves as its true value, so `estimate` evaluates. Whatever
/// is derived from true facts must agree with plain arithmetic.
TEST(Extent, RandomExpressionsKeepTheirValues) {
  for (unsigned seed = 0; seed < 1500; ++seed) {
    std::mt19937 engine(seed);
    auto below = [&](size_t bound) -> int64_t { return engine() % bound; };
    ExtentPool pool;
    std::vector<std::pair<Extent, int64_t>> known;
    for (int64_t value : {below(4), below(7), below(7)})
      known.emplace_back(pool.symbol({0, INT64_MAX}, value), value);
    int64_t entry = below(7) - 3;
    known.emplace_back(pool.symbol({}, entry), entry);
    for (int64_t value : {below(2), below(8) - 2})
      known.emplace_back(pool.constant(value), value);

    for (int step = 0; step < 24; ++step) {
      auto [x, u] = known[below(known.size())];
      auto [y, v] = known[below(known.size())];
      const std::pair<Extent, int64_t> results[] = {
          {x + y, u + v},
          {x - y, u - v},
          {x * y, u * v},
          {v ? x / y : x, v ? u / v : u},
          {minOf(x, y), std::min(u, v)},
          {maxOf(x, y), std::max(u, v)},
          {eq(x, y), u == v},
          {lt(x, y), u < v},
          {select(eq(x, 1) | ge(y, 2), x, y), u == 1 || v >= 2 ? u : v}};
      auto [extent, value] = results[below(std::size(results))];
      if (below(3) == 0)
        pool.assume(pool.simplify(u == v  ? eq(x, y)
                                  : u < v ? le(x, y) & ne(x, y)
                                          : gt(x, y)));
      Extent simple = pool.simplify(extent);
      ASSERT_EQ(extent.estimate(), value) << seed << ": " << str(extent);
      ASSERT_EQ(simple.estimate(), value) << seed << ": " << str(extent);
      ASSERT_TRUE(pool.getRange(simple).contains(value)) << seed;
      if (std::abs(value) < 1000)
        known.emplace_back(below(2) ? extent : simple, value);
    }
  }
}
