//===- Deadline.cpp - The time that the compiler may take -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Requests/Deadline.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ein;

double ein::getAllowedSeconds(const Request &request) {
  // An einsum compiles in about 0.1 s, and a model in about 0.1 s for each KiB
  // of its source. These bounds leave room for a machine that is far slower.
  constexpr double kBaseSeconds = 20, kSecondsPerByte = 1.0 / 1024;
  if (!request.hasDeadline)
    return INFINITY;
  const char *given = std::getenv("EINC_COMPILE_SECONDS");
  if (double seconds = given ? std::atof(given) : 0; seconds > 0)
    return seconds;
  size_t bytes = request.source ? request.source->bytes.size() : 0;
  return kBaseSeconds +
         std::floor(kSecondsPerByte * static_cast<double>(bytes));
}

Error ein::getTimeoutError(double allowedSeconds) {
  return Error{ErrorKind::TimedOut,
               invalid("the compiler did not finish in ", allowedSeconds,
                       " s; raise EINC_COMPILE_SECONDS, or choose the compile "
                       "policy 'never'")
                   .message};
}

Deadline::Deadline(const ChildProcess &process, double allowedSeconds)
    : process(process), allowedSeconds(allowedSeconds),
      firstCpuSeconds(process.readCpuSeconds()),
      lastCpuSeconds(firstCpuSeconds) {}

MaybeError Deadline::check(double waitedSeconds) {
  double now = process.readCpuSeconds();
  stillSeconds = now == lastCpuSeconds ? stillSeconds + waitedSeconds : 0;
  lastCpuSeconds = now;
  if (std::max(now - firstCpuSeconds, stillSeconds) <= allowedSeconds)
    return std::nullopt;
  return getTimeoutError(allowedSeconds);
}
