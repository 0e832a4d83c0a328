//===- SeparateKernels.h - Kernels apart from their callers -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_DIALECT_EINRT_SEPARATEKERNELS_H
#define EINC_DIALECT_EINRT_SEPARATEKERNELS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::ein {

/// Marks a kernel's function that is alone in its module. Code in another
/// module launches it, under Einc's runtime.
constexpr llvm::StringLiteral kSeparateAttrName = "einrt.separate";

/// Marks the declaration of a kernel that is compiled only when it first has a
/// part to run. The symbol stands for a record of the runtime, from which
/// `eincFindKernel` gets the code.
constexpr llvm::StringLiteral kDeferredAttrName = "einrt.deferred";

} // namespace mlir::ein

#endif // EINC_DIALECT_EINRT_SEPARATEKERNELS_H
