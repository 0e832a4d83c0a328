//===- HoistAllocations.h - Allocates once for a whole loop -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CONVERSION_HOISTALLOCATIONS_H
#define EINC_LIB_CONVERSION_HOISTALLOCATIONS_H

#include "mlir/IR/Operation.h"

namespace mlir::ein {

/// Moves each allocation out of the loops around it, as far as its size stays
/// the same and no iteration passes it on. Upstream's hoisting would also
/// allocate for a loop that never runs, whose sizes nothing has checked.
void hoistAllocations(Operation *function);

} // namespace mlir::ein

#endif // EINC_LIB_CONVERSION_HOISTALLOCATIONS_H
