//===- Descriptor.cpp - An open file or socket ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Platform/Descriptor.h"

#include <atomic>
#include <csignal>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace mlir::ein;

Descriptor::Descriptor(int number) : number(number) {
  if (number < 0)
    return;
  // The mark is the signal for asynchronous input. Linux keeps one for each
  // opening of a file, 0 at first, and never sends it without `O_ASYNC`.
  // An inherited opening keeps its mark, by which the parent still knows it.
  static std::atomic<unsigned> count = 0;
  if (fcntl(number, F_GETSIG) == 0)
    fcntl(number, F_SETSIG, 1 + count++ % SIGRTMAX);
  identity = identify();
}

Descriptor::~Descriptor() {
  if (*this)
    close(number);
}

int Descriptor::operator*() const {
  return number >= 0 && identify() == identity ? number : -1;
}

Descriptor::Identity Descriptor::identify() const {
  struct stat status = {};
  fstat(number, &status);
  return {status.st_dev, status.st_ino, fcntl(number, F_GETSIG)};
}
