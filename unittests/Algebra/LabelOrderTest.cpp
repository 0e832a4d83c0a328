//===- LabelOrderTest.cpp - Tests of the layouts of intermediates ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Algebra/LabelOrder.h"

#include <gtest/gtest.h>

using namespace mlir::ein;

/// The first intermediate, when the first two of three operands go first.
static std::string orderIntermediate(std::string_view text,
                                     llvm::ArrayRef<int64_t> ranks) {
  Network network;
  network.equation = *Equation::parse(text, ranks);
  Labels labels = orderStepLabels(network, {{0, 1}, {3, 2}}).front();
  return {labels.begin(), labels.end()};
}

TEST(LabelOrder, PutsTheConsumersLanesLast) {
  EXPECT_EQ(orderIntermediate("ab,bc,cd->da", {2, 2, 2}), "ca");
}

TEST(LabelOrder, PutsSummedLabelsLastIfTheSiblingHasTheLanes) {
  EXPECT_EQ(orderIntermediate("cb,ba,cd->ad", {2, 2, 2}), "ac");
}

TEST(LabelOrder, LeadsWithTheBatch) {
  EXPECT_EQ(orderIntermediate("abz,bcz,cdz->zda", {3, 3, 3}), "zca");
}
