//===- ScratchLayout.h - A block in scratch memory --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PLAN_SCRATCHLAYOUT_H
#define EINC_LIB_CODEGEN_PLAN_SCRATCHLAYOUT_H

#include "Plan/Fields.h"

namespace mlir::ein::codegen {

/// The layout of a packed block, or of a block of buffered sums.
struct ScratchLayout {
  /// Groups of axes, outermost first. There are no gaps between the axes of a
  /// group, so the micro-kernel can walk them as one. Groups may be padded.
  SmallVector<Axes, 4> groups;
  /// If this is not 0, the last group is one axis, which is cut into panels of
  /// this many indices. Each panel is laid out whole before the next.
  int64_t panelWidth = 0;

  void mapFields(Fields &fields) {
    // No register tile is wider than 64 vectors of 64 lanes.
    constexpr int64_t kMaxPanelWidth = 4096;
    fields.mapAxisGroups("layout", groups);
    fields.mapNumber("panel", panelWidth, {0, kMaxPanelWidth});
  }

  /// The elements in one panel, followed by the stride of each group's last
  /// axis. `capacities` are the most indices that a block holds of each axis.
  AxisSizes getGroupStrides(const AxisSizes &capacities,
                            int64_t elementBytes) const;
  int64_t getBytes(const AxisSizes &capacities, int64_t elementBytes) const;
  /// The operand that holds a block of some sizes in this layout.
  Operand describe(Value scalar, Value buffer, const Shape &sizes,
                   const AxisSizes &capacities) const;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PLAN_SCRATCHLAYOUT_H
