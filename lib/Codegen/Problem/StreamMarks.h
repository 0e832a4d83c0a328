//===- StreamMarks.h - What a stream tells its chain ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_STREAMMARKS_H
#define EINC_LIB_CODEGEN_PROBLEM_STREAMMARKS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::ein::codegen {

/// A unit attribute on a `linalg` op. It says that the op's result outgrows its
/// sources, so that the op must form a chain with all that read the result.
constexpr llvm::StringLiteral kStreamedAttrName = "einrt.streamed";

/// A unit attribute on a reduction of such a result. It says that the reduction
/// runs over the rows, and so must be carried from one task to the next.
constexpr llvm::StringLiteral kCarriedAttrName = "einrt.carried";

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_STREAMMARKS_H
