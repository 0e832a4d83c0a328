//===- DiskCache.h - Replies of the compiler, on disk -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_PLATFORM_DISKCACHE_H
#define EINC_PLATFORM_DISKCACHE_H

#include "Platform/Digest.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace mlir::ein {

/// Keeps entries in a folder, up to a size, and never more than it leaves free
/// on the disk. Any number of processes may share one. A folder that is
/// damaged, vanishes or cannot be written costs only time.
///
/// The entries are machine code, so a folder or file that another user owns or
/// may write is treated as missing.
class DiskCache {
public:
  /// Returns the folder `einc` in `XDG_CACHE_HOME` or else in `~/.cache`, or an
  /// empty string if there is neither.
  static std::string getDefaultFolder();

  explicit DiskCache(std::string folder, int64_t maxBytes = 512 << 20)
      : folder(std::move(folder)), maxBytes(maxBytes) {}

  /// A key must be a file name.
  std::optional<std::string> read(const std::string &key) const;
  /// Maps an entry whose contents have the size `bytes`. Gives null if there is
  /// none, or if it is damaged.
  std::shared_ptr<const char> map(const std::string &key, size_t bytes) const;
  /// The note with which an entry was stored.
  std::optional<std::string> readNote(const std::string &key) const;
  /// Adds an entry, and now and then evicts others to stay within the size.
  void write(const std::string &key, std::string_view contents) const;

  /// What the folder held at one time.
  struct Inventory {
    /// Evicts the least recently used entries until `bytes` more fit, and adds
    /// those bytes to `total`. Returns false if they cannot fit.
    bool makeRoom(int64_t bytes);

    /// The bytes that all entries may have, and those that they have.
    int64_t limit = 0, total = 0;
    /// The path and the bytes of each entry that may go, the oldest last.
    std::vector<std::pair<std::string, int64_t>> evictable;
  };
  /// Lists the entries. Those in `kept` are never evicted. Any other is removed
  /// at once if `isObsolete` is given and returns true for its note.
  Inventory takeInventory(
      const std::set<std::string> &kept = {},
      llvm::function_ref<bool(const std::string &)> isObsolete = nullptr) const;
  /// Adds an entry with a note, and evicts nothing.
  void store(const std::string &key, std::string_view contents,
             const std::string &note) const;

private:
  struct Entry {
    Descriptor file;
    /// The bytes of its contents.
    int64_t bytes;
    std::string digest, note;

    /// Checks the contents against the digest, and marks the entry as used.
    bool isIntact(std::string_view contents) const;
  };

  std::optional<Entry> open(const std::string &key) const;
  /// Creates the folder, and returns the free bytes of its disk.
  int64_t prepareFolder() const;

  std::string folder;
  int64_t maxBytes;
};

} // namespace mlir::ein

#endif // EINC_PLATFORM_DISKCACHE_H
