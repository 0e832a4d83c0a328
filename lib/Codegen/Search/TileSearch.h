//===- TileSearch.h - Choosing a register tile ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_SEARCH_TILESEARCH_H
#define EINC_LIB_CODEGEN_SEARCH_TILESEARCH_H

#include "Cost/TileCost.h"
#include "Search/SearchOptions.h"

namespace mlir::ein::codegen {

/// A run of this many vectors fills a tile, and wastes few lanes at its end.
constexpr int64_t kLongRowVectors = 8;

/// The cheapest tile for a box of some sizes. With `needsWideRows`, only tiles
/// whose columns run along their lanes are tried.
Tile findTile(const Problem &problem, const TileCost &cost,
              const AxisSizes &sizes, const SearchOptions &options,
              bool needsWideRows);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_SEARCH_TILESEARCH_H
