//===- Unpacking.h - Weights that stay narrow -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An unpacking is a cheap elementwise op that computes weights from constant
// integers, as by extracting 4 bits and scaling them. It becomes part of a
// factor of each product that reads it, through any views, so that its result
// is never stored.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_UNPACKING_H
#define EINC_LIB_CODEGEN_PROBLEM_UNPACKING_H

#include "Problem/MatchedNest.h"

namespace mlir::ein::codegen {

/// Gives each product of tensors its own copy of the unpackings that it reads,
/// right before it.
void copyUnpackingsToProducts(Operation *root);

/// Makes each unpacking part of the product that alone reads its result. The
/// product's body then uses scalars of the unpacking's body, so all ops of the
/// nest must be erased together.
void fuseUnpackings(SmallVectorImpl<MatchedNest> &nests);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_UNPACKING_H
