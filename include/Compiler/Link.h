//===- Link.h - From an object file to an image -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_COMPILER_LINK_H
#define EINC_COMPILER_LINK_H

#include "Compiler/Program.h"

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"

namespace mlir::ein {

/// Links an object file, so that the runtime can load it without LLVM and
/// without a linker. `symbol` names the entry point.
llvm::Expected<Image> linkImage(StringRef object, StringRef symbol);
/// Links a program that imports its threads, with its kernels.
llvm::Expected<Image> linkProgram(Artifact artifact, StringRef symbol);

} // namespace mlir::ein

#endif // EINC_COMPILER_LINK_H
