//===- Stretching.h - Extents that may turn out to broadcast --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_STRETCHING_H
#define EINC_LIB_CODEGEN_PROBLEM_STRETCHING_H

#include "Problem/Problem.h"

namespace mlir::ein::codegen {

/// An operand is broadcast, or *stretches*, if a dynamic extent turns out to be
/// 1, so its stride may be 0 at run time. That is rare, but allowing for it
/// slows loads, and keeps axes from merging and nests from joining.
///
/// This simplifies problems for the usual case, in which none of the operands
/// that `isWanted` accepts stretches. It returns the condition for that case.
Extent assumeUnstretched(ArrayRef<Problem *> problems,
                         function_ref<bool(const Operand &)> isWanted);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_STRETCHING_H
