//===- Strides.h - Strided layouts ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_SYMBOLIC_STRIDES_H
#define EINC_SYMBOLIC_STRIDES_H

#include "Symbolic/Extent.h"

namespace mlir::ein {

/// Where a tensor's elements lie in a buffer, counted in elements.
struct Layout {
  Shape shape;
  Shape strides;
  Extent offset;

  static Layout getRowMajor(ArrayRef<Extent> shape, Extent offset);

  /// Whether the elements provably follow each other in row-major order.
  bool isDense() const;

  /// Whether these are provably all elements of a row-major tensor, in order.
  bool coversInOrder(ArrayRef<Extent> whole) const;

  /// Gives stride 0 to new leading axes and to axes of extent 1, including
  /// dynamic extents that turn out to be 1.
  Layout broadcast(ArrayRef<Extent> target) const;

  /// The same elements in the same order under another shape, if strides can
  /// provably express that.
  std::optional<Layout> reshape(ArrayRef<Extent> target) const;
};

/// The coarsest shape into which two shapes with equal element counts can both
/// be split.
struct Refinement {
  Shape factors;
  /// How many successive factors make up each axis of either shape. An axis of
  /// extent 1 has none.
  SmallVector<unsigned> sourceGroups, targetGroups;

  static std::optional<Refinement> find(ArrayRef<Extent> source,
                                        ArrayRef<Extent> target);
};

} // namespace mlir::ein

#endif // EINC_SYMBOLIC_STRIDES_H
