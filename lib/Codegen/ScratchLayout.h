//===- ScratchLayout.h - Blocks in scratch memory ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_SCRATCHLAYOUT_H
#define EINC_LIB_CODEGEN_SCRATCHLAYOUT_H

#include "Problem.h"

namespace mlir::ein::codegen {

/// The layout of a block in scratch memory: groups of axes, outermost first.
/// The axes of a group have no gaps, so that tiles see them as one.
struct ScratchLayout {
  SmallVector<Axes, 4> groups;
  /// If not 0, the last group is one axis. The layout holds this much of it,
  /// and repeats for the rest.
  int64_t panelWidth = 0;

  explicit operator bool() const { return !groups.empty(); }
  /// The distance in elements between indices of each group, after that between
  /// panels.
  Sizes getPitches(const Sizes &capacities, int64_t elementBytes) const;
  int64_t getBytes(const Sizes &capacities, int64_t elementBytes) const;
  Operand describe(Value scalar, Value buffer, const Shape &sizes,
                   const Sizes &capacities) const;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_SCRATCHLAYOUT_H
