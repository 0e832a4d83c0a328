//===- Words.h - Factors as words of narrow elements ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A dot-product instruction multiplies the narrow elements in one lane of two
// vectors, and adds all the products to that lane of an accumulator. The
// elements of one lane are a *word*. A product of narrow elements so becomes a
// shorter product of words, which is planned like any other.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_WORDS_H
#define EINC_LIB_CODEGEN_PROBLEM_WORDS_H

#include "Machine/Machine.h"
#include "Problem/Problem.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::ein::codegen {

/// The way in which a product can take several terms at a time.
struct Grouping {
  const Update *update;
  /// Whether the first factor is the update's second.
  bool swapsFactors;
  /// The summed axis whose successive indices make up a word. Its extent is a
  /// multiple of the update's depth.
  Axis axis;
};

/// Whether a program's products may take two terms at a time. That would give
/// loops that no old pin has, if the program pins a portable product of four
/// bytes at a time or reads `bf16`.
bool mayGroupPairs(ModuleOp program);

/// Finds the grouping of a product whose factors are both widened as they are
/// read, if the machine has a dot product of such elements.
std::optional<Grouping> findGrouping(const Problem &problem,
                                     const Machine &machine, bool allowsPairs);

/// Makes each factor a word, for which it adds ops to the problem's body.
/// Unless `mayReadWords` accepts a buffer, its elements are read one by one.
void groupIntoWords(Problem &problem, const Grouping &grouping,
                    function_ref<bool(Value buffer)> mayReadWords);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_WORDS_H
