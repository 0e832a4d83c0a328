//===- Zeros.cpp - Recognizing tensors of zeros ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Zeros.h"
#include "Dialect/Ein/Scalars.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

bool ein::isFilledWithZero(Value tensor) {
  while (auto cast = tensor.getDefiningOp<tensor::CastOp>())
    tensor = cast.getSource();
  auto fill = tensor.getDefiningOp<linalg::FillOp>();
  Value value = fill ? fill.value() : tensor;
  if (auto extract = value.getDefiningOp<tensor::ExtractOp>())
    value = extract.getTensor();
  if (auto complex = value.getDefiningOp<complex::ConstantOp>())
    return llvm::all_of(complex.getValue(), [](Attribute part) {
      return matchPattern(part, m_AnyZeroFloat());
    });
  return matchPattern(value, m_AnyZeroFloat()) || matchPattern(value, m_Zero());
}

bool ein::isFilledWithSemiringZero(Value tensor, Type element,
                                   Semiring semiring) {
  auto fill = tensor.getDefiningOp<linalg::FillOp>();
  Attribute value;
  if (!matchPattern(fill ? fill.value() : tensor, m_Constant(&value)))
    return false;
  if (auto splat = dyn_cast<SplatElementsAttr>(value))
    value = splat.getSplatValue<Attribute>();
  return value == getZeroAttr(element, semiring);
}
