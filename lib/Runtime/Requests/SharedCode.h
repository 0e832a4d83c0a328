//===- SharedCode.h - Code that callers wait for ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_REQUESTS_SHAREDCODE_H
#define EINC_LIB_RUNTIME_REQUESTS_SHAREDCODE_H

#include "Requests/Jobs.h"

namespace mlir::ein {

/// An executable that is compiled once for all threads that want it. If they
/// all stop waiting, the compilation is abandoned.
class SharedCode {
public:
  /// Returns the executable, or null until there is one. It never changes
  /// afterwards.
  const Executable *get() const { return code; }
  /// Takes code that was compiled elsewhere. The caller must hold the runtime's
  /// lock.
  void adopt(std::shared_ptr<const Executable> compiled);
  /// Waits for the executable. If no thread has asked for it yet, this submits
  /// the request that `describe` returns.
  Result<const Executable *> wait(llvm::function_ref<Request()> describe,
                                  Interrupt interrupt);

private:
  std::atomic<const Executable *> code = nullptr;
  std::shared_ptr<const Executable> owner;
  std::weak_ptr<Job> awaited;
};

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_REQUESTS_SHAREDCODE_H
