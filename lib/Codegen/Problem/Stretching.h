//===- Stretching.h - Extents that may turn out to broadcast --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_STRETCHING_H
#define EINC_LIB_CODEGEN_PROBLEM_STRETCHING_H

#include "Problem/Problem.h"

namespace mlir::ein::codegen {

/// A dynamic extent of an einsum may be 1 and stretch, so its stride may be 0.
/// That slows loads and keeps axes apart, though it seldom happens.
struct Unstretched {
  /// That no operand stretches.
  Extent condition;
  /// What the problem then is.
  Problem problem;

  /// Nothing if no operand may stretch.
  static std::optional<Unstretched> find(Problem problem);
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_STRETCHING_H
