//===- Memory.cpp - Memory straight from the system -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Platform/Memory.h"
#include "Platform/ControlGroup.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cstring>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

using namespace mlir::ein;

int64_t mlir::ein::getMemoryCapacity() {
  struct sysinfo machine = {};
  sysinfo(&machine);
  auto bytes = static_cast<int64_t>((machine.totalram + machine.totalswap) *
                                    machine.mem_unit);
  return std::min(bytes, eincReadMemoryLimit(""));
}

int64_t mlir::ein::getPageBytes() { return getpagesize(); }

void mlir::ein::adviseHugePages(char *start, size_t bytes) {
  size_t skipped = -reinterpret_cast<uintptr_t>(start) % getpagesize();
  if (bytes > skipped)
    madvise(start + skipped, bytes - skipped, MADV_HUGEPAGE);
}

void Memory::Unmap::operator()(void *address) const { munmap(address, bytes); }

Result<Memory> Memory::allocate(int64_t bytes) {
  // Small pages map unevenly to a cache's sets, and overflow the TLB. Beyond
  // `kMaxSmallBytes`, that costs more than clearing a huge page.
  constexpr uint64_t kHugePageBytes = 2 << 20, kMaxSmallBytes = 128 << 10;
  uint64_t size = std::max<int64_t>(bytes, 1);
  uint64_t alignment = size > kMaxSmallBytes ? kHugePageBytes : 1;
  size = llvm::alignTo(size, alignment);
  size_t mapped = size + alignment - 1;
  void *address = mmap(nullptr, mapped, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address == MAP_FAILED)
    return Error{ErrorKind::OutOfMemory,
                 "cannot allocate " + std::to_string(bytes) + " bytes"};
  Memory memory;
  memory.mapping = {address, {mapped}};
  memory.start = static_cast<char *>(address) +
                 -reinterpret_cast<uintptr_t>(address) % alignment;
  memory.bytes = bytes;
  if (size > kMaxSmallBytes)
    adviseHugePages(memory.start, size);
  return memory;
}

MaybeError Memory::makeExecutable(size_t codeBytes) {
  __builtin___clear_cache(start, start + codeBytes);
  if (mprotect(start, codeBytes, PROT_READ | PROT_EXEC) == 0)
    return std::nullopt;
  return Error{ErrorKind::CompilerFailed,
               std::string("cannot make code executable: ") +
                   std::strerror(errno)};
}
