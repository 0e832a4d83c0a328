//===- Symmetry.h - The product of an array with itself ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_EINSUMS_SYMMETRY_H
#define EINC_LIB_RUNTIME_EINSUMS_SYMMETRY_H

#include "Runtime/Einsum.h"

namespace mlir::ein {

class Contractor;

/// A contraction whose result is symmetric if its two operands are one array,
/// as a Gram matrix is. It is computed in *strips*: blocks of rows, from the
/// diagonal to the last column. Each strip is then copied across the diagonal.
class Symmetry {
public:
  /// Nothing unless the contraction has that form, and is large enough to gain.
  static std::optional<Symmetry> find(const Contractor &whole);

  int64_t countStrips(const Contraction &contraction) const {
    return contraction.extents[cut] / width;
  }

  MaybeError run(const Contractor &whole, const char *operand, char *result,
                 const ScaleFactors &factors, CompilePolicy policy,
                 Interrupt interrupt) const;

private:
  /// For each label, the one that takes its place in the other operand.
  Labels mirrored;
  /// The first operand's label that is cut into strips, and their width.
  Label cut = 0;
  int64_t width = 0;
};

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_EINSUMS_SYMMETRY_H
