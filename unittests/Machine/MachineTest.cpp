//===- MachineTest.cpp - Tests of the machine's record --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Target.h"

#include "llvm/TargetParser/Host.h"

#include <gtest/gtest.h>

using namespace mlir::ein;

static Machine describe(llvm::StringRef text) {
  return llvm::cantFail(describeMachine(text));
}

TEST(Machine, FindsTheFeaturesThatLLVMFinds) {
  const Machine &host = *getHostMachine();
  llvm::StringMap<bool> found = llvm::sys::getHostCPUFeatures();
  for (std::string_view name : getFeatureNames(host.architecture))
    if (found.contains(name))
      EXPECT_EQ(host.has(name), found.lookup(name)) << name;
}

TEST(Machine, IsTheSameOnceItsTextIsRead) {
  for (const char *text :
       {"native", "x86-64", "neoverse-v2:nodes=2", "znver3:level2-bytes=65536",
        "znver4:features=avx+avx2:family=znver3:cores=128"}) {
    Machine machine = describe(text), read = describe(machine.str());
    EXPECT_EQ(read.str(), machine.str());
    EXPECT_EQ(read.registers.bytes, machine.registers.bytes);
    EXPECT_EQ(read.level2Bytes, machine.level2Bytes);
    EXPECT_EQ(read.rates.memoryBytesPerCycle,
              machine.rates.memoryBytesPerCycle);
  }
}

TEST(Machine, TakesItsRegistersFromItsFeatures) {
  EXPECT_EQ(describe("znver4").registers.bytes, 64);
  EXPECT_EQ(describe("znver4:features=avx+avx2").registers.bytes, 32);
  EXPECT_EQ(describe("znver4:features=").registers.bytes, 16);
}

TEST(Machine, TakesItsRatesFromItsFamily) {
  double generic = describe("haswell").rates.memoryBytesPerCycle;
  EXPECT_NE(describe("znver3").rates.memoryBytesPerCycle, generic);
  EXPECT_EQ(describe("znver3:family=generic").rates.memoryBytesPerCycle,
            generic);
}

TEST(Machine, NamesWhatAnotherLacks) {
  Machine older = describe("sandybridge"), newer = describe("x86-64-v3");
  EXPECT_FALSE(older.checkRunsOn(newer));
  EXPECT_EQ(newer.checkRunsOn(older).value_or(Error()).message,
            "this machine cannot run code for x86-64-v3, as it lacks movbe, "
            "lzcnt, bmi, bmi2, fma, f16c, avx2");
  EXPECT_TRUE(describe("cortex-a53").checkRunsOn(newer));
}
