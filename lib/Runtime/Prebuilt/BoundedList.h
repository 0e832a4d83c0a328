//===- BoundedList.h - A list that never allocates --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_PREBUILT_BOUNDEDLIST_H
#define EINC_LIB_RUNTIME_PREBUILT_BOUNDEDLIST_H

#include <array>
#include <cassert>
#include <cstddef>

namespace mlir::ein::prebuilt {

/// The most loops of one step. Each has at least two iterations, so a step with
/// more could never finish.
constexpr size_t kMaxLoops = 64;

/// A list with at most one plain entry for each loop. Planning makes hundreds
/// of them within microseconds, and worker threads must not fail to allocate.
template <typename T>
class BoundedList {
public:
  BoundedList() {}
  BoundedList(const BoundedList &other) { *this = other; }
  BoundedList &operator=(const BoundedList &other) {
    for (count = 0; count < other.count; ++count)
      entries[count] = other.entries[count];
    return *this;
  }

  T *begin() { return entries.data(); }
  T *end() { return begin() + count; }
  const T *begin() const { return entries.data(); }
  const T *end() const { return begin() + count; }
  size_t size() const { return count; }
  bool empty() const { return count == 0; }
  T &operator[](size_t index) { return entries[index]; }
  const T &operator[](size_t index) const { return entries[index]; }
  T &back() { return entries[count - 1]; }
  const T &back() const { return entries[count - 1]; }

  void clear() { count = 0; }
  void push_back(const T &entry) {
    assert(count < kMaxLoops && "too many loops");
    entries[count++] = entry;
  }
  /// Inserts an entry after all that are not greater, by some key.
  template <typename GetKey>
  void insertSorted(const T &entry, GetKey getKey) {
    push_back(entry);
    auto key = getKey(entry);
    for (size_t index = count - 1;
         index > 0 && key < getKey(entries[index - 1]); --index)
      std::swap(entries[index], entries[index - 1]);
  }
  /// Removes an entry, and returns it.
  T take(size_t index) {
    T entry = entries[index];
    for (--count; index < count; ++index)
      entries[index] = entries[index + 1];
    return entry;
  }

private:
  size_t count = 0;
  std::array<T, kMaxLoops> entries;
};

} // namespace mlir::ein::prebuilt

#endif // EINC_LIB_RUNTIME_PREBUILT_BOUNDEDLIST_H
