//===- MatchedNest.h - Nests not yet in a kernel ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_MATCHEDNEST_H
#define EINC_LIB_CODEGEN_PROBLEM_MATCHEDNEST_H

#include "Problem/Problem.h"

namespace mlir::ein::codegen {

/// A loop nest that has been matched from `linalg` ops, and is not yet part of
/// a kernel. `ops` lists the ops that it will replace, in program order.
struct MatchedNest {
  Problem problem;
  SmallVector<Operation *, 2> ops;
  Location loc;
};

/// Returns a location for the call of a kernel that is made of these nests.
/// `getNestLocation` recovers each nest's own location from it.
Location joinNestLocations(ArrayRef<MatchedNest> nests);
/// Returns the location of the nest with this index in a call's kernel. If the
/// call's location does not list its nests, that location is returned.
Location getNestLocation(Location call, size_t index);

/// Whether a buffer is an allocation that only the ops of these nests use.
bool isPrivateTo(Value buffer, ArrayRef<MatchedNest> nests);

/// Whether writing one buffer cannot change the other. Either may be null.
bool areDistinct(Value lhs, Value rhs);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_MATCHEDNEST_H
