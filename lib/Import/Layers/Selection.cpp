//===- Selection.cpp - Sorting, and picking by value ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Selection.h"
#include "Layers/Arithmetic.h"
#include "Layers/Heap.h"
#include "Layers/Indexing.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

Tensor importer::findTrue(Tensor mask) {
  TensorBuilder &b = mask.getBuilder();
  mask = mask.flatten();
  Extent count = mask.to(b.getI64Type())
                     .reduce(arith::AtomicRMWKind::addi, 0, 1)
                     .toExtent();
  b.require(ge(count, 0), "the count ", count, " is negative");
  // Each offset is written, and then kept or overwritten, so that no branch
  // depends on the data. That takes one spare element.
  Value offsets = b.makeEmpty(count + 1, b.getI64Type());
  if (b.hasFailed())
    return {b, offsets};
  Scalar size(b, mask.getShape().front()), zero = size.like(0);
  LoopState end =
      buildFor(zero, size, {offsets, zero},
               [&](Scalar offset, ValueRange state) -> LoopState {
                 Scalar found = zero.like(state[1]);
                 return {writeElement(state[0], found, offset),
                         found + readElement(mask, offset).toIndex()};
               });
  return slice(mask.like(end.front()), 0, 0, count);
}

Tensor importer::unravel(Tensor offsets, const Shape &shape) {
  TensorBuilder &b = offsets.getBuilder();
  Shape each = offsets.getShape();
  each.insert(each.begin(), b.constant(!shape.empty()));
  if (shape.empty())
    return offsets.like(b.makeEmpty(each, offsets.getElement()));
  SmallVector<Tensor> coordinates(shape.size());
  offsets = offsets.reshape(each);
  for (size_t axis = shape.size() - 1; axis > 0; --axis) {
    Tensor outer = offsets / maxOf(shape[axis], 1);
    coordinates[axis] = offsets - outer * shape[axis];
    offsets = outer;
  }
  coordinates.front() = offsets;
  return concatenate(coordinates, 0);
}

/// Integers in the order of the elements.
static Tensor getSortKeys(Tensor x) {
  TensorBuilder &b = x.getBuilder();
  if (!isFloat(x))
    return x.getElement().isInteger(1) ? x.to(b.getI8Type()) : x;
  // The bits of a float are its sign, and an integer that grows with its
  // magnitude.
  x = x.widen();
  unsigned width = x.getElement().getIntOrFloatBitWidth();
  Tensor bits = reinterpret(x, b.getIntegerType(width));
  Tensor largest = x.like(b.makeConstant(
      DenseElementsAttr::get(RankedTensorType::get({}, bits.getElement()),
                             APInt::getSignedMaxValue(width))));
  Tensor magnitude = x.like(b.apply<arith::AndIOp>(bits, largest));
  Tensor keys = magnitude.unless(bits < 0, bits.like(0) - magnitude);
  return largest.unless(x.equals(x), keys);
}

/// For each row, the first `count` of the indices below `size` in some order.
static Tensor
findFirstInOrder(TensorBuilder &b, Extent rows, Extent size, Extent count,
                 function_ref<Scalar(Scalar row, Scalar, Scalar)> precedes) {
  Shape shape{rows, count};
  Value start = b.generate(
      shape, b.getI64Type(), {}, 0,
      [&](ImplicitLocOpBuilder &body, ValueRange indices, ValueRange) -> Value {
        return arith::IndexCastOp::create(body, b.getI64Type(), indices.back());
      });
  if (b.hasFailed() || b.getPool().simplify(rows * count).is(0))
    return {b, start};
  Scalar numRows(b, select(eq(count, 0), b.constant(0), rows)), kept(b, count),
      all(b, size), zero = all.like(0);
  auto sortRow = [&](Scalar row, ValueRange carried) {
    // The heap holds the best indices so far, with the worst of them on top.
    auto isBelow = [&](Scalar index, Scalar other) {
      return precedes(row, index, other);
    };
    IndexHeap heap(row, isBelow);
    auto offer = [&](Scalar index, ValueRange state) {
      return buildIf(isBelow(index, heap.getRoot(state[0])), {state[0]}, [&] {
        return LoopState{heap.replaceRoot(state[0], kept, index)};
      });
    };
    LoopState best{heap.arrange(carried[0], kept)};
    if (size != count)
      best = buildFor(kept, all, best, offer);
    return buildFor(zero, kept - 1, best, [&](Scalar done, ValueRange state) {
      return LoopState{heap.pop(state[0], kept - done)};
    });
  };
  return Tensor(b, buildFor(zero, numRows, {start}, sortRow).front())
      .reshape(shape);
}

/// Orders two indices by their keys, and by themselves if those are equal.
static Scalar hasLowerKey(Scalar index, Scalar key, Scalar other,
                          Scalar otherKey) {
  Scalar isLower = key < otherKey, isEarlier = index < other;
  return isLower.unless(key.equals(otherKey), isEarlier);
}

/// Moves one axis to another place, and keeps the order of the others.
static Tensor moveAxis(Tensor x, int64_t from, int64_t to) {
  auto axes = llvm::to_vector(llvm::seq(x.getRank()));
  axes.erase(axes.begin() + from);
  axes.insert(axes.begin() + to, from);
  return from == to ? x : x.transpose(axes);
}

std::pair<Tensor, Tensor> importer::topK(Tensor x, int64_t axis, Extent count,
                                         bool isLargest) {
  TensorBuilder &b = x.getBuilder();
  int64_t last = x.getRank() - 1;
  x = moveAxis(x, axis, last);
  Shape shape = x.getShape();
  Extent size = std::exchange(shape.back(), count),
         rows = b.getPool().product(ArrayRef(shape).drop_back());
  b.require(ge(count, 0) & le(count, size), "cannot take ", count, " of ", size,
            " elements");
  Tensor keys = getSortKeys(x.reshape({rows, size}));
  Tensor indices = findFirstInOrder(
      b, rows, size, count, [&](Scalar row, Scalar index, Scalar other) {
        Scalar key = readElement(keys, {row, index}),
               otherKey = readElement(keys, {row, other});
        return isLargest ? hasLowerKey(index, otherKey, other, key)
                         : hasLowerKey(index, key, other, otherKey);
      });
  Tensor starts = Tensor::iota(b, rows).along(0, 2) * size;
  Tensor values = gather(x.flatten(), starts + indices, 0);
  return {moveAxis(values.reshape(shape), last, axis),
          moveAxis(indices.reshape(shape), last, axis)};
}

/// The indices that sort the rows of a matrix of integers as a dictionary does.
/// It must have a column.
static Tensor sortRows(Tensor keys) {
  TensorBuilder &b = keys.getBuilder();
  Shape shape = keys.getShape();
  Scalar lastColumn(b, shape[1] - 1);
  auto precedes = [&](Scalar, Scalar index, Scalar other) {
    auto read = [&](Scalar row, Value column) {
      return readElement(keys, {row, row.like(column)});
    };
    auto isUndecided = [&](LoopState &state) {
      Scalar key = read(index, state[0]), hasMore = lastColumn > state[0];
      return hasMore & key.equals(read(other, state[0]));
    };
    Value column = index.like(0);
    if (!shape[1].is(1))
      column = buildWhile(b, {column}, isUndecided, [&](ValueRange state) {
                 return LoopState{index.like(state[0]) + 1};
               }).front();
    Scalar key = read(index, column);
    return hasLowerKey(index, key, other, read(other, column));
  };
  return findFirstInOrder(b, b.constant(1), shape[0], shape[0], precedes)
      .flatten();
}

/// The list that has each element of `values` at its index in `permutation`.
static Tensor unpermute(Tensor values, Tensor permutation) {
  return scatter(values.like(0).broadcast(values.getShape()), permutation,
                 values, arith::AtomicRMWKind::assign);
}

EqualSlices importer::groupEqualSlices(Tensor x, int64_t axis, bool isSorted) {
  TensorBuilder &b = x.getBuilder();
  x = moveAxis(x, axis, 0);
  Shape shape = x.getShape();
  Extent size = shape.front(), zero = b.constant(0),
         width = b.getPool().product(ArrayRef(shape).drop_front());
  Tensor keys = getSortKeys(x.reshape({size, width}));
  keys = pad(keys, {zero, zero}, {zero, eq(width, 0)}, keys.like(0));
  Tensor order = sortRows(keys), places = Tensor::iota(b, size);

  // In sorted order, a group starts wherever a slice differs from the last.
  Tensor previous = gather(order, (places - 1).atLeast(0), 0);
  Tensor isEqual = gather(keys, order, 0).equals(gather(keys, previous, 0));
  Tensor repeats = isEqual.to(b.getI64Type())
                       .reduce(arith::AtomicRMWKind::mins, 1, 2)
                       .flatten()
                       .atMost(places);
  Tensor starts = findTrue(repeats.equals(0));
  Extent count = starts.getShape().front();
  Tensor ends =
      slice(pad(starts, zero, b.constant(1), starts.like(size)), 0, 1, count);
  EqualSlices found{
      gather(order, starts, 0), ends - starts,
      unpermute(places - cumulativeSum(repeats, 0, /*isExclusive=*/false),
                order)};
  if (isSorted)
    return found;
  Tensor byFirst = sortRows(found.firsts.along(0, 2));
  return {gather(found.firsts, byFirst, 0), gather(found.counts, byFirst, 0),
          gather(unpermute(Tensor::iota(b, count), byFirst), found.groups, 0)};
}
