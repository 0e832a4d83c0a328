//===- EincTest.cpp - Tests of the C API ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "einc/einc.h"

#include <gmock/gmock.h>

#include <cstring>
#include <string>
#include <thread>
#include <utility>
#include <vector>

using testing::ElementsAre;
using testing::HasSubstr;

static const std::string kSource = R"(
func.func @main(%a: tensor<?x?xf32>, %x: tensor<?xf32>) -> tensor<*xf32> {
  %y = ein.einsum "ij,j->i" %a, %x : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
})";

/// Empty if there is no error.
static std::string take(EincError *error) {
  std::string message = error ? eincErrorMessage(error) : "";
  eincErrorFree(error);
  return message;
}

namespace {
struct CApi : testing::Test {
  ~CApi() override { eincExecutableFree(executable); }

  std::string compile(const std::string &source, EincOptions options = {}) {
    return take(eincCompile(source.data(), source.size(), "test.mlir", &options,
                            &executable));
  }

  EincExecutable *executable = nullptr;
  float a[6] = {1, 2, 3, 4, 5, 6}, x[3] = {1, 0, 1}, y[2] = {};
  int64_t aShape[2] = {2, 3}, xShape[1] = {3}, yShape[1] = {};
  EincBuffer arguments[2] = {{a, aShape}, {x, xShape}}, result = {y, yShape};
};
} // namespace

TEST_F(CApi, QueriesAndRuns) {
  ASSERT_EQ(compile(kSource), "");
  ASSERT_EQ(take(eincQuery(executable, arguments, &result)), "");
  EXPECT_THAT(yShape, ElementsAre(2));
  ASSERT_EQ(take(eincRun(executable, arguments, &result)), "");
  EXPECT_THAT(y, ElementsAre(4, 10));
}

TEST_F(CApi, AsksForResults) {
  ASSERT_EQ(compile(kSource), "");
  auto allocate = [](void *memory, EincBuffer *results) -> int {
    results->data = memory;
    return !memory;
  };
  result.data = nullptr;
  ASSERT_EQ(
      take(eincRunAllocating(executable, arguments, &result, allocate, y)), "");
  EXPECT_THAT(yShape, ElementsAre(2));
  EXPECT_THAT(y, ElementsAre(4, 10));
  EXPECT_EQ(take(eincRunAllocating(executable, arguments, &result, allocate,
                                   nullptr)),
            "cannot allocate the results");
}

TEST_F(CApi, SpecializesTypes) {
  EincType types[] = {{EINC_F32, 2, aShape}, {EINC_F32, 1, xShape}};
  EincOptions options{};
  options.arguments = types;
  options.num_arguments = 1;
  EXPECT_THAT(compile(kSource, options), HasSubstr("takes 2 arguments"));
  options.num_arguments = 2;
  ASSERT_EQ(compile(kSource, options), "");
  size_t count = 0;
  const EincType *type = eincGetResults(executable, &count);
  ASSERT_EQ(count, 1U);
  EXPECT_EQ(type->element, EINC_F32);
  EXPECT_THAT(std::vector(type->shape, type->shape + type->rank),
              ElementsAre(2));
}

TEST_F(CApi, RoundsFactorsOnlyIfAsked) {
  // A `bf16` has 8 significant bits.
  a[0] = 257;
  EincOptions options{};
  options.precision = "bf15";
  EXPECT_THAT(compile(kSource, options), HasSubstr("bf15"));
  yShape[0] = 2;
  for (auto [precision, first] : {std::pair("f32", 260), {"bf16", 259}}) {
    options.precision = precision;
    eincExecutableFree(std::exchange(executable, nullptr));
    ASSERT_EQ(compile(kSource, options), "");
    ASSERT_EQ(take(eincRun(executable, arguments, &result)), "");
    EXPECT_THAT(y, ElementsAre(first, 10));
  }
}

TEST_F(CApi, RunsWithPreparedWeights) {
  // The weight is the sum of each row of a constant of 2 by 4,096.
  std::string rows[2] = {"1.0", "2.0"};
  for (int column = 1; column < 4096; ++column)
    for (std::string &row : rows)
      row += column % 2 ? ", 0.0" : ", 1.0";
  ASSERT_EQ(compile(R"(
func.func @main(%a: tensor<?x?xf32>, %x: tensor<?xf32>) -> tensor<2xf32> {
  %w = arith.constant dense<[[)" +
                    rows[0] + "], [" + rows[1] + R"(]]> : tensor<2x4096xf32>
  %s = ein.einsum "ij->i" %w : (tensor<2x4096xf32>) -> tensor<2xf32>
  %y = ein.einsum "ij,j->i" %a, %x : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<2xf32>
  %z = arith.addf %y, %s : tensor<2xf32>
  return %z : tensor<2xf32>
})"),
            "");
  yShape[0] = 2;
  ASSERT_EQ(take(eincRun(executable, arguments, &result)), "");
  EXPECT_THAT(y, ElementsAre(4 + 2048, 10 + 2049));
}

TEST_F(CApi, ReportsErrorsOfCompiling) {
  EXPECT_THAT(compile("func.func @main( {"), HasSubstr("test.mlir:1:"));
  EXPECT_EQ(executable, nullptr);
  EincOptions options{};
  options.threads = -1;
  EXPECT_THAT(compile(kSource, options), HasSubstr("threads must be"));
  EXPECT_THAT(take(eincCompileFile("missing.mlir", nullptr, &executable)),
              HasSubstr("missing.mlir"));
}

TEST_F(CApi, RefusesToCompileForANegativeExtent) {
  int64_t shape[] = {-5, 3};
  EincType types[] = {{EINC_F32, 2, shape}, {EINC_F32, 2, shape}};
  EincOptions options{};
  options.arguments = types;
  options.num_arguments = 2;
  EXPECT_THAT(compile(kSource, options),
              HasSubstr("but is a tensor<-5x3xf32>"));
}

TEST_F(CApi, RefusesAnUnknownElementType) {
  EincType types[] = {{EINC_F32, 2, aShape}, {EINC_F32, 1, xShape}};
  // C lets a caller store any integer in an enum.
  int unknown = 15;
  std::memcpy(&types[1].element, &unknown, sizeof unknown);
  EincOptions options{};
  options.arguments = types;
  options.num_arguments = 2;
  EXPECT_THAT(compile(kSource, options),
              HasSubstr("argument 1 has an unknown element type"));
}

TEST_F(CApi, TakesArraysWithoutStridesAsRowMajor) {
  float elements[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, sums[2] = {};
  int64_t shape[] = {2, 3, 2};
  EincArray operand{elements, EINC_F32, 3, shape, nullptr};
  EincArray out{sums, EINC_F32, 1, shape, nullptr};
  ASSERT_EQ(take(eincEinsum("ijk->i", &operand, 1, &out, nullptr)), "");
  EXPECT_THAT(sums, ElementsAre(15, 51));
}

TEST_F(CApi, RefusesWrongShapes) {
  ASSERT_EQ(compile(kSource), "");
  yShape[0] = 1;
  EXPECT_THAT(take(eincRun(executable, arguments, &result)),
              HasSubstr("result 0"));
  xShape[0] = 2;
  EXPECT_THAT(take(eincRun(executable, arguments, &result)),
              HasSubstr("test.mlir:3:8: error: "));
  EXPECT_THAT(y, ElementsAre(0, 0));
}

TEST_F(CApi, ThreadsShareAnExecutableWhileOthersCompile) {
  ASSERT_EQ(compile(kSource), "");
  auto work = [&](int64_t size) {
    EincExecutable *own = nullptr;
    ASSERT_EQ(take(eincCompile(kSource.data(), kSource.size(), nullptr, nullptr,
                               &own)),
              "");
    std::vector<float> ones(size * size, 1);
    int64_t shape[] = {size, size};
    for (int call = 0; call < 20; ++call) {
      std::vector<float> sums(size);
      EincBuffer from[] = {{ones.data(), shape}, {ones.data(), shape}},
                 to{sums.data(), shape};
      ASSERT_EQ(take(eincRun(call % 2 ? own : executable, from, &to)), "");
      EXPECT_THAT(sums, testing::Each(size));
    }
    eincExecutableFree(own);
  };
  std::thread first(work, 700), second(work, 900);
  first.join();
  second.join();
}
