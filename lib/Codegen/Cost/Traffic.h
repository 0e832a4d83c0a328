//===- Traffic.h - How an operand lies in memory ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_COST_TRAFFIC_H
#define EINC_LIB_CODEGEN_COST_TRAFFIC_H

#include "Machine/Machine.h"
#include "Problem/Problem.h"

namespace mlir::ein::codegen {

/// Measures the boxes of an operand in plain numbers, from its likely strides.
class Traffic {
public:
  Traffic(const Operand &operand, const Machine &machine);

  /// The bytes that a box of these sizes touches.
  double getBytes(const AxisSizes &sizes) const;
  /// The bytes between neighbours on an axis.
  double getByteStride(Axis axis) const;
  /// The bytes in one contiguous run of the addresses that the box touches.
  double getRun(const AxisSizes &sizes) const;
  /// The bytes that the box takes in a cache, which holds whole lines.
  double getRoom(const AxisSizes &sizes) const;
  /// The number of pages that the box touches.
  double getPages(const AxisSizes &sizes) const;
  /// The cycles to stream `bytes` of the operand, in runs of some length.
  double getCycles(double bytes, double run) const {
    return isCached ? machine->getCachedCycles(bytes, run)
                    : machine->getMemoryCycles(bytes, run);
  }
  /// Whether a core will find little of the operand in its own caches.
  bool isBeyondLevel2(const AxisSizes &extents) const {
    return !isCached &&
           getBytes(extents) >
               machine->rates.beyondLevel2Multiple * machine->level2Bytes;
  }

private:
  double getSpan(const AxisSizes &sizes, double gap, double &pieces) const;

  const Machine *machine;
  /// Each axis and its stride in bytes, from the shortest to the longest.
  SmallVector<std::pair<Axis, double>> byteStrides;
  double elementBytes;
  bool isCached;
};

/// Marks all operands as cached if they fit together in second-level caches,
/// where an earlier kernel or call on so many threads is likely to leave them.
void expectCached(Problem &problem, const Machine &machine, int64_t threads);

/// The bytes of all operands that the third-level caches of so many threads
/// cannot hold, and that each run must move to or from memory.
double getMemoryBytes(const Problem &problem, const Machine &machine,
                      int64_t threads);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_COST_TRAFFIC_H
