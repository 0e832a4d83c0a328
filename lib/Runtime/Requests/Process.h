//===- Process.h - The compiler as a child process --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// LLVM aborts when memory runs out, needs a deep stack, cannot be interrupted,
// and is not safe across `fork` or at exit. A child process answers all four,
// keeps LLVM's symbols out of the host, and gives its memory back.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_REQUESTS_PROCESS_H
#define EINC_LIB_RUNTIME_REQUESTS_PROCESS_H

#include "Support/Descriptor.h"
#include "Support/Error.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace mlir::ein {

/// The child is started by the first request, and ends with this object or with
/// the thread that started it.
class CompilerProcess {
public:
  /// A child in the background runs only on cores that are otherwise idle.
  explicit CompilerProcess(bool isInBackground)
      : isInBackground(isInBackground) {}
  ~CompilerProcess() { stop(); }

  /// Text that differs between builds of the compiler, and between CPUs.
  static std::string describe();

  /// Sends a request and waits for the reply, unless `isAbandoned` comes to
  /// hold.
  Result<std::string> ask(std::string_view request,
                          llvm::function_ref<bool()> isAbandoned);

  /// Ends the child, and returns its status as `waitpid` gives it.
  int stop();

private:
  MaybeError start();

  bool isInBackground;
  Descriptor socket;
  pid_t child = 0;
};

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_REQUESTS_PROCESS_H
