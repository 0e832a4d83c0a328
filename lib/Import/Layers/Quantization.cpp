//===- Quantization.cpp - Tensors of bytes, and their products ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Quantization.h"
#include "Layers/Products.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

using Kind = arith::AtomicRMWKind;

/// The zero points are taken out of the sum, which then multiplies plain bytes:
/// (a - p)·(b - q) is a·b - p·b - q·Σ(a - p).
Tensor importer::multiplyMatrices(Quantized lhs, Quantized rhs) {
  TensorBuilder &b = lhs.bytes.getBuilder();
  if (lhs.bytes.getRank() == 0 || rhs.bytes.getRank() == 0)
    return multiplyMatrices(lhs.bytes, rhs.bytes);
  // Zero points are laid out for matrices, so a vector becomes one row or one
  // column, and the result loses that axis again.
  if (bool isRow = lhs.bytes.getRank() == 1;
      isRow || rhs.bytes.getRank() == 1) {
    if (isRow)
      lhs.bytes = lhs.bytes.reshape({b.constant(1), lhs.bytes.getShape()[0]});
    else
      rhs.bytes = rhs.bytes.along(0, 2);
    bool hasColumns = rhs.bytes.getRank() > 1;
    Tensor product = multiplyMatrices(lhs, rhs);
    Shape shape = product.getShape();
    shape.erase(shape.end() - (isRow && hasColumns ? 2 : 1));
    return product.reshape(shape);
  }
  for (Quantized *side : {&lhs, &rhs})
    if (side->zero && matchPattern(Value(side->zero), m_Zero()))
      side->zero = {};
  // VNNI multiplies an unsigned byte by a signed one. Flipping the top bit of a
  // byte and of its zero point keeps their distance, and changes the
  // signedness.
  if (lhs.isUnsigned == rhs.isUnsigned) {
    auto flip = [](Tensor bytes) {
      return bytes.combine<arith::XOrIOp, arith::XOrIOp>(INT8_MIN);
    };
    lhs = {flip(lhs.bytes),
           lhs.zero ? flip(lhs.zero) : lhs.bytes.like(INT8_MIN),
           !lhs.isUnsigned};
  }
  auto widen = [&](const Quantized &side, Tensor bytes) {
    return Tensor(b, b.convert(bytes, b.getI32Type(), side.isUnsigned));
  };
  Tensor left = widen(lhs, lhs.bytes), right = widen(rhs, rhs.bytes),
         correction = left.like(0);
  Shape row = left.getShape();
  if (lhs.zero) {
    // As a product, this reads the same packed weights as the main one.
    Shape zeros =
        b.getCommonShape(lhs.zero.getShape(), Shape{b.constant(1), row.back()});
    correction = multiplyMatrices(widen(lhs, lhs.zero.broadcast(zeros)), right);
  }
  if (rhs.zero) {
    Tensor sums = left.reduce(Kind::addi, left.getRank() - 1, left.getRank());
    if (lhs.zero)
      sums = sums - widen(lhs, lhs.zero) * row.back();
    correction = correction + sums * widen(rhs, rhs.zero);
  }
  return multiplyMatrices(left, right) - correction;
}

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
  auto getBound = [&](Kind kind) {
    return x.reduce(kind, 0, x.getRank()).reshape({});
  };
  Tensor least = getBound(Kind::minnumf).atMost(0),
         range = getBound(Kind::maxnumf).atLeast(0) - least;
  Tensor scale = (range / UINT8_MAX).unless(range.equals(0), 1);
  Tensor zero =
      (x.like(0) - least / scale).atMost(UINT8_MAX).apply<math::RoundEvenOp>();
  TensorBuilder &b = x.getBuilder();
  return {{quantize(x, scale, zero, b.getI8Type(), /*isUnsigned=*/true),
           zero.to(b.getI32Type()).to(b.getI8Type()), /*isUnsigned=*/true},
          scale};
}
