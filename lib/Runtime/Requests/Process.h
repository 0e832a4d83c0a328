//===- Process.h - The compiler as a child process --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// LLVM aborts when memory runs out, needs a deep stack, cannot be interrupted,
// and is not safe across `fork` or at exit. A child process solves all four,
// keeps LLVM's symbols out of the host, and gives its memory back.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_REQUESTS_PROCESS_H
#define EINC_LIB_RUNTIME_REQUESTS_PROCESS_H

#include "Requests/Deadline.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace mlir::ein {

/// The child is started by the first request, and ends with this object or with
/// the thread that started it.
class CompilerProcess {
public:
  /// A child in the background runs only on cores that are otherwise idle.
  explicit CompilerProcess(bool isInBackground)
      : isInBackground(isInBackground) {}

  /// Text that differs between builds of the compiler, and between CPUs.
  static std::string describe();

  /// Sends a request and waits for the reply, unless `isAbandoned` comes to
  /// hold or the child takes more than `allowedSeconds`. Those are errors of
  /// the kinds `Interrupted` and `TimedOut`.
  Result<std::string> ask(std::string_view request, double allowedSeconds,
                          llvm::function_ref<bool()> isAbandoned);

  void stop() { child.stop(); }

private:
  /// Waits until a transfer on the socket would not block.
  MaybeError awaitSocket(SocketUse use, Deadline &deadline,
                         llvm::function_ref<bool()> isAbandoned);

  bool isInBackground;
  ChildProcess child;
};

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_REQUESTS_PROCESS_H
