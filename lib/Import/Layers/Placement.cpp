//===- Placement.cpp - Layers that put elements at computed places --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Placement.h"
#include "Layers/Indexing.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

Tensor importer::oneHot(Tensor indices, int64_t axis, Extent depth) {
  return Tensor::iota(indices.getBuilder(), depth)
      .along(axis, indices.getRank())
      .equals(indices);
}

Tensor importer::cropOrPad(Tensor x, const Shape &shape) {
  Shape starts, ends;
  for (auto [from, to] : llvm::zip(x.getShape(), shape)) {
    starts.push_back(maxOf(to - from, 0) / 2 - maxOf(from - to, 0) / 2);
    ends.push_back(to - from - starts.back());
  }
  return pad(x, starts, ends, x.like(0)).reshape(shape);
}

/// Checks a list of `count` integers from 0 to any `most`, and gives them as
/// `i64`.
static Tensor checkCounts(Tensor list, Extent count, std::optional<Extent> most,
                          StringRef name) {
  TensorBuilder &b = list.getBuilder();
  list = list.reshape(count).to(b.getI64Type());
  Extent least = list.reduce(arith::AtomicRMWKind::mins, 0, 1).toExtent();
  b.require(ge(least, 0), name, " ", least, " is negative");
  if (most) {
    Extent greatest = list.reduce(arith::AtomicRMWKind::maxs, 0, 1).toExtent();
    b.require(le(greatest, *most), name, " ", greatest, " exceeds ", *most);
  }
  return list;
}

/// Views the first axes of a tensor as one.
static Tensor joinFirstAxes(Tensor x, int64_t count) {
  Shape shape = x.getShape(), joined(ArrayRef(shape).drop_front(count));
  joined.insert(joined.begin(), x.getBuilder().getPool().product(
                                    ArrayRef(shape).take_front(count)));
  return x.reshape(joined);
}

Tensor importer::reverseSequences(Tensor x, Tensor lengths, int64_t timeAxis) {
  TensorBuilder &b = x.getBuilder();
  Shape shape = x.getShape();
  int64_t batchAxis = 1 - timeAxis;
  lengths = checkCounts(lengths, shape[batchAxis], shape[timeAxis], "length")
                .along(batchAxis, 2);
  std::array<Tensor, 2> source{Tensor::iota(b, shape[0]).along(0, 2),
                               Tensor::iota(b, shape[1])};
  Tensor &time = source[timeAxis];
  time = time.unless(time < lengths, lengths - time - 1);
  return gather(joinFirstAxes(x, 2), source[0] * shape[1] + source[1], 0);
}

Tensor importer::writeRuns(Tensor data, Tensor updates, Tensor starts,
                           int64_t axis, bool wraps) {
  TensorBuilder &b = data.getBuilder();
  Shape shape = data.getShape(), runs(ArrayRef(shape).take_front(axis));
  Extent capacity = shape[axis], length = updates.getShape()[axis];
  b.require(le(length, capacity), "cannot write ", length,
            " positions into an axis of ", capacity);
  starts = checkCounts(starts, shape[0],
                       wraps ? std::nullopt : std::optional(capacity - length),
                       "start");
  if (wraps)
    starts = starts % maxOf(capacity, 1);
  Tensor places = starts.along(0, axis + 1) + Tensor::iota(b, length);
  if (wraps)
    places = places.unless(places > capacity - 1, places - capacity);
  Tensor firsts = (Tensor::iota(b, b.getPool().product(runs)) * capacity)
                      .reshape(runs)
                      .along(0, axis + 1);
  return scatter(joinFirstAxes(data, axis + 1), firsts + places, updates,
                 arith::AtomicRMWKind::assign)
      .reshape(shape);
}
