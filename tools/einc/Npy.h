//===- Npy.h - NumPy's file format ------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_TOOLS_EINC_NPY_H
#define EINC_TOOLS_EINC_NPY_H

#include "Compiler/Array.h"

#include "llvm/Support/raw_ostream.h"

namespace mlir::ein {

/// Reads `size` bytes, or fewer at the end of the file, and gives their number.
using ByteSource =
    function_ref<llvm::Expected<size_t>(char *bytes, size_t size)>;

/// Reads versions 1 to 3, in either byte order and either axis order. A void
/// type of two bytes becomes `bf16`. `fileBytes`, if it is known, bounds what a
/// header may ask for.
llvm::Expected<Array> readNpy(ByteSource read,
                              std::optional<uint64_t> fileBytes);
llvm::Expected<Array> readNpyFile(StringRef path);

void writeNpy(raw_ostream &os, const Array &array);

} // namespace mlir::ein

#endif // EINC_TOOLS_EINC_NPY_H
