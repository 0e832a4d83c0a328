//===- Normalization.cpp - Softmax and norms ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Normalization.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

using Kind = arith::AtomicRMWKind;

Tensor importer::mean(Tensor x, int64_t first, int64_t end) {
  return x.reduce(Kind::addf, first, end) /
         x.getBuilder().getPool().product(
             ArrayRef(x.getShape()).slice(first, end - first));
}

Tensor importer::softmax(Tensor x, int64_t first, int64_t end,
                         bool zeroesEmptyRows) {
  Tensor largest = x.reduce(Kind::maxnumf, first, end);
  if (zeroesEmptyRows)
    largest = largest.unless(largest.equals(-INFINITY), 0);
  Tensor weights = (x - largest).apply<math::ExpOp>(),
         total = weights.reduce(Kind::addf, first, end);
  // In a row that is not empty, the largest weight is 1. So the lower bound
  // changes only the total of an empty row.
  return weights * (x.like(1) / (zeroesEmptyRows ? total.atLeast(1) : total));
}

Tensor importer::logSoftmax(Tensor x, int64_t first, int64_t end) {
  x = x - x.reduce(Kind::maxnumf, first, end);
  // The largest element's term of 1 would round small terms away, and with them
  // the whole result for that element. So it is left to `log1p`.
  Tensor isLargest = x.equals(0.0);
  Tensor smaller = x.apply<math::ExpOp>()
                       .unless(isLargest, 0.0)
                       .reduce(Kind::addf, first, end);
  Tensor ties =
      x.like(0.0).unless(isLargest, 1.0).reduce(Kind::addf, first, end);
  return x - (smaller + (ties - 1.0)).apply<math::Log1pOp>();
}

Tensor importer::inverseDeviation(Tensor variance, double epsilon) {
  return variance.like(1) / (variance + epsilon).apply<math::SqrtOp>();
}

Standardized importer::standardize(Tensor x, int64_t first, double epsilon) {
  Tensor center = mean(x, first, x.getRank()), deviation = x - center;
  Tensor scale = inverseDeviation(
      mean(deviation * deviation, first, x.getRank()), epsilon);
  return {deviation * scale, center, scale};
}

Tensor importer::standardizeGroups(Tensor image, Extent groups,
                                   double epsilon) {
  Shape shape = image.getShape(), split = shape;
  split[1] = shape[1] / groups;
  image.getBuilder().require(eq(split[1] * groups, shape[1]), "cannot split ",
                             shape[1], " channels into ", groups, " groups");
  split.insert(split.begin() + 1, groups);
  return standardize(image.reshape(split), 2, epsilon).values.reshape(shape);
}

Tensor importer::normalizeRms(Tensor x, int64_t first, double epsilon) {
  return x * inverseDeviation(mean(x * x, first, x.getRank()), epsilon);
}

Tensor importer::takeNorm(Tensor x, int64_t p,
                          function_ref<Tensor(Tensor)> sum) {
  if (p < 1)
    x.getBuilder().fail("attribute 'p' must be positive");
  if (p == 2)
    return sum(x * x).apply<math::SqrtOp>();
  x = x.apply<math::AbsFOp>();
  auto exponent = static_cast<double>(p);
  return p <= 1 ? sum(x) : sum(x.raise(exponent)).raise(1 / exponent);
}
