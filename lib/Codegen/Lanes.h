//===- Lanes.h - How the lanes of a vector lie in a problem -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_LANES_H
#define EINC_LIB_CODEGEN_LANES_H

#include "Problem.h"

namespace mlir::ein::codegen {

/// A vector holds `step` successive indices of one axis. Under each of them it
/// holds every index of the `folded` axes, which are too short to fill it.
struct Lanes {
  int64_t width = 1;
  Axis axis = kNoAxis;
  int64_t step = 1;
  /// Axes and their extents, outermost first.
  SmallVector<std::pair<Axis, int64_t>, 2> folded;

  static Lanes along(Axis axis, int64_t width) {
    return {width, axis, width, {}};
  }
  /// The lanes under one index of `axis`.
  int64_t getGroup() const;
  Axes getFoldedAxes() const { return Axes(llvm::make_first_range(folded)); }
  /// Each lane's index on one axis.
  Sizes getIndices(Axis of) const;
  /// Each lane's offset in elements, if all are known.
  std::optional<Sizes> getOffsets(const Operand &operand) const;
};

enum class Access : uint8_t {
  /// One element serves every lane.
  Uniform,
  Contiguous,
  /// Either of the above, as the run will tell.
  UniformOrContiguous,
  /// Known offsets, near enough to load all between them and shuffle.
  Shuffled,
  Gathered,
};

Access getAccess(const Operand &operand, const Lanes &lanes);

/// Whether lanes along the axis would need neither a shuffle nor a gather.
bool hasUnitStride(const Operand &operand, Axis axis);

/// Estimated cycles for one vector.
double getLoadCycles(const Operand &operand, const Lanes &lanes);
double getStoreCycles(const Operand &operand, const Lanes &lanes);

/// Lanes along an axis and, while that leaves half of them empty, along the
/// axes that enclose it in `guide`.
SmallVector<Lanes> getLaneChoices(const Problem &problem, const Operand &guide,
                                  Axis axis, int64_t maxWidth);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_LANES_H
