//===- StandardFunctions.h - The standard's own bodies ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_ONNX_STANDARDFUNCTIONS_H
#define EINC_LIB_IMPORT_ONNX_STANDARDFUNCTIONS_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"

namespace onnx {
class FunctionProto;
} // namespace onnx

namespace mlir::ein::importer {

/// The number in onnx.proto of the field that holds the defaults of a
/// function's attributes. ONNX 1.12's classes do not know it yet.
constexpr int kFunctionDefaultsField = 11;

/// The body of a standard operator, or null if Einc does not expand it.
const onnx::FunctionProto *findStandardFunction(StringRef name);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_ONNX_STANDARDFUNCTIONS_H
