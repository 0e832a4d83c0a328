//===- WindowPlaces.cpp - Layers that address the pixels of windows -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/WindowPlaces.h"
#include "Layers/Indexing.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

/// Joins a table of [windows, taps] with that of one more axis, by adding each
/// entry of the one to each of the other.
static Tensor addAxis(Tensor table, Tensor added) {
  Shape outer = table.getShape(), inner = added.getShape();
  Extent one = table.getBuilder().constant(1);
  return (table.reshape({outer[0], one, outer[1], one}) +
          added.reshape({inner[0], one, inner[1]}))
      .reshape({outer[0] * inner[0], outer[1] * inner[1]});
}

/// The table of no axes, whose one window has one tap.
static Tensor getUnitTable(TensorBuilder &b) {
  return Tensor::iota(b, b.constant(1)).along(0, 2);
}

/// The pixel that each tap of some windows reads along an axis. A tap in the
/// padding repeats the nearest one in the image, so it changes no maximum.
static Tensor placeTapsInImage(const WindowAxis &axis, Extent numWindows,
                               Extent extent, TensorBuilder &b) {
  Extent dilation = b.constant(axis.dilation);
  Tensor start =
      Tensor::iota(b, numWindows).along(0, 2) * b.constant(axis.stride) -
      axis.start;
  Tensor first = (start.like(dilation - 1) - start.atMost(0)) / dilation,
         last = (start.like(extent - 1) - start) / dilation;
  Tensor taps = Tensor::iota(b, axis.size).atMost(last).atLeast(first);
  // A window may lie in the padding altogether.
  return (start + taps * dilation).atMost(extent - 1).atLeast(0);
}

Tensor importer::locateMaxima(Tensor image, ArrayRef<WindowAxis> window,
                              const Shape &pooled, bool isColumnMajor) {
  TensorBuilder &b = image.getBuilder();
  Shape shape = image.getShape();
  Extent planes = shape[0] * shape[1], pixels = b.constant(1);
  Tensor read = getUnitTable(b), reported = read;
  for (auto [axis, numWindows, extent] : llvm::zip(
           window, llvm::drop_begin(pooled, 2), llvm::drop_begin(shape, 2))) {
    b.require(gt(extent, 0), "an empty image has no largest pixel");
    Tensor places = placeTapsInImage(axis, numWindows, extent, b);
    read = addAxis(read * extent, places);
    reported = isColumnMajor ? addAxis(reported, places * pixels) : read;
    pixels = pixels * extent;
  }
  Shape table = read.getShape();
  Tensor taps = findExtreme(gather(image.reshape({planes, pixels}), read, 1), 2,
                            /*isLargest=*/true, /*isLast=*/false)
                    .reshape({planes, table[0]});
  return (gather(reported.flatten(),
                 taps + Tensor::iota(b, table[0]) * table[1], 0) +
          Tensor::iota(b, planes).along(0, 2) * pixels)
      .reshape(pooled);
}

Tensor importer::unpool(Tensor values, Tensor offsets, const Shape &shape) {
  Tensor zeros = values.like(0).broadcast(shape).flatten();
  return scatter(zeros, resolveIndices(offsets, zeros.getShape().front()),
                 values, arith::AtomicRMWKind::assign)
      .reshape(shape);
}

Tensor importer::addUpWindows(Tensor columns, ArrayRef<WindowAxis> window,
                              const Shape &space) {
  TensorBuilder &b = columns.getBuilder();
  Shape padded;
  Tensor places = getUnitTable(b);
  for (auto [axis, extent] : llvm::zip(window, space)) {
    padded.push_back(extent + axis.start + axis.end);
    b.require(ge(extent, 0) & ge(padded.back(), axis.getSpan()), "a window of ",
              axis.getSpan(), " does not fit the padded extent ",
              padded.back());
    Extent numWindows = (padded.back() - axis.getSpan()) / axis.stride + 1;
    places = addAxis(
        places * padded.back(),
        Tensor::iota(b, numWindows).along(0, 2) * b.constant(axis.stride) +
            Tensor::iota(b, axis.size) * b.constant(axis.dilation));
  }
  Shape given = columns.getShape(), table = places.getShape();
  Extent channels = given[1] / maxOf(table[1], 1), planes = given[0] * channels;
  b.require(eq(channels * table[1], given[1]) & eq(given[2], table[0]),
            "there must be ", table[0], " blocks of ", table[1],
            " pixels for each channel, but the input has shape ", given);

  Tensor sums = scatter(
      columns.like(0).broadcast({b.getPool().product(padded), planes}), places,
      columns.reshape({planes, table[1], table[0]}).transpose({2, 1, 0}),
      arith::AtomicRMWKind::addf);
  padded.insert(padded.begin(), {given[0], channels});
  Slice image(sums.transpose({1, 0}).reshape(padded));
  for (auto [index, axis, extent] : llvm::enumerate(window, space)) {
    image.offsets[index + 2] = axis.start;
    image.sizes[index + 2] = extent;
  }
  return image.take();
}
