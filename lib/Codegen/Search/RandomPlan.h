//===- RandomPlan.h - Random plans, for testing -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_SEARCH_RANDOMPLAN_H
#define EINC_LIB_CODEGEN_SEARCH_RANDOMPLAN_H

#include "mlir/IR/BuiltinAttributes.h"

#include <random>

namespace mlir::ein::codegen {

/// Changes random fields of a plan many times over, and keeps each change that
/// leaves it valid. It knows no family, so every family gets tested this way.
///
/// `expand` returns the plan with all its fields, defaults too, or null if the
/// plan is not valid.
DictionaryAttr mutatePlan(DictionaryAttr fields, std::mt19937_64 &random,
                          function_ref<DictionaryAttr(DictionaryAttr)> expand);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_SEARCH_RANDOMPLAN_H
