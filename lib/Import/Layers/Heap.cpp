//===- Heap.cpp - Binary heaps of indices ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Heap.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

Value IndexHeap::sink(Value items, Scalar size, Scalar hole,
                      Scalar item) const {
  // A missing child is read from the last place instead, to spare a branch.
  Scalar last = (size - 1).atLeast(size.like(0));
  auto findHigherChild = [&](LoopState &state) {
    Scalar first = hole.like(state[1]) * 2 + 1;
    Scalar left = first.atMost(last), right = (first + 1).atMost(last);
    Scalar leftItem = get(state[0], left), rightItem = get(state[0], right);
    Scalar isRight = isBelow(leftItem, rightItem);
    Scalar higher = leftItem.unless(isRight, rightItem);
    state.append({left.unless(isRight, right), higher});
    Scalar exists = first < size;
    return exists & isBelow(item, higher);
  };
  LoopState end =
      buildWhile(row.getBuilder(), {items, hole}, findHigherChild,
                 [&](ValueRange state) -> LoopState {
                   return {writeElement(state[0], {row, hole.like(state[1])},
                                        item.like(state[3])),
                           state[2]};
                 });
  return writeElement(end[0], {row, hole.like(end[1])}, item);
}

Value IndexHeap::arrange(Value items, Scalar size) const {
  Scalar parents = size / 2;
  return buildFor(size.like(0), parents, {items},
                  [&](Scalar done, ValueRange state) -> LoopState {
                    Scalar place = parents - 1 - done;
                    return {sink(state[0], size, place, get(state[0], place))};
                  })
      .front();
}

Value IndexHeap::pop(Value items, Scalar size) const {
  Scalar last = size - 1, root = getRoot(items);
  return writeElement(replaceRoot(items, last, get(items, last)), {row, last},
                      root);
}
