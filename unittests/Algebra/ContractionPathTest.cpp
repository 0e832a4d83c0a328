//===- ContractionPathTest.cpp - Tests of contraction orders --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Algebra/ContractionTree.h"

#include "gmock/gmock.h"

using namespace mlir;
using namespace mlir::ein;
using testing::ElementsAre;
using testing::Pair;
using testing::UnorderedElementsAre;

/// The product of matrices, each of which has two successive extents.
static Network getChain(ArrayRef<double> extents) {
  Network network;
  auto last = static_cast<Label>(extents.size());
  for (Label label = 1; label <= last; ++label) {
    network.extents[label] = extents[label - 1];
    if (label < last)
      network.equation.inputs.push_back({label, label + 1});
  }
  network.equation.output = {1, last};
  return network;
}

TEST(ContractionPath, NumPyPositionsShift) {
  EXPECT_THAT(*convertNumPyPath({{1, 2}, {0, 1}, {0, 1}}, 4),
              ElementsAre(Pair(1, 2), Pair(0, 3), Pair(4, 5)));
  EXPECT_EQ(convertNumPyPath({{0, 1, 2}}, 3)->size(), 2u);
}

TEST(ContractionPath, InvalidNumPyPaths) {
  EXPECT_FALSE(convertNumPyPath({{0, 2}}, 2));
  EXPECT_FALSE(convertNumPyPath({{1, 1}}, 2));
  EXPECT_FALSE(convertNumPyPath({{0, 1}}, 3));
}

TEST(ContractionPath, LabelsAndCost) {
  Network chain = getChain({2, 3, 4, 5});
  ContractionPath path{{0, 1}, {3, 2}};
  EXPECT_THAT(getStepLabels(chain.equation, path).front(),
              UnorderedElementsAre(1, 3));
  EXPECT_EQ(ContractionTree(chain, {path}).getWork(), 2 * 3 * 4 + 2 * 4 * 5);
}

TEST(ContractionPath, ChainsOfAnyLengthStartAtTheirVector) {
  for (size_t count : {3, 9, 60}) {
    std::vector<double> extents(count, 100);
    extents.push_back(1);
    Network chain = getChain(extents);
    ContractionOrder order = findContractionOrder(chain);
    EXPECT_EQ(order.path.size(), count - 1);
    EXPECT_EQ(ContractionTree(chain, order).getWork(), 1e4 * (count - 1.0));
  }
}

TEST(ContractionPath, ALatticeCostsNoMoreThanASweepRowByRow) {
  constexpr Label kSide = 12;
  Network lattice;
  lattice.equation.inputs.resize(kSide * kSide);
  ContractionPath sweep;
  Label bond = 0;
  for (Label site = 1; site < kSide * kSide; ++site) {
    for (Label other : {site % kSide ? site - 1 : -1, site - kSide}) {
      if (other < 0)
        continue;
      lattice.extents[++bond] = 3;
      lattice.equation.inputs[site].push_back(bond);
      lattice.equation.inputs[other].push_back(bond);
    }
    sweep.emplace_back(site == 1 ? 0 : kSide * kSide + site - 2, site);
  }
  EXPECT_LE(ContractionTree(lattice, findContractionOrder(lattice)).getWork(),
            ContractionTree(lattice, {sweep}).getWork());
}

TEST(ContractionTree, StepsRunOnlyForTheSlicesThatTheyDependOn) {
  Network chain = getChain({10, 3, 4, 5});
  ContractionTree tree(chain, {{{1, 2}, {0, 3}}, {{1, 4}}});
  EXPECT_THAT(tree.repeats, ElementsAre(1, 3));
  EXPECT_TRUE(tree.isKept(0));
  EXPECT_EQ(tree.getWork(), 3 * 4 * 5 + 3 * (4 * 3 * 5));
}

TEST(ContractionTree, ALimitIsMetUnlessItTakesAHundredTimesTheWork) {
  Network ring = getChain({32, 32, 32, 32, 32, 32, 32, 32});
  ring.equation.inputs.back().back() = 1;
  ring.equation.output.clear();
  double unsliced = ContractionTree(ring, findContractionOrder(ring)).getWork();
  for (double limit : {500, 32, 1}) {
    ContractionTree tree(ring, findContractionOrder(ring, {limit}), limit);
    EXPECT_EQ(tree.describeExcess(limit, 8).has_value(), limit == 1);
    EXPECT_LE(tree.getWork(), 100 * unsliced);
  }
}
