//===- AffineText.h - Affine expressions that MLIR misreads -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_COMPILER_AFFINETEXT_H
#define EINC_COMPILER_AFFINETEXT_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::ein {

/// MLIR 22 simplifies `d + ((d floordiv s) * s - 1)` to `d mod s` as it parses,
/// so no pass can tell the two apart. This returns a located error for the
/// first such sum in the text of a program. Bytecode passes.
llvm::Error checkAffineText(llvm::MemoryBufferRef source);

} // namespace mlir::ein

#endif // EINC_COMPILER_AFFINETEXT_H
