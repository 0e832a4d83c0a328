//===- Suppression.cpp - Non-maximum suppression --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Suppression.h"
#include "Layers/Heap.h"
#include "Layers/Indexing.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

namespace {
/// Builds the loops for one class of one batch.
struct ClassSuppression {
  /// Lists the candidates in a matrix of one row. Returns that, and their
  /// number.
  LoopState listCandidates(Value items) const;
  Scalar overlaps(Scalar box, Scalar other) const;
  /// Whether a box overlaps none of those in `kept` from `first` up to `end`.
  Scalar isClear(Scalar box, Value kept, Scalar first, Scalar end) const;
  /// Takes and returns the room for the candidates, the list of kept offsets,
  /// and its length.
  LoopState run(ValueRange state) const;

  BoxCorners boxes;
  Tensor scores, isCandidate;
  Scalar numBoxes, limit, maxOverlap, batch, kind;
  /// The offset of the first box's score.
  Scalar origin;
};
} // namespace

LoopState ClassSuppression::listCandidates(Value items) const {
  Scalar zero = batch.like(0);
  return buildFor(
      zero, numBoxes, {items, zero},
      [&](Scalar box, ValueRange state) -> LoopState {
        Scalar count = box.like(state[1]);
        return {writeElement(state[0], {zero, count}, box),
                count + readElement(isCandidate, {batch, kind, box}).toIndex()};
      });
}

Scalar ClassSuppression::overlaps(Scalar box, Scalar other) const {
  Scalar area = maxOverlap.like(1), otherArea = area, shared = area;
  for (int64_t axis : {0, 1}) {
    auto read = [&](Tensor corners, Scalar which) {
      return readElement(corners, {batch, which, batch.like(axis)});
    };
    Scalar low = read(boxes.low, box), high = read(boxes.high, box),
           otherLow = read(boxes.low, other),
           otherHigh = read(boxes.high, other);
    Scalar start = low.atLeast(otherLow),
           length = high.atMost(otherHigh) - start;
    area = area * (high - low);
    otherArea = otherArea * (otherHigh - otherLow);
    shared = shared * length.atLeast(length.like(0));
  }
  return shared / (area + otherArea - shared) > maxOverlap;
}

Scalar ClassSuppression::isClear(Scalar box, Value kept, Scalar first,
                                 Scalar end) const {
  auto goesOn = [&](LoopState &state) {
    return (end > state[0]) & box.like(state[1]);
  };
  auto compare = [&](ValueRange state) -> LoopState {
    Scalar place = box.like(state[0]);
    return {place + 1,
            !overlaps(box, readElement(kept, place).toIndex() - origin)};
  };
  return box.like(
      buildWhile(box.getBuilder(), {first, box.equals(box)}, goesOn, compare)
          .back());
}

LoopState ClassSuppression::run(ValueRange state) const {
  auto isWorse = [&](Scalar box, Scalar other) {
    Scalar score = readElement(scores, {batch, kind, box}),
           otherScore = readElement(scores, {batch, kind, other});
    Scalar isLower = score<otherScore, isLater = box> other;
    return isLower.unless(score.equals(otherScore), isLater);
  };
  // A heap sorts only as many candidates as it takes to reach the limit.
  IndexHeap heap(batch.like(0), isWorse);
  LoopState listed = listCandidates(state[0]);
  Scalar count = batch.like(listed[1]), first = batch.like(state[2]),
         full = first + limit;
  auto goesOn = [&](LoopState &now) {
    Scalar hasRoom = full > now[2];
    return hasRoom & (batch.like(now[3]) > 0);
  };
  auto takeBest = [&](ValueRange now) -> LoopState {
    Scalar end = batch.like(now[2]), left = batch.like(now[3]),
           box = heap.getRoot(now[0]);
    Scalar isKept = isClear(box, now[1], first, end);
    return {heap.pop(now[0], left), writeElement(now[1], end, origin + box),
            end + isKept.toIndex(), left - 1};
  };
  LoopState last =
      buildWhile(batch.getBuilder(),
                 {heap.arrange(listed[0], count), state[1], first, count},
                 goesOn, takeBest);
  last.pop_back();
  return last;
}

Tensor importer::suppressOverlaps(BoxCorners boxes, Tensor scores,
                                  Tensor isCandidate, Extent limit,
                                  Tensor maxOverlap) {
  TensorBuilder &b = scores.getBuilder();
  Shape shape = scores.getShape();
  limit = minOf(maxOf(limit, 0), shape[2]);
  Extent room = shape[0] * shape[1] * limit;
  Value kept = b.makeEmpty(room, b.getI64Type()),
        items = b.makeEmpty({b.constant(1), shape[2]}, b.getI64Type());
  Scalar overlap(b, b.extractScalar(maxOverlap));
  if (b.hasFailed() || b.getPool().simplify(room).is(0))
    return {b, kept};
  Scalar numBatches(b, shape[0]), numClasses(b, shape[1]),
      numBoxes(b, shape[2]), most(b, limit), zero = most.like(0);
  auto runBatch = [&](Scalar batch, ValueRange carried) {
    auto runClass = [&](Scalar kind, ValueRange state) {
      Scalar origin = (batch * numClasses + kind) * numBoxes;
      return ClassSuppression{boxes,   scores, isCandidate, numBoxes, most,
                              overlap, batch,  kind,        origin}
          .run(state);
    };
    return buildFor(zero, numClasses, llvm::to_vector<4>(carried), runClass);
  };
  LoopState end = buildFor(zero, numBatches, {items, kept, zero}, runBatch);
  return slice({b, end[1]}, 0, 0, b.getScalar(end[2]));
}
