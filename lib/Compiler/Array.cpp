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
  // Small pages fall on a cache's sets unevenly, and overflow the TLB.
  constexpr uint64_t kHugePage = 2 << 20, kMaxSmall = 128 << 10;
  uint64_t size = std::max<int64_t>(bytes, 1);
  llvm::Align alignment(size > kMaxSmall ? kHugePage : 1);
  size = llvm::alignTo(size, alignment);
  using llvm::sys::Memory;
  std::error_code code;
  ein::Memory memory;
  memory.block = std::make_unique<llvm::sys::OwningMemoryBlock>(
      Memory::allocateMappedMemory(size + alignment.value() - 1, nullptr,
                                   Memory::MF_READ | Memory::MF_WRITE, code));
  if (code)
    return llvm::createStringError(std::errc::not_enough_memory,
                                   "cannot allocate %lld bytes",
                                   static_cast<long long>(bytes));
  memory.start = static_cast<char *>(memory.block->base()) +
                 llvm::offsetToAlignedAddr(memory.block->base(), alignment);
  if (size > kMaxSmall)
    madvise(memory.start, size, MADV_HUGEPAGE);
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
