//===- Memory.h - Memory straight from the system ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_PLATFORM_MEMORY_H
#define EINC_PLATFORM_MEMORY_H

#include "Support/Error.h"

#include <memory>

namespace mlir::ein {

/// The bytes of the machine's memory and swap space, or any fewer that the
/// process's control groups allow.
int64_t getMemoryCapacity();

/// Zeroed pages, which are huge ones if they are many.
class Memory {
public:
  static Result<Memory> allocate(int64_t bytes);

  char *data() const { return start; }
  int64_t size() const { return bytes; }

private:
  struct Unmap {
    size_t bytes;
    void operator()(void *address) const;
  };

  std::unique_ptr<void, Unmap> mapping{nullptr, {0}};
  char *start = nullptr;
  int64_t bytes = 0;
};

} // namespace mlir::ein

#endif // EINC_PLATFORM_MEMORY_H
