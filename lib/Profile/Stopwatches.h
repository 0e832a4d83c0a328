//===- Stopwatches.h - A program that times its kernels ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_PROFILE_STOPWATCHES_H
#define EINC_LIB_PROFILE_STOPWATCHES_H

#include "Compiler/Session.h"
#include "Profile/Profile.h"

#include <chrono>
#include <cmath>

namespace mlir::ein {

/// A program that is compiled into this process with a stopwatch around each
/// call of a kernel, and around each loop that holds no such call.
class Stopwatches {
public:
  /// Compiles a copy of the session's module, which has planned kernels.
  llvm::Error compile(Session &session);
  /// Calls the program at least once, and until so many seconds have passed.
  void run(TypicalCall callOnce, double seconds);
  /// The best times so far.
  CallProfile getTimes() const;

private:
  using Clock = std::chrono::steady_clock;
  struct Watch {
    KernelTime best;
    bool isKernel = false;
    /// The time within the current call of the program.
    Clock::duration elapsed = {};
  };
  static void start(Watch *watch) {
    watch->elapsed -= Clock::now().time_since_epoch();
  }
  static void stop(Watch *watch) {
    watch->elapsed += Clock::now().time_since_epoch();
  }

  /// The code holds the address of each.
  std::vector<std::unique_ptr<Watch>> watches;
  /// The least time that a call has spent outside all watches.
  double otherSeconds = INFINITY;
  std::shared_ptr<const Executable> executable;
};

} // namespace mlir::ein

#endif // EINC_LIB_PROFILE_STOPWATCHES_H
