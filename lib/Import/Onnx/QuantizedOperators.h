//===- QuantizedOperators.h - Operators on quantized tensors ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_ONNX_QUANTIZEDOPERATORS_H
#define EINC_LIB_IMPORT_ONNX_QUANTIZEDOPERATORS_H

#include "Layers/Quantization.h"
#include "Onnx/Node.h"

namespace mlir::ein::importer {

/// Converts a node as another operator, which gets these inputs and the node's
/// attributes. The result is null if the builder has failed.
Tensor convertAs(StringRef name, TensorBuilder &b, Node node,
                 ArrayRef<Tensor> inputs);

/// Checks that an input holds bytes, and another their zero point, if any.
Quantized readBytes(const Node &node, size_t input, size_t zeroInput);

void addQuantizedOperatorConverters(Converters &table);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_ONNX_QUANTIZEDOPERATORS_H
