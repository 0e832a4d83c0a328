//===- Fourier.h - Discrete Fourier transforms ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_FOURIER_H
#define EINC_LIB_IMPORT_LAYERS_FOURIER_H

#include "Builder/Tensor.h"

namespace mlir::ein::importer {

/// Transforms the columns of a tensor of `f32` or `f64`, whose axes are
/// [parts, length, columns]. There is a real part and perhaps an imaginary
/// one, and the result has both. The length must be positive. The inverse is
/// not divided by it.
Tensor transformColumns(Tensor x, bool isInverse);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_FOURIER_H
