//===- ScalarBody.h - The scalar ops of a loop nest -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_SCALARBODY_H
#define EINC_LIB_CODEGEN_PROBLEM_SCALARBODY_H

#include "Problem/Problem.h"

namespace mlir::ein::codegen {

/// Whether kernels can load, store and compute with elements of this type.
bool isSupportedElement(Type type);

/// Whether a scalar op can be applied to all lanes of a vector at once.
bool hasVectorForm(Operation *op);

/// Whether a value is computed anew in each iteration of a `linalg` op or an
/// `einrt.nest`. Any other value is the same throughout the kernel.
bool isInBody(Value value);

/// Those of the operands whose elements are needed to compute some values. The
/// search ends at an `einrt.sum`, whose factors list their own reads.
SmallVector<Operand, 1> findReads(ValueRange values,
                                  ArrayRef<Operand> operands);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_SCALARBODY_H
