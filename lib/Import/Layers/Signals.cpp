//===- Signals.cpp - Spectra, windows and mel filters ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Signals.h"
#include "Layers/Fourier.h"
#include "Layers/Indexing.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

/// Cuts an axis at its end, or pads it there with zeros.
static Tensor setExtent(Tensor x, int64_t axis, Extent extent) {
  Shape starts(x.getRank(), x.getBuilder().constant(0)), ends = starts;
  Shape shape = x.getShape();
  ends[axis] = extent - std::exchange(shape[axis], extent);
  return pad(x, starts, ends, x.like(0.0)).reshape(shape);
}

/// Checks the last axis, which holds the parts of complex numbers, and makes
/// its extent static.
static Tensor fixParts(Tensor x) {
  TensorBuilder &b = x.getBuilder();
  Extent parts = x.getShape().back();
  b.require(ge(parts, 1) & le(parts, 2),
            "the last axis must have extent 1 or 2, but has ", parts);
  return parts.getConstant() ? x : setExtent(x, x.getRank() - 1, b.constant(2));
}

Tensor importer::transformAxis(Tensor x, Extent axis, Extent length,
                               bool isInverse, bool isOneSided) {
  TensorBuilder &b = x.getBuilder();
  Type element = x.getElement();
  b.require(gt(length, 0), "the length must be positive, but is ", length);
  x = fixParts(x.widen());
  if (b.hasFailed())
    return x;

  // The axis may be known only at run time, so the others are merged around it.
  Shape shape = x.getShape();
  Extent parts = shape.pop_back_val(), bins = length / 2 + 1,
         kept = isOneSided && !isInverse ? bins : length;
  Extent outer = b.constant(1), given = outer, inner = outer;
  for (int64_t index : llvm::seq<int64_t>(shape.size())) {
    outer = outer * select(gt(axis, index), shape[index], 1);
    given = select(eq(axis, index), shape[index], given);
    inner = inner * select(lt(axis, index), shape[index], 1);
    shape[index] = select(eq(axis, index), kept, shape[index]);
  }
  x = x.reshape({outer, given, inner, parts})
          .transpose({3, 1, 0, 2})
          .reshape({parts, given, outer * inner});

  // A frequency with a mirror image counts twice in the real part.
  bool isReal = isOneSided && isInverse;
  if (isReal) {
    x = slice(x, 1, 0, minOf(given, bins));
    Tensor frequencies = Tensor::iota(b, x.getShape()[1]).along(1, 3);
    x = x.unless(frequencies * 2.0 % length > 0.0, x + x);
  }
  x = transformColumns(setExtent(x, 1, length), isInverse);
  if (b.hasFailed())
    return x;
  shape.push_back(b.constant(isReal ? 1 : 2));
  x = slice(slice(x, 0, 0, shape.back()), 1, 0, kept);
  return (isInverse ? x / length : x)
      .reshape({shape.back(), kept, outer, inner})
      .transpose({2, 1, 3, 0})
      .reshape(shape)
      .to(element);
}

Tensor importer::transformFrames(Tensor signal, Extent step, Extent length,
                                 Tensor window, bool isOneSided) {
  TensorBuilder &b = signal.getBuilder();
  Extent batch = signal.getShape()[0], samples = signal.getShape()[1];
  b.require(gt(step, 0), "the step must be positive, but is ", step);
  b.require(gt(length, 0) & le(length, samples), "a frame of ", length,
            " does not fit a signal of ", samples);
  if (window)
    b.require(eq(window.getShape()[0], length), "the window has ",
              window.getShape()[0], " elements, but a frame has ", length);
  Tensor x = fixParts(signal.widen());
  if (b.hasFailed())
    return x;
  Extent frames = (samples - length) / step + 1, parts = x.getShape()[2],
         kept = isOneSided ? length / 2 + 1 : length;
  Tensor positions =
      Tensor::iota(b, length).along(0, 2) + Tensor::iota(b, frames) * step;
  x = gather(x.transpose({2, 0, 1}), positions, 2).transpose({0, 2, 1, 3});
  if (window)
    x = x * window.to(x.getElement()).along(1, 4);
  x = transformColumns(x.reshape({parts, length, batch * frames}),
                       /*isInverse=*/false);
  return slice(x, 1, 0, kept)
      .reshape({b.constant(2), kept, batch, frames})
      .transpose({2, 3, 1, 0})
      .to(signal.getElement());
}

Tensor importer::makeCosineWindow(TensorBuilder &b, Extent size,
                                  ArrayRef<double> terms, bool isPeriodic) {
  Tensor angles = Tensor::iota(b, size).to(b.getF64Type()) *
                  (2 * llvm::numbers::pi) / (isPeriodic ? size : size - 1);
  Tensor sum = angles.like(terms.front());
  for (size_t periods = 1; periods < terms.size(); ++periods)
    sum = sum + (angles * static_cast<double>(periods)).apply<math::CosOp>() *
                    terms[periods];
  return sum;
}

Tensor importer::makeMelFilters(Extent count, Extent length, Tensor sampleRate,
                                Tensor lowerEdge, Tensor upperEdge) {
  // A pitch in mels is proportional to the logarithm of the sum of its
  // frequency and this one, by O'Shaughnessy's formula.
  constexpr double kCornerHertz = 700;
  TensorBuilder &b = sampleRate.getBuilder();
  Type real = b.getF64Type();
  b.require(ge(length, 0), "the length is negative: ", length);
  Tensor lowest = lowerEdge.to(real) + kCornerHertz;
  Tensor step =
      ((upperEdge.to(real) + kCornerHertz) / lowest).apply<math::LogOp>() /
      (count + 2);
  auto getCorners = [&](double offset) {
    Tensor pitches = (Tensor::iota(b, count).to(real) + offset) * step;
    Tensor hertz = lowest * pitches.apply<math::ExpOp>() - kCornerHertz;
    return (hertz * (length + 1) / sampleRate.to(real)).apply<math::FloorOp>();
  };
  Tensor left = getCorners(0), peak = getCorners(1), right = getCorners(2),
         bins = Tensor::iota(b, length / 2 + 1).to(real).along(0, 2);
  // A side of no width is -infinity beyond the peak, which is clamped to 0.
  Tensor rising = (bins - left) / (peak - left),
         falling = (right - bins) / (right - peak);
  return rising.unless(bins > peak, falling)
      .atLeast(0.0)
      .unless(bins.equals(peak), 1.0);
}
