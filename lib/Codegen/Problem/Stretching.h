//===- Stretching.h - Extents that may turn out to broadcast --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_STRETCHING_H
#define EINC_LIB_CODEGEN_PROBLEM_STRETCHING_H

#include "Problem/Problem.h"

namespace mlir::ein::codegen {

/// An operand of an einsum is broadcast, or *stretches*, if a dynamic extent
/// turns out to be 1, so its stride may be 0 at run time. That is rare, but
/// allowing for it slows loads and keeps axes from merging. This is a faster
/// version of a problem, for the usual case.
struct Unstretched {
  /// This condition holds at run time if no operand stretches.
  Extent condition;
  /// The problem, simplified on the assumption that the condition holds.
  Problem problem;

  /// Returns nothing if the condition is known at compile time, or is expected
  /// to be false.
  static std::optional<Unstretched> find(Problem problem);
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_STRETCHING_H
