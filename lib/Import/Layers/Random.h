//===- Random.h - Random numbers --------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A random element is a hash of its position and of an argument of the
// function, which the caller changes from call to call. So the ops are pure,
// and no pass needs to know of them: they are never prepared like weights, they
// may run in any order and on any thread, and a call that is repeated draws the
// same.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_RANDOM_H
#define EINC_LIB_IMPORT_LAYERS_RANDOM_H

#include "Builder/Tensor.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::ein::importer {

/// The random bits of one node.
struct RandomStream {
  /// Tensors of one `i64` each, from which the bits are hashed.
  SmallVector<Value> keys;
};

/// Hands out the streams of one function.
class RandomState {
public:
  explicit RandomState(func::FuncOp function) : function(function) {}

  /// Streams with equal seeds are equal, and all others are independent. The
  /// first one adds an argument to the function.
  RandomStream getStream(TensorBuilder &builder, std::optional<float> seed);
  /// Null unless there has been a stream.
  BlockArgument getArgument() const { return argument; }

  /// While the result lives, streams depend on the index of a loop, so that
  /// each iteration draws anew.
  [[nodiscard]] llvm::SaveAndRestore<Shape> enterIteration(Extent index) {
    Shape inner = iterations;
    inner.push_back(index);
    return {iterations, std::move(inner)};
  }

private:
  Shape iterations;
  func::FuncOp function;
  BlockArgument argument;
  int64_t numUnseeded = 0;
};

/// These give `f32` or `f64`, whichever is the accumulator of `element`. The
/// uniform numbers are at least 0 and below 1.
Tensor drawUniform(TensorBuilder &builder, const RandomStream &stream,
                   ArrayRef<Extent> shape, Type element);
Tensor drawNormal(TensorBuilder &builder, const RandomStream &stream,
                  ArrayRef<Extent> shape, Type element);

/// Draws `count` columns for each row of a matrix, as `i64`. Their
/// probabilities are the softmax of the row.
Tensor drawClasses(const RandomStream &stream, Tensor logits, Extent count);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_RANDOM_H
