//===- Indexing.h - Slices, padding, lookups and updates --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_INDEXING_H
#define EINC_LIB_IMPORT_LAYERS_INDEXING_H

#include "Builder/Tensor.h"

namespace mlir::ein::importer {

/// A strided slice, which covers the whole tensor until its fields are changed.
struct Slice {
  explicit Slice(Tensor whole)
      : whole(whole), sizes(whole.getShape()),
        offsets(sizes.size(), whole.getBuilder().constant(0)),
        steps(sizes.size(), whole.getBuilder().constant(1)) {}
  Tensor take() const;
  /// The whole tensor, with `part` in place of the slice.
  Tensor replace(Tensor part) const;

  Tensor whole;
  Shape sizes, offsets, steps;
};

Tensor slice(Tensor x, int64_t axis, ExtentOrInt offset, ExtentOrInt size,
             int64_t step = 1);
Tensor flip(Tensor x, int64_t axis);
Tensor concatenate(ArrayRef<Tensor> parts, int64_t axis);

/// Adds so many elements at the start and end of each axis, or removes them if
/// the number is negative. `filler` has one element.
Tensor pad(Tensor x, ArrayRef<Extent> starts, ArrayRef<Extent> ends,
           Tensor filler);
/// These have the meanings of `numpy.pad`.
enum class PadMode : uint8_t { Edge, Reflect, Wrap };
Tensor pad(Tensor x, ArrayRef<Extent> starts, ArrayRef<Extent> ends,
           PadMode mode);

/// Checks that indices lie within an extent, and counts negative ones from its
/// end. The result is `i64`.
Tensor resolveIndices(Tensor indices, Extent extent);
/// This is `numpy.take`, for indices that are known to be in range.
Tensor gather(Tensor data, Tensor indices, int64_t axis);
/// The row-major offsets of positions in a shape. There is a tensor of indices
/// for each axis, and they are broadcast together.
Tensor getRowMajorOffsets(const Shape &shape, ArrayRef<Tensor> position);
/// The row-major offsets of the elements that `numpy.take_along_axis` takes
/// from a tensor of some shape.
Tensor getOffsetsAlongAxis(const Shape &shape, Tensor indices, int64_t axis);
/// The row-major offsets of positions in a shape, which the last axis of
/// `positions` lists. The first `batchAxes` axes are shared, and not listed.
Tensor getOffsetsOfPositions(const Shape &shape, Tensor positions,
                             int64_t batchAxes);
/// Applies updates in row-major order, each to the slice of `data` at its index
/// on the first axis. The indices are known to be in range.
Tensor scatter(Tensor data, Tensor indices, Tensor updates,
               arith::AtomicRMWKind kind);
/// Applies each update at its own position, except on `axis`. There the index
/// comes from `indices`, whose axes are the leading ones of the updates. The
/// indices are known to be in range.
Tensor scatterOnAxis(Tensor data, Tensor indices, Tensor updates, int64_t axis,
                     arith::AtomicRMWKind kind);
/// Applies updates in row-major order, to the elements that
/// `numpy.put_along_axis` would write.
Tensor scatterAlongAxis(Tensor data, Tensor indices, Tensor updates,
                        int64_t axis, arith::AtomicRMWKind kind);

/// With `isExclusive`, an element does not count towards its own sum.
Tensor cumulativeSum(Tensor x, int64_t axis, bool isExclusive);
Tensor cumulativeProduct(Tensor x, int64_t axis, bool isExclusive);
/// The index of the first or last largest element, or else of the smallest. The
/// axis stays with extent 1.
Tensor findExtreme(Tensor x, int64_t axis, bool isLargest, bool isLast);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_INDEXING_H
