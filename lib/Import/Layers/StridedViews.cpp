//===- StridedViews.cpp - Views by extents and strides --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/StridedViews.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Layers/Indexing.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

StridedSpan::StridedSpan(ExtentPool &pool, const Shape &shape,
                         const Shape &strides)
    : lowest(pool.constant(0)) {
  Extent highest = lowest, isEmpty = lowest;
  for (auto [extent, stride] : llvm::zip(shape, strides)) {
    lowest = lowest + minOf(stride, 0) * (extent - 1);
    highest = highest + maxOf(stride, 0) * (extent - 1);
    isEmpty = isEmpty | eq(extent, 0);
  }
  length = pool.simplify(select(isEmpty, 0, highest - lowest + 1));
  lowest = pool.simplify(select(isEmpty, 0, lowest));
}

/// The axes from the outermost to the innermost, if their strides leave no gaps
/// and no overlaps.
static std::optional<SmallVector<int64_t>>
findDenseOrder(ExtentPool &pool, const Shape &shape, const Shape &strides) {
  SmallVector<int64_t> order;
  auto left = llvm::to_vector(llvm::reverse(llvm::seq<int64_t>(shape.size())));
  for (Extent step = pool.constant(1); !left.empty();) {
    int64_t *next = llvm::find_if(left, [&](int64_t axis) {
      return shape[axis].is(1) || pool.provesEqual(strides[axis], step);
    });
    if (next == left.end())
      return std::nullopt;
    step = step * shape[*next];
    order.insert(order.begin(), *next);
    left.erase(next);
  }
  return order;
}

Tensor importer::viewWithStrides(Tensor list, const Shape &shape,
                                 const Shape &strides, Extent offset) {
  TensorBuilder &b = list.getBuilder();
  ExtentPool &pool = b.getPool();
  if (b.hasFailed() || pool.product(shape).is(0))
    return list.like(b.makeEmpty(shape, list.getElement()));
  // An empty view may have no element to repeat.
  Shape distinct = shape;
  for (auto [extent, stride] : llvm::zip(distinct, strides))
    if (stride.is(0))
      extent = pool.simplify(minOf(extent, 1));
  if (auto order = findDenseOrder(pool, distinct, strides)) {
    Tensor stored = slice(list, 0, offset, pool.product(distinct))
                        .reshape(applyPermutation(ArrayRef(distinct), *order));
    if (!llvm::is_sorted(*order))
      stored = stored.transpose(invertPermutationVector(*order));
    return stored.broadcast(shape);
  }
  auto getIndices = [&](const Shape &extents) {
    return llvm::map_to_vector(
        extents, [&](Extent extent) { return b.getIndex(extent); });
  };
  auto type = RankedTensorType::get(
      decomposeMixedValues(b.getMixed(distinct)).first, list.getElement());
  SmallVector<Value> sizes = getIndices(distinct), steps = getIndices(strides);
  return list
      .like(b.add(einrt::ViewOp::create(b, type, list, sizes,
                                        b.getIndex(offset), steps),
                  llvm::size(shape)))
      .broadcast(shape);
}
