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

/// Whether a sum has the form that `--ein-hoist-scales` gives it. Its inner
/// level adds products of `f32`, whose second factors are the weights. Its
/// outer level multiplies the subtotal by a scale, in that order.
bool hasHoistedScale(const Sum &sum);

/// Returns the totals of a tile of such a sum. Those that are not finite, even
/// because an input is not, are computed again from scaled weights.
KernelBuilder::Values repeatIfNotFinite(KernelBuilder &builder,
                                        const Problem &problem,
                                        const Tile &tile,
                                        const TilePosition &position,
                                        ValueRange totals);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_EMIT_SCALEDSUMS_H
