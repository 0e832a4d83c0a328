//===- ScaledSums.h - Sums whose blocks are scaled --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Scaling the sum of a block is cheaper than scaling each of its weights, but
// that sum may overflow where the scaled terms would not. An overflow always
// leaves a total that is not finite, so one check for each tile finds it.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_EMIT_SCALEDSUMS_H
#define EINC_LIB_CODEGEN_EMIT_SCALEDSUMS_H

#include "Emit/TilePosition.h"

namespace mlir::ein::codegen {

/// Returns a tile's totals if all are finite. Otherwise it sums the tile again,
/// and scales the second factor of each term. `Sum::scalesFloats` must hold.
KernelBuilder::Values repeatIfOverflowed(KernelBuilder &builder,
                                         const Problem &problem,
                                         const Tile &tile,
                                         const TilePosition &position,
                                         ValueRange totals);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_SCALEDSUMS_H
