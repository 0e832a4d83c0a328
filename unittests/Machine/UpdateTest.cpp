//===- UpdateTest.cpp - Tests of the table of updates ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Catalog/KernelCatalog.h"
#include "Codegen/Target.h"

#include <gtest/gtest.h>

using namespace mlir::ein;

TEST(Update, EachRowKeepsTheRulesOfTheTable) {
  for (const Update &update : getAllUpdates()) {
    SCOPED_TRACE(update.name);
    const Update *portable = findPortableUpdate(update.arithmetic);
    ASSERT_TRUE(portable);
    EXPECT_GE(portable, &update);
    EXPECT_TRUE(portable->arithmetic == update.arithmetic);
    EXPECT_EQ(portable->depth, update.depth);
    EXPECT_LE(update.cycles, portable->cycles);
    EXPECT_TRUE(
        findNamedUpdate(update.name, update.arithmetic.total)->arithmetic ==
        update.arithmetic);
    EXPECT_EQ(update.depth * getInfo(update.arithmetic.lhs).bytes,
              getInfo(update.arithmetic.total).bytes);
    EXPECT_EQ(update.vectorBytes > 0, update.architecture.has_value());
    EXPECT_TRUE(update.architecture
                    ? llvm::is_contained(getFeatureNames(*update.architecture),
                                         update.feature)
                    : update.feature.empty());
  }
}

TEST(Update, MachinesFindTheirFastest) {
  auto find = [](const char *cpu, Element lhs, Element rhs) {
    const Update *update = llvm::cantFail(describeMachine(cpu))
                               .findUpdate({lhs, rhs, Element::I32});
    return update ? update->name : "none";
  };
  using E = Element;
  EXPECT_EQ(find("znver4", E::U8, E::I8), "vpdpbusd");
  EXPECT_EQ(find("alderlake", E::I8, E::U8), "vpdpbusd");
  EXPECT_EQ(find("znver4", E::I8, E::I8), "dot_i8_i8");
  EXPECT_EQ(find("haswell", E::U8, E::I8), "dot_u8_i8");
  EXPECT_EQ(find("neoverse-n1", E::U8, E::I8), "dot_u8_i8");
  EXPECT_EQ(find("neoverse-n1", E::U8, E::U8), "udot");
  EXPECT_EQ(find("neoverse-v1", E::I8, E::U8), "usdot");
  EXPECT_EQ(find("znver4", E::I16, E::I16), "dot_i16_i16");
  EXPECT_EQ(find("znver4", E::I32, E::I16), "none");
}

TEST(Update, PrebuiltKernelsTakeTheDotsThatFillTheirRegisters) {
  auto listFeatures = [](const char *cpu) {
    std::vector<std::string_view> features;
    for (const Update *dot :
         prebuilt::getDots(llvm::cantFail(describeMachine(cpu))))
      features.push_back(dot->feature);
    return features;
  };
  using List = std::vector<std::string_view>;
  EXPECT_EQ(listFeatures("x86-64"), List{""});
  EXPECT_EQ(listFeatures("x86-64-v3"), (List{"avxvnni", ""}));
  EXPECT_EQ(listFeatures("x86-64-v4"), (List{"avx512vnni", "", "avx512bf16"}));
  EXPECT_EQ(listFeatures("neoverse-n1"),
            (List{"i8mm", "dotprod", "dotprod", "bf16"}));
}
