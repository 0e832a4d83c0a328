//===- Descriptor.h - An open file or socket --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_PLATFORM_DESCRIPTOR_H
#define EINC_PLATFORM_DESCRIPTOR_H

#include <cstdint>
#include <tuple>
#include <utility>

namespace mlir::ein {

/// Owns a file descriptor, or none.
///
/// The host may close a descriptor that it did not open, as a daemon does, and
/// then get the same number for a file of its own. From then on, this object
/// owns none. So ask it for the number at each use.
class Descriptor {
public:
  Descriptor() = default;
  /// Takes a descriptor that has just been opened, or -1.
  explicit Descriptor(int number);
  Descriptor(Descriptor &&other)
      : number(std::exchange(other.number, -1)), identity(other.identity) {}
  Descriptor &operator=(Descriptor other) {
    std::swap(number, other.number);
    std::swap(identity, other.identity);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return **this >= 0; }
  /// The number if it is still ours, or else -1.
  int operator*() const;

private:
  /// The file's device and inode, and a mark that tells our opening of that
  /// file from another.
  using Identity = std::tuple<uint64_t, uint64_t, int>;
  Identity identify() const;

  int number = -1;
  Identity identity;
};

} // namespace mlir::ein

#endif // EINC_PLATFORM_DESCRIPTOR_H
