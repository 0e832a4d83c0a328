//===- ObjectFile.h - Machine code from the LLVM dialect --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_COMPILER_OBJECTFILE_H
#define EINC_LIB_COMPILER_OBJECTFILE_H

#include "Codegen/Target.h"
#include "Compiler/Program.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::ein {

FailureOr<std::string> emitObjectFile(ModuleOp module, const Target &target,
                                      Threads threads);

} // namespace mlir::ein

#endif // EINC_LIB_COMPILER_OBJECTFILE_H
