//===- RecentCache.h - A map that forgets what goes unused ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_RECENTCACHE_H
#define EINC_LIB_RUNTIME_RECENTCACHE_H

#include "Platform/Lock.h"

#include <memory>
#include <string>
#include <unordered_map>

namespace mlir::ein {

/// Holds the values that were used lately, up to twice some weight. Values join
/// a young generation. When that is full it becomes the old one, whose values
/// are dropped at the next such turn unless they have been used again.
template <typename Value>
class RecentCache {
public:
  explicit RecentCache(size_t maxWeight) : maxWeight(maxWeight) {}

  /// Null if there is none.
  std::shared_ptr<Value> find(const std::string &key) {
    {
      auto lock = lockRuntime();
      if (auto found = young.find(key); found != young.end())
        return found->second.value;
    }
    return insert(key, nullptr, 0);
  }

  /// Returns the value that the key then has, which may be another thread's.
  std::shared_ptr<Value> insert(const std::string &key,
                                std::shared_ptr<Value> value, size_t weight) {
    // Values are destroyed after the lock is released.
    Generation dropped;
    auto lock = lockRuntime();
    Item entry{std::move(value), weight};
    if (auto found = old.find(key); found != old.end())
      entry = found->second;
    if (!entry.value)
      return nullptr;
    if (youngWeight > maxWeight) {
      dropped = std::exchange(old, std::exchange(young, {}));
      youngWeight = 0;
    }
    youngWeight += entry.weight;
    return young.try_emplace(key, entry).first->second.value;
  }

private:
  struct Item {
    std::shared_ptr<Value> value;
    size_t weight;
  };
  using Generation = std::unordered_map<std::string, Item>;

  Generation young, old;
  size_t maxWeight, youngWeight = 0;
};

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_RECENTCACHE_H
