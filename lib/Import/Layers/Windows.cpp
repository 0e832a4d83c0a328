//===- Windows.cpp - Convolution and pooling ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Windows.h"
#include "Layers/Indexing.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

using Kind = arith::AtomicRMWKind;

/// Pads the axes of space of a tensor whose channels are last.
static Tensor padSpace(Tensor x, ArrayRef<WindowAxis> window, Tensor filler) {
  Shape starts(x.getRank(), x.getBuilder().constant(0)), ends = starts;
  for (auto [index, axis] : llvm::enumerate(window))
    std::tie(starts[index + 1], ends[index + 1]) =
        std::pair(axis.start, axis.end);
  return pad(x, starts, ends, filler);
}

/// Combines the elements of each window of `x`, which is [batch, space...,
/// groups, channels]. Any `weights` multiply them, and are [groups, output
/// channels, input channels, space...]. The result has its channels last.
static Tensor slide(Tensor x, Tensor weights, ArrayRef<WindowAxis> window,
                    Kind kind) {
  TensorBuilder &b = x.getBuilder();
  Shape shape = x.getShape(), result{shape.front()}, sizes;
  // The loops are the batch, space, groups, results, the window and channels.
  unsigned axes = window.size(), numParallel = axes + 3,
           numLoops = numParallel + axes + 1;
  auto loop = [&](unsigned position) { return b.getAffineDimExpr(position); };
  SmallVector<AffineExpr> read{loop(0)},
      taps{loop(axes + 1), loop(axes + 2), loop(numLoops - 1)};
  for (auto [index, axis] : llvm::enumerate(window)) {
    Extent room = shape[index + 1] - axis.getSpan();
    b.require(ge(room, 0), "a window of ", axis.getSpan(),
              " does not fit the padded extent ", shape[index + 1]);
    result.push_back(room / axis.stride + 1);
    sizes.push_back(axis.size);
    taps.push_back(loop(numParallel + index));
    read.push_back(loop(index + 1) * axis.stride +
                   (axis.size.is(1) ? b.getAffineConstantExpr(0)
                                    : taps.back() * axis.dilation));
  }
  read.append({taps[0], taps[2]});
  Shape joined = result;
  result.append(
      {shape.end()[-2], weights ? weights.getShape()[1] : b.constant(1)});
  joined.push_back(result.end()[-2] * result.back());

  // A loop gets its extent from an operand, so a pool has a window that it
  // never reads.
  Value second = weights ? Value(weights) : b.makeEmpty(sizes, x.getElement());
  Value start = b.makeFilled(
      result, arith::getIdentityValue(kind, x.getElement(), b, b.getLoc()));
  if (b.hasFailed())
    return x.like(b.makeEmpty(joined, x.getElement()));
  SmallVector<utils::IteratorType> iterators(numParallel,
                                             utils::IteratorType::parallel);
  iterators.resize(numLoops, utils::IteratorType::reduction);
  auto op = linalg::GenericOp::create(
      b, start.getType(), ValueRange{x, second}, start,
      ArrayRef<AffineMap>{
          AffineMap::get(numLoops, 0, read, b.getContext()),
          AffineMap::get(numLoops, 0,
                         ArrayRef(taps).drop_front(weights ? 0 : 3),
                         b.getContext()),
          b.getMultiDimIdentityMap(numLoops).getMajorSubMap(numParallel)},
      iterators, [&](OpBuilder &body, Location loc, ValueRange elements) {
        Value term =
            weights ? arith::MulFOp::create(body, loc, elements[0], elements[1])
                    : elements[0];
        linalg::YieldOp::create(
            body, loc,
            arith::getReductionOp(kind, body, loc, elements[2], term));
      });
  return x.like(b.add(op, numParallel)).reshape(joined);
}

static Tensor splitAxis(Tensor x, int64_t axis, ExtentOrInt parts) {
  TensorBuilder &b = x.getBuilder();
  Shape shape = x.getShape();
  Extent count = parts.in(b.getPool()), size = shape[axis] / count;
  b.require(eq(size * count, shape[axis]), "cannot split ", shape[axis],
            " channels into ", count, " groups");
  shape[axis] = size;
  shape.insert(shape.begin() + axis, count);
  return x.reshape(shape);
}

Tensor importer::convolve(Tensor image, Tensor weights,
                          ArrayRef<WindowAxis> window, int64_t groups) {
  TensorBuilder &b = image.getBuilder();
  Extent channels = weights.getShape()[1] * groups;
  b.require(eq(image.getShape()[1], channels), "the weights take ", channels,
            " channels, but the input has ", image.getShape()[1]);
  Tensor x =
      padSpace(image.like(b.toChannelsLast(image)), window, image.like(0));
  return {b, b.fromChannelsLast(slide(
                 splitAxis(x, x.getRank() - 1, groups).widen(),
                 splitAxis(weights, 0, groups).widen(), window, Kind::addf))};
}

/// Puts zeros between the elements of an axis, so that they lie `dilation`
/// apart, and after them up to some length.
static Tensor dilate(Tensor x, int64_t axis, int64_t dilation, Extent length) {
  TensorBuilder &b = x.getBuilder();
  Shape shape = x.getShape(), none(shape.size() + 1, b.constant(0)),
        ends = none;
  ends[axis + 1] = b.constant(dilation - 1);
  x = pad(splitAxis(x, axis, shape[axis]), none, ends, x.like(0));
  shape[axis] = shape[axis] * dilation;
  none.pop_back();
  ends = none;
  ends[axis] = length - shape[axis];
  return pad(x.reshape(shape), none, ends, x.like(0));
}

/// Each phase of the stride is an ordinary convolution, with every stride-th
/// tap in reverse order. The phases are computed as channels, and then
/// interleaved.
Tensor importer::convolveTransposed(Tensor image, Tensor weights,
                                    ArrayRef<WindowAxis> window,
                                    int64_t groups) {
  TensorBuilder &b = image.getBuilder();
  Shape shape = image.getShape(), taps;
  Extent results = weights.getShape()[1] * groups;
  int64_t axes = llvm::size(window);
  b.require(eq(shape[1], weights.getShape()[0]), "the weights take ",
            weights.getShape()[0], " channels, but the input has ", shape[1]);
  weights = splitAxis(weights, 0, groups);
  SmallVector<WindowAxis> phase;
  SmallVector<int64_t> byPhase{0, 2}, byTap{1}, interleaved{0, 1};
  Shape split{shape[0], results}, places,
      joined = split, starts(2, b.constant(0)), ends = starts;
  for (auto [index, axis] : llvm::zip(llvm::seq(axes), window)) {
    int64_t place = 3 + 2 * index;
    Extent count = taps.emplace_back(ceilDiv(axis.getSpan(), axis.stride));
    weights = flip(
        splitAxis(dilate(weights, place, axis.dilation, count * axis.stride),
                  place, count),
        place);
    phase.push_back({count, 1, 1, count - 1, count - 1});
    byTap.push_back(place);
    byPhase.push_back(place + 1);
    interleaved.append({2 + axes + index, 2 + index});
    split.push_back(b.constant(axis.stride));
    places.push_back(shape[index + 2] + count - 1);
    joined.push_back(places.back() * axis.stride);
    starts.push_back(axis.start * -1);
    ends.push_back((shape[index + 2] - 1) * axis.stride + axis.getSpan() -
                   axis.end - joined.back());
  }
  byPhase.append(byTap);
  taps.insert(taps.begin(), {b.getPool().product(ArrayRef(split).drop_front()),
                             shape[1] / groups});
  split.append(places);
  Tensor y =
      convolve(image, weights.transpose(byPhase).reshape(taps), phase, groups);
  return pad(y.reshape(split).transpose(interleaved).reshape(joined), starts,
             ends, y.like(0));
}

/// Pools a padded tensor whose channels are last, after more padding if
/// `roundsUp`.
static Tensor pool(Tensor padded, ArrayRef<WindowAxis> window, bool roundsUp,
                   Kind kind, Tensor filler) {
  SmallVector<WindowAxis> overhang(window);
  Shape shape = padded.getShape();
  for (auto [axis, extent] : llvm::zip(overhang, llvm::drop_begin(shape))) {
    Extent last = minOf(ceilDiv(maxOf(extent - axis.getSpan(), 0), axis.stride),
                        maxOf(extent - axis.end - 1, 0) / axis.stride);
    axis.start = padded.getBuilder().constant(0);
    axis.end = roundsUp ? maxOf(last * axis.stride + axis.getSpan() - extent, 0)
                        : axis.start;
  }
  padded = padSpace(padded, overhang, filler);
  return slide(padded.along(0, padded.getRank() + 1), {}, window, kind);
}

Tensor importer::poolMaximum(Tensor image, ArrayRef<WindowAxis> window,
                             bool roundsUp) {
  TensorBuilder &b = image.getBuilder();
  Kind kind = isFloat(image) ? Kind::maximumf : Kind::maxs;
  Tensor least(b, b.makeConstant(DenseElementsAttr::get(
                      RankedTensorType::get({}, image.getElement()),
                      Attribute(arith::getIdentityValueAttr(
                          kind, image.getElement(), b, b.getLoc())))));
  return {b, b.fromChannelsLast(
                 pool(padSpace({b, b.toChannelsLast(image)}, window, least),
                      window, roundsUp, kind, least))};
}

Tensor importer::poolAverage(Tensor image, ArrayRef<WindowAxis> window,
                             bool roundsUp, bool countsPadding) {
  TensorBuilder &b = image.getBuilder();
  Tensor x(b, b.toChannelsLast(image));
  auto sum = [&](Tensor terms, double filler) {
    return pool(padSpace(terms, window, x.like(filler)), window, roundsUp,
                Kind::addf, x.like(0));
  };
  Shape space = x.getShape();
  space.front() = space.back() = b.constant(1);
  Tensor counts = sum(x.like(1).broadcast(space), countsPadding);
  return {b, b.fromChannelsLast(sum(x, 0) / counts)};
}
