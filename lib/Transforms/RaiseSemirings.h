//===- RaiseSemirings.h - Products in other semirings as einsums -*- C++
//-*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_TRANSFORMS_RAISESEMIRINGS_H
#define EINC_LIB_TRANSFORMS_RAISESEMIRINGS_H

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::ein {

/// Turns each maximum, minimum or log-sum-exp of the sums of two tensors into
/// an einsum. Unlike a sum of products, these have no named `linalg` op, and
/// front ends spread them over several: broadcasts, an addition and reductions.
void raiseSemirings(FunctionOpInterface function);

} // namespace mlir::ein

#endif // EINC_LIB_TRANSFORMS_RAISESEMIRINGS_H
