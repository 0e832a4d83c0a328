//===- TransposeOp.cpp - The rules of ein.transpose -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OpSupport.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::ein;

static SmallVector<int64_t> countFromFront(ArrayRef<int64_t> axes) {
  SmallVector<int64_t> permutation(axes);
  for (int64_t &axis : permutation)
    axis += axis < 0 ? llvm::size(axes) : 0;
  return permutation;
}

SmallVector<int64_t> TransposeOp::getPermutation() {
  return countFromFront(getAxes());
}

std::optional<Shape> TransposeOp::inferShape(ShapeContext &context,
                                             Adaptor op) {
  int64_t rank = llvm::size(op.getAxes());
  std::optional<Shape> source = context.getShape(op.getInput());
  if (source && llvm::size(*source) != rank)
    return context.fail("cannot transpose ", *source, " with ", rank, " axes");
  if (!ein::detail::requireRankLimit(context, rank))
    return std::nullopt;
  Shape axes;
  for (int64_t axis : op.getAxes())
    axes.push_back(context.constant(axis));
  if (!ein::detail::normalizeAxes(context, axes, rank))
    return std::nullopt;
  if (!source) {
    context.setOpenQuestion("the rank of the operand is unknown");
    return Shape(rank);
  }
  return Shape(
      applyPermutation(ArrayRef(*source), countFromFront(op.getAxes())));
}

std::optional<Layout> TransposeOp::inferLayout(ShapeContext &context,
                                               const Layout &source) {
  return Layout{
      context.getRankedShape(getResult()),
      Shape(applyPermutation(ArrayRef(source.strides), getPermutation())),
      source.offset};
}
