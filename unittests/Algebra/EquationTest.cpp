//===- EquationTest.cpp - Tests of einsum equations -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Algebra/Equation.h"
#include "Support/Limits.h"

#include "llvm/ADT/ArrayRef.h"
#include "gmock/gmock.h"

using namespace mlir;
using namespace mlir::ein;
using testing::ElementsAre;
using testing::HasSubstr;

/// The explicit equation, or the error.
static std::string expand(std::string_view text, ArrayRef<int64_t> ranks) {
  Result<Equation> equation = Equation::parse(text, ranks);
  return equation ? equation->str() : equation.getError().message;
}

TEST(Equation, ImplicitOutputHasLoneLabelsInCodePointOrder) {
  EXPECT_EQ(expand("ij,jk", {2, 2}), "ij,jk->ik");
  EXPECT_EQ(expand("baC", {3}), "baC->Cab");
  EXPECT_EQ(expand("ii", {2}), "ii->");
  EXPECT_EQ(expand("a1,→", {2, 1}), "a1,→->1a→");
  EXPECT_EQ(expand("βα,z", {2, 1}), "βα,z->zαβ");
}

TEST(Equation, ScalarsAndWhitespace) {
  EXPECT_EQ(expand("", {0}), "->");
  EXPECT_EQ(expand(std::string_view(), {0}), "->");
  EXPECT_EQ(expand(",i", {0, 1}), ",i->i");
  EXPECT_EQ(expand(" i j ,\tj -> i ", {2, 1}), "ij,j->i");
}

TEST(Equation, EllipsesAlignAtTheRight) {
  Equation equation = *Equation::parse("...i,i...", {3, 2});
  EXPECT_THAT(equation.inputs[0], ElementsAre(-2, -1, 'i'));
  EXPECT_THAT(equation.inputs[1], ElementsAre('i', -1));
  EXPECT_THAT(equation.output, ElementsAre(-2, -1));
  EXPECT_THAT(equation.getLabels(), ElementsAre(-2, -1, 'i'));
  EXPECT_EQ(equation.getUnusedLabel(), -3);
}

TEST(Equation, EllipsisGetsUnusedLetters) {
  EXPECT_EQ(expand("a...c->c...a", {4}), "abdc->cbda");
  EXPECT_EQ(expand("i...->i", {3}), "iab->i");
  EXPECT_EQ(expand("i...->...i", {1}), "i->i");
}

TEST(Equation, TextRoundTripsBeyondTheAlphabet) {
  std::string text = expand("...", {kMaxRank});
  Equation equation = *Equation::parse(text, {kMaxRank});
  EXPECT_EQ(equation.getLabels().size(), size_t{kMaxRank});
  EXPECT_EQ(equation.inputs[0], equation.output);
}

TEST(Equation, SyntaxErrors) {
  EXPECT_THAT(expand("i->i->i", {1}), HasSubstr("more than one '->'"));
  EXPECT_THAT(expand("...i...", {3}), HasSubstr("only one ellipsis"));
  EXPECT_THAT(expand("..i", {3}), HasSubstr("not part of an ellipsis"));
  EXPECT_THAT(expand("i$", {2}), HasSubstr("'$' (U+0024)"));
  EXPECT_THAT(expand("i- >i", {1}), HasSubstr("'-' (U+002D)"));
  EXPECT_THAT(expand("i->i,", {1}), HasSubstr("',' (U+002C)"));
  EXPECT_THAT(expand("i\xCE", {2}), HasSubstr("not valid UTF-8"));
  EXPECT_THAT(expand("i->j", {1}), HasSubstr("'j' is in no operand"));
  EXPECT_THAT(expand("i->ii", {1}), HasSubstr("'i' is repeated"));
}

TEST(Equation, OperandErrors) {
  EXPECT_THAT(expand("i,j", {1}), HasSubstr("2 operands, but there are 1"));
  EXPECT_THAT(expand("i", {2}), HasSubstr("operand 0 has rank 2"));
  EXPECT_THAT(expand("i,...jk", {1, 1}), HasSubstr("operand 1 has rank 1"));
}

TEST(Equation, Limits) {
  EXPECT_EQ(expand(std::string(kMaxEquationBytes, ' '), {0}), "->");
  EXPECT_THAT(expand(std::string(kMaxEquationBytes + 1, ' '), {0}),
              HasSubstr("limit of 64 KiB"));
  std::string commas(kMaxOperands - 1, ',');
  EXPECT_EQ(expand(commas, std::vector<int64_t>(kMaxOperands)), commas + "->");
  EXPECT_THAT(expand(commas + ",", std::vector<int64_t>(kMaxOperands + 1)),
              HasSubstr("limit of 4096 operands"));
}
