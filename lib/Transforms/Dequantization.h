//===- Dequantization.h - Tensors that are computed from bytes --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_TRANSFORMS_DEQUANTIZATION_H
#define EINC_LIB_TRANSFORMS_DEQUANTIZATION_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

namespace mlir::ein {

/// The most ops that are followed from a tensor to its source. It bounds the
/// recursion, and is several times what an imported convolution needs.
constexpr int kMaxTracedOps = 32;

/// The tensor `(bytes - zero) * scale`, of floats or of `i32`.
///
/// The zero point and the scale are *parameters*: tensors with the rank of the
/// bytes and a static shape, which is 1 on each axis along which they do not
/// vary. Either is null if the tensor has none. The zero point is of `i32`, and
/// has the range of the bytes.
struct Dequantized {
  Value bytes;
  bool isUnsigned;
  Value zero = {}, scale = {};
};

/// Describes a tensor as dequantized bytes, also through views and padding with
/// zeros, which it repeats on the bytes. It adds pure ops at the insertion
/// point, even if it fails.
std::optional<Dequantized> matchDequantization(ImplicitLocOpBuilder &builder,
                                               Value tensor);

/// Tests, without adding ops, what `matchDequantization` needs above all: that
/// a tensor is derived from bytes.
bool comesFromBytes(Value tensor);

/// If an op converts bytes to a type that holds all of them exactly, tells
/// whether it takes them as unsigned.
std::optional<bool> matchByteConversion(Operation *op);

/// A tensor with the shape of another, and with one scalar throughout.
Value buildFilledLike(ImplicitLocOpBuilder &builder, Value tensor,
                      Value scalar);

/// Repeats a view on an input of the same shape, and of any element type.
Value repeatView(OpBuilder &builder, Operation *view, Value input);

/// A parameter with one integer throughout.
Value buildUniformParameter(ImplicitLocOpBuilder &builder, int64_t rank,
                            int32_t number);

inline RankedTensorType getTensorType(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

} // namespace mlir::ein

#endif // EINC_LIB_TRANSFORMS_DEQUANTIZATION_H
