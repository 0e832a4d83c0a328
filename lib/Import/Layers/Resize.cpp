//===- Resize.cpp - Resampling along an axis ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Resize.h"
#include "Layers/Indexing.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

/// Converting NaN or infinity to an integer would be undefined, so this clamps
/// first.
static Tensor toIndices(Tensor numbers, Tensor greatest) {
  numbers =
      numbers.combine<arith::MinNumFOp, arith::MinSIOp>(greatest).atLeast(0);
  return numbers.to(numbers.getBuilder().getI64Type());
}

Extent importer::toCount(Tensor number, StringRef complaint) {
  constexpr double kTooMany = 0x1p62;
  Extent count = toIndices(number, number.like(kTooMany)).toExtent();
  number.getBuilder().require(lt(count, static_cast<int64_t>(kTooMany)),
                              complaint);
  return count;
}

Tensor importer::sample(Tensor x, int64_t axis, Tensor coordinates) {
  Extent extent = x.getShape()[axis];
  x.getBuilder().require(gt(extent, 0) | eq(coordinates.getShape().front(), 0),
                         "an empty axis cannot be resized");
  return gather(x, toIndices(coordinates, coordinates.like(extent - 1)), axis);
}

static Tensor getWeights(Tensor distance, const Filter &filter) {
  if (!filter.isCubic)
    return (distance.like(1) - distance).atLeast(0);
  double a = filter.sharpness;
  Tensor near = (distance * (a + 2) - (a + 3)) * distance * distance + 1;
  Tensor far = (((distance - 5) * distance + 8) * distance - 4) * a;
  return near.unless(distance > 1, far).unless(distance > 2, 0);
}

Tensor importer::interpolate(Tensor x, int64_t axis, Tensor coordinates,
                             const Filter &filter) {
  TensorBuilder &b = x.getBuilder();
  int64_t radius = filter.isCubic ? 2 : 1;
  Extent reach = filter.stretch
                     ? toCount((filter.stretch * static_cast<double>(radius))
                                   .apply<math::CeilOp>(),
                               "a scale is 0")
                     : b.constant(radius);
  // Each row has the taps of one result.
  Tensor centers = coordinates.along(0, 2);
  Tensor taps = centers.apply<math::FloorOp>() +
                (Tensor::iota(b, reach * 2) - (reach - 1)).to(b.getF64Type());
  Tensor distance = (taps - centers).apply<math::AbsFOp>();
  Tensor weights =
      getWeights(filter.stretch ? distance / filter.stretch : distance, filter);
  Shape shape = x.getShape();
  if (filter.excludesOutside)
    weights = weights.unless(taps < 0, 0).unless(taps > shape[axis] - 1, 0);
  if (filter.excludesOutside || filter.stretch)
    weights = weights / weights.reduce(arith::AtomicRMWKind::addf, 1, 2);
  weights = weights.to(x.getElement());

  int64_t rank = x.getRank();
  shape[axis] = coordinates.getShape().front();
  // A tap without weight must add nothing, even if it is infinite or NaN.
  if (filter.stretch) {
    weights = weights.along(axis, rank + 1);
    return (sample(x, axis, taps) * weights)
        .unless(weights.equals(0), 0)
        .reduce(arith::AtomicRMWKind::addf, axis + 1, axis + 2)
        .reshape(shape);
  }
  // Without antialiasing there are at most four taps. As separate terms they
  // fuse into one pass, which keeps the layout of `x`. Only at a whole
  // coordinate do some lack a weight. There all taps read the same pixel, with
  // powers of 2 whose sum is exactly 1, which costs less than masking them.
  Tensor sum, isWhole = coordinates.equals(coordinates.apply<math::FloorOp>());
  for (int64_t tap = 0; tap < 2 * radius; ++tap) {
    auto getColumn = [&](Tensor table) {
      return slice(table, 1, tap, 1).reshape(shape[axis]);
    };
    double share = std::exp2(std::max<int64_t>(tap, 1) - 2 * radius);
    Tensor term =
        sample(x, axis, getColumn(taps).unless(isWhole, coordinates)) *
        getColumn(weights).unless(isWhole, share).along(axis, rank);
    sum = sum ? sum + term : term;
  }
  return sum;
}
