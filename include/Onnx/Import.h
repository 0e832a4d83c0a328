//===- Import.h - The ONNX importer ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_ONNX_IMPORT_H
#define EINC_ONNX_IMPORT_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::ein {

/// Holds the model's name for an argument or a result.
constexpr llvm::StringLiteral kOnnxNameAttrName = "onnx.name";

/// Turns the ONNX model in a file into a function `main`. Its external data
/// must be in the same folder. Returns null after a diagnostic.
OwningOpRef<ModuleOp> importOnnx(StringRef bytes, StringRef path,
                                 MLIRContext &context);

} // namespace mlir::ein

#endif // EINC_ONNX_IMPORT_H
