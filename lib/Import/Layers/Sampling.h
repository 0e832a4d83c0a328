//===- Sampling.h - Images at positions that are data -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An image is [batch, channel, ...], and its pixels lie at whole positions. All
// tensors of floats have one element type.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_SAMPLING_H
#define EINC_LIB_IMPORT_LAYERS_SAMPLING_H

#include "Layers/Windows.h"

namespace mlir::ein::importer {

/// The value of each is how many pixels it reads along one axis.
enum class SampleFilter : uint8_t { Nearest = 1, Linear = 2, Cubic = 4 };
/// What lies beyond an image.
enum class SampleBorder : uint8_t { Zeros, Edge, Reflection };

/// `grid` is `[batch, ..., axis]`, and lists each position from the last axis
/// on. -1 and 1 stand for the middles of the outer pixels if `alignsCorners`,
/// and otherwise for their outer edges.
Tensor sampleGrid(Tensor image, Tensor grid, SampleFilter filter,
                  SampleBorder border, bool alignsCorners);
/// The grid that `[batch, axis, axis + 1]` matrices make of the positions of
/// all pixels of an image with these extents.
Tensor makeAffineGrid(Tensor matrices, ArrayRef<Extent> extents,
                      bool alignsCorners);

/// Rectangles in a batch of images, each of which is cut into equal bins.
struct ImageRegions {
  /// This is a list of `i64` that are in range.
  Tensor batches;
  /// Each row has the first and the last corner, with the column first.
  Tensor corners;
  /// The number of bins down and across.
  std::array<int64_t, 2> bins;
};

/// The mean or the maximum of evenly spaced bilinear samples in each bin. With
/// 0 `samples` along each axis, there is about one for each pixel. A region is
/// widened to `minSize` pixels, if that is given.
Tensor alignRegions(Tensor image, const ImageRegions &regions, int64_t samples,
                    std::optional<double> minSize, bool takesMaximum);
/// The largest pixel of each bin, or 0 if there is none. Corners are rounded,
/// and belong to their region.
Tensor poolRegions(Tensor image, const ImageRegions &regions);

/// Like `convolve`, but each tap of each window is moved by its `offsets` and
/// scaled by any `mask`. Their axis 1 runs over `offsetGroups` groups of
/// channels, the taps, and for `offsets` the axes of space.
Tensor convolveDeformed(Tensor image, Tensor weights, Tensor offsets,
                        Tensor mask, ArrayRef<WindowAxis> window,
                        int64_t groups, int64_t offsetGroups);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_SAMPLING_H
