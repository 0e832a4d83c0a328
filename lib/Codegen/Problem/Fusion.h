//===- Fusion.h - What is computed in one loop nest -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// With those of `Unpacking.h`, these are all the rules by which several linalg
// ops become one loop nest.
// A producer joins its consumer while both still work on tensors, where ops
// move freely. A fill or an epilogue joins a sum once strides are known.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_FUSION_H
#define EINC_LIB_CODEGEN_PROBLEM_FUSION_H

#include "Problem/MatchedNest.h"

namespace mlir::ein::codegen {

/// Whether an elementwise op costs so little that computing it repeatedly is
/// better than storing its result.
bool isCheapToRepeat(Operation *op);

/// Whether the elementwise op that produces a tensor should be computed again
/// in the loops of the linalg op that uses it.
bool shouldFuseProducer(OpOperand *use);

/// Moves each sum of tensors right before its only user, if that is an
/// elementwise op, since only the very next op can become its epilogue.
void moveSumsToEpilogues(Operation *root);

/// Joins neighbouring nests. A sum absorbs the fill of its result before it,
/// and an elementwise nest after it if nothing else reads that result and
/// `staysApart` is false for it.
void fuseNests(SmallVectorImpl<MatchedNest> &nests,
               function_ref<bool(const Problem &)> staysApart);

/// Joins each copy with the nest before it, if that computes the copy's source
/// and nothing else reads it.
void forwardCopies(SmallVectorImpl<MatchedNest> &nests);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_FUSION_H
