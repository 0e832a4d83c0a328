//===- Socket.h - Whole messages over a socket ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_PLATFORM_SOCKET_H
#define EINC_PLATFORM_SOCKET_H

#include "Platform/Descriptor.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>
#include <string>

namespace mlir::ein {

/// These send and receive one message of any length. They return false, or
/// nothing, once the other side is gone. Unless `wait` is null, they call it
/// instead of blocking, and give up if it returns false.
bool sendMessage(const Descriptor &socket, std::string_view bytes,
                 llvm::function_ref<bool()> wait = nullptr);
std::optional<std::string>
receiveMessage(const Descriptor &socket,
               llvm::function_ref<bool()> wait = nullptr);

} // namespace mlir::ein

#endif // EINC_PLATFORM_SOCKET_H
