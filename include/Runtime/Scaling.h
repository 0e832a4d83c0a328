//===- Scaling.h - Predicts the time of launches on many cores --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This bounds scaling by work and span, as Cilkview does. It cannot see the
// bandwidth of memory, distant nodes or contention.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_RUNTIME_SCALING_H
#define EINC_RUNTIME_SCALING_H

#include "Platform/Clock.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <cstdint>

/// Kernels report here how many bytes they have packed.
extern "C" void eincCountPacked(int64_t bytes);

namespace mlir::ein {

struct ScalingPrediction {
  /// The seconds of CPU time that the call took on this thread.
  double work = 0;
  /// The seconds that it would take with a core for each member of each launch.
  double span = 0;
  /// The launches that had more than one member.
  int64_t launches = 0;
  int64_t packedBytes = 0;
};

/// Makes a call in which the parts of each launch run one after another on this
/// thread, and are timed. They are then scheduled on `cores` cores, as the pool
/// would. What the call does between its launches counts in full. `clock` gives
/// seconds, and is replaced in tests.
ScalingPrediction predictScaling(unsigned cores,
                                 llvm::function_ref<void()> call,
                                 double (*clock)() = getThreadSeconds);

} // namespace mlir::ein

#endif // EINC_RUNTIME_SCALING_H
