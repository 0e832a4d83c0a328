//===- RoundedRows.h - Products of bytes in blocks --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A model may allow the rows of a product with `BlockWeights` to be rounded to
// bytes, with a scale for each block. Each block is then a product of integers:
// see `Codegen/Problem/Subtotals.h`.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_ROUNDEDROWS_H
#define EINC_LIB_IMPORT_LAYERS_ROUNDEDROWS_H

#include "Builder/Tensor.h"

namespace mlir::ein::importer {

/// Unsigned weights that stand for `(integer - zero) * scale`, as stored.
struct StoredBlocks {
  /// Each column in turn, lowest bits first.
  Tensor bytes;
  /// These are indexed by column and block, but `zeros` may be a scalar.
  Tensor scales, zeros;
  int64_t bits, blockSize;

  /// Whether each block is made of whole words of four bytes.
  bool fillsWords() const { return blockSize * bits % 32 == 0; }
};

/// Multiplies rows of `f32` by blocks that fill words. In each block of a row,
/// the largest magnitude becomes 127, and the others are rounded in proportion.
Tensor multiplyRoundedRows(Tensor rows, const StoredBlocks &weights);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_ROUNDEDROWS_H
