//===- Heap.h - Binary heaps of indices -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_LAYERS_HEAP_H
#define EINC_LIB_IMPORT_LAYERS_HEAP_H

#include "Builder/Scalar.h"

namespace mlir::ein::importer {

/// Builds the loops that keep a binary heap in the first elements of one row of
/// a matrix of `i64`. Each method takes that matrix, and gives it updated.
class IndexHeap {
public:
  /// A strict total order, by which the root is the highest item.
  using IsBelow = function_ref<Scalar(Scalar item, Scalar other)>;

  IndexHeap(Scalar row, IsBelow isBelow) : row(row), isBelow(isBelow) {}

  Scalar get(Value items, Scalar place) const {
    return readElement(items, {row, place}).toIndex();
  }
  Scalar getRoot(Value items) const { return get(items, row.like(0)); }

  /// Makes a heap of items that are in any order.
  Value arrange(Value items, Scalar size) const;
  /// Replaces the root of a heap that is not empty.
  Value replaceRoot(Value items, Scalar size, Scalar item) const {
    return sink(items, size, row.like(0), item);
  }
  /// Takes the root out of a heap that is not empty, and puts it into the place
  /// that this frees at the end.
  Value pop(Value items, Scalar size) const;

private:
  /// Fills a hole with an item, after raising each descendant above it.
  Value sink(Value items, Scalar size, Scalar hole, Scalar item) const;

  Scalar row;
  IsBelow isBelow;
};

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_LAYERS_HEAP_H
