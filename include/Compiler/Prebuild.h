//===- Prebuild.h - Compiling the prebuilt kernels --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_COMPILER_PREBUILD_H
#define EINC_COMPILER_PREBUILD_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"

namespace mlir::ein {

/// Returns an object file with every kernel of `Catalog/KernelCatalog.h` for
/// one CPU. Its only symbol is the table of their addresses.
llvm::Expected<std::string> compileKernelCatalog(StringRef cpu,
                                                 StringRef symbol);

} // namespace mlir::ein

#endif // EINC_COMPILER_PREBUILD_H
