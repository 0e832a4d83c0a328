//===- MatchedNest.h - Nests not yet in a kernel ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_MATCHEDNEST_H
#define EINC_LIB_CODEGEN_PROBLEM_MATCHEDNEST_H

#include "Problem/Problem.h"

namespace mlir::ein::codegen {

/// A step is a problem that is not yet part of a kernel, together with the
/// `linalg` ops that it replaces, in program order.
struct MatchedNest {
  Problem problem;
  SmallVector<Operation *, 2> ops;
  Location loc;
};

/// Returns a location for a call that runs some steps. `getStepLocation`
/// recovers each step's own location from it.
Location joinStepLocations(ArrayRef<MatchedNest> steps);
/// The location of one step of a call, or the call's if it has no such step.
Location getStepLocation(Location call, size_t step);

/// Whether a buffer is an allocation that no op uses but those of the steps.
bool isPrivateTo(Value buffer, ArrayRef<MatchedNest> steps);

/// Whether writing one buffer cannot change the other. Either may be null.
bool areDistinct(Value lhs, Value rhs);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_MATCHEDNEST_H
