//===- Array.cpp - Tensors that own their elements ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Array.h"

using namespace mlir::ein;

llvm::Expected<Array> Array::allocate(TensorSpec type) {
  Result<int64_t> bytes = countBytes(type);
  Result<Memory> memory = bytes ? Memory::allocate(*bytes) : bytes.getError();
  if (!memory)
    return llvm::createStringError(memory.getError().message);
  return Array{std::move(type), std::move(*memory)};
}
