//===- Describe.h - From subscripts and arrays to a contraction -*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_EINSUMS_DESCRIBE_H
#define EINC_LIB_RUNTIME_EINSUMS_DESCRIBE_H

#include "Runtime/Einsum.h"

namespace mlir::ein {

/// An einsum whose labels are matched with the axes of its arrays.
struct Description {
  /// Its labels may still have the extent 0, and it has no path yet.
  Contraction contraction;
  /// The result's shape, and its strides in bytes.
  Sizes shape, strides;
  /// The strides of the result within the one operand, if nothing is summed.
  std::optional<Sizes> viewStrides;
  /// The equation's label for each of the contraction's, in rising order.
  Labels names;
};

/// Applies NumPy's rules for diagonals, broadcasts and the result's layout.
Result<Description> describe(Equation equation, ArrayRef<ArrayLayout> operands,
                             const ArrayLayout *out,
                             const EinsumOptions &options);

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_EINSUMS_DESCRIBE_H
