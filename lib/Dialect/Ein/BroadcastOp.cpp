//===- BroadcastOp.cpp - The rules of ein.broadcast -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OpSupport.h"

using namespace mlir;
using namespace mlir::ein;

std::optional<Shape> BroadcastOp::inferShape(ShapeContext &context,
                                             Adaptor op) {
  std::optional<Shape> target = ein::detail::getEntries(context, op);
  if (!target)
    return std::nullopt;
  for (Extent extent : *target)
    context.require(ge(extent, 0), "cannot broadcast to ", *target,
                    ": an extent is negative");
  context.require(context.getPool().apply(AtomKind::ProductFits, *target),
                  "cannot broadcast to ", *target,
                  ": the element count is over the limit of int64");
  if (std::optional<Shape> source = context.getShape(op.getInput())) {
    Extent valid = context.constant(source->size() <= target->size());
    for (auto [from, to] :
         llvm::zip(llvm::reverse(*source), llvm::reverse(*target)))
      valid = valid & (eq(from, to) | eq(from, 1));
    context.require(valid, "cannot broadcast ", *source, " to ", *target);
  }
  return target;
}

std::optional<Layout> BroadcastOp::inferLayout(ShapeContext &context,
                                               const Layout &source) {
  return source.broadcast(context.getRankedShape(getResult()));
}

std::optional<Shape> BroadcastOp::getNormalEntries(ShapeContext &context) {
  std::optional<Shape> entries = detail::getEntries(context, *this),
                       shape = context.getShape(getResult());
  if (!entries || !shape)
    return entries;
  return detail::preferConstants(*entries, *shape);
}
