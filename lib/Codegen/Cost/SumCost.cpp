//===- SumCost.cpp - The time of a sum in cache blocks --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Cost/SumCost.h"

#include "Dialect/Ein/EinOps.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// The most additions into one accumulator within a block. The rounding error
/// of a longer chain would exceed that of NumPy's pairwise sums by far.
constexpr double kMaxSteps = 8192;

double SumCost::Stream::getRoom(const AxisSizes &sizes) const {
  if (scratch)
    return scratch->getBytes(sizes);
  double room = 0;
  for (const Traffic &operand : operands)
    room += operand.getRoom(sizes);
  return room;
}

SumCost::Merging SumCost::merge(Problem &part, ArrayRef<Operand> inPlace,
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

AxisSizes SumCost::getMergedSizes(const Merging &merging,
                                  AxisSizes sizes) const {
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

bool SumCost::isMergedInto(Axis axis) const {
  return llvm::is_contained(llvm::make_second_range(tileMerging.merges), axis);
}

double SumCost::getCopyCycles(const Stream &stream,
                              const AxisSizes &block) const {
  AxisSizes sizes = getMergedSizes(stream.merging, block);
  double cycles = stream.copy->getCycles(sizes);
  // The copy was planned with all its merges, so it has no loop for an axis
  // that this block is too small to merge.
  for (auto [outer, inner] : stream.merging.merges)
    cycles *= static_cast<double>(sizes[outer]);
  return cycles;
}

/// The factor by which a micro-kernel is slower if it reads an operand in place
/// and steps along `axis`.
static double getStrideSlowdown(const Operand &read, Axis axis,
                                const Lanes &lanes, bool isAcrossBatch,
                                const Machine &machine) {
  const auto &slowdown = machine.rates.strideSlowdown;
  int64_t stride = read.getByteStride(axis);
  if (!read.buffer || stride == 0 ||
      (read.isConstant && stride <= slowdown.alignedBytes))
    return 1;
  if (stride <= kLineBytes)
    return read.dependsOn(lanes.axis) ? slowdown.adjacentVectors
                                      : slowdown.adjacentElements;
  if (stride % slowdown.aliasBytes == 0)
    return slowdown.aliased;
  // With lanes along the batch, both factors are loaded as vectors, so each
  // load that straddles two cache lines costs time.
  return stride > slowdown.nearBytes || isAcrossBatch ? slowdown.far
                                                      : slowdown.near;
}

SumCost::SumCost(const Problem &problem, SumPlan draft, const Machine &machine,
                 function_ref<MapCost(const Problem &)> planCopy)
    : problem(problem), plan(std::move(draft)), machine(machine) {
  // The blocks are not chosen yet, so scratch memory is laid out for this many
  // indices of each axis. A scalar value is the placeholder for its buffer.
  constexpr int64_t kTypicalBlock = 64;
  AxisSizes extents = problem.getEstimates();
  auto describe = [&](const Scratch &scratch, Value scalar) {
    return scratch.layout.describe(
        scalar, scalar, problem.extents,
        clamp(extents, AxisSizes(extents.size(), kTypicalBlock)));
  };

  SmallVector<Operand> inPlace;
  auto addStream = [&](ArrayRef<Operand> operands, bool isCopied) {
    Stream &stream = streams.emplace_back();
    for (const Operand &operand : operands)
      stream.operands.emplace_back(operand, machine);
    if (!isCopied)
      llvm::append_range(inPlace, operands);
  };
  auto addCopy = [&](Problem map, const Operand &scratch,
                     ArrayRef<Operand> operands) {
    Stream &stream = streams.back();
    stream.scratch.emplace(scratch, machine);
    stream.merging = merge(map, operands, {}, {});
    stream.copy = planCopy(map);
    copyCycles += getCopyCycles(stream, extents);
  };

  // This becomes the nest that the micro-kernel sees.
  Problem inner = problem;
  for (auto [packing, factor] : llvm::zip(plan.packings, inner.sum->factors)) {
    addStream(factor.reads, packing.has_value());
    if (!packing)
      continue;
    Operand packed = describe(*packing, factor.value);
    addCopy(problem.getPacking(factor, packed), packed, factor.reads);
    factor.reads = {packed};
  }
  auto results = llvm::to_vector(
      llvm::concat<const Operand>(problem.writes, problem.reads));
  addStream(results, plan.sumBuffer.has_value());
  if (plan.sumBuffer) {
    Operand sums = describe(*plan.sumBuffer, problem.sum->totals.front());
    addCopy(problem.getEpilogue(sums), sums, results);
    inner.dropEpilogue(sums);
  }

  // Tiles are priced on the unmerged nest, since a block may keep axes apart
  // that the whole problem merges.
  Lanes lanes = plan.tile.lanes;
  Problem unmerged = inner;
  tileMerging = merge(inner, inPlace, lanes.axis, lanes.folded);
  if (lanes.folded.empty())
    lanes = getLaneChoices(inner, inner.writes.front(), lanes.axis,
                           inner.getMaxLanes(machine.registers.bytes))
                .front();
  tiles.emplace(unmerged, lanes, machine);
  tileSizes = getMergedSizes(tileMerging, extents);

  Axes summed = inner.orderLoops(inner.getSummedAxes());
  bool isAcrossBatch = llvm::is_contained(plan.batchAxes, lanes.axis);
  for (auto [stream, factor] : llvm::zip(streams, inner.sum->factors))
    if (!stream.scratch && !summed.empty())
      for (const Operand &read : factor.reads)
        stream.slowdown = std::max(stream.slowdown,
                                   getStrideSlowdown(read, summed.back(), lanes,
                                                     isAcrossBatch, machine));
}

void SumCost::setTile(const Tile &tile) {
  plan.tile = tile;
  tileCycles = tiles->getCycles(tile, tileSizes);
}

bool SumCost::fitsKeptBlocks(const AxisSizes &tasks,
                             const AxisSizes &blocks) const {
  // This many bytes bound each thread's workspace, whatever the operands' size.
  constexpr double kMaxBytes = 6 << 20;
  double bytes = 0;
  auto add = [&](const std::optional<Scratch> &scratch, const Axes &axes) {
    if (!axes.empty())
      bytes += countPieces(clamp(tasks, getLimits(problem)), blocks, axes) *
               static_cast<double>(scratch->layout.getBytes(
                   blocks, getElementBytes(problem.sum->getType())));
  };
  KeptAxes kept = plan.getKeptAxes(problem, tasks, blocks);
  add(plan.packings[plan.getRowFactor()], kept.rows);
  add(plan.sumBuffer, kept.sums);
  return bytes <= kMaxBytes;
}

bool SumCost::fitsCache(const AxisSizes &blocks, const AxisSizes &panel) const {
  // The tiles pass only once over the largest stream that they use in place, so
  // one panel of it is enough.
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
         machine.rates.blockShare * machine.level2Bytes;
}

double SumCost::getSlowdown(const AxisSizes &blocks,
                            const AxisSizes &panel) const {
  double level1 = machine.level1Bytes;
  double slowdown = 1, total = 0, smallest = INFINITY, bytes = 0;
  for (const Stream &stream : llvm::drop_end(streams)) {
    double room = stream.getRoom(panel);
    total += stream.getRoom(blocks);
    smallest = std::min(smallest, room);
    bytes += room;
    slowdown += (stream.slowdown - 1) *
                std::min(1.0, room / (machine.rates.strideSlowdown.level1Share *
                                      level1));
  }
  if (total <= level1)
    return slowdown;
  // The blocks exceed the first-level cache, so each tile loads its panels from
  // the second-level cache. The smaller of two panels is exempt if it fits in
  // half of the first-level cache.

  double steps = getVolume(blocks, plan.summedAxes);
  if (problem.isSummed[plan.tile.lanes.axis])
    steps /=
        static_cast<double>(plan.tile.lanes.step * plan.tile.lanes.getGroup());
  double fetched =
      streams.size() > 2 && smallest <= level1 / 2 ? bytes - smallest : bytes;
  return std::max(slowdown,
                  fetched / machine.rates.level2BytesPerCycle / steps /
                      tiles->getStepCycles(plan.tile, plan.tile.columns));
}

AxisSizes SumCost::getPanel(AxisSizes blocks) const {
  for (Axis axis = 0; axis < blocks.size(); ++axis)
    if (!problem.isSummed[axis])
      blocks[axis] = std::min(blocks[axis], plan.tile.getStep(axis));
  return blocks;
}

/// The number of blocks along some axes, where a partial block at an edge
/// counts as its fraction of a full one.
static double getShare(const AxisSizes &extents, const AxisSizes &blocks,
                       ArrayRef<Axis> axes) {
  return getVolume(extents, axes) / getVolume(blocks, axes);
}

SumCost::Visits SumCost::countVisits(const Stream &stream,
                                     const AxisSizes &extents,
                                     const AxisSizes &tasks,
                                     const AxisSizes &blocks) const {
  auto countBlocks = [&](ArrayRef<Axis> lhs, ArrayRef<Axis> rhs) {
    return getShare(extents, blocks, plan.batchAxes) *
           getShare(extents, blocks, lhs) * getShare(extents, blocks, rhs);
  };
  if (&stream == &streams.back()) {
    bool stays =
        stream.scratch || stream.getRoom(tasks) <= machine.getResidentBytes();
    return {stays ? 1 : countPieces(extents, blocks, plan.summedAxes),
            countBlocks(plan.rowAxes, plan.columnAxes)};
  }
  if (&stream == &streams[plan.columnFactor]) {
    bool stays =
        stream.scratch || stream.getRoom(blocks) <=
                              machine.rates.blockShare * machine.level2Bytes;
    return {countPieces(extents, stays ? tasks : blocks, plan.rowAxes),
            countBlocks(plan.columnAxes, plan.summedAxes)};
  }
  return {
      countPieces(extents, stream.scratch ? tasks : blocks, plan.columnAxes),
      countBlocks(plan.rowAxes, plan.summedAxes)};
}

double SumCost::getMovingCycles(const Stream &stream, const AxisSizes &extents,
                                const AxisSizes &blocks, const AxisSizes &panel,
                                double passes, bool isPrefetched) const {
  bool isResult = &stream == &streams.back();
  passes *= isResult ? machine.rates.writeFactor : 1;
  // The hardware's prefetchers follow one run in each of a few pages. If a tile
  // reads more runs than that, each is only as long as the tile's part of it.
  auto isScattered = [&](const Traffic &operand) {
    double pages = operand.getPages(panel),
           runs = operand.getBytes(panel) / operand.getRun(panel);
    bool isFar = !isResult && operand.isBeyondLevel2(extents);
    // A matrix that is read once, a few columns at a time, has no arithmetic to
    // hide a miss behind. It keeps up in half as many runs, even within a page.
    if (isFar && plan.rowAxes.empty() && plan.tile.hasWideRows() &&
        llvm::is_contained(plan.columnAxes, plan.tile.lanes.axis) &&
        &stream == &streams[plan.columnFactor])
      return runs > machine.rates.prefetchedPages / 2;
    return pages > machine.rates.prefetchedPages || (isFar && runs > 2 * pages);
  };
  double cycles = 0;
  for (const Traffic &operand : stream.operands) {
    double bytes = operand.getBytes(extents),
           run = operand.getRun(!stream.scratch && !isPrefetched &&
                                        isScattered(operand)
                                    ? panel
                                    : blocks);
    bool isSmall = bytes <= machine.getResidentBytes();
    cycles += operand.getCycles(bytes, run) +
              (passes - 1) * (isSmall ? machine.getCachedCycles(bytes, run)
                                      : operand.getCycles(bytes, run));
  }
  return cycles;
}

double SumCost::getKeepingCycles(const AxisSizes &extents,
                                 const AxisSizes &tasks,
                                 const AxisSizes &blocks) const {
  KeptAxes kept = plan.getKeptAxes(problem, tasks, blocks);
  double cycles = 0;
  auto add = [&](const Stream &stream, const Axes &axes, double passes) {
    const std::optional<Traffic> &copy = stream.scratch;
    if (copy && !axes.empty() &&
        copy->getBytes(blocks) * countPieces(tasks, blocks, axes) >
            machine.getResidentBytes())
      cycles += passes * machine.getMemoryCycles(copy->getBytes(extents),
                                                 copy->getBytes(blocks));
  };
  if (!kept.rows.empty())
    add(streams[plan.getRowFactor()], kept.rows,
        countPieces(extents, blocks, plan.columnAxes));
  add(streams.back(), kept.sums,
      machine.rates.writeFactor *
          countPieces(extents, blocks, plan.summedAxes));
  return cycles;
}

/// The factors beyond L2 whose next block fits in the cache, provided that the
/// micro-kernel runs long enough to hide the time of prefetching them.
std::array<bool, 2> SumCost::findPrefetchable(const AxisSizes &extents,
                                              const AxisSizes &blocks,
                                              ArrayRef<Visits> visits) const {
  std::array<bool, 2> factors = {};
  double lines = 0;
  for (auto [index, stream] : llvm::enumerate(llvm::drop_end(streams))) {
    double room = 0;
    for (const Traffic &operand : stream.operands)
      if (operand.isBeyondLevel2(extents))
        room += operand.getRoom(blocks);
    lines += visits[index].passes * visits[index].blocks * room / kLineBytes;
    // Small tiles that go through one run in order leave that to the hardware.
    bool isOneRun =
        !stream.scratch && !problem.isSummed[plan.tile.lanes.axis] &&
        llvm::all_of(stream.operands, [&](const Traffic &operand) {
          return operand.getRun(blocks) >= operand.getBytes(blocks) &&
                 operand.getBytes(getPanel(blocks)) <=
                     machine.rates.pageBytes / 2;
        });
    factors[index] = !isOneRun && room > 0 &&
                     room <= machine.rates.usableShare * machine.level2Bytes;
  }
  Axes axes = problem.getAxes();
  double cycles = tileCycles / getVolume(problem.getEstimates(), axes) *
                  getVolume(extents, axes);
  return cycles > machine.rates.minCyclesPerPrefetchedLine * lines
             ? factors
             : std::array<bool, 2>();
}

SumCost::Estimate SumCost::estimate(const AxisSizes &extents,
                                    const AxisSizes &tasks,
                                    const AxisSizes &blocks,
                                    std::array<bool, 2> isShared) const {
  AxisSizes panel = getPanel(blocks);
  double lanesSummed = problem.isSummed[plan.tile.lanes.axis]
                           ? static_cast<double>(plan.tile.lanes.step)
                           : 1;
  if (!fitsCache(blocks, panel) || !fitsKeptBlocks(tasks, blocks) ||
      getVolume(blocks, plan.summedAxes) > kMaxSteps * lanesSummed)
    return {INFINITY};

  double cycles =
      getShare(extents, blocks, problem.getAxes()) *
      (machine.rates.blockCycles +
       tiles->getCycles(plan.tile, getMergedSizes(tileMerging, blocks),
                        getSlowdown(blocks, panel)));
  auto visits = llvm::map_to_vector<3>(streams, [&](const Stream &stream) {
    return countVisits(stream, extents, tasks, blocks);
  });
  std::array<bool, 2> prefetched = findPrefetchable(extents, blocks, visits);
  // Each block of the sum but the first loads the partial sums again.
  cycles += (countPieces(extents, blocks, plan.summedAxes) - 1) *
            machine.getCachedCycles(
                streams.back().operands.front().getBytes(extents), INFINITY);

  double copies = 0, memory = getKeepingCycles(extents, tasks, blocks);
  for (auto [index, stream, visit] : llvm::enumerate(streams, visits)) {
    bool isFactor = &stream != &streams.back();
    if (isFactor && isShared[index]) {
      // One pass packs the factor into the shared cache, with no arithmetic to
      // hide behind. The micro-kernel then streams it from there in each pass.
      double bytes = stream.scratch->getBytes(blocks),
             streaming = visit.blocks * machine.getMemoryCycles(bytes, bytes);
      copies += machine.overlap(
          visit.blocks *
              (machine.rates.blockCycles + getCopyCycles(stream, blocks)),
          getMovingCycles(stream, extents, blocks, panel, 1, false) +
              machine.rates.writeFactor * streaming);
      memory += visit.passes * streaming;
      continue;
    }
    bool isPrefetched = isFactor && prefetched[index];
    double moving = getMovingCycles(stream, extents, blocks, panel,
                                    visit.passes, isPrefetched);
    if (isPrefetched && !stream.scratch) {
      // A large next block evicts some of what the tiles still need.
      double room = stream.getRoom(blocks),
             excess = room / machine.level2Bytes -
                      machine.rates.harmlessPrefetchShare;
      cycles += machine.rates.refetchChance * std::max(excess, 0.0) *
                visit.passes * visit.blocks *
                machine.getMemoryCycles(room, INFINITY);
    }
    // Transfers overlap the micro-kernel, unless a copy has to wait for them.
    if (!stream.scratch || isPrefetched)
      memory += std::exchange(moving, 0);
    if (stream.scratch)
      copies += machine.overlap(
          visit.passes * visit.blocks *
              (machine.rates.blockCycles + getCopyCycles(stream, blocks)),
          moving);
  }
  return {copies + machine.overlap(cycles, memory), prefetched};
}
