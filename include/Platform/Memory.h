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

/// Returns the bytes of the machine's memory and swap space, or the limit of
/// the process's control groups if that is less.
int64_t getMemoryCapacity();

int64_t getPageBytes();

/// Asks the system to back the whole pages in a range with huge pages.
void adviseHugePages(char *start, size_t bytes);

/// Owns zeroed pages. A large allocation gets huge pages.
class Memory {
public:
  static Result<Memory> allocate(int64_t bytes);

  /// Makes the first `codeBytes` executable, and no longer writable.
  MaybeError makeExecutable(size_t codeBytes);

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
