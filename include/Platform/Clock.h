//===- Clock.h - The CPU time of a thread -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_PLATFORM_CLOCK_H
#define EINC_PLATFORM_CLOCK_H

namespace mlir::ein {

/// The seconds for which the calling thread has run on a core.
double getThreadSeconds();

} // namespace mlir::ein

#endif // EINC_PLATFORM_CLOCK_H
