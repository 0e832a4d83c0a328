//===- BlockWeights.h - Narrow integers with scales -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// These only say how each weight is computed from what is stored. A product
// that reads the weights computes them in its own loops: see
// `Codegen/Problem/Unpacking.h`.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_BLOCKWEIGHTS_H
#define EINC_LIB_IMPORT_LAYERS_BLOCKWEIGHTS_H

#include "Builder/Tensor.h"

namespace mlir::ein::importer {

/// The integers of 2 or 4 bits that some bytes hold, lowest bits first, as
/// `i32`. They fill a static shape in row-major order.
Tensor unpackIntegers(Tensor bytes, int64_t bits, bool isUnsigned,
                      const Shape &shape);

/// Integers of 2, 4 or 8 bits that fill a shape in the same order.
struct PackedIntegers {
  Tensor bytes;
  int64_t bits;
  bool isUnsigned;
  Shape shape;

  /// The integers at some positions, as `i32`. There is a tensor of indices for
  /// each axis, which are in range and are broadcast together.
  Tensor lookUp(ArrayRef<Tensor> position) const;
};

/// Integers that stand for `(integer - zero) * scale`.
struct BlockWeights {
  Tensor integers;
  bool isUnsigned;
  /// These have one element for each block. `zeros` may be null or a scalar,
  /// and may hold floats, or integers as signed as the others.
  Tensor scales, zeros;
  /// A block is `blockSize` successive indices of `axis`, which they divide.
  int64_t axis, blockSize;

  /// Computes in single precision at least, and rounds once to `element`.
  Tensor dequantize(Type element) const;
};

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_BLOCKWEIGHTS_H
