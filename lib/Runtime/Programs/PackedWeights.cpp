//===- PackedWeights.cpp - The weights that loaded code reads -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A packed copy's key is a digest of the tensor's bytes and of the packing, so
// it is never used for other contents. Its note in the cache says where those
// bytes lay, which serves only to remove the copy once they are gone.
//
//===----------------------------------------------------------------------===//

#include "Programs/PackedWeights.h"
#include "Machine/CacheLine.h"
#include "Platform/DiskCache.h"
#include "Platform/Files.h"
#include "Platform/Lock.h"
#include "Support/Ranges.h"

#include <algorithm>
#include <cstring>
#include <iomanip>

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

static std::string getWeightKey(const Weight &weight,
                                const TensorFiles &files) {
  std::string key = files.get(weight.tensor).digest;
  for (int64_t number : weight.packing.numbers)
    key += " " + std::to_string(number);
  return digest(key);
}

/// Needs the lock. The weights in this process, by their keys.
static std::map<std::string, std::weak_ptr<const char>> &getLoadedWeights() {
  static auto &loaded = *new std::map<std::string, std::weak_ptr<const char>>;
  return loaded;
}

static Bytes findLoadedWeight(const std::string &key) {
  auto lock = lockRuntime();
  auto found = getLoadedWeights().find(key);
  return found == getLoadedWeights().end() ? nullptr : found->second.lock();
}

static Bytes shareWeight(const std::string &key, Bytes bytes) {
  auto lock = lockRuntime();
  auto &loaded = getLoadedWeights();
  loaded[key] = bytes;
  // Expired entries are dropped whenever the table has doubled in size.
  if (static size_t limit = 0; loaded.size() > limit) {
    for (auto entry = loaded.begin(); entry != loaded.end();)
      entry = entry->second.expired() ? loaded.erase(entry) : std::next(entry);
    limit = 2 * loaded.size();
  }
  return bytes;
}

namespace {
/// Brings the stored tensors of one program into memory, through the cache.
class WeightLoader {
public:
  explicit WeightLoader(const TensorFiles *files) : files(files) {}

  /// The weight if it has been packed before, or else null.
  Bytes find(const Weight &weight);
  /// This may evict any entry that `find` has not been asked for.
  Result<Bytes> packAndStore(const Weight &weight);

private:
  static bool isWorthMapping(const Weight &weight) {
    // Reading fewer bytes than this takes no longer than mapping a file.
    constexpr int64_t kMinMappedBytes = 64 << 10;
    return weight.packing.getBytes() >= kMinMappedBytes;
  }
  std::string describeOrigin(const StoredTensor &tensor) const;
  bool isObsolete(const std::string &origin) const;

  const TensorFiles *files;
  DiskCache cache = getCache();
  std::set<std::string> keys;
  /// This is made for the first weight that has to be stored.
  std::optional<DiskCache::Inventory> inventory;
};
} // namespace

std::string WeightLoader::describeOrigin(const StoredTensor &tensor) const {
  std::ostringstream origin;
  origin << std::quoted(tensor.path) << std::quoted(files->getStamp(tensor))
         << std::quoted(std::to_string(tensor.offset)) << tensor.digest;
  return origin.str();
}

bool WeightLoader::isObsolete(const std::string &origin) const {
  std::string path, stamp, offset, contents;
  if (!(std::istringstream(origin) >> std::quoted(path) >> std::quoted(stamp) >>
        std::quoted(offset) >> contents) ||
      stamp.empty() || getFileStamp(path) != stamp)
    return true;
  // A write through a mapping may keep the stamp, but shows in our digests.
  return llvm::any_of(files->getTensors(), [&](const auto &entry) {
    const StoredTensor &tensor = entry.second;
    return tensor.path == path && files->getStamp(tensor) == stamp &&
           std::to_string(tensor.offset) == offset && tensor.digest != contents;
  });
}

Bytes WeightLoader::find(const Weight &weight) {
  std::string key = getWeightKey(weight, *files);
  keys.insert(key);
  Bytes bytes = findLoadedWeight(key);
  if (!isWorthMapping(weight))
    return bytes;
  int64_t size = weight.packing.getBytes();
  if (!bytes)
    bytes = cache.map(key, size);
  if (!bytes)
    return nullptr;

  // If the file has been touched or moved, the entry would count as obsolete.
  // Entries are never written in place, so it is stored anew.
  std::string origin = describeOrigin(files->get(weight.tensor));
  if (std::optional<std::string> note = cache.readNote(key);
      note && *note != origin && isObsolete(*note) && !isObsolete(origin)) {
    cache.store(key, std::string_view(bytes.get(), size), origin);
    if (Bytes renewed = cache.map(key, size))
      bytes = renewed;
  }
  return shareWeight(key, bytes);
}

Result<Bytes> WeightLoader::packAndStore(const Weight &weight) {
  std::string key = getWeightKey(weight, *files);
  // An earlier weight of the program may have had the same bytes.
  if (Bytes shared = findLoadedWeight(key))
    return shared;
  Result<Bytes> packed = pack(weight, files);
  if (!packed)
    return packed;
  std::string origin = describeOrigin(files->get(weight.tensor));
  if (!isWorthMapping(weight) || isObsolete(origin))
    return shareWeight(key, *packed);

  if (!inventory)
    inventory = cache.takeInventory(
        keys, [&](const std::string &note) { return isObsolete(note); });
  int64_t bytes = weight.packing.getBytes();
  if (inventory->makeRoom(bytes))
    cache.store(key, std::string_view(packed->get(), bytes), origin);
  Bytes mapped = cache.map(key, bytes);
  return shareWeight(key, mapped ? mapped : *packed);
}

Result<PackedWeights> ein::loadWeights(const std::vector<Weight> &weights,
                                       const TensorFiles *files) {
  PackedWeights loaded;
  WeightLoader loader(files);
  for (const Weight &weight : weights)
    if (!weight.tensor.empty())
      loaded[weight.symbol] = loader.find(weight);
  for (const Weight &weight : weights) {
    if (loaded[weight.symbol])
      continue;
    Result<Bytes> bytes = weight.tensor.empty() ? pack(weight, files)
                                                : loader.packAndStore(weight);
    if (!bytes)
      return bytes.getError();
    loaded[weight.symbol] = std::move(*bytes);
  }
  return loaded;
}
