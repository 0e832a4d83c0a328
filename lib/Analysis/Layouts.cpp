//===- Layouts.cpp - Where each tensor's elements lie ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Layouts.h"

using namespace mlir;
using namespace mlir::ein;

LogicalResult Layouts::update(StridedViewOpInterface op) {
  Value input = op->getOperand(0), result = op->getResult(0);
  views.erase(result);
  reshaped.erase(result);
  if (!context.getShape(input) || !context.getShape(result))
    return success();
  View source = get(input);
  if (isReshaping(op) && isWhole(input)) {
    reshaped.insert(result);
    views[result] = {source.root,
                     Layout::getRowMajor(context.getRankedShape(result),
                                         context.constant(0))};
    return success();
  }
  std::optional<Layout> layout = op.inferLayout(context, source.layout);
  if (layout)
    views[result] = {source.root, std::move(*layout)};
  return success(layout.has_value());
}

View Layouts::get(Value value) {
  Shape shape = context.getRankedShape(value);
  auto found = views.find(value);
  if (found == views.end())
    return {value, Layout::getRowMajor(shape, context.constant(0))};
  // Simplify the layout again, since facts may have been assumed after it was
  // recorded.
  View view = found->second;
  view.layout.shape = shape;
  view.layout.offset = context.getPool().simplify(view.layout.offset);
  for (Extent &stride : view.layout.strides)
    stride = context.getPool().simplify(stride);
  return view;
}

bool Layouts::isWhole(Value value) {
  if (!views.contains(value) || reshaped.contains(value))
    return true;
  View view = get(value);
  return view.layout.coversInOrder(context.getRankedShape(view.root));
}

std::optional<SmallVector<int64_t>> ein::getStorageOrder(const Layout &layout) {
  ExtentPool &pool = layout.offset.getPool();
  SmallVector<int64_t> rest, order;
  for (int64_t axis = 0; axis < llvm::size(layout.shape); ++axis)
    if (!layout.shape[axis].is(1))
      rest.push_back(axis);
  for (Extent stride = pool.constant(1); !rest.empty();) {
    auto *next = llvm::find_if(rest, [&](int64_t axis) {
      return pool.provesEqual(layout.strides[axis], stride);
    });
    if (next == rest.end())
      return std::nullopt;
    stride = stride * layout.shape[*next];
    order.insert(order.begin(), *next);
    rest.erase(next);
  }
  return order;
}
