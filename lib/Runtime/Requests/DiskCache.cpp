//===- DiskCache.cpp - Replies of the compiler, on disk -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An entry is its contents, followed by its key and by a digest of the
// contents.
//
//===----------------------------------------------------------------------===//

#include "Requests/DiskCache.h"
#include "Support/Descriptor.h"

#include "Support/Ranges.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <atomic>
#include <fcntl.h>
#include <filesystem>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

using namespace mlir::ein;

namespace fs = std::filesystem;

std::string mlir::ein::digest(std::string_view bytes) {
  XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  char digits[2 * sizeof(hash) + 1];
  snprintf(digits, sizeof(digits), "%016lx%016lx", hash.high64, hash.low64);
  return digits;
}

std::string DiskCache::getDefaultFolder() {
  // The XDG specification has an empty or relative path ignored.
  for (auto [variable, below] : {std::pair("XDG_CACHE_HOME", "/einc"),
                                 std::pair("HOME", "/.cache/einc")})
    if (const char *path = std::getenv(variable); path && *path == '/')
      return std::string(path) + below;
  return "";
}

/// Opens a file or folder that only this user can have written.
static Descriptor openTrusted(int folder, const std::string &name, int flags,
                              struct stat &status) {
  Descriptor file(openat(folder, name.c_str(), flags | O_CLOEXEC | O_NONBLOCK));
  if (!file || fstat(*file, &status) != 0 || status.st_uid != geteuid() ||
      status.st_mode & (S_IWGRP | S_IWOTH))
    return {};
  return file;
}

/// Calls `read` or `write` until it has moved all bytes.
template <typename Function, typename Byte>
static bool moveAll(Function move, int file, Byte *bytes, size_t size) {
  for (ssize_t done = 0; size > 0; bytes += done, size -= done)
    if ((done = move(file, bytes, size)) <= 0)
      return false;
  return true;
}

static size_t getTrailerBytes(const std::string &key) {
  return key.size() + digest("").size();
}

/// Checks an entry against its trailer, and marks it as used.
static bool isIntact(const Descriptor &file, const std::string &key,
                     std::string_view entry) {
  size_t bytes = entry.size() - getTrailerBytes(key);
  futimens(*file, nullptr);
  return entry.substr(bytes) == key + digest(entry.substr(0, bytes));
}

Descriptor DiskCache::open(const std::string &key, size_t &bytes) const {
  struct stat status;
  Descriptor directory = openTrusted(AT_FDCWD, folder, O_DIRECTORY, status);
  Descriptor file = openTrusted(*directory, key, O_RDONLY, status);
  if (!file || status.st_size < static_cast<off_t>(getTrailerBytes(key)) ||
      status.st_size > maxBytes)
    return {};
  bytes = status.st_size - getTrailerBytes(key);
  return file;
}

std::optional<std::string> DiskCache::read(const std::string &key) const {
  size_t bytes = 0;
  Descriptor file = open(key, bytes);
  std::string entry(bytes + getTrailerBytes(key), '\0');
  if (!file || !moveAll(::read, *file, entry.data(), entry.size()) ||
      !isIntact(file, key, entry))
    return std::nullopt;
  entry.resize(bytes);
  return entry;
}

std::shared_ptr<const char> DiskCache::map(const std::string &key,
                                           size_t bytes) const {
  size_t found = 0, size = bytes + getTrailerBytes(key);
  Descriptor file = open(key, found);
  void *address = file && found == bytes
                      ? mmap(nullptr, size, PROT_READ, MAP_SHARED, *file, 0)
                      : MAP_FAILED;
  if (address == MAP_FAILED)
    return nullptr;
  madvise(address, size, MADV_HUGEPAGE);
  std::shared_ptr<char> entry(static_cast<char *>(address),
                              [size](char *start) { munmap(start, size); });
  if (!isIntact(file, key, {entry.get(), size}))
    return nullptr;
  // Most of an embedding table is never read again, and need not count as our
  // memory.
  madvise(address, size, MADV_DONTNEED);
  return entry;
}

void DiskCache::write(const std::string &key, std::string_view contents) const {
  if (folder.empty() || llvm::size(contents) > maxBytes / 2)
    return;
  std::error_code ignored;
  fs::create_directories(fs::path(folder).parent_path(), ignored);
  mkdir(folder.c_str(), S_IRWXU);
  // A cache must not be what fills the disk.
  if (fs::space(folder, ignored).available / 2 < contents.size())
    return;
  struct stat status;
  Descriptor directory = openTrusted(AT_FDCWD, folder, O_DIRECTORY, status);

  // An entry appears whole or not at all. What a process leaves half written
  // has another name, and is pruned in its turn.
  std::string temporary = key + "-" + std::to_string(gettid()),
              trailer = key + digest(contents);
  Descriptor file(openat(*directory, temporary.c_str(),
                         O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                         S_IRUSR | S_IWUSR));
  if (!file)
    return;
  if (!moveAll(::write, *file, contents.data(), contents.size()) ||
      !moveAll(::write, *file, trailer.data(), trailer.size()) ||
      renameat(*directory, temporary.c_str(), *directory, key.c_str()) != 0)
    unlinkat(*directory, temporary.c_str(), 0);

  // A scan of a full folder takes as long as a compilation. So a process scans
  // after its first entry, and then whenever it has added a 64th of the limit.
  // The caches of code and of weights count separately, by the log of their
  // limit.
  static std::atomic<int64_t> counts[64] = {};
  std::atomic<int64_t> &bytesUntilScan = counts[llvm::Log2_64(maxBytes | 1)];
  if ((bytesUntilScan -= llvm::size(contents)) < 0) {
    bytesUntilScan = maxBytes / 64;
    prune();
  }
}

void DiskCache::prune() const {
  // The unit of `st_blocks`, in bytes.
  constexpr int64_t kBlockBytes = 512;
  std::vector<std::tuple<time_t, long, int64_t, fs::path>> entries;
  int64_t total = 0;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    struct stat status;
    if (lstat(entry->path().c_str(), &status) != 0)
      continue;
    int64_t bytes =
        std::max<int64_t>(status.st_blocks * kBlockBytes, status.st_size);
    entries.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, bytes,
                         entry->path());
    total += bytes;
  }
  if (total <= maxBytes)
    return;
  llvm::sort(entries);
  for (const auto &[seconds, nanoseconds, bytes, path] : entries)
    if (total > maxBytes && unlink(path.c_str()) == 0)
      total -= bytes;
}
