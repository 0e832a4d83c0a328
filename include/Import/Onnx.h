//===- Onnx.h - The ONNX importer ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_IMPORT_ONNX_H
#define EINC_IMPORT_ONNX_H

#include "Support/ModelInputs.h"
#include "Weights/Weights.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::ein {

/// Holds the model's name for an argument or a result.
constexpr llvm::StringLiteral kOnnxNameAttrName = "onnx.name";

/// Whether a file, of which the first byte is enough, is meant to be a model.
bool isOnnx(StringRef bytes, StringRef path = "");

/// Turns the ONNX model in a file into a function `main`. Its external data
/// must be in the same folder. Without `isInFile`, the path is only a name for
/// diagnostics, and external data is refused. Returns null after a diagnostic.
///
/// With `stored`, large tensors are not read. Their resources have no data, and
/// the list tells where in the files that lies.
OwningOpRef<ModuleOp> importOnnx(StringRef bytes, StringRef path,
                                 MLIRContext &context,
                                 std::vector<StoredTensor> *stored = nullptr,
                                 const ModelInputs &inputs = {},
                                 bool isInFile = true);

} // namespace mlir::ein

#endif // EINC_IMPORT_ONNX_H
