//===- Step.h - Problems in a function, and what they share -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_STEP_H
#define EINC_LIB_CODEGEN_PROBLEM_STEP_H

#include "Problem/Problem.h"

namespace mlir::ein::codegen {

/// A problem, and the linalg ops that it stands for, in order.
struct Step {
  Problem problem;
  SmallVector<Operation *, 2> ops;
  Location loc;
};

/// The location of a call that runs some steps, which keeps each step's own.
Location joinStepLocations(ArrayRef<Step> steps);
/// The location of one step of a call, or the call's if it has no such step.
Location getStepLocation(Location call, size_t step);

/// Whether a buffer is an allocation that no op uses but those of the steps.
bool isPrivateTo(Value buffer, ArrayRef<Step> steps);

/// Whether writing one buffer cannot change the other. Either may be null.
bool areDistinct(Value lhs, Value rhs);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_STEP_H
