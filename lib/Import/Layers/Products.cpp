//===- Products.cpp - Matrix products -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Products.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

Tensor importer::multiplyMatrices(Tensor lhs, Tensor rhs) {
  TensorBuilder &b = lhs.getBuilder();
  Shape left = lhs.getShape(), right = rhs.getShape();
  if (left.empty() || right.empty()) {
    b.fail("cannot multiply a tensor of rank 0");
    return lhs;
  }
  std::string rows = left.size() > 1 ? "m" : "",
              columns = right.size() > 1 ? "n" : "";
  // An einsum would let an extent of 1 broadcast.
  Extent depth = right[right.size() - 1 - columns.size()];
  b.require(eq(left.back(), depth), "cannot multiply ", left.back(),
            " columns by ", depth, " rows");
  Shape batch = b.getCommonShape(ArrayRef(left).drop_back(1 + rows.size()),
                                 ArrayRef(right).drop_back(1 + columns.size()));
  return {b,
          b.einsum("..." + rows + "k,...k" + columns + "->..." + rows + columns,
                   {lhs, rhs},
                   static_cast<int64_t>(batch.size() + rows.size() +
                                        columns.size()))};
}

Tensor importer::multiplyBytes(Quantized lhs, Quantized rhs, Tensor scale) {
  Type wide = scale.getBuilder().getI32Type();
  Tensor rows = subtractZero(lhs, wide), factor = scale.widen();
  Tensor sums = multiplyMatrices(rows, subtractZero(rhs, wide));
  return (sums.to(factor.getElement()) * factor.broadcast(sums.getShape()))
      .to(scale.getElement());
}
