//===- Attention.cpp - Attention and rotary embeddings --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Attention.h"
#include "Layers/Indexing.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

Tensor importer::splitHeads(Tensor x, int64_t heads) {
  TensorBuilder &b = x.getBuilder();
  Shape shape = x.getShape();
  b.require(gt(b.constant(heads), 0), "there cannot be ", heads, " heads");
  Extent count = b.constant(std::max<int64_t>(heads, 1));
  return x.reshape({shape[0], shape[1], count, shape[2] / count})
      .transpose({0, 2, 1, 3});
}

Tensor importer::joinHeads(Tensor x) {
  Shape shape = x.getShape();
  return x.transpose({0, 2, 1, 3})
      .reshape({shape[0], shape[2], shape[1] * shape[3]});
}

Tensor importer::multiplyByGroup(Tensor lhs, Tensor rhs) {
  TensorBuilder &b = lhs.getBuilder();
  Shape left = lhs.getShape(), right = rhs.getShape();
  Extent size = left[1] / right[1];
  b.require(eq(left[0], right[0]) & eq(left[3], right[2]) &
                eq(size * right[1], left[1]),
            "cannot multiply the heads of shape ", left, " by those of shape ",
            right);
  // Kernels cannot line up the heads with groups of an unknown size, and would
  // store the scores. Repeating each group's matrix takes only linear memory.
  if (!b.getPool().simplify(size).getConstant()) {
    Value repeated =
        rhs.reshape({right[0], right[1], b.constant(1), right[2], right[3]})
            .broadcast({right[0], right[1], size, right[2], right[3]})
            .reshape({right[0], left[1], right[2], right[3]});
    return lhs.like(b.einsum("bhmk,bhkn->bhmn", {lhs, repeated}, 4));
  }
  Value grouped = lhs.reshape({left[0], right[1], size, left[2], left[3]});
  return lhs.like(b.einsum("bghmk,bgkn->bghmn", {grouped, rhs}, 5))
      .reshape({left[0], left[1], left[2], right[3]});
}

Tensor importer::growCache(Tensor cache, Tensor rows, Extent length) {
  TensorBuilder &b = rows.getBuilder();
  Shape shape = rows.getShape(), starts(4, b.constant(0)), ends = starts;
  if (!cache) {
    shape[2] = length;
    return rows.like(b.makeFilled(shape, b.extractScalar(rows.like(0))));
  }
  Shape held = cache.getShape();
  b.require(
      eq(held[0], shape[0]) & eq(held[1], shape[1]) & eq(held[3], shape[3]),
      "cannot write heads of shape ", shape, " to a cache of shape ", held);
  if (cache.getElement() != rows.getElement())
    b.fail("the cache must have the element type of the keys and values");
  ends[2] = maxOf(length - held[2], 0);
  return b.hasFailed() ? rows : pad(cache, starts, ends, cache.like(0));
}

Tensor importer::writeToCache(Tensor cache, Tensor rows, Tensor positions) {
  TensorBuilder &b = rows.getBuilder();
  Shape shape = rows.getShape(), listed = positions.getShape();
  b.require(eq(listed[0], shape[0]) & eq(listed[1], shape[2]),
            "cannot write heads of shape ", shape, " at ", listed,
            " positions");
  if (b.hasFailed())
    return rows;
  return scatterOnAxis(cache,
                       positions.reshape({shape[0], b.constant(1), shape[2]})
                           .broadcast({shape[0], shape[1], shape[2]}),
                       rows, 2, arith::AtomicRMWKind::assign);
}

Tensor importer::rotate(Tensor x, Tensor cosines, Tensor sines,
                        bool isInterleaved) {
  int64_t last = x.getRank() - 1, step = isInterleaved ? 2 : 1;
  Shape shape = x.getShape();
  Extent pairs = cosines.getShape().back(), rest = shape.back() - pairs * 2;
  Tensor real = slice(x, last, 0, pairs, step),
         imaginary =
             slice(x, last, isInterleaved ? x.getBuilder().constant(1) : pairs,
                   pairs, step);
  SmallVector<Tensor, 2> parts{real * cosines - imaginary * sines,
                               real * sines + imaginary * cosines};
  for (Tensor &part : parts)
    part = part.along(0, x.getRank() + isInterleaved);
  shape.back() = pairs * 2;
  Tensor rotated = concatenate(parts, last + isInterleaved).reshape(shape);
  return rest.is(0)
             ? rotated
             : concatenate({rotated, slice(x, last, pairs * 2, rest)}, last);
}
