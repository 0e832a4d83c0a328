//===- Process.cpp - The compiler as a child process ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Requests/Process.h"
#include "Platform/Libraries.h"
#include "Platform/Socket.h"
#include "Protocol/KernelCache.h"

using namespace mlir::ein;

/// The compiler lies beside the binary that holds the runtime. Its path is
/// found when that is loaded, since a relative one depends on the current
/// folder.
static const std::string &compilerPath =
    *new std::string(getPathBesideBinary("einc-compiler"));

std::string CompilerProcess::describe() {
  return describeCompiler(compilerPath);
}

MaybeError
CompilerProcess::awaitSocket(SocketUse use, Deadline &deadline,
                             llvm::function_ref<bool()> isAbandoned) {
  // An abandoned compilation wastes a core for at most this many milliseconds.
  constexpr int kPollMilliseconds = 100;
  while (!child.awaitSocket(use, kPollMilliseconds)) {
    if (isAbandoned())
      return Error{ErrorKind::Interrupted, "the compilation was abandoned"};
    if (MaybeError error = deadline.check(kPollMilliseconds / 1000.0))
      return error;
  }
  return std::nullopt;
}

Result<std::string>
CompilerProcess::ask(std::string_view request, double allowedSeconds,
                     llvm::function_ref<bool()> isAbandoned) {
  if (!child.isReady())
    if (MaybeError error = child.start(compilerPath, isInBackground))
      return Error{ErrorKind::CompilerFailed, "cannot start the compiler " +
                                                  compilerPath + ": " +
                                                  error->message};

  Deadline deadline(child, allowedSeconds);
  MaybeError interruption;
  auto waitTo = [&](SocketUse use) {
    return [&, use] {
      interruption = awaitSocket(use, deadline, isAbandoned);
      return !interruption;
    };
  };
  const Descriptor &socket = child.getSocket();
  if (sendMessage(socket, request, waitTo(SocketUse::Send)))
    if (auto reply = receiveMessage(socket, waitTo(SocketUse::Receive)))
      return std::move(*reply);

  bool hasHostClosedSocket = !socket;
  std::string ending = child.stop();
  if (interruption)
    return *interruption;
  if (hasHostClosedSocket)
    return ask(request, allowedSeconds, isAbandoned);
  return Error{ErrorKind::CompilerFailed,
               "the compiler ended with " + ending +
                   "; it may have run out of memory"};
}
