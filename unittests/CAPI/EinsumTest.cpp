//===- EinsumTest.cpp - Tests of the C API's einsum -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "einc/einc.h"

#include <gmock/gmock.h>

using testing::ElementsAre;

TEST(CEinsum, ConvertsScalesAndWritesWithStrides) {
  int8_t matrix[] = {1, 2, 3, 4, 5, 6};
  float vector[] = {1, 10, 100}, result[] = {1, -1, 2, -1};
  int64_t shape[] = {2, 3}, stride = 2 * sizeof(float);
  EincArray operands[] = {{matrix, EINC_I8, 2, shape, nullptr},
                          {vector, EINC_F32, 1, shape + 1, nullptr}},
            out{result, EINC_F32, 1, shape, &stride};
  double alpha = 2, beta = 0.5;
  EincEinsumOptions options{};
  options.alpha = &alpha;
  options.beta = &beta;
  ASSERT_EQ(eincEinsum("ij,j->i", operands, 2, &out, &options), nullptr);
  EXPECT_THAT(result, ElementsAre(642.5, -1, 1309, -1));
}

TEST(CEinsum, NamesItsErrors) {
  float elements[6] = {}, sum = 0;
  int64_t shape[] = {2, 3};
  EincArray operand{elements, EINC_F32, 2, shape, nullptr},
      out{&sum, EINC_F32, 0, nullptr, nullptr};
  for (EincError *error : {eincEinsum("ii", &operand, 1, &out, nullptr),
                           eincSetCompilePolicy("sometimes")}) {
    ASSERT_NE(error, nullptr);
    EXPECT_EQ(eincErrorKind(error), EINC_INVALID);
    EXPECT_THAT(eincErrorMessage(error),
                testing::ContainsRegex("extents 2 and 3|sometimes"));
    eincErrorFree(error);
  }
}

TEST(CEinsum, TakesASemiring) {
  float matrix[] = {1, 2, 3, 6, 5, 4}, vector[] = {10, 0, 9}, result[2] = {};
  int64_t shape[] = {2, 3};
  EincArray operands[] = {{matrix, EINC_F32, 2, shape, nullptr},
                          {vector, EINC_F32, 1, shape + 1, nullptr}},
            out{result, EINC_F32, 1, shape, nullptr};
  EincEinsumOptions options{};
  options.semiring = "max_plus";
  ASSERT_EQ(eincEinsum("ij,j->i", operands, 2, &out, &options), nullptr);
  EXPECT_THAT(result, ElementsAre(12, 16));

  options.semiring = "tropical";
  EincError *error = eincEinsum("ij,j->i", operands, 2, &out, &options);
  ASSERT_NE(error, nullptr);
  EXPECT_THAT(eincErrorMessage(error), testing::HasSubstr("not one of"));
  eincErrorFree(error);
}
