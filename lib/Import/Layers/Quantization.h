//===- Quantization.h - Tensors of bytes ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_QUANTIZATION_H
#define EINC_LIB_IMPORT_LAYERS_QUANTIZATION_H

#include "Builder/Tensor.h"

namespace mlir::ein::importer {

/// Bytes, and the byte that stands for 0, which is broadcast and may be null.
struct Quantized {
  Tensor bytes, zero;
  bool isUnsigned;
};

/// The distances of integers from their zero point, if there is one, in a wider
/// type.
Tensor subtractZero(Quantized x, Type element);

/// Divides by a scale, rounds to even, adds the zero point if there is one, and
/// saturates to an integer type.
Tensor quantize(Tensor x, Tensor scale, Tensor zero, Type element,
                bool isUnsigned);
/// Quantizes to unsigned bytes that span the range of the elements and 0. Also
/// gives the scale.
std::pair<Quantized, Tensor> quantizeToRange(Tensor x);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_QUANTIZATION_H
