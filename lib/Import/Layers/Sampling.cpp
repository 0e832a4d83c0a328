//===- Sampling.cpp - Images at positions that are data -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Sampling.h"
#include "Layers/Indexing.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

namespace {
/// The pixels that are read along one axis of an image, and their weights. The
/// first axis of both tensors runs over the taps of one result. Pixels are
/// whole floats, and one that is outside the image or NaN reads 0.
struct AxisTaps {
  Tensor pixels, weights;
};
} // namespace

/// The floats from 0 up to a count, along the first axis of some rank.
static Tensor countUp(Tensor like, Extent count, int64_t rank) {
  return Tensor::iota(like.getBuilder(), count)
      .to(like.getElement())
      .along(0, rank);
}

/// Takes one index of an axis, and drops that axis.
static Tensor takeEntry(Tensor x, int64_t axis, int64_t index) {
  Shape shape = x.getShape();
  shape.erase(shape.begin() + axis);
  return slice(x, axis, index, 1).reshape(shape);
}

static AxisTaps findTaps(Tensor positions, SampleFilter filter) {
  auto count = static_cast<int64_t>(filter);
  Tensor steps = countUp(positions, positions.getBuilder().constant(count),
                         positions.getRank() + 1);
  if (filter == SampleFilter::Nearest)
    return {positions.apply<math::RoundEvenOp>() + steps, {}};
  Tensor pixels = positions.apply<math::FloorOp>() +
                  (steps - (static_cast<double>(count) / 2 - 1));
  Tensor distance = (positions - pixels).apply<math::AbsFOp>();
  if (filter == SampleFilter::Linear)
    return {pixels, distance.like(1) - distance};
  // The parameter of Keys' cubic filter, as ONNX fixes it for GridSample.
  constexpr double kSlope = -0.75;
  Tensor near =
             (distance * (kSlope + 2) - (kSlope + 3)) * distance * distance + 1,
         far = (((distance - 5) * distance + 8) * distance - 4) * kSlope;
  return {pixels, near.unless(distance > 1, far)};
}

/// Reads the taps of an image, and combines them. `batches` tells which image
/// each result reads. The channels become the last axis of the result, so that
/// they share the arithmetic on positions and are read as vectors.
static Tensor combineTaps(Tensor image, Tensor batches, ArrayRef<AxisTaps> axes,
                          arith::AtomicRMWKind kind) {
  TensorBuilder &b = image.getBuilder();
  Shape shape = image.getShape();
  ArrayRef<Extent> extents = ArrayRef(shape).drop_front(2);
  b.require(gt(b.getPool().product(extents), 0), "an image of shape ", shape,
            " has no pixels");
  int64_t numAxes = llvm::size(axes);
  Tensor offsets = batches, weights, isInside;
  for (int64_t axis : llvm::seq(numAxes)) {
    // Each axis of the image gets an axis of its own for its taps.
    auto spread = [&](Tensor taps) {
      Shape own = taps.getShape();
      own.insert(own.begin() + 1, numAxes - 1 - axis, b.constant(1));
      return taps.reshape(own);
    };
    auto both = [&](Tensor lhs, Tensor rhs) {
      return lhs ? lhs.like(b.apply<arith::AndIOp>(lhs, rhs)) : rhs;
    };
    Tensor pixels = spread(axes[axis].pixels),
           exists = both(pixels > -1, pixels < extents[axis]);
    offsets = offsets * extents[axis] +
              pixels.like(0).unless(exists, pixels).to(b.getI64Type());
    isInside = both(isInside, exists);
    if (Tensor own = axes[axis].weights)
      weights = weights ? weights * spread(own) : spread(own);
  }
  Tensor rows =
      image.like(b.toChannelsLast(image))
          .reshape({shape[0] * b.getPool().product(extents), shape[1]});
  int64_t rank = offsets.getRank() + 1;
  Tensor values =
      image.like(0).unless(isInside.along(0, rank), gather(rows, offsets, 0));
  Shape all = values.getShape();
  return (weights ? values * weights.along(0, rank) : values)
      .reduce(kind, 0, numAxes)
      .reshape(ArrayRef(all).drop_front(numAxes));
}

/// Mirrors pixels into an extent, at the middles of its outer pixels or else at
/// their edges.
static Tensor reflectPixels(Tensor pixels, Extent extent, bool atMiddles) {
  Extent period = maxOf((atMiddles ? extent - 1 : extent) * 2, 1);
  pixels = pixels - (pixels / period).apply<math::FloorOp>() * period;
  return pixels.atMost(pixels.like(atMiddles ? period : period - 1) - pixels);
}

Tensor importer::sampleGrid(Tensor image, Tensor grid, SampleFilter filter,
                            SampleBorder border, bool alignsCorners) {
  TensorBuilder &b = image.getBuilder();
  Shape shape = image.getShape();
  int64_t last = image.getRank() - 1;
  SmallVector<AxisTaps> axes;
  for (int64_t axis = 2; axis < image.getRank(); ++axis) {
    Extent extent = shape[axis];
    Tensor fromStart = takeEntry(grid, last, last - axis) + 1;
    Tensor positions = alignsCorners ? fromStart / 2 * (extent - 1)
                                     : (fromStart * extent - 1) / 2;
    // No filter reaches the image from further away, and an infinite position
    // would have no weights.
    if (border != SampleBorder::Reflection)
      positions = positions.atLeast(-2).atMost(extent + 1);
    AxisTaps &taps = axes.emplace_back(findTaps(positions, filter));
    if (border == SampleBorder::Edge)
      taps.pixels = taps.pixels.atLeast(0).atMost(extent - 1);
    else if (border == SampleBorder::Reflection)
      taps.pixels = reflectPixels(taps.pixels, extent, alignsCorners);
  }
  Tensor samples = combineTaps(image, Tensor::iota(b, shape[0]).along(0, last),
                               axes, arith::AtomicRMWKind::addf);
  return image.like(b.fromChannelsLast(samples));
}

Tensor importer::makeAffineGrid(Tensor matrices, ArrayRef<Extent> extents,
                                bool alignsCorners) {
  int64_t numAxes = llvm::size(extents);
  Shape column = matrices.getShape();
  column.pop_back();
  column.insert(column.begin() + 1, numAxes, matrices.getBuilder().constant(1));
  Tensor grid = takeEntry(matrices, 2, numAxes).reshape(column);
  for (int64_t axis : llvm::seq(numAxes)) {
    Extent extent = extents[axis];
    Tensor positions =
        (countUp(grid, extent, numAxes + 1 - axis) * 2 - (extent - 1)) /
        maxOf(alignsCorners ? extent - 1 : extent, 1);
    grid =
        grid +
        positions * takeEntry(matrices, 2, numAxes - 1 - axis).reshape(column);
  }
  return grid;
}

/// The rank of `[region, row, column]`.
constexpr int64_t kRegionsRank = 3;

/// The first and the last corner of each region along the rows or the columns.
static std::pair<Tensor, Tensor> getRegionEnds(const ImageRegions &regions,
                                               int64_t axis) {
  auto take = [&](int64_t entry) {
    return takeEntry(regions.corners, 1, entry).along(0, kRegionsRank);
  };
  return {take(1 - axis), take(3 - axis)};
}

static Tensor countBins(const ImageRegions &regions, int64_t axis) {
  return countUp(regions.corners,
                 regions.corners.getBuilder().constant(regions.bins[axis]),
                 2 - axis);
}

static Tensor combineRegionTaps(Tensor image, const ImageRegions &regions,
                                ArrayRef<AxisTaps> axes,
                                arith::AtomicRMWKind kind) {
  return image.like(image.getBuilder().fromChannelsLast(
      combineTaps(image, regions.batches.along(0, kRegionsRank), axes, kind)));
}

/// The largest of some whole floats, but at least 1. NaN does not count.
static Extent findLargestCount(Tensor counts) {
  // Any count from this on is too large to allocate, and still fits an integer.
  constexpr double kTooMany = 0x1p62;
  Tensor integers = counts.like(1)
                        .unless(counts > 1, counts.atMost(kTooMany))
                        .to(counts.getBuilder().getI64Type());
  return maxOf(integers.reduce(arith::AtomicRMWKind::maxs, 0, counts.getRank())
                   .toExtent(),
               1);
}

Tensor importer::alignRegions(Tensor image, const ImageRegions &regions,
                              int64_t samples, std::optional<double> minSize,
                              bool takesMaximum) {
  TensorBuilder &b = image.getBuilder();
  SmallVector<AxisTaps, 2> axes;
  for (int64_t axis : {0, 1}) {
    Extent extent = image.getShape()[2 + axis];
    auto [start, end] = getRegionEnds(regions, axis);
    Tensor size = minSize ? (end - start).atLeast(*minSize) : end - start;
    Tensor bin = size / b.constant(regions.bins[axis]);
    Tensor count =
        samples > 0 ? bin.like(b.constant(samples)) : bin.apply<math::CeilOp>();
    // All regions get as many samples as the one with the most. The surplus
    // repeats a region's last sample in a maximum, and reads 0 in a mean.
    Extent most = samples > 0 ? b.constant(samples) : findLargestCount(count);
    Tensor sample = countUp(bin, most, kRegionsRank + 1);
    if (takesMaximum)
      sample = sample.atMost((count - 1).atLeast(0));
    Tensor divisor = count.atLeast(1);
    Tensor positions =
        start + countBins(regions, axis) * bin + (sample + 0.5) * bin / divisor;
    AxisTaps taps =
        findTaps(positions.atLeast(0).atMost(extent - 1), SampleFilter::Linear);
    taps.pixels = taps.pixels.atMost(extent - 1);
    for (Tensor isVoid : {positions<-1, positions> extent, sample > count - 1})
      taps.pixels = taps.pixels.unless(isVoid, -1);
    if (!takesMaximum)
      taps.weights = taps.weights / divisor;
    Shape shape = taps.pixels.getShape();
    shape.erase(shape.begin());
    shape.front() = most * 2;
    axes.push_back({taps.pixels.reshape(shape), taps.weights.reshape(shape)});
  }
  return combineRegionTaps(image, regions, axes,
                           takesMaximum ? arith::AtomicRMWKind::maximumf
                                        : arith::AtomicRMWKind::addf);
}

Tensor importer::poolRegions(Tensor image, const ImageRegions &regions) {
  TensorBuilder &b = image.getBuilder();
  SmallVector<AxisTaps, 2> axes;
  for (int64_t axis : {0, 1}) {
    Extent extent = image.getShape()[2 + axis];
    auto [start, end] = getRegionEnds(regions, axis);
    start = start.apply<math::RoundOp>();
    Tensor bin = (end.apply<math::RoundOp>() - start + 1).atLeast(1) /
                 b.constant(regions.bins[axis]);
    Tensor index = countBins(regions, axis);
    Tensor first = ((index * bin).apply<math::FloorOp>() + start).atLeast(0),
           last = (((index + 1) * bin).apply<math::CeilOp>() + start - 1)
                      .atMost(extent - 1);
    // A bin repeats its last pixel to have as many as the largest.
    Tensor pixels = first + countUp(bin, findLargestCount(last - first + 1),
                                    kRegionsRank + 1);
    axes.push_back({pixels.atMost(last).unless(last < first, -1), {}});
  }
  return combineRegionTaps(image, regions, axes,
                           arith::AtomicRMWKind::maximumf);
}

Tensor importer::convolveDeformed(Tensor image, Tensor weights, Tensor offsets,
                                  Tensor mask, ArrayRef<WindowAxis> window,
                                  int64_t groups, int64_t offsetGroups) {
  TensorBuilder &b = image.getBuilder();
  Shape shape = image.getShape(), filters = weights.getShape(),
        kernel(ArrayRef(filters).drop_front(2)), space;
  int64_t numAxes = llvm::size(window);
  for (auto [axis, extent] : llvm::zip(window, llvm::drop_begin(shape, 2))) {
    Extent room = extent + axis.start + axis.end - axis.getSpan();
    b.require(ge(room, 0), "the window is larger than the padded image");
    space.push_back(room / axis.stride + 1);
  }
  Extent batch = shape[0], sets = b.constant(offsetGroups),
         taps = b.getPool().product(kernel),
         pixels = b.getPool().product(space);
  auto withChannels = [&](Extent channels) {
    Shape whole{batch, channels};
    whole.append(space);
    return whole;
  };
  auto requireChannels = [&](Tensor given, StringRef name, Extent channels) {
    for (auto [extent, wanted] :
         llvm::zip(given.getShape(), withChannels(channels)))
      b.require(eq(extent, wanted), name, " must have shape ",
                withChannels(channels), ", not ", given.getShape());
  };
  requireChannels(offsets, "the offsets", sets * taps * numAxes);
  offsets = offsets.reshape({batch * sets, taps, b.constant(numAxes), pixels});

  SmallVector<AxisTaps> axes;
  for (int64_t axis : llvm::seq(numAxes)) {
    auto list = [&](const Shape &box, int64_t step) {
      return (countUp(image, box[axis], numAxes - axis) * b.constant(step))
          .broadcast(box)
          .flatten();
    };
    Tensor regular = list(kernel, window[axis].dilation).along(0, 2) +
                     list(space, window[axis].stride) - window[axis].start;
    axes.push_back(
        findTaps(regular + takeEntry(offsets, 2, axis), SampleFilter::Linear));
  }
  // Each group of channels that shares its offsets counts as an image.
  Shape split = shape;
  split[0] = batch * sets;
  split[1] = shape[1] / sets;
  Tensor columns =
      combineTaps(image.reshape(split), Tensor::iota(b, split[0]).along(0, 3),
                  axes, arith::AtomicRMWKind::addf);
  if (mask) {
    requireChannels(mask, "the mask", sets * taps);
    columns = columns * mask.reshape({batch * sets, taps, pixels}).along(0, 4);
  }
  Extent parts = b.constant(groups), depth = filters[1] * taps;
  b.require(eq(filters[1] * parts, shape[1]), "the weights take ",
            filters[1] * parts, " channels, but the image has ", shape[1]);
  return image
      .like(b.einsum("gmk,ngkp->ngmp",
                     {weights.reshape({parts, filters[0] / parts, depth}),
                      columns.transpose({0, 3, 1, 2})
                          .reshape({batch, parts, depth, pixels})},
                     4))
      .reshape(withChannels(filters[0]));
}
