//===- Memory.cpp - Memory straight from the system -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Platform/Memory.h"
#include "Platform/ControlGroup.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <sys/mman.h>
#include <sys/sysinfo.h>

using namespace mlir::ein;

int64_t mlir::ein::getMemoryCapacity() {
  struct sysinfo machine = {};
  sysinfo(&machine);
  auto bytes = static_cast<int64_t>((machine.totalram + machine.totalswap) *
                                    machine.mem_unit);
  return std::min(bytes, eincReadMemoryLimit(""));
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
    madvise(memory.start, size, MADV_HUGEPAGE);
  return memory;
}
