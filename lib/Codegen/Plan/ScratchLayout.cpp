//===- ScratchLayout.cpp - Blocks in scratch memory -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Plan/ScratchLayout.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

Sizes ScratchLayout::getPitches(const Sizes &capacities,
                                int64_t elementBytes) const {
  Sizes pitches{1};
  int64_t line = std::max<int64_t>(kLineBytes / elementBytes, 1);
  for (const Axes &group : llvm::reverse(groups)) {
    if (panelWidth && &group == &groups.back()) {
      pitches.insert(pitches.begin(), panelWidth);
      continue;
    }
    int64_t pitch =
        pitches.front() * static_cast<int64_t>(getVolume(capacities, group));
    if (pitch > line)
      pitch = roundUp(pitch, line);
    // Rows that are an even number of lines apart use only some of a cache's
    // sets. One line of padding mends that, and is cheap beyond four lines.
    if (pitch > 4 * line && pitch / line % 2 == 0)
      pitch += line;
    pitches.insert(pitches.begin(), pitch);
  }
  return pitches;
}

int64_t ScratchLayout::getBytes(const Sizes &capacities,
                                int64_t elementBytes) const {
  int64_t panels =
      panelWidth ? ceilDiv(capacities[groups.back().front()], panelWidth) : 1;
  return panels * getPitches(capacities, elementBytes).front() * elementBytes;
}

Operand ScratchLayout::describe(Value scalar, Value buffer, const Shape &sizes,
                                const Sizes &capacities) const {
  ExtentPool &pool = sizes.front().getPool();
  Operand operand{scalar, buffer, pool.constant(0),
                  Shape(sizes.size(), pool.constant(0)), true};
  Sizes pitches = getPitches(capacities, operand.getElementBytes());
  for (auto [group, pitch] : llvm::zip(groups, llvm::drop_begin(pitches)))
    operand.layOut(group, sizes, pitch);
  if (panelWidth && capacities[groups.back().front()] > panelWidth)
    operand.panels = {groups.back().front(), panelWidth,
                      pitches.front() - panelWidth};
  return operand;
}
