//===- TileCost.cpp - Choosing a tile -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "BodyCost.h"
#include "Tile.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// The latency of a multiply-add, and so the least time of a step.
constexpr double kLatency = 4;
/// Rows whose addresses may each need a general register.
constexpr int64_t kMaxLooseRows = 8;

int64_t Tile::getStep(Axis axis) const {
  for (auto [folded, extent] : lanes.folded)
    if (folded == axis)
      return extent;
  return (axis == lanes.axis ? lanes.step : 1) * (axis == rowAxis ? rows : 1) *
         (axis == columnAxis ? columns : 1);
}

static double getEpilogueCycles(const Problem &problem, const Lanes &lanes) {
  double cycles = getArithmeticCycles(problem);
  for (const Operand &read : problem.reads)
    cycles += getLoadCycles(read, lanes);
  for (const Operand &write : problem.writes)
    cycles += getStoreCycles(write, lanes);
  return cycles;
}

TileCost::TileCost(const Problem &problem, const Lanes &lanes)
    : lanes(lanes), sumsLanes(problem.isSummed[lanes.axis]),
      parts(getNumParts(problem.sum->getType())) {
  Axes folded = lanes.getFoldedAxes();
  for (Axis axis : problem.orderLoops(
           llvm::to_vector(llvm::seq<Axis>(1, problem.extents.size()))))
    if (!llvm::is_contained(folded, axis))
      (problem.isSummed[axis] ? summed : parallel).push_back(axis);

  for (const Factor &factor : problem.sum->factors) {
    Side &side = sides.emplace_back();
    side.cycles = getArithmeticCycles(factor);
    for (const Operand &read : factor.reads)
      side.cycles += getLoadCycles(read, lanes);
    for (Axis axis : llvm::seq<Axis>(problem.extents.size()))
      side.dependsOn.push_back(factor.dependsOn(axis));
  }
  bool isFloat = isa<FloatType>(getPartType(problem.sum->getType()));
  multiplyCycles = (isFloat || sides.size() == 1 ? 0.5 : 1) *
                   static_cast<double>(parts * parts);

  double alongLanes = sumsLanes ? 0 : getEpilogueCycles(problem, lanes);
  for (auto [axis, extent] : llvm::enumerate(problem.extents)) {
    storeCycles.push_back(
        !sumsLanes
            ? alongLanes
            : getEpilogueCycles(
                  problem,
                  axis == kNoAxis ? Lanes() : Lanes::along(axis, lanes.width)));
    isStatic.push_back(extent.getConstant().has_value());
  }
}

double TileCost::getStepCycles(const Tile &tile, int64_t columns) const {
  double loads = 0,
         multiplies = multiplyCycles * static_cast<double>(tile.rows * columns);
  for (const Side &side : sides)
    loads += side.cycles * static_cast<double>(
                               (side.dependsOn[tile.rowAxis] ? tile.rows : 1) *
                               (side.dependsOn[tile.columnAxis] ? columns : 1));
  return std::max({loads, multiplies, kLatency * static_cast<double>(parts)}) +
         0.2 * loads + 0.1;
}

double TileCost::getFinishCycles(const Tile &tile, int64_t columns) const {
  constexpr double kTileCycles = 8;
  auto rows = static_cast<double>(tile.rows),
       count = static_cast<double>(columns);
  if (!sumsLanes)
    return kTileCycles + rows * (1 + count * storeCycles[kNoAxis]);
  double shuffles = static_cast<double>(llvm::PowerOf2Ceil(columns)) - 1 +
                    std::log2(static_cast<double>(lanes.width) / count);
  return kTileCycles + count +
         rows * (2 * shuffles * static_cast<double>(parts) +
                 storeCycles[columns > 1 ? tile.columnAxis : kNoAxis]);
}

double TileCost::getCycles(const Tile &tile, const Sizes &sizes,
                           double slowdown) const {
  constexpr double kLoopCycles = 2;
  double steps = 1, loops = 0, tiles = 1;
  for (Axis axis : summed) {
    if (int64_t trips =
            ceilDiv(sizes[axis], axis == lanes.axis ? lanes.step : 1);
        trips > 1) {
      loops += steps;
      steps *= static_cast<double>(trips);
    }
  }
  auto getTileCycles = [&](int64_t columns) {
    // The next tile of a short sum starts while this one's results are pending.
    double step = getStepCycles(tile, columns) * slowdown;
    return steps * step + loops * kLoopCycles + getFinishCycles(tile, columns);
  };
  for (Axis axis : parallel)
    if (!tile.hasWideRows() || axis != lanes.axis)
      tiles *= static_cast<double>(ceilDiv(sizes[axis], tile.getStep(axis)));
  if (!tile.hasWideRows())
    return tiles * getTileCycles(tile.columns);

  auto [whole, rest] =
      std::div(ceilDiv(sizes[lanes.axis], lanes.step), tile.columns);
  auto [halves, singles] = std::div(rest, tile.getEdgeColumns());
  double edge =
      rest == 0 ? 0
      : isStatic[lanes.axis]
          ? getTileCycles(rest)
          : static_cast<double>(halves) * getTileCycles(tile.getEdgeColumns()) +
                static_cast<double>(singles) * getTileCycles(1);
  return tiles *
         (static_cast<double>(whole) * getTileCycles(tile.columns) + edge);
}

bool TileCost::fits(const Tile &tile, const Target &target) const {
  // Values that serve several accumulators stay for the shorter side.
  bool sharesRows = false, sharesColumns = false;
  for (const Side &side : sides) {
    sharesColumns |=
        side.dependsOn[tile.columnAxis] && !side.dependsOn[tile.rowAxis];
    sharesRows |=
        side.dependsOn[tile.rowAxis] && !side.dependsOn[tile.columnAxis];
  }
  int64_t kept =
      sharesRows && sharesColumns ? std::min(tile.rows, tile.columns) : 1;
  return (tile.rows * tile.columns + kept + 1) * parts <=
         target.vectorRegisters;
}

/// Neighbours in memory make the better tile. Two axes with unknown edges also
/// need more addresses than there are registers.
double TileCost::getSpreadPenalty(const Tile &tile) const {
  if (tile.hasWideRows())
    return 1;
  bool spills = !sumsLanes && tile.rows * tile.columns > kMaxLooseRows &&
                !(isStatic[tile.rowAxis] && isStatic[tile.columnAxis]);
  return spills ? 1.2 : 1.02;
}

/// The vectors of a long sum come from the second cache, which barely keeps up
/// unless each serves several multiplies.
double TileCost::getFetchPenalty(const Tile &tile, const Sizes &sizes) const {
  constexpr double kLongSum = 128, kEnoughUses = 6;
  bool isFirst = sides.front().dependsOn[lanes.axis];
  if (isFirst == sides.back().dependsOn[lanes.axis] || sumsLanes ||
      getVolume(sizes, summed) < kLongSum)
    return 1;
  const Side &wide = isFirst ? sides.front() : sides.back();
  auto uses =
      static_cast<double>((wide.dependsOn[tile.rowAxis] ? 1 : tile.rows) *
                          (wide.dependsOn[tile.columnAxis] ? 1 : tile.columns));
  return 1 + 0.15 * std::max(kEnoughUses / uses - 1, 0.0);
}

Tile TileCost::choose(const Sizes &sizes, const Sizes &multiples,
                      const Target &target, bool needsWideRows) const {
  constexpr size_t kMaxAxes = 4;
  Axes axes = llvm::filter_to_vector(llvm::reverse(parallel), [&](Axis axis) {
    return sizes[axis] > 1 || (!isStatic[axis] && axis == lanes.axis);
  });
  if (axes.size() > kMaxAxes) {
    // Keep the longest axis of each role, before any second longest.
    auto getRole = [&](Axis axis) {
      return std::pair(sides.front().dependsOn[axis],
                       sides.back().dependsOn[axis]);
    };
    llvm::stable_sort(
        axes, [&](Axis lhs, Axis rhs) { return sizes[lhs] > sizes[rhs]; });
    std::map<std::pair<bool, bool>, int> seen;
    llvm::erase_if(axes, [&](Axis axis) {
      return axis != lanes.axis && ++seen[getRole(axis)] > 2;
    });
  }
  axes.push_back(kNoAxis);

  Tile best{lanes};
  auto rate = [&](const Tile &tile) {
    return getCycles(tile, sizes) * getFetchPenalty(tile, sizes);
  };
  double bestCycles = rate(best);
  auto getCounts = [&](Axis axis, int64_t limit) {
    Sizes counts;
    int64_t available =
        ceilDiv(sizes[axis], axis == lanes.axis ? lanes.step : 1);
    for (int64_t count = axis == kNoAxis ? 1 : 2;
         count <= std::min(available, limit); ++count)
      if (count <= kMaxLooseRows ||
          (axis != lanes.axis && multiples[axis] % count == 0))
        counts.push_back(count);
    return counts;
  };
  for (Axis rowAxis : axes) {
    for (Axis columnAxis : axes) {
      if (rowAxis != kNoAxis &&
          (rowAxis == lanes.axis || rowAxis == columnAxis))
        continue;
      if (needsWideRows && columnAxis != lanes.axis && columnAxis != kNoAxis)
        continue;
      Sizes columnCounts =
          getCounts(columnAxis, sumsLanes ? lanes.width : kMaxLooseRows);
      for (int64_t rows : getCounts(rowAxis, 16)) {
        for (int64_t columns : columnCounts) {
          Tile tile{lanes, rowAxis, columnAxis, rows, columns};
          if (!fits(tile, target))
            break;

          double cycles = rate(tile) * getSpreadPenalty(tile);
          if (cycles < bestCycles * 0.998)
            std::tie(best, bestCycles) = std::pair(tile, cycles);
        }
      }
    }
  }
  return best;
}
