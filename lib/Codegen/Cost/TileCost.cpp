//===- TileCost.cpp - The time of a micro-kernel --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Cost/TileCost.h"
#include "Cost/VectorCost.h"
#include "Problem/BitFields.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

static double getEpilogueCycles(const Problem &problem, const Lanes &lanes,
                                const Machine &machine) {
  double cycles = getArithmeticCycles(problem, machine, lanes);
  for (const Operand &read : problem.reads)
    cycles += getLoadCycles(read, lanes, machine);
  for (const Operand &write : problem.writes)
    cycles += getStoreCycles(write, lanes, machine);
  return cycles;
}

/// See `Side::windowSteps`. A vector that is only loaded is not worth keeping,
/// as the update can take it from memory.
static AxisSizes findWindowSteps(const Problem &problem, const Factor &factor,
                                 const Lanes &lanes, Axis innermost) {
  AxisSizes steps(problem.extents.size(), 0);
  if (factor.reads.size() != 1 || factor.value == factor.reads.front().scalar ||
      !factor.dependsOn(lanes.axis) || !factor.dependsOn(innermost))
    return steps;
  const Shape &strides = factor.reads.front().strides;
  int64_t window = problem.extents[innermost].getConstant().value_or(1);
  for (Axis axis : problem.getParallelAxes())
    for (int64_t step = 1; step < std::min(window, kMaxUnrolledIterations);
         ++step)
      if (strides[axis] == strides[innermost] * step)
        steps[axis] = step;
  return steps;
}

TileCost::TileCost(const Problem &problem, const Lanes &lanes,
                   const Machine &machine)
    : lanes(lanes), sumsLanes(problem.isSummed[lanes.axis]), machine(&machine),
      parts(getNumParts(problem.sum->getType())) {
  for (Axis axis : lanes.dropFolded(problem.orderLoops(
           llvm::to_vector(llvm::seq<Axis>(1, problem.extents.size())))))
    (problem.isSummed[axis] ? summed : parallel).push_back(axis);

  Axis innermost = kNoAxis;
  for (Axis axis : summed)
    if (!sumsLanes && !problem.sum->subtotal && !problem.extents[axis].is(1))
      innermost = axis;
  innermostSteps = problem.extents[innermost].getConstant().value_or(1);

  for (const Factor &factor : problem.sum->factors) {
    Side &side = sides.emplace_back();
    side.windowSteps = findWindowSteps(problem, factor, lanes, innermost);
    side.cycles = getArithmeticCycles(problem, factor, machine, lanes);
    for (const Operand &read : factor.reads) {
      bool isShared = !read.buffer && llvm::none_of(parallel, [&](Axis axis) {
        return read.dependsOn(axis);
      });
      (isShared ? positionCycles : side.cycles) +=
          getLoadCycles(read, lanes, machine);
    }
    for (Axis axis : llvm::seq<Axis>(problem.extents.size()))
      side.dependsOn.push_back(factor.dependsOn(axis));
  }
  for (const Operand *operand : problem.getOperands())
    if (Traffic traffic(*operand, machine);
        !operand->isScratch() && traffic.isBeyondLevel2(problem.getEstimates()))
      beyondLevel2.push_back(traffic);
  const Update *update = problem.sum->update;
  multiplyCycles = (update ? update->cycles : machine.rates.simpleOpCycles) *
                   static_cast<double>(parts * parts);
  // The portable dot products of integers multiply and add apart.
  if (update && !update->architecture && update->depth > 1 &&
      problem.sum->getType().isInteger())
    productRegisters = 1;
  latency = machine.rates.multiplyAddLatency * static_cast<double>(parts);
  if (problem.sum->subtotal) {
    llvm::erase_if(summed, [&](Axis axis) { return problem.isInner(axis); });
    innerSteps = getVolume(problem.getEstimates(), problem.getInnerAxes());
    if (addsInHalves(*problem.sum, lanes.width, machine))
      latency = multiplyCycles = machine.rates.simpleOpCycles;
    for (const Factor &factor : problem.sum->outerFactors)
      multiplyCycles +=
          getArithmeticCycles(problem, factor, machine, lanes) / innerSteps;
  }

  // Summed lanes end as vectors along the tile's columns, whichever those are.
  double alongLanes =
      sumsLanes ? 0 : getEpilogueCycles(problem, lanes, machine);
  for (auto [axis, extent] : llvm::enumerate(problem.extents)) {
    Lanes across = axis == kNoAxis ? Lanes() : Lanes::along(axis, lanes.width);
    epilogueCycles.push_back(
        sumsLanes ? getEpilogueCycles(problem, across, machine) : alongLanes);
    isStatic.push_back(extent.getConstant().has_value());
  }
}

double TileCost::countVectors(const Side &side, const Tile &tile,
                              int64_t columns) const {
  auto rows = static_cast<double>(side.dependsOn[tile.rowAxis] ? tile.rows : 1);
  // Once the innermost loop is unrolled, a vector that is in the windows of
  // several rows is computed once. Beside each accumulator, one such vector
  // then waits in a register, and the other factor and a product need two more.
  int64_t step = side.windowSteps[tile.rowAxis], updates = tile.rows * columns;
  if (step > 0 && innermostSteps <= kMaxUnrolledIterations &&
      innermostSteps * updates <= kMaxUnrolledUpdates &&
      2 * (updates + 1) * parts <= machine->registers.count)
    rows = static_cast<double>((tile.rows - 1) * step + innermostSteps) /
           static_cast<double>(innermostSteps);
  return rows *
         static_cast<double>(side.dependsOn[tile.columnAxis] ? columns : 1);
}

double TileCost::getStepCycles(const Tile &tile, int64_t columns) const {
  double loads = positionCycles,
         multiplies = multiplyCycles * static_cast<double>(tile.rows * columns);
  for (const Side &side : sides)
    loads += side.cycles * countVectors(side, tile, columns);
  // The steps of an inner sum that pick fields of one word are unrolled. So
  // they share its load, and their positions are constants.
  return std::max({innerSteps > 0 ? 0 : loads, multiplies, latency}) +
         machine->rates.exposedLoadShare * loads + machine->rates.stepCycles;
}

/// The cycles that a tile takes outside its sum. Each row or column that has
/// its own address counts one more.
double TileCost::getFinishCycles(const Tile &tile, int64_t columns) const {
  auto rows = static_cast<double>(tile.rows),
       count = static_cast<double>(columns);
  if (!sumsLanes)
    return machine->rates.tileCycles +
           rows * (1 + count * epilogueCycles[kNoAxis]);
  double additions = static_cast<double>(llvm::PowerOf2Ceil(columns)) - 1 +
                     std::log2(static_cast<double>(lanes.width) / count);
  return machine->rates.tileCycles + count +
         rows * (machine->rates.pairwiseAddCycles * additions *
                     static_cast<double>(parts) +
                 epilogueCycles[columns > 1 ? tile.columnAxis : kNoAxis]);
}

double TileCost::getCycles(const Tile &tile, const AxisSizes &sizes,
                           double slowdown) const {
  double steps = 1, loops = 0, tiles = 1;
  for (Axis axis : summed) {
    if (int64_t iterations =
            ceilDiv(sizes[axis], axis == lanes.axis ? lanes.step : 1);
        iterations > 1) {
      loops += steps;
      steps *= static_cast<double>(iterations);
    }
  }
  steps *= std::max(innerSteps, 1.0);
  auto getTileCycles = [&](int64_t columns) {
    return steps * (getStepCycles(tile, columns) * slowdown) +
           loops * machine->rates.sumLoopCycles +
           getFinishCycles(tile, columns);
  };
  for (Axis axis : parallel)
    if (!tile.hasWideRows() || axis != lanes.axis)
      tiles *= static_cast<double>(ceilDiv(sizes[axis], tile.getStep(axis)));
  if (!tile.hasWideRows())
    return tiles * getTileCycles(tile.columns);

  // A static edge is one narrower tile, and a dynamic one is made of several.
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

bool TileCost::fitsRegisters(const Tile &tile) const {
  // If one factor serves whole rows and the other whole columns, the vectors of
  // the shorter side stay in registers while those of the longer pass by.
  bool sharesRows = false, sharesColumns = false;
  for (const Side &side : sides) {
    sharesColumns |=
        side.dependsOn[tile.columnAxis] && !side.dependsOn[tile.rowAxis];
    sharesRows |=
        side.dependsOn[tile.rowAxis] && !side.dependsOn[tile.columnAxis];
  }
  int64_t kept =
      sharesRows && sharesColumns ? std::min(tile.rows, tile.columns) : 1;
  // An inner sum also needs a mask, and a product before it is added. The outer
  // sums may wait in memory.
  int64_t spare = innerSteps > 0 ? 3 : 1 + productRegisters;
  return (tile.rows * tile.columns + kept + spare) * parts <=
         machine->registers.count;
}

double TileCost::getSpreadPenalty(const Tile &tile) const {
  if (tile.hasWideRows())
    return 1;
  // With a dynamic edge, each vector of the tile has an address of its own.
  bool spills = !sumsLanes &&
                tile.rows * tile.columns > machine->rates.addressRegisters &&
                !(isStatic[tile.rowAxis] && isStatic[tile.columnAxis]);
  return spills ? machine->rates.spillingTileSlowdown
                : machine->rates.spreadTileSlowdown;
}

double TileCost::getStarvationPenalty(const Tile &tile,
                                      const AxisSizes &sizes) const {
  bool isFirst = sides.front().dependsOn[lanes.axis];
  if (isFirst == sides.back().dependsOn[lanes.axis] || sumsLanes ||
      getVolume(sizes, summed) < machine->rates.longSumSteps)
    return 1;
  const Side &loaded = isFirst ? sides.front() : sides.back();
  auto uses = static_cast<double>(
      (loaded.dependsOn[tile.rowAxis] ? 1 : tile.rows) *
      (loaded.dependsOn[tile.columnAxis] ? 1 : tile.columns));
  return 1 + machine->rates.starvedShare *
                 std::max(machine->rates.enoughUses / uses - 1, 0.0);
}

/// A tile should take only a few lines of an operand beyond L2 at once, and
/// each of its runs from another page, if the operand has an axis that leads
/// there.
double TileCost::getStreamPenalty(const Tile &tile,
                                  const AxisSizes &sizes) const {
  AxisSizes step(sizes.size(), 1);
  for (Axis axis : {tile.rowAxis, tile.columnAxis, lanes.axis})
    step[axis] = std::min(sizes[axis], tile.getStep(axis));
  for (Axis axis : lanes.folded)
    step[axis] = sizes[axis];
  double lines = 0;
  for (const Traffic &operand : beyondLevel2) {
    if (llvm::none_of(parallel, [&](Axis axis) {
          return sizes[axis] > 1 &&
                 operand.getByteStride(axis) >= machine->rates.pageBytes;
        }))
      continue;
    double bytes = operand.getBytes(step), runs = bytes / operand.getRun(step);
    double served =
        std::min({1.0, operand.getPages(step) / runs,
                  machine->rates.prefetchedPages * kLineBytes / bytes});
    lines += operand.getBytes(sizes) / kLineBytes * (1 - served);
  }
  return lines == 0 ? 1
                    : 1 + lines * machine->rates.unfollowedLineCycles /
                              getCycles(tile, sizes);
}

double TileCost::getPenalty(const Tile &tile, const AxisSizes &sizes) const {
  return getStarvationPenalty(tile, sizes) * getSpreadPenalty(tile) *
         getStreamPenalty(tile, sizes);
}
