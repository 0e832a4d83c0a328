//===- Descriptor.h - An open file or socket --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_SUPPORT_DESCRIPTOR_H
#define EINC_SUPPORT_DESCRIPTOR_H

#include <unistd.h>
#include <utility>

namespace mlir::ein {

/// Owns a file descriptor, or -1.
class Descriptor {
public:
  Descriptor() = default;
  explicit Descriptor(int number) : number(number) {}
  Descriptor(Descriptor &&other) : number(std::exchange(other.number, -1)) {}
  Descriptor &operator=(Descriptor other) {
    std::swap(number, other.number);
    return *this;
  }
  ~Descriptor() {
    if (*this)
      close(number);
  }

  explicit operator bool() const { return number >= 0; }
  int operator*() const { return number; }

private:
  int number = -1;
};

} // namespace mlir::ein

#endif // EINC_SUPPORT_DESCRIPTOR_H
