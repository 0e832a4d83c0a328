//===- Array.h - Tensors that own their elements ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_COMPILER_ARRAY_H
#define EINC_COMPILER_ARRAY_H

#include "Platform/Memory.h"
#include "Protocol/Signature.h"

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"

namespace mlir::ein {

/// A row-major tensor that owns its elements.
struct Array {
  TensorSpec type;
  Memory memory;

  static llvm::Expected<Array> allocate(TensorSpec type);
};

} // namespace mlir::ein

#endif // EINC_COMPILER_ARRAY_H
