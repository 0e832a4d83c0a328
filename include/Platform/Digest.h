//===- Digest.h - Hashes that stand for contents ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_PLATFORM_DIGEST_H
#define EINC_PLATFORM_DIGEST_H

#include "Platform/Descriptor.h"
#include "Support/Error.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace mlir::ein {

/// A hash of 128 bits, as hexadecimal digits.
std::string digest(std::string_view bytes);

/// The length of a range that ends where its file does.
constexpr int64_t kRestOfFile = -1;

/// Gets the next bytes of a range, and their offset within that range.
using ChunkVisitor = llvm::function_ref<void(int64_t, std::string_view)>;

/// The digest of a range of a file, or of as much of it as the file has.
/// `visit`, unless it is null, sees the very bytes that are hashed.
Result<std::string> digest(const Descriptor &file, int64_t offset,
                           int64_t bytes, ChunkVisitor visit = nullptr);

} // namespace mlir::ein

#endif // EINC_PLATFORM_DIGEST_H
