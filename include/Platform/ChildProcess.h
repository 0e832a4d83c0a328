//===- ChildProcess.h - A process that answers over a socket ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_PLATFORM_CHILDPROCESS_H
#define EINC_PLATFORM_CHILDPROCESS_H

#include "Platform/Descriptor.h"
#include "Support/Error.h"

namespace mlir::ein {

enum class SocketUse : uint8_t { Send, Receive };

/// Runs a program whose standard input is a socket to this process. The child
/// has none of our other files, and gets no Ctrl-C. It ends with this object.
class ChildProcess {
public:
  ChildProcess() = default;
  ChildProcess(const ChildProcess &) = delete;
  ChildProcess &operator=(const ChildProcess &) = delete;
  ~ChildProcess() { stop(); }

  /// Stops any earlier child, and starts another. One in the background runs
  /// only on cores that are otherwise idle.
  MaybeError start(const std::string &path, bool isInBackground);
  /// Ends the child, and says how it ended, as in "signal 9" or "status 1".
  std::string stop();

  /// Whether a child is waiting for a message. One that has died is not, and
  /// neither is one that has rights which this process has since given up.
  bool isReady() const;
  const Descriptor &getSocket() const { return socket; }

  /// Waits at most `milliseconds`, and returns whether the transfer would now
  /// succeed or fail without blocking.
  bool awaitSocket(SocketUse use, int milliseconds);

  /// Returns the seconds for which the child has run on any core.
  double readCpuSeconds() const;

private:
  Descriptor socket;
  /// The child's process ID, or 0 if there is none, and the ID of its user.
  int child = 0;
  unsigned user = 0;
};

// The child calls the functions below.

/// Makes this process end with the thread that started it, and be the first one
/// that is killed when the machine runs out of memory. Returns its socket.
Descriptor attachToParent();

/// Waits until the parent hangs up, and then ends this process at once,
/// whatever its other threads are doing. A parent that has given up root since
/// it started this process has no other way to end it.
[[noreturn]] void exitWhenParentHangsUp();

} // namespace mlir::ein

#endif // EINC_PLATFORM_CHILDPROCESS_H
