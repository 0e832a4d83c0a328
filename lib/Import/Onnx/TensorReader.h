//===- TensorReader.h - ONNX's types and stored tensors -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_ONNX_TENSORREADER_H
#define EINC_LIB_IMPORT_ONNX_TENSORREADER_H

#include "Weights/Weights.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/Error.h"

namespace onnx {
class ModelProto;
class SparseTensorProto;
class TensorProto;
} // namespace onnx

namespace mlir::ein::importer {

/// Takes a `TensorProto::DataType`.
llvm::Expected<Type> readElementType(int64_t code, MLIRContext *context);
/// Whether such a code names `uint8`, `uint16`, `uint32` or `uint64`.
bool isUnsignedElement(int64_t code);

/// The codes of ONNX's integers of 4 bits, which ONNX 1.12's classes lack.
constexpr int32_t kUnsignedNibbleCode = 21, kSignedNibbleCode = 22;

/// Reads a model's file, and then the tensors in it or beside it. A large
/// tensor becomes a resource.
class TensorReader {
public:
  /// With `stored`, a large tensor stays in its file. Its resource then has no
  /// data, and the list tells where that lies. `path` is empty for a model that
  /// is in no file.
  TensorReader(StringRef bytes, StringRef path, MLIRContext *context,
               std::vector<StoredTensor> *stored)
      : modelBytes(bytes), modelPath(path), context(context), stored(stored) {}

  /// Parses the model, without copying the data of its initializers.
  LogicalResult parse(onnx::ModelProto &model);
  llvm::Expected<ElementsAttr> read(const onnx::TensorProto &tensor);
  /// Reads a tensor of 4-bit integers, as the list of the bytes that hold them.
  llvm::Expected<ElementsAttr> readNibbles(const onnx::TensorProto &tensor);
  /// Writes out the zeros of a sparse tensor. The result lives as long as the
  /// reader.
  llvm::Expected<const onnx::TensorProto &>
  expand(const onnx::SparseTensorProto &sparse);

private:
  llvm::Expected<ElementsAttr> readAs(const onnx::TensorProto &tensor,
                                      RankedTensorType type);
  llvm::Expected<ElementsAttr> readExternal(const onnx::TensorProto &tensor,
                                            RankedTensorType type,
                                            uint64_t bytes);
  /// A resource without data for a range of a file, or null if the tensor must
  /// be read.
  ElementsAttr refer(RankedTensorType type, StringRef name, StringRef file,
                     uint64_t offset);

  StringRef modelBytes, modelPath;
  MLIRContext *context;
  std::vector<StoredTensor> *stored;
  /// The `raw_data` of each initializer that has it.
  DenseMap<const onnx::TensorProto *, StringRef> rawData;
  std::vector<std::shared_ptr<onnx::TensorProto>> expanded;
};

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_ONNX_TENSORREADER_H
