//===- Array.h - A tensor in memory -----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_COMPILER_ARRAY_H
#define EINC_COMPILER_ARRAY_H

#include "Compiler/Signature.h"

#include "llvm/Support/Memory.h"

#include <memory>

namespace mlir::ein {

/// Aligned memory, on huge pages if it is large.
class Memory {
public:
  static llvm::Expected<Memory> allocate(int64_t bytes);

  char *data() const { return start; }
  int64_t size() const { return bytes; }

private:
  /// Assigning to a block would leak its pages.
  std::unique_ptr<llvm::sys::OwningMemoryBlock> block;
  char *start = nullptr;
  int64_t bytes = 0;
};

/// A row-major tensor that owns its elements.
struct Array {
  TensorSpec type;
  Memory memory;

  /// The elements are not initialized.
  static llvm::Expected<Array> allocate(TensorSpec type);
};

} // namespace mlir::ein

#endif // EINC_COMPILER_ARRAY_H
