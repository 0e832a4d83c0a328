//===- TensorReader.h - ONNX's types and stored tensors -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_ONNX_TENSORREADER_H
#define EINC_LIB_ONNX_TENSORREADER_H

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/Error.h"

namespace onnx {
class TensorProto;
} // namespace onnx

namespace mlir::ein::importer {

/// Takes a `TensorProto::DataType`.
llvm::Expected<Type> readElementType(int64_t code, MLIRContext *context);

/// A large tensor becomes a resource.
llvm::Expected<ElementsAttr> readTensor(const onnx::TensorProto &tensor,
                                        StringRef modelPath,
                                        MLIRContext *context);

} // namespace mlir::ein::importer

#endif // EINC_LIB_ONNX_TENSORREADER_H
