//===- Deadline.h - The time that the compiler may take ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_REQUESTS_DEADLINE_H
#define EINC_LIB_RUNTIME_REQUESTS_DEADLINE_H

#include "Platform/ChildProcess.h"
#include "Protocol/Messages.h"

namespace mlir::ein {

/// The seconds that the compiler may take for a request, or infinity.
double getAllowedSeconds(const Request &request);

/// The error of a compiler that has used up its seconds.
Error getTimeoutError(double allowedSeconds);

/// Tells when a process has worked on one request for too long, or has stood
/// still for as long. Time in which it only waits its turn for a core does not
/// count, since a compiler in the background gets little on a busy machine.
class Deadline {
public:
  Deadline(const ChildProcess &process, double allowedSeconds);

  /// Takes the seconds that the caller has waited since it last asked. Unlike a
  /// clock, they leave out the time for which both processes were suspended.
  /// Fails once the deadline has passed.
  MaybeError check(double waitedSeconds);

private:
  const ChildProcess &process;
  double allowedSeconds, firstCpuSeconds, lastCpuSeconds, stillSeconds = 0;
};

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_REQUESTS_DEADLINE_H
