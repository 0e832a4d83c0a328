//===- StridesTest.cpp - Tests of strided layouts -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Symbolic/Strides.h"

#include "llvm/ADT/STLExtras.h"
#include "gmock/gmock.h"

#include <random>

using namespace mlir;
using namespace mlir::ein;
using testing::ElementsAre;

namespace {
struct StridesTest : testing::Test {
  Shape shape(std::initializer_list<ExtentOrInt> extents) {
    Shape result;
    for (ExtentOrInt extent : extents)
      result.push_back(extent.in(pool));
    return result;
  }
  Layout layout(std::initializer_list<ExtentOrInt> extents,
                std::initializer_list<ExtentOrInt> strides) {
    return {shape(extents), shape(strides), pool.constant(0)};
  }

  ExtentPool pool;
  Extent n = pool.symbol({0, INT64_MAX}), m = pool.symbol({0, INT64_MAX});
};
} // namespace

TEST_F(StridesTest, Density) {
  EXPECT_TRUE(layout({n, m, 4}, {m * 4, 4, 1}).isDense());
  EXPECT_TRUE(layout({2, 1, 3}, {3, 99, 1}).isDense());
  EXPECT_TRUE(layout({2, 0}, {7, 7}).isDense());
  EXPECT_FALSE(layout({4, 1}, {4, 1}).isDense());
  EXPECT_FALSE(layout({n, m}, {1, n}).isDense());
  EXPECT_FALSE(layout({2, 3}, {3, 1}).coversInOrder(shape({4, 3})));
}

TEST_F(StridesTest, SymbolicReshape) {
  Layout turned = layout({6, n, m}, {1, m * 6, 6});
  EXPECT_EQ(turned.reshape(shape({2, 3, n * m})).value().strides,
            shape({3, 1, 6}));
  EXPECT_FALSE(turned.reshape(shape({n * 6, m})));
}

TEST_F(StridesTest, DynamicExtentMayStretch) {
  Layout wide = layout({1, n, m}, {7, m, 1}).broadcast(shape({2, 3, 4, m}));
  EXPECT_EQ(wide.strides, shape({0, 0, m * ne(n, 1), 1}));
}

TEST_F(StridesTest, Refinement) {
  Refinement found =
      Refinement::find(shape({n, 1, 12}), shape({n * 3, 4})).value();
  EXPECT_EQ(found.factors, shape({n, 3, 4}));
  EXPECT_THAT(found.sourceGroups, ElementsAre(1, 0, 2));
  EXPECT_THAT(found.targetGroups, ElementsAre(2, 1));
  EXPECT_FALSE(Refinement::find(shape({2, 3}), shape({3, 2})));
  EXPECT_FALSE(Refinement::find(shape({n, m}), shape({m, n})));
}

TEST_F(StridesTest, RefinementOfAProductThatFactsRespell) {
  pool.assume(eq(n, m * 2 + 2));
  Refinement found =
      Refinement::find(shape({m + 1, 16}), shape({n * 8})).value();
  EXPECT_THAT(found.sourceGroups, ElementsAre(1, 1));
  EXPECT_THAT(found.targetGroups, ElementsAre(2));
}

/// The positions of a static layout's elements, in row-major order.
static std::vector<int64_t> enumerate(const Layout &layout) {
  std::vector<int64_t> positions{0};
  for (auto [extent, stride] : llvm::zip(layout.shape, layout.strides))
    for (int64_t start : std::exchange(positions, {}))
      for (int64_t index = 0; index < extent.estimate(); ++index)
        positions.push_back(start + index * stride.estimate());
  return positions;
}

TEST_F(StridesTest, ReshapeIsAViewExactlyIfSomeStridesFit) {
  std::mt19937 engine(0);
  for (int trial = 0; trial < 3000; ++trial) {
    Layout source = layout({}, {});
    int64_t count = 1;
    for (int axis = 0; axis < 3; ++axis) {
      source.shape.push_back(pool.constant(1 + engine() % 4));
      source.strides.push_back(pool.constant(engine() % 5 * (3 - axis)));
      count *= source.shape.back().estimate();
    }
    std::vector<int64_t> positions = enumerate(source);
    // Only the step to its second element can be an axis's stride.
    Layout fitted = layout({}, {});
    for (int64_t rest = count; rest > 1;) {
      int64_t extent = 1 + engine() % rest;
      if (rest % extent != 0)
        continue;
      rest /= extent;
      fitted.shape.push_back(pool.constant(extent));
      fitted.strides.push_back(pool.constant(positions[rest % count]));
    }
    std::optional<Layout> view = source.reshape(fitted.shape);
    ASSERT_EQ(view.has_value(), enumerate(fitted) == positions) << trial;
    ASSERT_TRUE(!view || enumerate(*view) == positions) << trial;
  }
}
