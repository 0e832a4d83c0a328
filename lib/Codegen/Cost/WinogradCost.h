//===- WinogradCost.h - Whether Winograd's transform pays -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_COST_WINOGRADCOST_H
#define EINC_LIB_CODEGEN_COST_WINOGRADCOST_H

#include "Machine/Machine.h"
#include "Problem/Convolution.h"

namespace mlir::ein::codegen {

/// Returns the side of the tiles of results, 2 or 4, with which a convolution
/// should be fastest, or 0 if it should stay as it is.
int64_t chooseWinogradTile(const Convolution &convolution,
                           const Machine &machine);

/// Whether the transformed tiles are so much larger than the transformed filter
/// that they should stay in a cache, while the filter is read again and again.
bool favorsWholeTiles(const Convolution &convolution, int64_t side);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_COST_WINOGRADCOST_H
