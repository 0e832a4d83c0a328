//===- Digest.cpp - Hashes that stand for contents ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Platform/Digest.h"

#include "llvm/Support/Errno.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstring>
#include <memory>
#include <unistd.h>

using namespace mlir;
using namespace mlir::ein;

static std::string spellHash(XXH128_hash_t hash) {
  char digits[2 * sizeof(hash) + 1];
  snprintf(digits, sizeof(digits), "%016lx%016lx", hash.high64, hash.low64);
  return digits;
}

std::string ein::digest(std::string_view bytes) {
  return spellHash(XXH3_128bits(bytes.data(), bytes.size()));
}

Result<std::string> ein::digest(const Descriptor &file, int64_t offset,
                                int64_t bytes, ChunkVisitor visit) {
  // A chunk of this many bytes stays in the L2 cache until it is hashed.
  constexpr int64_t kChunkBytes = 256 << 10;
  if (bytes == kRestOfFile)
    bytes = INT64_MAX;
  // Linux copies three times as fast on some CPUs if both sides start at the
  // same place in a block of this many bytes, a cache line.
  constexpr int64_t kCopyAlignment = 64;
  std::unique_ptr<char[]> buffer(
      new char[std::min(bytes, kChunkBytes) + kCopyAlignment]);
  char *chunk =
      buffer.get() +
      (offset - reinterpret_cast<uintptr_t>(buffer.get())) % kCopyAlignment;
  XXH3_state_t state = {};
  XXH3_128bits_reset(&state);
  for (int64_t done = 0; done < bytes;) {
    ssize_t count = llvm::sys::RetryAfterSignal(
        -1, pread, *file, chunk, std::min(bytes - done, kChunkBytes),
        offset + done);
    if (count < 0)
      return invalid(std::strerror(errno));
    if (count == 0)
      break;
    XXH3_128bits_update(&state, chunk, count);
    if (visit)
      visit(done, std::string_view(chunk, count));
    done += count;
  }
  return spellHash(XXH3_128bits_digest(&state));
}
