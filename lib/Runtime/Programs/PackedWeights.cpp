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
// A prepared tensor is known by its program, the compiler, and the digests of
// its arguments. Its note is that of its largest stored argument.
//
//===----------------------------------------------------------------------===//

#include "Programs/PackedWeights.h"
#include "Machine/CacheLine.h"
#include "Platform/DiskCache.h"
#include "Platform/Files.h"
#include "Platform/Lock.h"
#include "Requests/Process.h"
#include "Runtime/Pool.h"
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

/// The note of an entry that comes from no file, and so is never obsolete.
constexpr std::string_view kNoFile = "constants";

/// Packs a weight from its own data, from its file or, unless that is null,
/// from `tensor`.
static Result<Bytes> pack(const Weight &weight, const TensorFiles *files,
                          const char *tensor = nullptr) {
  size_t bytes = weight.packing.getBytes();
  std::shared_ptr<char> memory(
      static_cast<char *>(std::aligned_alloc(
          kLineBytes, (bytes / kLineBytes + 1) * kLineBytes)),
      std::free);
  if (!memory)
    return Error{ErrorKind::OutOfMemory, "cannot allocate " +
                                             std::to_string(bytes) +
                                             " bytes for weights"};
  if (tensor)
    weight.packing.apply(tensor, memory.get());
  else if (weight.tensor.empty())
    std::memcpy(memory.get(), weight.bytes.data(), bytes);
  else if (MaybeError error =
               files->read(weight.tensor, weight.packing, memory.get()))
    return *error;
  return Bytes(memory);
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
/// Brings the stored and prepared tensors of one program into memory, through
/// the cache.
class WeightLoader {
public:
  WeightLoader(ArrayRef<PreparedTensor> prepared, const TensorFiles *files);

  bool isPrepared(const Weight &weight) const {
    return preparedIdentities.count(weight.tensor);
  }
  /// The weight if it has been packed before, or else null.
  Bytes find(const Weight &weight);
  /// Takes the bytes of the tensor if that is a prepared one. This may evict
  /// any entry that `find` has not been asked for. Threads may call it at once.
  Result<Bytes> packAndStore(const Weight &weight,
                             const char *tensor = nullptr);

private:
  struct TensorIdentity {
    std::string digest;
    /// The tensor in a file whose fate the cache's entries share, or null.
    const StoredTensor *origin = nullptr;
  };

  bool isWorthMapping(const Weight &weight) const {
    // Reading fewer bytes than this takes no longer than mapping a file.
    constexpr int64_t kMinMappedBytes = 64 << 10;
    // The cache of code already has a weight that holds its own data.
    return isPrepared(weight) || (!weight.tensor.empty() &&
                                  weight.packing.getBytes() >= kMinMappedBytes);
  }
  TensorIdentity identify(const Weight &weight) const;
  std::string getKey(const Weight &weight) const;
  std::string describeOrigin(const Weight &weight) const;
  bool isObsolete(const std::string &origin) const;

  std::map<std::string, TensorIdentity> preparedIdentities;
  const TensorFiles *files;
  DiskCache cache = getCache();
  std::set<std::string> keys;
  /// This is made for the first weight that has to be stored.
  std::optional<DiskCache::Inventory> inventory;
  std::mutex inventoryMutex;
};
} // namespace

WeightLoader::WeightLoader(ArrayRef<PreparedTensor> prepared,
                           const TensorFiles *files)
    : files(files) {
  std::string compiler = prepared.empty() ? "" : CompilerProcess::describe();
  for (const PreparedTensor &tensor : prepared) {
    std::string inputs = compiler + " " + tensor.programDigest;
    const StoredTensor *largest = nullptr;
    for (const Weight &argument : tensor.arguments) {
      auto [contents, origin] = identify(argument);
      inputs += contents;
      if (origin && (!largest || origin->bytes > largest->bytes))
        largest = origin;
    }
    preparedIdentities[tensor.name] = {digest(inputs), largest};
  }
}

WeightLoader::TensorIdentity
WeightLoader::identify(const Weight &weight) const {
  if (weight.tensor.empty())
    return {digest(weight.bytes)};
  if (isPrepared(weight))
    return preparedIdentities.at(weight.tensor);
  const StoredTensor &tensor = files->get(weight.tensor);
  return {tensor.digest, &tensor};
}

std::string WeightLoader::getKey(const Weight &weight) const {
  std::string key = identify(weight).digest;
  for (int64_t number : weight.packing.numbers)
    key += " " + std::to_string(number);
  return digest(key);
}

std::string WeightLoader::describeOrigin(const Weight &weight) const {
  const StoredTensor *stored = identify(weight).origin;
  if (!stored)
    return std::string(kNoFile);
  const StoredTensor &tensor = *stored;
  std::ostringstream origin;
  origin << std::quoted(tensor.path) << std::quoted(files->getStamp(tensor))
         << std::quoted(std::to_string(tensor.offset)) << tensor.digest;
  return origin.str();
}

bool WeightLoader::isObsolete(const std::string &origin) const {
  if (origin == kNoFile)
    return false;
  std::string path, stamp, offset, contents;
  if (!(std::istringstream(origin) >> std::quoted(path) >> std::quoted(stamp) >>
        std::quoted(offset) >> contents) ||
      stamp.empty() || getFileStamp(path) != stamp)
    return true;
  // A write through a mapping may keep the stamp, but shows in our digests.
  return files && llvm::any_of(files->getTensors(), [&](const auto &entry) {
           const StoredTensor &tensor = entry.second;
           return tensor.path == path && files->getStamp(tensor) == stamp &&
                  std::to_string(tensor.offset) == offset &&
                  tensor.digest != contents;
         });
}

Bytes WeightLoader::find(const Weight &weight) {
  std::string key = getKey(weight);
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
  std::string origin = describeOrigin(weight);
  if (std::optional<std::string> note = cache.readNote(key);
      note && *note != origin && isObsolete(*note) && !isObsolete(origin)) {
    cache.store(key, std::string_view(bytes.get(), size), origin);
    if (Bytes renewed = cache.map(key, size))
      bytes = renewed;
  }
  return shareWeight(key, bytes);
}

Result<Bytes> WeightLoader::packAndStore(const Weight &weight,
                                         const char *tensor) {
  std::string key = getKey(weight);
  // An earlier weight of the program may have had the same bytes.
  if (Bytes shared = findLoadedWeight(key))
    return shared;
  Result<Bytes> packed = pack(weight, files, tensor);
  if (!packed)
    return packed;
  std::string origin = describeOrigin(weight);
  if (!isWorthMapping(weight) || isObsolete(origin))
    return shareWeight(key, *packed);

  std::unique_lock lock(inventoryMutex);
  if (!inventory)
    inventory = cache.takeInventory(
        keys, [&](const std::string &note) { return isObsolete(note); });
  int64_t bytes = weight.packing.getBytes();
  bool fits = inventory->makeRoom(bytes);
  lock.unlock();
  if (fits)
    cache.store(key, std::string_view(packed->get(), bytes), origin);
  Bytes mapped = cache.map(key, bytes);
  return shareWeight(key, mapped ? mapped : *packed);
}

/// Packs weights that are not prepared, on several threads if they are large
/// in all. `loaded` must have an entry for each.
static MaybeError packAll(WeightLoader &loader,
                          ArrayRef<const Weight *> weights,
                          PackedWeights &loaded) {
  // So many bytes take about 10 ms, which repays a thread.
  constexpr int64_t kBytesPerThread = 8 << 20;
  // A thread holds a tensor twice, so larger ones are packed one at a time.
  constexpr int64_t kMaxSharedBytes = 32 << 20;
  // More threads would only wait for the file system.
  constexpr int64_t kMaxThreads = 4;
  std::vector<MaybeError> errors(weights.size());
  auto packOne = [&](size_t index) {
    const Weight &weight = *weights[index];
    try {
      if (Result<Bytes> bytes = loader.packAndStore(weight))
        loaded.at(weight.symbol) = std::move(*bytes);
      else
        errors[index] = bytes.getError();
    } catch (const std::bad_alloc &) {
      errors[index] = Error{ErrorKind::OutOfMemory, "out of memory"};
    }
  };
  std::vector<size_t> shared;
  int64_t sharedBytes = 0;
  for (auto [index, weight] : llvm::enumerate(weights)) {
    if (int64_t bytes = weight->packing.getBytes(); bytes > kMaxSharedBytes) {
      packOne(index);
    } else {
      shared.push_back(index);
      sharedBytes += bytes;
    }
  }
  auto packPart = [&](int64_t part) { packOne(shared[part]); };
  eincRunParts(
      [](void *data, int64_t part, unsigned) {
        (*static_cast<decltype(packPart) *>(data))(part);
      },
      &packPart, llvm::size(shared),
      std::min<int64_t>({sharedBytes / kBytesPerThread, kMaxThreads,
                         eincGetDefaultThreads()}));
  auto first = llvm::find_if(errors, [](auto &error) { return !!error; });
  return first == errors.end() ? std::nullopt : *first;
}

Result<PackedWeights> ein::loadWeights(const std::vector<Weight> &weights,
                                       ArrayRef<PreparedTensor> prepared,
                                       const TensorFiles *files,
                                       RunPreparation prepare) {
  PackedWeights loaded;
  WeightLoader loader(prepared, files);
  for (const Weight &weight : weights)
    if (!weight.tensor.empty())
      loaded[weight.symbol] = loader.find(weight);
  auto load = [&](const Weight &weight, const char *tensor) -> MaybeError {
    Result<Bytes> bytes = loader.packAndStore(weight, tensor);
    if (!bytes)
      return bytes.getError();
    loaded[weight.symbol] = std::move(*bytes);
    return std::nullopt;
  };
  std::vector<const Weight *> unpacked, unprepared;
  for (const Weight &weight : weights)
    if (!loaded[weight.symbol])
      (loader.isPrepared(weight) ? unprepared : unpacked).push_back(&weight);
  if (MaybeError error = packAll(loader, unpacked, loaded))
    return *error;
  if (MaybeError error =
          prepareWeights(unprepared, prepared, files, prepare, load))
    return *error;
  return loaded;
}
