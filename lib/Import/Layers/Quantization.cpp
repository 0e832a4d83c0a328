//===- Quantization.cpp - Tensors of bytes --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Quantization.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

using Kind = arith::AtomicRMWKind;

Tensor importer::subtractZero(Quantized x, Type element) {
  TensorBuilder &b = x.bytes.getBuilder();
  Tensor y(b, b.convert(x.bytes, element, x.isUnsigned));
  if (!x.zero)
    return y;
  return y - y.like(b.convert(x.zero, element, x.isUnsigned))
                 .broadcast(y.getShape());
}

Tensor importer::quantize(Tensor x, Tensor scale, Tensor zero, Type element,
                          bool isUnsigned) {
  int64_t bits = element.getIntOrFloatBitWidth();
  Tensor y = (x / scale).widen().apply<math::RoundEvenOp>();
  if (zero)
    y = y + zero.to(y.getElement());
  // Unlike a comparison, these turn NaN into a number that can be converted.
  y = y.combine<arith::MaxNumFOp, arith::MaxSIOp>(
      static_cast<double>(isUnsigned ? 0 : llvm::minIntN(bits)));
  y = y.combine<arith::MinNumFOp, arith::MinSIOp>(
      static_cast<double>(llvm::maxIntN(bits + isUnsigned)));
  return y.to(x.getBuilder().getI32Type()).to(element);
}

std::pair<Quantized, Tensor> importer::quantizeToRange(Tensor x) {
  TensorBuilder &b = x.getBuilder();
  // These reductions skip NaNs, and so give NaN if there are no elements.
  Tensor isEmpty = Tensor::truth(b, eq(b.getPool().product(x.getShape()), 0));
  auto getBound = [&](Kind kind) {
    return x.reduce(kind, 0, x.getRank()).reshape({}).unless(isEmpty, 0);
  };
  Tensor least = getBound(Kind::minnumf).atMost(0),
         range = getBound(Kind::maxnumf).atLeast(0) - least;
  Tensor scale = (range / UINT8_MAX).unless(range.equals(0), 1);
  Tensor zero =
      (x.like(0) - least / scale).atMost(UINT8_MAX).apply<math::RoundEvenOp>();
  return {{quantize(x, scale, zero, b.getI8Type(), /*isUnsigned=*/true),
           zero.to(b.getI32Type()).to(b.getI8Type()), /*isUnsigned=*/true},
          scale};
}
