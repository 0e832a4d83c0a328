//===- DivisionTest.cpp - Tests of how threads share work -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Machine/Division.h"

#include <gtest/gtest.h>

using namespace mlir::ein;

static Machine makeServer(std::string_view settings = "nodes=1") {
  Machine machine(Architecture::X86_64, /*features=*/0, "x86-64");
  EXPECT_FALSE(machine.apply("cores=64:threads-per-core=2"));
  EXPECT_FALSE(machine.apply(settings));
  return machine;
}

TEST(Division, KeepsSmallWorkOnFewThreads) {
  Machine machine = makeServer();
  double forTwo = 2 * machine.rates.minCyclesPerThread;
  EXPECT_EQ(getUsefulThreads(machine, forTwo - 1, 64), 1);
  EXPECT_EQ(getUsefulThreads(machine, forTwo, 64), 2);
  EXPECT_EQ(getUsefulThreads(machine,
                             forTwo + 3 * getCyclesPerExtraThread(machine), 64),
            5);
  EXPECT_EQ(getUsefulThreads(machine, 1e30, 64), 64);
}

TEST(Division, GivesOnlyLongWorkSeveralPartsForEachThread) {
  Machine machine = makeServer();
  EXPECT_EQ(getPartsPerThread(machine, machine.rates.minCyclesPerRun, 8), 1);
  EXPECT_EQ(getPartsPerThread(machine, 24 * machine.rates.minCyclesPerRun, 8),
            3);
  EXPECT_EQ(getPartsPerThread(machine, 1e30, 8), 16);
}

TEST(Division, CountsSiblingThreadsAsOneCore) {
  Machine machine = makeServer();
  EXPECT_EQ(countCores(machine, 10), 10);
  EXPECT_EQ(countCores(machine, 128), 64);
  EXPECT_EQ(countThreadsPerLevel3(machine, 128), 16);
  EXPECT_EQ(getSharedCycles(machine, 6400, /*memoryBytes=*/0, 128), 100);
}

TEST(Division, BoundsThreadsByTheBandwidthOfAllNodes) {
  Machine one = makeServer(), four = makeServer("nodes=4");
  // Four cores of this work saturate the memory of a node.
  double cycles = 4e6, bytes = 1e6 * one.rates.nodeBytesPerCycle;
  EXPECT_EQ(limitThreadsByMemory(one, cycles, bytes, 64), 8);
  EXPECT_EQ(limitThreadsByMemory(four, cycles, bytes, 64), 32);
  EXPECT_EQ(limitThreadsByMemory(one, cycles, /*memoryBytes=*/0, 64), 64);
}

TEST(Division, SharesPackingAmongThreeThreadsUnderOneCache) {
  Machine machine = makeServer();
  EXPECT_EQ(getSharedPackingBytes(machine, 2), 0);
  EXPECT_EQ(getSharedPackingBytes(machine, 3), 8 << 20);
  EXPECT_EQ(getSharedPackingBytes(machine, 64), 64 << 20);
  EXPECT_EQ(getSharedPackingBytes(makeServer("cores-per-level3=1"), 64), 0);
}

TEST(Division, AddsALongSumInTwoLevels) {
  EXPECT_EQ(countPiecesForAccuracy(256, 8), 1);
  EXPECT_EQ(countPiecesForAccuracy(10'000, 8), 104);
}
