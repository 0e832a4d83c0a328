//===- Tensor.cpp - A value with NumPy's operators ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Builder/Tensor.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

Tensor Tensor::iota(TensorBuilder &builder, Extent count) {
  Type element = builder.getI64Type();
  return {builder,
          builder.generate(count, element, {}, 0,
                           [&](ImplicitLocOpBuilder &body, ValueRange indices,
                               ValueRange) -> Value {
                             return arith::IndexCastOp::create(body, element,
                                                               indices.front());
                           })};
}

Tensor Tensor::like(double number) const {
  Type element = getElement();
  // An attribute of floats may give a number for integers.
  if (!isFloat(value) && !(-0x1p63 <= number && number < 0x1p63)) {
    builder->fail(llvm::formatv("{0:e} is out of range for integers", number));
    number = 0;
  }
  Attribute scalar =
      isFloat(value)
          ? Attribute(builder->getFloatAttr(element, number))
          : builder->getIntegerAttr(element, static_cast<int64_t>(number));
  return like(builder->makeConstant(
      DenseElementsAttr::get(RankedTensorType::get({}, element), scalar)));
}

Tensor Tensor::like(Extent extent) const {
  if (std::optional<int64_t> known = extent.getConstant();
      known && isFloat(value))
    return like(static_cast<double>(*known));
  return like(builder->makeIntegers(extent, builder->getI64Type(),
                                    /*isScalar=*/true))
      .to(getElement());
}

Tensor Tensor::along(int64_t axis, int64_t rank) const {
  Shape shape = getShape();
  if (shape.empty() || llvm::size(shape) >= rank - axis)
    return *this;
  shape.resize(rank - axis, builder->constant(1));
  return reshape(shape);
}

Tensor Tensor::raise(double exponent) const {
  return like(builder->apply<math::PowFOp>(value, like(exponent)));
}

Tensor Tensor::reduce(arith::AtomicRMWKind kind, int64_t first,
                      int64_t end) const {
  if (first >= end)
    return *this;
  auto isReduced = [&](int64_t axis) { return first <= axis && axis < end; };
  return like(builder->reduce(
      value, llvm::map_to_vector(llvm::seq(getRank()), isReduced), kind));
}
