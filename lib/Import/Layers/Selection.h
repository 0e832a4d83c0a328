//===- Selection.h - Sorting, and picking by value --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// NaN counts as larger than any number, and as equal to itself. Of equal
// elements, the earlier one comes first.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_SELECTION_H
#define EINC_LIB_IMPORT_LAYERS_SELECTION_H

#include "Builder/Tensor.h"

namespace mlir::ein::importer {

/// The row-major offsets of the elements that are true, as a list of `i64`.
Tensor findTrue(Tensor mask);
/// The positions in a shape that have these row-major offsets, with a new first
/// axis for their coordinates.
Tensor unravel(Tensor offsets, const Shape &shape);

/// The `count` largest or smallest elements along an axis, from the most
/// extreme on, and their indices. This takes O(n log count) steps.
std::pair<Tensor, Tensor> topK(Tensor x, int64_t axis, Extent count,
                               bool isLargest);

/// The groups of equal slices along an axis, as lists of `i64`.
struct EqualSlices {
  /// For each group, the index of its first slice, and its size.
  Tensor firsts, counts;
  /// For each slice, the index of its group.
  Tensor groups;
};
/// Orders the groups by their elements if `isSorted`, or else by their firsts.
EqualSlices groupEqualSlices(Tensor x, int64_t axis, bool isSorted);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_SELECTION_H
