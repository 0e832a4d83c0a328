//===- Array.cpp - A tensor in memory -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Array.h"

#include "llvm/ADT/Twine.h"

#include <sys/mman.h>

using namespace mlir::ein;

llvm::Expected<Memory> Memory::allocate(int64_t bytes) {
  constexpr int64_t kCacheLine = 64, kHugePage = 2 << 20;
  bool isLarge = bytes >= kHugePage;
  void *pointer = nullptr;
  if (posix_memalign(&pointer, isLarge ? kHugePage : kCacheLine,
                     std::max(bytes, kCacheLine)) != 0)
    return llvm::createStringError(std::errc::not_enough_memory,
                                   "cannot allocate %lld bytes",
                                   static_cast<long long>(bytes));
  if (isLarge)
    madvise(pointer, bytes, MADV_HUGEPAGE);
  Memory memory;
  memory.pointer.reset(static_cast<char *>(pointer));
  memory.bytes = bytes;
  return memory;
}

llvm::Expected<Array> Array::allocate(TensorSpec type) {
  llvm::Expected<int64_t> bytes = countBytes(type);
  if (!bytes)
    return bytes.takeError();
  llvm::Expected<Memory> memory = Memory::allocate(*bytes);
  if (!memory)
    return memory.takeError();
  return Array{std::move(type), std::move(*memory)};
}
