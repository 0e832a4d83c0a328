//===- DiskCache.cpp - Replies of the compiler, on disk -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An entry's file holds its contents, its note, its key, a digest of the
// contents, and the bytes of the note as a number. It is read-only, since a
// process that has mapped it would not survive a write in place.
//
//===----------------------------------------------------------------------===//

#include "Platform/DiskCache.h"
#include "Support/Ranges.h"

#include <atomic>
#include <fcntl.h>
#include <filesystem>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::ein;

namespace fs = std::filesystem;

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

/// Calls `pread` or `pwrite` until it has moved all bytes.
template <typename Function, typename Byte>
static bool moveAll(Function move, const Descriptor &file, Byte *bytes,
                    size_t size, off_t offset) {
  for (ssize_t done = 0; size > 0; bytes += done, size -= done, offset += done)
    if ((done = move(*file, bytes, size, offset)) <= 0)
      return false;
  return true;
}

bool DiskCache::Entry::isIntact(std::string_view contents) const {
  futimens(*file, nullptr);
  return ein::digest(contents) == digest;
}

std::optional<DiskCache::Entry> DiskCache::open(const std::string &key) const {
  struct stat status;
  Descriptor directory = openTrusted(AT_FDCWD, folder, O_DIRECTORY, status);
  Descriptor file = openTrusted(*directory, key, O_RDONLY, status);
  uint16_t noteBytes = 0;
  if (!file || status.st_size > maxBytes ||
      !moveAll(pread, file, reinterpret_cast<char *>(&noteBytes),
               sizeof(noteBytes), status.st_size - off_t(sizeof(noteBytes))))
    return std::nullopt;
  std::string trailer(noteBytes + key.size() + digest("").size(), '\0');
  int64_t bytes = status.st_size - off_t(sizeof(noteBytes) + trailer.size());
  if (!moveAll(pread, file, trailer.data(), trailer.size(), bytes) ||
      trailer.compare(noteBytes, key.size(), key) != 0)
    return std::nullopt;
  return Entry{std::move(file), bytes, trailer.substr(noteBytes + key.size()),
               trailer.substr(0, noteBytes)};
}

std::optional<std::string> DiskCache::read(const std::string &key) const {
  std::optional<Entry> entry = open(key);
  if (!entry)
    return std::nullopt;
  std::string contents(entry->bytes, '\0');
  if (!moveAll(pread, entry->file, contents.data(), contents.size(), 0) ||
      !entry->isIntact(contents))
    return std::nullopt;
  return contents;
}

std::optional<std::string> DiskCache::readNote(const std::string &key) const {
  std::optional<Entry> entry = open(key);
  return entry ? std::optional(entry->note) : std::nullopt;
}

std::shared_ptr<const char> DiskCache::map(const std::string &key,
                                           size_t bytes) const {
  std::optional<Entry> entry = open(key);
  void *address =
      entry && entry->bytes == static_cast<int64_t>(bytes)
          ? mmap(nullptr, bytes, PROT_READ, MAP_SHARED, *entry->file, 0)
          : MAP_FAILED;
  if (address == MAP_FAILED)
    return nullptr;
  madvise(address, bytes, MADV_HUGEPAGE);
  std::shared_ptr<char> contents(
      static_cast<char *>(address),
      [bytes](char *start) { munmap(start, bytes); });
  if (!entry->isIntact({contents.get(), bytes}))
    return nullptr;
  // Most of an embedding table is never read again, and need not count as our
  // memory.
  madvise(address, bytes, MADV_DONTNEED);
  return contents;
}

int64_t DiskCache::prepareFolder() const {
  std::error_code error;
  fs::create_directories(fs::path(folder).parent_path(), error);
  mkdir(folder.c_str(), S_IRWXU);
  fs::space_info space = fs::space(folder, error);
  return error ? 0 : std::min<uintmax_t>(space.available, INT64_MAX / 2);
}

void DiskCache::store(const std::string &key, std::string_view contents,
                      const std::string &note) const {
  // Other processes may have filled the disk since the last inventory.
  if (folder.empty() || note.size() > UINT16_MAX ||
      prepareFolder() / 2 < llvm::size(contents))
    return;
  struct stat status;
  Descriptor directory = openTrusted(AT_FDCWD, folder, O_DIRECTORY, status);

  // An entry appears whole or not at all. What a process leaves half written
  // has another name, and is evicted in its turn.
  auto noteBytes = static_cast<uint16_t>(note.size());
  std::string temporary = key + "-" + std::to_string(gettid()),
              trailer = note + key + digest(contents);
  trailer.append(reinterpret_cast<char *>(&noteBytes), sizeof(noteBytes));
  Descriptor file(openat(*directory, temporary.c_str(),
                         O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR));
  if (!file)
    return;
  if (!moveAll(pwrite, file, contents.data(), contents.size(), 0) ||
      !moveAll(pwrite, file, trailer.data(), trailer.size(),
               llvm::size(contents)) ||
      renameat(*directory, temporary.c_str(), *directory, key.c_str()) != 0)
    unlinkat(*directory, temporary.c_str(), 0);
}

void DiskCache::write(const std::string &key, std::string_view contents) const {
  if (llvm::size(contents) > maxBytes / 2)
    return;
  store(key, contents, /*note=*/"");
  // An inventory of a full folder takes as long as a compilation. So a process
  // takes one after its first entry, and then whenever it has added a 64th of
  // the limit.
  static std::atomic<int64_t> added = 0, lastLimit = 0;
  if ((added += llvm::size(contents)) >
      std::min(maxBytes, lastLimit.load()) / 64) {
    Inventory inventory = takeInventory();
    added = 0;
    lastLimit = inventory.limit;
    inventory.makeRoom(0);
  }
}

DiskCache::Inventory DiskCache::takeInventory(
    const std::set<std::string> &kept,
    llvm::function_ref<bool(const std::string &)> isObsolete) const {
  // The unit of `st_blocks`, in bytes.
  constexpr int64_t kBlockBytes = 512;
  // No process takes this many seconds to write an entry.
  constexpr time_t kMaxWritingSeconds = 600;
  Inventory inventory;
  if (folder.empty() || maxBytes == 0)
    return inventory;
  prepareFolder();
  if (struct stat status; !openTrusted(AT_FDCWD, folder, O_DIRECTORY, status))
    return inventory;
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error))
    paths.push_back(entry->path());

  std::vector<std::tuple<time_t, long, std::string, int64_t>> byLastUse;
  for (const fs::path &path : paths) {
    struct stat status;
    if (lstat(path.c_str(), &status) != 0 || S_ISDIR(status.st_mode))
      continue;
    std::string key = path.filename();
    bool mayGo = !kept.count(key),
         isBeingWritten = llvm::is_contained(key, '-') &&
                          time(nullptr) - status.st_mtime < kMaxWritingSeconds;
    if (mayGo && isObsolete && !isBeingWritten) {
      std::optional<Entry> entry = open(key);
      if ((!entry || isObsolete(entry->note)) && unlink(path.c_str()) == 0)
        continue;
    }
    int64_t bytes =
        std::max<int64_t>(status.st_blocks * kBlockBytes, status.st_size);
    inventory.total += bytes;
    if (mayGo)
      byLastUse.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                             path, bytes);
  }
  llvm::sort(byLastUse, std::greater());
  for (const auto &[seconds, nanoseconds, path, bytes] : byLastUse)
    inventory.evictable.emplace_back(path, bytes);
  inventory.limit = std::min(maxBytes, (inventory.total + prepareFolder()) / 2);
  return inventory;
}

bool DiskCache::Inventory::makeRoom(int64_t bytes) {
  // Nothing is evicted in vain for an entry that is too large on its own.
  int64_t wanted = bytes <= limit ? bytes : 0;
  for (; total + wanted > limit && !evictable.empty(); evictable.pop_back())
    if (unlink(evictable.back().first.c_str()) == 0)
      total -= evictable.back().second;
  if (total + bytes > limit)
    return false;
  total += bytes;
  return true;
}
