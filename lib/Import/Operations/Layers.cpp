//===- Layers.cpp - The layers of neural networks -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Normalization.h"
#include "Layers/WindowPlaces.h"
#include "Operations/Invocation.h"
#include "Support/Limits.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

static Tensor translateSoftmax(Invocation &op) {
  int64_t axis = op.getAxis();
  return softmax(op[0], axis, axis + 1, op.getFlag("zeroes_empty_rows"));
}

static Tensor translateLogSoftmax(Invocation &op) {
  int64_t axis = op.getAxis();
  return logSoftmax(op[0], axis, axis + 1);
}

static Tensor translateStandardize(Invocation &op) {
  Standardized result =
      standardize(op[0], op.getAxis(), op.getFloat("epsilon"));
  op.moreResults = {result.mean, result.inverseDeviation};
  return result.values;
}

/// Reads how a window slides over the first input. Its sizes are those of the
/// weights, if there are any. The list is empty after a fault.
static SmallVector<WindowAxis> readWindow(Invocation &op) {
  TensorBuilder &b = op.builder;
  int64_t rank = op[0].getRank();
  Tensor last = op.inputs.back().tensor;
  // The layers split each axis into several.
  if (rank < 3 || rank > kMaxRank / 4 || last.getRank() != rank) {
    b.fail("the inputs must have one rank, from 3 to " + Twine(kMaxRank / 4));
    return {};
  }
  size_t axes = rank - 2;
  bool isPool = op.inputs.size() == 1;
  Shape sizes = isPool ? op.getExtents("sizes", axes)
                       : Shape(ArrayRef(last.getShape()).drop_front(2));
  SmallVector<WindowAxis> window;
  for (auto [size, stride, dilation, start, end] :
       llvm::zip(sizes, op.getIntegers("strides", axes, 1, INT32_MAX),
                 op.getIntegers("dilations", axes, 1, INT32_MAX),
                 op.getExtents("before", axes), op.getExtents("after", axes))) {
    b.require(gt(size, 0), "the window is empty");
    if (isPool)
      b.require(ge(start, 0) & ge(end, 0), "the padding cannot be negative");
    window.push_back({size, stride, dilation, start, end});
  }
  return b.hasFailed() ? SmallVector<WindowAxis>() : window;
}

static Tensor translateConvolution(Invocation &op) {
  int64_t groups =
      op.find("groups") ? op.getInteger("groups", 1, INT32_MAX) : 1;
  auto *layer = op.getFlag("transposed") ? convolveTransposed : convolve;
  SmallVector<WindowAxis> window = readWindow(op);
  return window.empty()
             ? Tensor()
             : layer(op[0], op[1], window, groups).to(op[0].getElement());
}

static Tensor translateMaxPool(Invocation &op) {
  SmallVector<WindowAxis> window = readWindow(op);
  if (window.empty())
    return {};
  TensorBuilder &b = op.builder;
  Tensor maxima = poolMaximum(op[0], window, op.getFlag("ceil"));
  if (b.hasFailed())
    return {};
  Shape shape = op[0].getShape();
  Tensor channelStarts = Tensor::iota(b, shape[0] * shape[1])
                             .reshape({shape[0], shape[1]})
                             .along(0, llvm::size(shape)) *
                         b.getPool().product(ArrayRef(shape).drop_front(2));
  op.moreResults = {locateMaxima(op[0], window, maxima.getShape(),
                                 /*isColumnMajor=*/false) -
                    channelStarts};
  return maxima;
}

static Tensor translateAveragePool(Invocation &op) {
  SmallVector<WindowAxis> window = readWindow(op);
  return window.empty()
             ? Tensor()
             : poolAverage(op[0], window, op.getFlag("ceil"),
                           op.getFlag("counts_padding", /*otherwise=*/true));
}

void importer::addLayerTranslations(Translations &table) {
  table["average_pool"] = {"w", "f", translateAveragePool};
  table["convolution"] = {"xx", "f", translateConvolution};
  table["log_softmax"] = {"w", "f", translateLogSoftmax};
  table["max_pool"] = {"w", "f", translateMaxPool};
  table["softmax"] = {"w", "f", translateSoftmax};
  table["standardize"] = {"w", "f", translateStandardize};
}
