//===- WinogradMatrices.h - The constants of a transform --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PASSES_WINOGRADMATRICES_H
#define EINC_LIB_CODEGEN_PASSES_WINOGRADMATRICES_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"

namespace mlir::ein::codegen {

/// The matrices B, G and A of F(m,3), each in row-major order. Winograd.cpp
/// gives the formula that they enter.
struct WinogradMatrices {
  /// `side` is m, which must be 2 or 4.
  explicit WinogradMatrices(int64_t side);

  SmallVector<double> image, filter, result;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PASSES_WINOGRADMATRICES_H
