//===- PackedWeights.cpp - The weights that loaded code reads -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PackedWeights.h"
#include "Lock.h"
#include "Requests/DiskCache.h"

#include <algorithm>
#include <cstring>

using namespace mlir;
using namespace mlir::ein;

using Bytes = std::shared_ptr<const char>;

static DiskCache getCache() {
  // The default holds a few models of some billion parameters.
  constexpr int64_t kDefaultMebibytes = 32 << 10, kMaxMebibytes = int64_t(1)
                                                                  << 40;
  const char *given = std::getenv("EINC_WEIGHT_CACHE_MIB");
  int64_t mebibytes =
      given && *given ? std::clamp<int64_t>(std::strtoll(given, nullptr, 10), 0,
                                            kMaxMebibytes)
                      : kDefaultMebibytes;
  std::string folder = DiskCache::getDefaultFolder();
  return DiskCache(folder.empty() ? "" : folder + "/weights", mebibytes << 20);
}

static Result<Bytes> pack(const Weight &weight, const TensorFiles *files) {
  constexpr size_t kLineBytes = 64;
  size_t bytes = weight.packing.getBytes();
  std::shared_ptr<char> memory(
      static_cast<char *>(std::aligned_alloc(
          kLineBytes, (bytes / kLineBytes + 1) * kLineBytes)),
      std::free);
  if (!memory)
    return Error{ErrorKind::OutOfMemory, "cannot allocate " +
                                             std::to_string(bytes) +
                                             " bytes for weights"};
  if (weight.tensor.empty())
    std::memcpy(memory.get(), weight.bytes.data(), bytes);
  else if (MaybeError error =
               files->read(weight.tensor, weight.packing, memory.get()))
    return *error;
  return Bytes(memory);
}

static Result<Bytes> mapOrPack(const Weight &weight, const TensorFiles &files,
                               const std::string &key) {
  // Reading fewer bytes than this takes no longer than mapping a file.
  constexpr int64_t kMinMappedBytes = 64 << 10;
  size_t bytes = weight.packing.getBytes();
  if (bytes < kMinMappedBytes || !files.get(weight.tensor).stamp.isSettled)
    return pack(weight, &files);
  DiskCache cache = getCache();
  if (Bytes mapped = cache.map(key, bytes))
    return mapped;
  Result<Bytes> packed = pack(weight, &files);
  if (!packed)
    return packed;
  cache.write(key, {packed->get(), bytes});
  Bytes mapped = cache.map(key, bytes);
  return mapped ? mapped : *packed;
}

Result<Bytes> ein::loadWeight(const Weight &weight, const TensorFiles *files) {
  if (weight.tensor.empty())
    return pack(weight, files);
  const StoredTensor &tensor = files->get(weight.tensor);
  std::string key = tensor.stamp.str() + " " + std::to_string(tensor.offset);
  for (int64_t number : weight.packing.numbers)
    key += " " + std::to_string(number);
  // A file that was just written may change again and keep its stamp, so its
  // weights are shared only within one load of the model.
  key = digest(tensor.stamp.isSettled
                   ? key
                   : key + " in " + std::to_string(files->getNumber()));

  static auto &loaded = *new std::map<std::string, std::weak_ptr<const char>>;
  auto lock = lockRuntime();
  if (auto found = loaded.find(key); found != loaded.end())
    if (Bytes shared = found->second.lock())
      return shared;
  lock.unlock();
  Result<Bytes> bytes = mapOrPack(weight, *files, key);
  lock.lock();
  if (bytes)
    loaded[key] = *bytes;
  // Expired entries are dropped whenever the table has doubled in size.
  if (static size_t limit = 0; loaded.size() > limit) {
    for (auto entry = loaded.begin(); entry != loaded.end();)
      entry = entry->second.expired() ? loaded.erase(entry) : std::next(entry);
    limit = 2 * loaded.size();
  }
  return bytes;
}
