//===- Traffic.h - A model of memory traffic ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_TRAFFIC_H
#define EINC_LIB_CODEGEN_TRAFFIC_H

#include "Codegen/Target.h"
#include "Problem.h"

namespace mlir::ein::codegen {

/// How boxes of an operand lie in memory, in plain numbers for planning.
class Traffic {
public:
  explicit Traffic(const Operand &operand);

  /// The bytes that a box of these sizes touches.
  double getBytes(const Sizes &sizes) const;
  /// How many of those bytes follow each other.
  double getRun(const Sizes &sizes) const;
  /// The room that the box takes in a cache, in whole lines.
  double getRoom(const Sizes &sizes) const;
  /// The number of pages that the box touches.
  double getPages(const Sizes &sizes) const;
  /// Estimated cycles to bring in `bytes`, in runs of some length.
  double getCycles(double bytes, double run) const;
  static double getCachedCycles(double bytes, double run);
  static double getDistantCycles(double bytes, double run);
  /// Whether a core will find little of the operand in its own caches.
  bool comesFromAfar(const Sizes &extents, const Target &target) const {
    return !isCached &&
           getBytes(extents) > 2 * static_cast<double>(target.level2Bytes);
  }

private:
  double getSpan(const Sizes &sizes, double gap, double &pieces) const;

  /// From the shortest to the longest.
  SmallVector<std::pair<Axis, double>> pitches;
  double elementBytes;
  bool isCached;
};

/// The time of two activities that a core overlaps in part.
inline double overlap(double lhs, double rhs) {
  return std::max(lhs, rhs) + 0.4 * std::min(lhs, rhs);
}

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_TRAFFIC_H
