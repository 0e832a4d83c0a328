//===- Division.h - How threads share work ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Both planners divide work by these rules. Each decides only which of its
// loops to cut. `cycles` is always the estimated time of the work on one
// thread.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_MACHINE_DIVISION_H
#define EINC_MACHINE_DIVISION_H

#include "Machine/Machine.h"

namespace mlir::ein {

/// The most threads, up to `threads`, that some work repays waking.
int64_t getUsefulThreads(const Machine &machine, double cycles,
                         int64_t threads);

/// The work that repays each thread after the second. Workers wake each other,
/// so that is far less than the first one needs.
inline double getCyclesPerExtraThread(const Machine &machine) {
  return machine.rates.launchCycles;
}

/// Long work is divided into several parts for each thread, so that a core
/// which is slow, or busy with something else, leaves some of its share to the
/// others.
int64_t getPartsPerThread(const Machine &machine, double cycles,
                          int64_t threads);

/// The cores that some threads occupy. Threads beyond the machine's own count
/// as further cores, as whoever asks for them plans for a larger machine.
int64_t countCores(const Machine &machine, int64_t threads);

/// How many of some threads run under one third-level cache, and so can share a
/// packed block.
int64_t countThreadsPerLevel3(const Machine &machine, int64_t threads);

/// The bytes that one factor may take if some threads pack it together, or 0 if
/// each should pack its own blocks.
double getSharedPackingBytes(const Machine &machine, int64_t threads);

/// The cycles of the launch that adds the pieces of a split sum, which have
/// `bytes` in all.
double getAddingCycles(const Machine &machine, double bytes, int64_t threads);

/// The least cycles that evenly shared work takes on some threads, if it moves
/// `memoryBytes` to or from memory.
double getSharedCycles(const Machine &machine, double cycles,
                       double memoryBytes, int64_t threads);

/// The most threads, up to `threads`, that the bandwidth of memory keeps busy
/// on work that moves `memoryBytes` to or from it.
int64_t limitThreadsByMemory(const Machine &machine, double cycles,
                             double memoryBytes, int64_t threads);

/// Adding many partial sums one by one loses digits. Returns the pieces, a
/// multiple of `threads`, that add a sum of so many blocks in two levels, or 1
/// if one level is exact enough.
int64_t countPiecesForAccuracy(double blocks, int64_t threads);

} // namespace mlir::ein

#endif // EINC_MACHINE_DIVISION_H
