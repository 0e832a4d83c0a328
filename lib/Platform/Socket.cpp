//===- Socket.cpp - Whole messages over a socket --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Platform/Socket.h"

#include <cerrno>
#include <sys/socket.h>

using namespace mlir;
using namespace mlir::ein;

/// Calls `send` or `recv` until it has moved all bytes.
template <typename Function, typename Byte>
static bool transferAll(Function transfer, const Descriptor &socket,
                        Byte *bytes, size_t size,
                        llvm::function_ref<bool()> wait) {
  int flags = MSG_NOSIGNAL | (wait ? MSG_DONTWAIT : 0);
  while (size > 0) {
    ssize_t done = transfer(*socket, bytes, size, flags);
    if (done < 0 && (errno == EINTR || (errno == EAGAIN && wait && wait())))
      continue;
    if (done <= 0)
      return false;
    bytes += done;
    size -= done;
  }
  return true;
}

bool ein::sendMessage(const Descriptor &socket, std::string_view bytes,
                      llvm::function_ref<bool()> wait) {
  uint64_t size = bytes.size();
  return transferAll(&::send, socket, reinterpret_cast<char *>(&size),
                     sizeof(size), wait) &&
         transferAll(&::send, socket, bytes.data(), size, wait);
}

std::optional<std::string>
ein::receiveMessage(const Descriptor &socket, llvm::function_ref<bool()> wait) {
  uint64_t size = 0;
  if (!transferAll(&::recv, socket, reinterpret_cast<char *>(&size),
                   sizeof(size), wait))
    return std::nullopt;
  std::string bytes(size, '\0');
  if (!transferAll(&::recv, socket, bytes.data(), size, wait))
    return std::nullopt;
  return bytes;
}
