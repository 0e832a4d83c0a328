//===- Products.h - Matrix products ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_PRODUCTS_H
#define EINC_LIB_IMPORT_LAYERS_PRODUCTS_H

#include "Layers/Quantization.h"

namespace mlir::ein::importer {

/// This is `numpy.matmul`.
Tensor multiplyMatrices(Tensor lhs, Tensor rhs);
/// Multiplies matrices of bytes in integers, and then by a scale of floats,
/// which is broadcast.
Tensor multiplyBytes(Quantized lhs, Quantized rhs, Tensor scale);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_PRODUCTS_H
