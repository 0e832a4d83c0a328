//===- TileSearch.cpp - Choosing a register tile --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Search/TileSearch.h"

#include <map>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// The axes that may carry a tile's rows or columns, innermost first.
static Axes listTileAxes(const TileCost &cost, const AxisSizes &sizes) {
  // The search takes time quadratic in the number of axes. Beyond this many, it
  // keeps only the longest few of each role.
  constexpr size_t kMaxAxes = 4, kAxesPerRole = 2;
  Axis along = cost.lanes.axis;
  Axes axes =
      llvm::filter_to_vector(llvm::reverse(cost.parallel), [&](Axis axis) {
        return sizes[axis] > 1 || (!cost.isStatic[axis] && axis == along);
      });
  if (axes.size() > kMaxAxes) {
    llvm::stable_sort(
        axes, [&](Axis lhs, Axis rhs) { return sizes[lhs] > sizes[rhs]; });
    std::map<std::pair<bool, bool>, size_t> seen;
    llvm::erase_if(axes, [&](Axis axis) {
      std::pair role(cost.sides.front().dependsOn[axis],
                     cost.sides.back().dependsOn[axis]);
      return axis != along && ++seen[role] > kAxesPerRole;
    });
  }
  axes.push_back(kNoAxis);
  return axes;
}

Tile codegen::findTile(const Problem &problem, const TileCost &cost,
                       const AxisSizes &sizes, const SearchOptions &options,
                       bool needsWideRows) {
  const Machine &machine = options.machine;
  // Half of the 32 registers of AVX-512, which leaves room for two columns.
  constexpr int64_t kMaxRows = 16;
  // A later tile must lower the time below this fraction to replace an earlier.
  constexpr double kGainToReplace = 0.998;
  const Lanes &lanes = cost.lanes;

  // In an edge tile, each row needs its own address register. So a side that is
  // longer than the number of those registers must divide a static extent.
  auto listCounts = [&](Axis axis, int64_t limit) {
    AxisSizes counts;
    int64_t available =
        ceilDiv(sizes[axis], axis == lanes.axis ? lanes.step : 1);
    int64_t multiple = problem.extents[axis].getConstant().value_or(1);
    for (int64_t count = axis == kNoAxis ? 1 : 2;
         count <= std::min(available, limit); ++count)
      if (count <= machine.rates.addressRegisters ||
          (axis != lanes.axis && multiple % count == 0))
        counts.push_back(count);
    return counts;
  };

  // The search starts from a tile of one vector. Like a tile whose columns run
  // along the lanes, it has no penalty for vectors that lie apart in memory.
  Tile best{lanes};
  double bestCycles = cost.getCycles(best, sizes) *
                      cost.getPenalty({lanes, kNoAxis, lanes.axis}, sizes);
  Axes axes = listTileAxes(cost, sizes);
  // The vectors of a reduction share nothing, so a second axis would only open
  // more streams from memory.
  if (cost.sides.size() == 1 && !cost.sumsLanes && lanes.folded.empty() &&
      sizes[lanes.axis] >= kLongRowVectors * lanes.step)
    axes = {lanes.axis, kNoAxis};
  for (Axis rowAxis : axes) {
    for (Axis columnAxis : axes) {
      if ((rowAxis != kNoAxis &&
           (rowAxis == lanes.axis || rowAxis == columnAxis)) ||
          (needsWideRows && columnAxis != lanes.axis && columnAxis != kNoAxis))
        continue;
      AxisSizes columnCounts = listCounts(
          columnAxis,
          cost.sumsLanes ? lanes.width : machine.rates.addressRegisters);
      // One tile that covers a static row reads it in order, and needs only
      // one address.
      if (int64_t whole = ceilDiv(sizes[lanes.axis], lanes.step);
          rowAxis == kNoAxis && columnAxis == lanes.axis &&
          problem.extents[lanes.axis].is(sizes[lanes.axis]) &&
          whole > machine.rates.addressRegisters)
        columnCounts.push_back(whole);
      for (int64_t rows : listCounts(rowAxis, kMaxRows)) {
        for (int64_t columns : columnCounts) {
          Tile tile{lanes, rowAxis, columnAxis, rows, columns};
          if (!cost.fitsRegisters(tile))
            break;
          if (options.tileColumns && columns != options.tileColumns)
            continue;
          double cycles =
              cost.getCycles(tile, sizes) * cost.getPenalty(tile, sizes);
          if (cycles < bestCycles * kGainToReplace)
            std::tie(best, bestCycles) = std::pair(tile, cycles);
        }
      }
    }
  }
  return best;
}
