//===- DiskCache.h - Replies of the compiler, on disk -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_REQUESTS_DISKCACHE_H
#define EINC_LIB_RUNTIME_REQUESTS_DISKCACHE_H

#include "Support/Descriptor.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace mlir::ein {

/// A hash of 128 bits, as hexadecimal digits.
std::string digest(std::string_view bytes);

/// Keeps entries in a folder, up to a size. Any number of processes may share
/// one. A folder that is damaged, vanishes or cannot be written costs only
/// time.
///
/// The entries are machine code, so a folder or file that another user owns or
/// may write is treated as missing.
class DiskCache {
public:
  /// `einc` in `XDG_CACHE_HOME` or `~/.cache`. Empty if there is neither.
  static std::string getDefaultFolder();

  explicit DiskCache(std::string folder, int64_t maxBytes = 512 << 20)
      : folder(std::move(folder)), maxBytes(maxBytes) {}

  /// A key must be a file name.
  std::optional<std::string> read(const std::string &key) const;
  /// Maps an entry whose contents have the size `bytes`. Gives null if there is
  /// none, or if it is damaged.
  std::shared_ptr<const char> map(const std::string &key, size_t bytes) const;
  void write(const std::string &key, std::string_view contents) const;

private:
  /// Opens an entry, and gives the bytes of its contents.
  Descriptor open(const std::string &key, size_t &bytes) const;
  /// Removes the entries that were used longest ago, until the rest fit.
  void prune() const;

  std::string folder;
  int64_t maxBytes;
};

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_REQUESTS_DISKCACHE_H
