//===- Zeros.h - Recognizing tensors of zeros -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_TRANSFORMS_ZEROS_H
#define EINC_TRANSFORMS_ZEROS_H

#include "Support/Semiring.h"

#include "mlir/IR/Value.h"

namespace mlir::ein {

/// Whether a tensor is a constant or a `linalg.fill` of zeros, of either sign.
bool isFilledWithZero(Value tensor);

/// Whether a tensor is a constant or a `linalg.fill` of a semiring's zero.
bool isFilledWithSemiringZero(Value tensor, Type element, Semiring semiring);

} // namespace mlir::ein

#endif // EINC_TRANSFORMS_ZEROS_H
