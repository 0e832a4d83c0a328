//===- Determinant.cpp - Determinants of square matrices ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Determinant.h"
#include "Layers/Indexing.h"
#include "Layers/Iteration.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

/// Clears one column below the diagonal of each matrix of a batch, and keeps
/// the determinants. Of two rows that trade places, one is negated.
static Tensor eliminateColumn(Tensor a, Extent step) {
  TensorBuilder &b = a.getBuilder();
  Tensor rows = Tensor::iota(b, a.getShape()[1]).along(1, 3),
         here = rows.like(step).reshape(b.constant(1));
  Tensor best = findExtreme(
      gather(a, here, 2).apply<math::AbsFOp>().unless(rows < here, -1), 1,
      /*isLargest=*/true, /*isLast=*/false);
  Tensor isBest = rows.equals(best),
         leading = a.like(0).unless(isBest, a).reduce(
             arith::AtomicRMWKind::addf, 1, 2),
         pivot = gather(leading, here, 2);
  a = a.unless(isBest, gather(a, here, 1).apply<arith::NegFOp>());
  Tensor factors = (gather(a, here, 2) / pivot).unless(pivot.equals(0), 0);
  return a.unless(rows > here, a - factors * leading)
      .unless(rows.equals(here), leading);
}

Tensor importer::determinant(Tensor matrices) {
  TensorBuilder &b = matrices.getBuilder();
  Shape batch = matrices.getShape();
  Extent size = batch.pop_back_val(), height = batch.pop_back_val();
  b.require(eq(height, size), "the matrices must be square, but have ", height,
            " rows and ", size, " columns");
  if (b.hasFailed() || size.is(0))
    return matrices.like(1).broadcast(batch);
  Shape shape{b.getPool().product(batch), size, size};
  LoopValues loop = iterate(
      size, gt(size, 0), matrices.reshape(shape), b,
      [&](Extent step, ArrayRef<Tensor> carried) -> LoopValues {
        return {{eliminateColumn(carried.front(), step).reshape(shape)}};
      });
  if (b.hasFailed())
    return matrices;
  return matrices.like(b.einsum("bii->bi", Value(loop.carried.front()), 2))
      .reduce(arith::AtomicRMWKind::mulf, 1, 2)
      .reshape(batch);
}
