//===- ReductionCost.cpp - The time of a reduction's plan -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ReductionCost.h"

#include "Dialect/Ein/EinOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// How many pages at once a core's prefetchers follow.
constexpr double kMaxStreams = 32;
/// Longer chains of additions would lose precision.
constexpr double kMaxSteps = 8192;
/// A line that is written is also fetched.
constexpr double kWriteCost = 1.5;

double ReductionCost::Stream::getRoom(const Sizes &sizes) const {
  if (scratch)
    return scratch->getBytes(sizes);
  double room = 0;
  for (const Traffic &operand : operands)
    room += operand.getRoom(sizes);
  return room;
}

ReductionCost::Merging ReductionCost::merge(Problem &part,
                                            ArrayRef<Operand> inPlace,
                                            ArrayRef<Axis> kept,
                                            ArrayRef<Axis> fixed) const {
  Merging merging{part.mergeAxes(kept, fixed), {}};
  for (auto [outer, inner] : merging.merges)
    merging.needsWhole.push_back(
        llvm::any_of(inPlace, [axis = outer](const Operand &operand) {
          return operand.dependsOn(axis);
        }));
  return merging;
}

Sizes ReductionCost::getMergedSizes(const Merging &merging, Sizes sizes) const {
  SmallVector<bool> isWhole;
  for (auto [size, extent] : llvm::zip(sizes, problem.extents))
    isWhole.push_back(extent.is(size));
  for (auto [pair, needsWhole] :
       llvm::zip(merging.merges, merging.needsWhole)) {
    auto [outer, inner] = pair;
    if (needsWhole && !isWhole[inner])
      continue;
    sizes[inner] *= std::exchange(sizes[outer], 1);
    isWhole[inner] = isWhole[inner] && isWhole[outer];
  }
  return sizes;
}

bool ReductionCost::isMergedInto(Axis axis) const {
  return llvm::is_contained(llvm::make_second_range(tileMerging.merges), axis);
}

void ReductionCost::planCopy(Stream &stream, Problem map,
                             const Operand &scratch,
                             ArrayRef<Operand> inPlace) {
  stream.scratch.emplace(scratch);
  stream.merging = merge(map, inPlace, {}, {});
  stream.copy = planMap(map, target);
  leastCycles += getCopyCycles(stream, problem.getEstimates());
}

double ReductionCost::getCopyCycles(const Stream &stream,
                                    const Sizes &block) const {
  Sizes sizes = getMergedSizes(stream.merging, block);
  double cycles = stream.copy.getCycles(sizes);
  // The copy's plan has no loop for an axis that only the whole problem merges.
  for (auto [outer, inner] : stream.merging.merges)
    cycles *= static_cast<double>(sizes[outer]);
  return cycles;
}

/// Lines that lie far apart outrun the prefetchers and the TLB, and those a
/// multiple of a page apart evict each other.
static double getStrideSlowdown(const Operand &read, Axis axis,
                                const Lanes &lanes, bool isAcrossBatch) {
  int64_t pitch = read.getPitch(axis);
  if (!read.buffer || pitch == 0)
    return 1;
  // Only constants are sure to have vectors that do not straddle lines.
  if (read.buffer.getDefiningOp<memref::GetGlobalOp>() && pitch <= 256)
    return 1;
  if (pitch <= 64)
    return read.dependsOn(lanes.axis) ? 1.05 : 1.005;
  if (pitch % 1024 == 0)
    return 1.5;
  // Products across the batch load only vectors, so each split line counts.
  return pitch > 2048 || isAcrossBatch ? 1.25 : 1.1;
}

ReductionCost::ReductionCost(const Problem &problem, ReductionPlan draft,
                             const Target &target, bool needsWideRows)
    : problem(problem), plan(std::move(draft)), target(target) {
  // Until there is a kernel, any value that is no memref stands for scratch.
  Sizes extents = problem.getEstimates();
  auto describe = [&](const ScratchLayout &layout, Value scalar) {
    return layout.describe(scalar, scalar, problem.extents,
                           clamp(extents, Sizes(extents.size(), 64)));
  };
  Problem inner = problem;
  SmallVector<Operand> inPlace;
  auto addStream = [&](ArrayRef<Operand> operands, bool isCopied) -> Stream & {
    Stream &stream = streams.emplace_back();
    for (const Operand &operand : operands)
      stream.operands.emplace_back(operand);
    if (!isCopied)
      llvm::append_range(inPlace, operands);
    return stream;
  };
  for (auto [layout, factor] : llvm::zip(plan.packings, inner.sum->factors)) {
    Stream &stream = addStream(factor.reads, static_cast<bool>(layout));
    if (!layout)
      continue;
    Operand packed = describe(layout, factor.value);
    planCopy(stream, problem.getPacking(factor, packed), packed, factor.reads);
    factor.reads = {packed};
  }
  auto results = llvm::to_vector(
      llvm::concat<const Operand>(problem.writes, problem.reads));
  if (Stream &stream = addStream(results, static_cast<bool>(plan.stage));
      plan.stage) {
    Operand staged = describe(plan.stage, problem.sum->totals.front());
    planCopy(stream, problem.getEpilogue(staged), staged, results);
    inner.dropEpilogue(staged);
  }

  Lanes lanes = plan.tile.lanes;
  Problem apart = inner;
  tileMerging = merge(inner, inPlace, lanes.axis, lanes.getFoldedAxes());
  if (lanes.folded.empty())
    lanes = getLaneChoices(inner, inner.writes.front(), lanes.axis,
                           inner.getMaxLanes(target.vectorBytes))
                .front();
  Axes summed = inner.orderLoops(inner.getSummedAxes());
  for (auto [stream, factor] : llvm::zip(streams, inner.sum->factors))
    if (!stream.scratch && !summed.empty())
      for (const Operand &read : factor.reads)
        stream.slowdown = std::max(
            stream.slowdown,
            getStrideSlowdown(read, summed.back(), lanes,
                              llvm::is_contained(plan.batchAxes, lanes.axis)));

  Sizes multiples, sizes = getMergedSizes(tileMerging, extents);
  for (Extent extent : problem.extents)
    multiples.push_back(extent.getConstant().value_or(1));
  // A block may yet keep axes apart that the whole problem merges.
  tiles.emplace(apart, lanes);
  plan.tile = tiles->choose(sizes, multiples, target, needsWideRows);
  double tileCycles = tiles->getCycles(plan.tile, sizes);
  leastCycles += tileCycles;
  cyclesPerPoint = tileCycles / getVolume(extents, problem.getAxes());
}

bool ReductionCost::fitsKept(const Sizes &tasks, const Sizes &blocks) const {
  constexpr double kMaxBytes = 6 << 20;
  double bytes = 0;
  auto add = [&](const ScratchLayout &layout, Type element, const Axes &axes) {
    if (!axes.empty())
      bytes += countPieces(clamp(tasks, getLimits(problem)), blocks, axes) *
               static_cast<double>(
                   layout.getBytes(blocks, getElementBytes(element)));
  };
  Kept kept = plan.getKept(problem, tasks, blocks);
  if (!kept.rows.empty())
    add(plan.packings[1 - plan.wide],
        problem.sum->factors[1 - plan.wide].value.getType(), kept.rows);
  add(plan.stage, problem.sum->getType(), kept.sums);
  return bytes <= kMaxBytes;
}

bool ReductionCost::fits(const Sizes &blocks, const Sizes &panel) const {
  // The tiles pass once over the largest operand that they use in place.
  double total = 0, passing = 0, passingPanel = 0;
  for (const Stream &stream : streams) {
    double room = stream.getRoom(blocks);
    bool isResult = &stream == &streams.back();
    if (stream.scratch || !isResult)
      total += room;
    if (!stream.scratch && room > passing)
      std::tie(passing, passingPanel) =
          isResult ? std::pair(room, room)
                   : std::pair(room, stream.getRoom(panel));
  }
  return total - passing + passingPanel <=
         0.6 * static_cast<double>(target.level2Bytes);
}

double ReductionCost::getSlowdown(const Sizes &blocks,
                                  const Sizes &panel) const {
  auto level1 = static_cast<double>(target.level1Bytes);
  double slowdown = 1, total = 0, smallest = INFINITY, bytes = 0;
  for (const Stream &stream : llvm::drop_end(streams)) {
    double room = stream.getRoom(panel);
    total += stream.getRoom(blocks);
    smallest = std::min(smallest, room);
    bytes += room;
    // A few lines stay in the first cache, wherever they lie.
    slowdown += (stream.slowdown - 1) * std::min(1.0, 8 * room / level1);
  }
  if (total <= level1)
    return slowdown;
  constexpr double kLevel2BytesPerCycle = 32;

  double steps = getVolume(blocks, plan.summedAxes);
  if (problem.isSummed[plan.tile.lanes.axis])
    steps /=
        static_cast<double>(plan.tile.lanes.step * plan.tile.lanes.getGroup());
  double fetched =
      streams.size() > 2 && smallest <= level1 / 2 ? bytes - smallest : bytes;
  return std::max(slowdown,
                  fetched / kLevel2BytesPerCycle / steps /
                      tiles->getStepCycles(plan.tile, plan.tile.columns));
}

Sizes ReductionCost::getPanel(Sizes blocks) const {
  for (Axis axis = 0; axis < blocks.size(); ++axis)
    if (!problem.isSummed[axis])
      blocks[axis] = std::min(blocks[axis], plan.tile.getStep(axis));
  return blocks;
}

/// Blocks at an edge cost their share, so only the rounding within one counts.
static double getShare(const Sizes &extents, const Sizes &blocks,
                       ArrayRef<Axis> axes) {
  return getVolume(extents, axes) / getVolume(blocks, axes);
}

ReductionCost::Visits ReductionCost::countVisits(const Stream &stream,
                                                 const Sizes &extents,
                                                 const Sizes &tasks,
                                                 const Sizes &blocks) const {
  auto level2 = static_cast<double>(target.level2Bytes);
  auto countBlocks = [&](ArrayRef<Axis> lhs, ArrayRef<Axis> rhs) {
    return getShare(extents, blocks, plan.batchAxes) *
           getShare(extents, blocks, lhs) * getShare(extents, blocks, rhs);
  };
  if (&stream == &streams.back()) {
    bool stays = stream.scratch || stream.getRoom(tasks) <= 0.25 * level2;
    return {stays ? 1 : countPieces(extents, blocks, plan.summedAxes),
            countBlocks(plan.rowAxes, plan.columnAxes)};
  }
  if (&stream == &streams[plan.wide]) {
    bool stays = stream.scratch || stream.getRoom(blocks) <= 0.6 * level2;
    return {countPieces(extents, stays ? tasks : blocks, plan.rowAxes),
            countBlocks(plan.columnAxes, plan.summedAxes)};
  }
  return {
      countPieces(extents, stream.scratch ? tasks : blocks, plan.columnAxes),
      countBlocks(plan.rowAxes, plan.summedAxes)};
}

double ReductionCost::getMovingCycles(const Stream &stream,
                                      const Sizes &extents, const Sizes &blocks,
                                      const Sizes &panel, double passes,
                                      bool isAhead) const {
  bool isResult = &stream == &streams.back();
  passes *= isResult ? kWriteCost : 1;
  // The hardware follows one run in each page, and only in so many pages.
  auto isScattered = [&](const Traffic &operand) {
    double pages = operand.getPages(panel);
    return pages > kMaxStreams ||
           (!isResult && operand.comesFromAfar(extents, target) &&
            operand.getBytes(panel) / operand.getRun(panel) > 2 * pages);
  };
  double cycles = 0;
  for (const Traffic &operand : stream.operands) {
    double bytes = operand.getBytes(extents),
           run = operand.getRun(
               !stream.scratch && !isAhead && isScattered(operand) ? panel
                                                                   : blocks);
    bool isSmall = bytes <= 0.25 * static_cast<double>(target.level2Bytes);
    cycles += operand.getCycles(bytes, run) +
              (passes - 1) * (isSmall ? Traffic::getCachedCycles(bytes, run)
                                      : operand.getCycles(bytes, run));
  }
  return cycles;
}

double ReductionCost::getKeepingCycles(const Sizes &extents, const Sizes &tasks,
                                       const Sizes &blocks) const {
  Kept kept = plan.getKept(problem, tasks, blocks);
  double cycles = 0;
  auto add = [&](const Stream &stream, const Axes &axes, double passes) {
    const std::optional<Traffic> &copy = stream.scratch;
    if (copy && !axes.empty() &&
        copy->getBytes(blocks) * countPieces(tasks, blocks, axes) >
            0.25 * static_cast<double>(target.level2Bytes))
      cycles += passes * Traffic::getDistantCycles(copy->getBytes(extents),
                                                   copy->getBytes(blocks));
  };
  if (!kept.rows.empty())
    add(streams[1 - plan.wide], kept.rows,
        countPieces(extents, blocks, plan.columnAxes));
  add(streams.back(), kept.sums,
      kWriteCost * countPieces(extents, blocks, plan.summedAxes));
  return cycles;
}

unsigned ReductionCost::chooseFetchedAhead(const Sizes &extents,
                                           const Sizes &blocks,
                                           ArrayRef<Visits> visits) const {
  // Tiles that use lines faster than this leave no time to hide their way, and
  // are served best by the hardware's own prefetchers.
  constexpr double kMinCyclesPerLine = 3;
  auto level2 = static_cast<double>(target.level2Bytes);
  unsigned factors = 0;
  double lines = 0;
  for (auto [index, stream] : llvm::enumerate(llvm::drop_end(streams))) {
    double room = 0;
    for (const Traffic &operand : stream.operands)
      if (operand.comesFromAfar(extents, target))
        room += operand.getRoom(blocks);
    lines += visits[index].passes * visits[index].blocks * room / kLineBytes;
    if (room > 0 && room <= 0.75 * level2)
      factors |= 1U << index;
  }
  double tileCycles = cyclesPerPoint * getVolume(extents, problem.getAxes());
  return tileCycles > kMinCyclesPerLine * lines ? factors : 0;
}

ReductionCost::Estimate ReductionCost::estimate(const Sizes &extents,
                                                const Sizes &tasks,
                                                const Sizes &blocks) const {
  Sizes panel = getPanel(blocks);
  double lanesSummed = problem.isSummed[plan.tile.lanes.axis]
                           ? static_cast<double>(plan.tile.lanes.step)
                           : 1;
  if (!fits(blocks, panel) || !fitsKept(tasks, blocks) ||
      getVolume(blocks, plan.summedAxes) > kMaxSteps * lanesSummed)
    return {INFINITY};

  constexpr double kBlockCycles = 40;
  double cycles =
      getShare(extents, blocks, problem.getAxes()) *
      (kBlockCycles + tiles->getCycles(plan.tile,
                                       getMergedSizes(tileMerging, blocks),
                                       getSlowdown(blocks, panel)));
  auto visits = llvm::map_to_vector<3>(streams, [&](const Stream &stream) {
    return countVisits(stream, extents, tasks, blocks);
  });
  unsigned fetchedAhead = chooseFetchedAhead(extents, blocks, visits);
  cycles += (countPieces(extents, blocks, plan.summedAxes) - 1) *
            Traffic::getCachedCycles(
                streams.back().operands.front().getBytes(extents), INFINITY);

  double copies = 0, memory = getKeepingCycles(extents, tasks, blocks);
  for (auto [index, stream, visit] : llvm::enumerate(streams, visits)) {
    bool isAhead = fetchedAhead >> index & 1;
    double moving =
        getMovingCycles(stream, extents, blocks, panel, visit.passes, isAhead);
    if (isAhead && !stream.scratch) {
      // A large next block evicts some of what the tiles still need.
      double room = stream.getRoom(blocks),
             excess = room / static_cast<double>(target.level2Bytes) - 0.3;
      cycles += 0.2 * std::max(excess, 0.0) * visit.passes * visit.blocks *
                Traffic::getDistantCycles(room, INFINITY);
    }
    if (!stream.scratch || isAhead)
      memory += std::exchange(moving, 0);
    if (stream.scratch)
      copies += overlap(visit.passes * visit.blocks *
                            (kBlockCycles + getCopyCycles(stream, blocks)),
                        moving);
  }
  return {copies + overlap(cycles, memory), fetchedAhead};
}
