//===- Requantization.h - Rounding results back to bytes --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_TRANSFORMS_REQUANTIZATION_H
#define EINC_LIB_TRANSFORMS_REQUANTIZATION_H

#include "mlir/IR/Operation.h"

namespace mlir::ein {

/// Has concatenations, paddings and max pools that lie between dequantized and
/// quantized tensors move the bytes instead. No result changes.
void moveBytes(Operation *root);

/// Where a sum of dequantized tensors is quantized, divides their scales and
/// any bias by the new scale, and not each element. A result that lies almost
/// between two bytes may then be rounded to the other.
void mergeScales(Operation *root);

} // namespace mlir::ein

#endif // EINC_LIB_TRANSFORMS_REQUANTIZATION_H
