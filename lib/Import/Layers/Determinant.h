//===- Determinant.h - Determinants of square matrices ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_DETERMINANT_H
#define EINC_LIB_IMPORT_LAYERS_DETERMINANT_H

#include "Builder/Tensor.h"

namespace mlir::ein::importer {

/// The determinant over the last two axes of a tensor of floats, by Gaussian
/// elimination with partial pivoting.
Tensor determinant(Tensor matrices);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_DETERMINANT_H
