//===- QuantizedOperators.h - Operators on quantized tensors ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_ONNX_QUANTIZEDOPERATORS_H
#define EINC_LIB_IMPORT_ONNX_QUANTIZEDOPERATORS_H

#include "Onnx/Node.h"

namespace mlir::ein::importer {

void addQuantizedOperatorConverters(Converters &table);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_ONNX_QUANTIZEDOPERATORS_H
