//===- PolynomialTest.cpp - Tests of polynomials --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Symbolic/Polynomial.h"

#include "gmock/gmock.h"

using namespace mlir::ein;
using testing::ElementsAre;

static Polynomial sum(std::initializer_list<Summand> terms) {
  Polynomial result;
  for (const Summand &term : terms)
    result = result.add(Polynomial(term)).value();
  return result;
}

TEST(Polynomial, NormalFormIgnoresOrderAndDropsZeros) {
  Polynomial p = sum({{3, {}}, {2, {0}}, {1, {1}}, {-2, {0}}});
  EXPECT_EQ(p, sum({{1, {1}}, {3, {}}}));
  EXPECT_THAT(p.getTerms().front().factors, ElementsAre(1));
  EXPECT_EQ(p.getConstantTerm(), 3);
  EXPECT_FALSE(p.getConstant());
  EXPECT_FALSE(p.getAtom());
  EXPECT_EQ(Polynomial().getConstant(), 0);
}

TEST(Polynomial, DividesOnlyExactly) {
  Polynomial plus = sum({{1, {1}}, {1, {0}}});
  Polynomial minus = sum({{1, {1}}, {-1, {0}}});
  Polynomial squares = sum({{1, {1, 1}}, {-1, {0, 0}}});
  EXPECT_EQ(plus.multiply(minus), squares);
  EXPECT_EQ(squares.divide(plus), minus);
  EXPECT_FALSE(plus.divide(minus));
  EXPECT_FALSE(plus.divide(sum({{2, {}}})));
  EXPECT_FALSE(plus.divide(Polynomial()));
}

TEST(Polynomial, Content) {
  Summand content = sum({{-12, {2, 0, 0}}, {8, {1, 0}}}).getContent();
  EXPECT_EQ(content.coefficient, 4);
  EXPECT_THAT(content.factors, ElementsAre(0));
}

TEST(Polynomial, GivesNothingOnOverflow) {
  Polynomial greatest = sum({{INT64_MAX, {0}}});
  EXPECT_FALSE(greatest.add(greatest));
  EXPECT_FALSE(greatest.multiply(sum({{2, {}}})));
  EXPECT_FALSE(sum({{INT64_MIN, {0}}}).divide(sum({{-1, {}}})));
}
