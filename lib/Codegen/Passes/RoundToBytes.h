//===- RoundToBytes.h - Short code for rounding to bytes --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PASSES_ROUNDTOBYTES_H
#define EINC_LIB_CODEGEN_PASSES_ROUNDTOBYTES_H

#include "mlir/IR/Operation.h"

namespace mlir::ein::codegen {

/// Where vectors of `f32` are rounded, shifted and clamped to the range of a
/// byte, has one instruction round and convert them, and saturating ones narrow
/// them. In the default rounding mode, no result changes.
void shortenRoundingToBytes(Operation *root);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PASSES_ROUNDTOBYTES_H
