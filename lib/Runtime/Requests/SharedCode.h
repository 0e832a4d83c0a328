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
  /// Null until there is one. It then never changes.
  const Executable *get() const { return code; }
  /// Needs the runtime's lock.
  void adopt(std::shared_ptr<const Executable> compiled);
  /// `describe` gives the request, if it has to be submitted.
  Result<const Executable *> wait(llvm::function_ref<Request()> describe,
                                  Interrupt interrupt);

private:
  std::atomic<const Executable *> code = nullptr;
  std::shared_ptr<const Executable> owner;
  std::weak_ptr<Job> awaited;
};

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_REQUESTS_SHAREDCODE_H
