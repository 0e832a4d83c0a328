//===- ScratchLayout.cpp - Blocks in scratch memory -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Plan/ScratchLayout.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

AxisSizes ScratchLayout::getGroupStrides(const AxisSizes &capacities,
                                         int64_t elementBytes) const {
  AxisSizes strides{1};
  int64_t line = std::max<int64_t>(kLineBytes / elementBytes, 1);
  for (const Axes &group : llvm::reverse(groups)) {
    if (panelWidth && &group == &groups.back()) {
      strides.insert(strides.begin(), panelWidth);
      continue;
    }
    int64_t stride =
        strides.front() * static_cast<int64_t>(getVolume(capacities, group));
    if (stride > line)
      stride = roundUp(stride, line);
    // Rows that are an even number of lines apart use only some of a cache's
    // sets. One line of padding mends that, and is cheap beyond four lines.
    if (stride > 4 * line && stride / line % 2 == 0)
      stride += line;
    strides.insert(strides.begin(), stride);
  }
  return strides;
}

int64_t ScratchLayout::getBytes(const AxisSizes &capacities,
                                int64_t elementBytes) const {
  int64_t panels =
      panelWidth ? ceilDiv(capacities[groups.back().front()], panelWidth) : 1;
  return panels * getGroupStrides(capacities, elementBytes).front() *
         elementBytes;
}

Operand ScratchLayout::describe(Value scalar, Value buffer, const Shape &sizes,
                                const AxisSizes &capacities) const {
  ExtentPool &pool = sizes.front().getPool();
  Operand operand{scalar, buffer, pool.constant(0),
                  Shape(sizes.size(), pool.constant(0)), true};
  AxisSizes strides = getGroupStrides(capacities, operand.getElementBytes());
  for (auto [group, stride] : llvm::zip(groups, llvm::drop_begin(strides)))
    operand.layOut(group, sizes, stride);
  if (panelWidth && capacities[groups.back().front()] > panelWidth)
    operand.panels = {groups.back().front(), panelWidth,
                      strides.front() - panelWidth};
  return operand;
}
