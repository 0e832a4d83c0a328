//===- Lanes.h - How a vector lies in a loop nest ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PLAN_LANES_H
#define EINC_LIB_CODEGEN_PLAN_LANES_H

#include "Plan/Fields.h"

namespace mlir::ein::codegen {

/// A vector holds `step` successive indices of one axis. If that axis is too
/// short to fill it, the vector runs along an outer axis instead, and holds
/// every index of the short, *folded* axes under each index of the outer one.
struct Lanes {
  /// The lanes of a vector: a power of two, of which the last may go unused.
  int64_t width = 1;
  Axis axis = kNoAxis;
  int64_t step = 1;
  /// The folded axes, outermost first, and their extents.
  Axes folded = {};
  AxisSizes foldedExtents = {};

  static Lanes along(Axis axis, int64_t width) { return {width, axis, width}; }

  void mapFields(Fields &fields);
  /// Checks the lanes against a block of the nest, and derives `width` and
  /// `foldedExtents`.
  bool check(const Problem &block, Checker &checker);

  /// The number of lanes under one index of `axis`.
  int64_t getGroup() const { return llvm::product_of(foldedExtents); }
  bool folds(Axis other) const { return llvm::is_contained(folded, other); }
  /// The given axes without the folded ones, which need no loop.
  Axes dropFolded(Axes axes) const;
  /// Each lane's index on one axis.
  AxisSizes getIndices(Axis of) const;
  /// Each lane's offset in elements, if all are known at compile time.
  std::optional<AxisSizes> getOffsets(const Operand &operand) const;
};

/// The cheapest kind of instruction that can move a vector of an operand.
enum class Access : uint8_t {
  /// One element serves every lane.
  Uniform,
  Contiguous,
  /// The stride is 0 or 1, but which is not known until run time.
  UniformOrContiguous,
  /// The offsets are static, and so close that the vector is best shuffled out
  /// of all the elements between them.
  Shuffled,
  Gathered,
};

Access getAccess(const Operand &operand, const Lanes &lanes);

/// Whether lanes along the axis would need neither a shuffle nor a gather.
bool hasUnitStride(const Operand &operand, Axis axis);

/// The ways to lay at most `maxWidth` lanes along an axis. While half of them
/// stay empty, the next way folds that axis into the one that encloses it in
/// the memory of `guide`.
SmallVector<Lanes> getLaneChoices(const Problem &problem, const Operand &guide,
                                  Axis axis, int64_t maxWidth);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PLAN_LANES_H
