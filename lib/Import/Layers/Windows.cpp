//===- Windows.cpp - Convolution and pooling ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Windows.h"
#include "Dialect/Ein/Rewrites.h"
#include "Layers/Indexing.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <numeric>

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

static void requireWindowFits(Tensor padded, ArrayRef<WindowAxis> window) {
  Shape shape = padded.getShape();
  for (auto [axis, extent] : llvm::zip(window, llvm::drop_begin(shape)))
    padded.getBuilder().require(ge(extent, axis.getSpan()), "a window of ",
                                axis.getSpan(),
                                " does not fit the padded extent ", extent);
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
    result.push_back((shape[index + 1] - axis.getSpan()) / axis.stride + 1);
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
            weights
                ? arith::getReductionOp(isFloat(x) ? Kind::mulf : Kind::muli,
                                        body, loc, elements[0], elements[1])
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
  requireWindowFits(x, window);
  return {
      b, b.fromChannelsLast(slide(splitAxis(x, x.getRank() - 1, groups).widen(),
                                  splitAxis(weights, 0, groups).widen(), window,
                                  isFloat(x) ? Kind::addf : Kind::addi))};
}

namespace {
/// Splits one axis of a transposed convolution into phases. Taps that lie
/// `count` apart reach the same results, so each phase is an ordinary
/// convolution with those taps in reverse order.
struct Phases {
  Phases(const WindowAxis &axis, Extent extent)
      : count(axis.stride / std::gcd(axis.stride, axis.dilation)),
        dilation(axis.dilation / std::gcd(axis.stride, axis.dilation)),
        taps(ceilDiv(axis.size, count)),
        numFull(axis.size - (taps - 1) * count),
        leavesGaps(axis.stride > 1 && axis.dilation > 1) {
    before = after = (taps - 1) * dilation;
    numSkipped = extent.getPool().constant(0);
    // The result of phase `p` at place `i` lies at `i * stride + p * dilation`.
    // Places whose results the padding would all remove are not computed. For a
    // kernel of dynamic size, the extents that say so are too slow to compile.
    if (axis.size.getConstant()) {
      Extent lastStart = maxOf(axis.start - (count - 1) * axis.dilation, 0);
      numSkipped = minOf(ceilDiv(lastStart, axis.stride), before);
      before = before - numSkipped;
      after =
          minOf(maxOf(axis.getSpan() - 1 - axis.end, 0) / axis.stride, after);
    }
    // A lookup closes the gaps. It needs a place to read, even for one pixel.
    if (leavesGaps && axis.size.getConstant())
      after = maxOf(after, numSkipped);
    length = extent + after - numSkipped;
  }

  int64_t count, dilation;
  /// The first `numFull` phases have so many taps, and the others one fewer.
  Extent taps, numFull;
  /// Whether the phases' results do not simply alternate.
  bool leavesGaps;
  /// How many places are left out at the start, and how many are computed.
  Extent numSkipped, length;
  /// How many zeros the convolutions read on each side of the image.
  Extent before, after;
};
} // namespace

/// Computes all phases as the channels of convolutions, giving [batch, (place,
/// phase)..., groups, output channels]. The padded `x` is as for `slide`, the
/// weights are [groups, phases..., output channels, input channels, taps...],
/// and `window` has the axes whose taps are already chosen.
///
/// Phases that lack the last tap get a convolution of their own, because a
/// weight of 0 in its place would turn an infinite input into NaN.
static Tensor convolvePhases(Tensor x, Tensor weights, ArrayRef<Phases> axes,
                             SmallVector<WindowAxis> window = {}) {
  TensorBuilder &b = x.getBuilder();
  int64_t index = llvm::size(window), rank = llvm::size(axes);
  if (index == rank) {
    Shape shape = weights.getShape(), split{x.getShape().front()};
    SmallVector<int64_t> interleaved{0};
    for (auto [own, axis] : llvm::zip(llvm::seq(rank), axes)) {
      split.push_back(axis.length);
      interleaved.append({1 + own, rank + 2 + own});
    }
    interleaved.append({rank + 1, 2 * rank + 2});
    split.append(shape.begin(), shape.begin() + rank + 2);
    Shape joined{shape[0],
                 b.getPool().product(ArrayRef(shape).slice(1, rank + 1))};
    joined.append(shape.begin() + rank + 2, shape.end());
    return slide(x, weights.reshape(joined), window, Kind::addf)
        .reshape(split)
        .transpose(interleaved);
  }

  const Phases &axis = axes[index];
  int64_t tapAxis = rank + 3 + index;
  auto convolveSome = [&](Extent first, Extent count, Extent taps) {
    SmallVector<WindowAxis> longer = window;
    longer.push_back({taps, 1, axis.dilation, b.constant(0), b.constant(0)});
    Tensor some =
        slice(slice(weights, index + 1, first, count), tapAxis, 0, taps);
    Tensor read = slice(x, index + 1, (axis.taps - taps) * axis.dilation,
                        axis.length + (taps - 1) * axis.dilation);
    return convolvePhases(read, flip(some, tapAxis), axes, longer);
  };
  Tensor full = convolveSome(b.constant(0), axis.numFull, axis.taps);
  Extent numShort = b.getPool().simplify(axis.numFull * -1 + axis.count);
  if (numShort.is(0))
    return full;
  // If the kernel is shorter than the stride, some phases have no tap at all.
  Tensor rest = convolveSome(axis.numFull, numShort, maxOf(axis.taps - 1, 1));
  if (Extent isEmpty = eq(axis.taps, 1); !isEmpty.is(0))
    rest = rest.unless(Tensor::truth(b, isEmpty), 0);
  return concatenate({full, rest}, 2 + 2 * index);
}

/// Moves the results of the phases, which alternate along one axis of `y`, to
/// their places among `extent` results, and removes the padding.
static Tensor placePhases(Tensor y, int64_t axis, const WindowAxis &window,
                          const Phases &phases, Extent extent) {
  TensorBuilder &b = y.getBuilder();
  auto trim = [&](Tensor x, int64_t along, double filler) {
    Shape starts(x.getRank(), b.constant(0)), ends = starts;
    Extent first = phases.numSkipped * window.stride;
    starts[along] = first - window.start;
    ends[along] = extent - window.end - first - x.getShape()[along];
    return pad(x, starts, ends, x.like(filler));
  };
  if (!phases.leavesGaps)
    return trim(y, axis, 0);

  // With a dilation, the phases come in another order, and may leave gaps.
  b.require(gt(phases.length, 0),
            "an empty image cannot have both a stride and a dilation");
  Tensor places =
      Tensor::iota(b, phases.length).along(0, 2) * b.constant(window.stride) +
      Tensor::iota(b, b.constant(phases.count)) * b.constant(window.dilation);
  Tensor gaps =
      places.like(-1).broadcast((phases.length - 1) * window.stride +
                                (phases.count - 1) * window.dilation + 1);
  Tensor sources =
      trim(scatter(gaps, places.flatten(), Tensor::iota(b, y.getShape()[axis]),
                   Kind::assign),
           0, -1);
  return gather(y, sources.atLeast(0), axis)
      .unless((sources < 0).along(axis, y.getRank()), 0);
}

/// Computes `y`, a transposed convolution, again so that each result sums only
/// the products that belong to it. That takes a lookup and a mask for each
/// term. `x` and `y` are [batch, space..., channels], and the weights are
/// [groups, input channels, output channels, space...].
static Value sumOwnTerms(Tensor y, Tensor x, Tensor weights,
                         ArrayRef<WindowAxis> window) {
  TensorBuilder &b = y.getBuilder();
  Shape image = x.getShape(), kernel = weights.getShape(), split = y.getShape();
  split.back() = kernel[0];
  split.push_back(kernel[2]);
  // The loops are those of `slide`.
  unsigned axes = window.size(), numParallel = axes + 3,
           numLoops = numParallel + axes + 1;
  SmallVector<unsigned> taps{axes + 1, numLoops - 1, axes + 2};
  SmallVector<Value> starts, extents;
  for (auto [index, axis] : llvm::zip(llvm::seq(axes), window)) {
    taps.push_back(numParallel + index);
    starts.push_back(b.getIndex(axis.start));
    extents.push_back(b.getIndex(image[index + 1]));
    // A masked term reads the first pixel, so an empty image gets no terms.
    weights = slice(weights, index + 3, 0,
                    select(eq(image[index + 1], 0), 0, axis.size));
  }
  Value channels = b.getIndex(kernel[1]),
        zero =
            arith::getIdentityValue(Kind::addf, y.getElement(), b, b.getLoc());
  auto addTerm = [&](OpBuilder &inner, Location loc, ValueRange elements) {
    ImplicitLocOpBuilder body(loc, inner);
    auto number = [&](int64_t value) -> Value {
      return arith::ConstantIndexOp::create(body, value);
    };
    auto loop = [&](unsigned position) -> Value {
      return linalg::IndexOp::create(body, position);
    };
    auto times = [&](Value lhs, Value rhs) -> Value {
      return arith::MulIOp::create(body, lhs, rhs);
    };
    SmallVector<Value> position{loop(0)};
    Value belongs = arith::ConstantIntOp::create(body, 1, 1);
    for (auto [index, axis] : llvm::zip(llvm::seq(axes), window)) {
      Value place = arith::SubIOp::create(
          body, arith::AddIOp::create(body, loop(index + 1), starts[index]),
          times(loop(numParallel + index), number(axis.dilation)));
      Value pixel = arith::DivSIOp::create(body, place, number(axis.stride));
      // As an unsigned number, a negative index is too large.
      Value exists = arith::AndIOp::create(
          body,
          arith::CmpIOp::create(body, arith::CmpIPredicate::ult, pixel,
                                extents[index]),
          arith::CmpIOp::create(body, arith::CmpIPredicate::eq, place,
                                times(pixel, number(axis.stride))));
      position.push_back(
          arith::SelectOp::create(body, exists, pixel, number(0)));
      belongs = arith::AndIOp::create(body, belongs, exists);
    }
    position.push_back(arith::AddIOp::create(
        body, times(loop(axes + 1), channels), loop(numLoops - 1)));
    auto lookup = tensor::ExtractOp::create(body, x, position);
    lookup->setAttr(EinDialect::kInBoundsAttrName, b.getUnitAttr());
    Value term = arith::SelectOp::create(
        body, belongs, arith::MulFOp::create(body, lookup, elements[0]), zero);
    linalg::YieldOp::create(
        body, arith::AddFOp::create(body, elements[1], term).getResult());
  };
  Value start = b.makeFilled(split, zero);
  if (b.hasFailed())
    return y;
  SmallVector<utils::IteratorType> iterators(numParallel,
                                             utils::IteratorType::parallel);
  iterators.resize(numLoops, utils::IteratorType::reduction);
  auto op = linalg::GenericOp::create(
      b, start.getType(), Value(weights), start,
      ArrayRef<AffineMap>{
          AffineMap::getMultiDimMapWithTargets(numLoops, taps, b.getContext()),
          b.getMultiDimIdentityMap(numLoops).getMajorSubMap(numParallel)},
      iterators, addTerm);
  return castTensor(b, b.getLoc(),
                    b.reshape(b.add(op, numParallel), y.getShape()),
                    cast<RankedTensorType>(Value(y).getType()));
}

/// Gives `y` if all weights are finite, and otherwise what `recompute` builds.
static Tensor recomputeUnlessFinite(Tensor y, Tensor weights,
                                    function_ref<Value()> recompute) {
  TensorBuilder &b = y.getBuilder();
  Value isFinite =
      b.extractScalar(weights.apply<math::AbsFOp>().reduce(
                          Kind::maximumf, 0, weights.getRank()) < INFINITY);
  if (b.hasFailed())
    return y;
  Shape shape = y.getShape();
  auto branch = scf::IfOp::create(b, Value(y).getType(), isFinite,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  Extent condition = ne(b.getScalar(isFinite), 0);
  b.buildIn(branch.thenBlock(), condition,
            [&] { scf::YieldOp::create(b, Value(y)); });
  b.buildIn(branch.elseBlock(), negate(condition),
            [&] { scf::YieldOp::create(b, recompute()); });
  return y.like(b.add(branch, y.getRank())).reshape(shape);
}

Tensor importer::convolveTransposed(Tensor image, Tensor weights,
                                    ArrayRef<WindowAxis> window,
                                    int64_t groups) {
  TensorBuilder &b = image.getBuilder();
  Shape shape = image.getShape(), joined{shape[0]};
  Extent results = weights.getShape()[1] * groups;
  int64_t axes = llvm::size(window);
  b.require(eq(shape[1], weights.getShape()[0]), "the weights take ",
            weights.getShape()[0], " channels, but the input has ", shape[1]);
  Tensor given = weights = splitAxis(weights, 0, groups);
  SmallVector<Phases> phases;
  SmallVector<WindowAxis> margins;
  SmallVector<int64_t> byPhase{0}, byTap{2, 1};
  for (auto [index, axis] : llvm::zip(llvm::seq(axes), window)) {
    const Phases &own = phases.emplace_back(axis, shape[index + 2]);
    int64_t place = 3 + 2 * index;
    Shape none(weights.getRank(), b.constant(0)), ends = none;
    ends[place] = own.taps * own.count - axis.size;
    weights =
        splitAxis(pad(weights, none, ends, weights.like(0)), place, own.taps);
    byTap.push_back(place);
    byPhase.push_back(place + 1);
    b.require(ge((shape[index + 2] - 1) * axis.stride + axis.getSpan(),
                 axis.start + axis.end),
              "the padding of axis ", index + 2, " exceeds the result");
    margins.push_back({own.taps, 1, own.dilation, own.before, own.after});
    joined.push_back(own.length * own.count);
  }
  byPhase.append(byTap);
  joined.push_back(results);
  Tensor pixels(b, b.toChannelsLast(image));
  Tensor x = padSpace(pixels, margins, image.like(0));
  Tensor y = convolvePhases(splitAxis(x, axes + 1, groups).widen(),
                            weights.transpose(byPhase).widen(), phases)
                 .reshape(joined);
  for (auto [index, axis, own] : llvm::zip(llvm::seq(axes), window, phases))
    y = placePhases(y, index + 1, axis, own,
                    (shape[index + 2] - 1) * axis.stride + axis.getSpan());
  // The zeros in the margins would turn a weight that is not finite into NaN,
  // in results that do not depend on it.
  if (x.getShape() != pixels.getShape())
    y = recomputeUnlessFinite(y, given.widen(), [&] {
      return sumOwnTerms(y, pixels.widen(), given.widen(), window);
    });
  return {b, b.fromChannelsLast(y)};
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
  requireWindowFits(padded, window);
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

Tensor importer::poolSum(Tensor image, ArrayRef<WindowAxis> window,
                         bool roundsUp) {
  TensorBuilder &b = image.getBuilder();
  Tensor zero = image.like(0);
  return {b, b.fromChannelsLast(
                 pool(padSpace({b, b.toChannelsLast(image)}, window, zero),
                      window, roundsUp, Kind::addf, zero))};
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
