//===- Rates.h - How fast a kind of CPU works -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_MACHINE_RATES_H
#define EINC_MACHINE_RATES_H

#include <cstdint>

namespace mlir::ein {

/// The speeds from which both planners price their plans. Times are in cycles
/// of one core, and a throughput is given as the cycles between two
/// instructions.
///
/// The timings of instructions are those that Intel's and AMD's optimization
/// manuals give for Skylake and Zen, rounded. Every other default was fitted to
/// timings of `benchmarks/race.py` on Skylake and Zen 5. A file in
/// `lib/Machine/Families` replaces those that differ on its CPUs.
struct Rates {
  //===--------------------------------------------------------------------===//
  // Arithmetic on one vector
  //===--------------------------------------------------------------------===//

  /// The cycles until the result of a multiply-add can be used.
  double multiplyAddLatency = 4;
  /// The throughput of a floating-point multiply-add, or of any simple op.
  double simpleOpCycles = 0.5;
  /// The throughput of an integer multiply together with its add.
  double integerMultiplyAddCycles = 1;
  /// The throughput of a floating-point division or a function such as `exp`.
  double slowOpCycles = 10;
  /// The throughput of an op that runs lane by lane, as integer division does.
  double laneByLaneOpCycles = 32;
  /// The throughput of a shuffle of two vectors.
  double shuffleCycles = 0.5;
  /// The cycles to add neighbouring lanes of two vectors: two shuffles, an add.
  double pairwiseAddCycles = 2;

  //===--------------------------------------------------------------------===//
  // Moving one vector between a register and the first-level cache
  //===--------------------------------------------------------------------===//

  double broadcastCycles = 0.5, loadCycles = 1, storeCycles = 1.5;
  /// A gather or scatter takes this, and then a time for each lane.
  double gatherStartCycles = 4;
  double gatherLaneCycles = 2, scatterLaneCycles = 4;

  //===--------------------------------------------------------------------===//
  // Overheads, each in cycles for one occurrence
  //===--------------------------------------------------------------------===//

  /// Entering a loop of a map, and one of a sum.
  double mapLoopCycles = 1.5, sumLoopCycles = 2;
  /// Counting one step of a micro-kernel.
  double stepCycles = 0.1;
  /// Computing the addresses of a square that is transposed, of a register
  /// tile, of a task and of a cache block.
  double squareCycles = 4, tileCycles = 8, taskCycles = 20, blockCycles = 40;
  /// Launching a second kernel on threads that are still awake.
  double launchCycles = 6000;
  /// The seconds that each level of the pool's wake-up tree adds to a launch,
  /// as `benchmarks/launch_cost.c` measures with the workers awake. On a Zen 5
  /// that is 0.23 microseconds at best, and this much between distant cores.
  double wakeLevelSeconds = 0.8e-6;
  /// The least work that repays waking a thread, and claiming a run of tasks.
  double minCyclesPerThread = 20'000, minCyclesPerRun = 200'000;

  //===--------------------------------------------------------------------===//
  // Caches and memory
  //===--------------------------------------------------------------------===//

  /// The rates at which a core streams long runs from its own caches, from the
  /// second-level cache into a micro-kernel, and from anything further away.
  double cachedBytesPerCycle = 48, level2BytesPerCycle = 32,
         memoryBytesPerCycle = 10;
  /// The rate at which all cores of a node together stream from its memory.
  /// This is about 200 GB/s, as eight channels of DDR4-3200 give.
  double nodeBytesPerCycle = 64;
  /// The rate at which partial sums pass from the threads to a second kernel.
  double partialSumBytesPerCycle = 2;
  /// Starting a run of addresses costs as much as this many more bytes: the
  /// unused part of a line in a cache, and beyond it the time until the
  /// hardware's prefetcher sets in.
  double cachedRunBytes = 32, memoryRunBytes = 256;
  /// The time to write a line over the time to read it, as it is fetched first.
  double writeFactor = 1.5;
  /// The hardware's prefetchers follow one run in each of so many pages.
  double pageBytes = 4096, prefetchedPages = 16;
  /// The cycles that a line costs more if they miss it, because a tile goes
  /// back and forth within its page or touches too many pages.
  double unfollowedLineCycles = 4;
  /// The lines that prefetches may miss at once, and still leave a core enough
  /// of its ten or more miss buffers for its own loads.
  double prefetchBurstLines = 4;
  /// A micro-kernel that uses lines from beyond L2 faster than this leaves no
  /// time to hide their latency, and is served best by the hardware's
  /// prefetchers.
  double minCyclesPerPrefetchedLine = 3;

  /// A micro-kernel prefetches its vectors this many steps ahead, which covers
  /// the latency of the second-level cache.
  int64_t prefetchSteps = 5;
  /// A map prefetches this many lines ahead: of its result, and of each row of
  /// a square that it transposes.
  int64_t writePrefetchLines = 128, squarePrefetchLines = 2;
  /// Dot products whose rows lie within this many bytes of each other read a
  /// page out of order, which misleads the hardware's prefetchers.
  int64_t misleadingStrideBytes = 1024;

  /// A factor that threads pack together may take this share of their
  /// third-level caches. The operands and the result pass through the rest.
  double packedLevel3Share = 0.25;
  /// The shares of the second-level cache that data may take: to stay there
  /// while other data passes, as the blocks of a sum, and to fit at all.
  double residentShare = 0.25, blockShare = 0.6, usableShare = 0.75;
  /// An operand larger than this multiple of that cache lies *beyond L2*: a
  /// core finds little of it in its own caches.
  double beyondLevel2Multiple = 2;
  /// A prefetched block evicts live data with what it takes beyond this share
  /// of that cache, and each evicted byte is fetched again with this chance.
  double harmlessPrefetchShare = 0.3, refetchChance = 0.2;

  //===--------------------------------------------------------------------===//
  // Overlap and stalls, as factors on a time
  //===--------------------------------------------------------------------===//

  /// When arithmetic and transfers overlap, this share of the shorter shows.
  double exposedTransferShare = 0.4;
  /// The share of a step's loads that delays its multiply-adds.
  double exposedLoadShare = 0.2;

  /// How much slower a micro-kernel is if it reads a factor in place, by the
  /// distance between the addresses of successive steps.
  struct {
    /// Within a line, for broadcast elements and for vectors, which may then
    /// straddle lines.
    double adjacentElements = 1.005, adjacentVectors = 1.05;
    /// Up to `nearBytes`, and beyond, where the prefetchers and TLB fall
    /// behind.
    double near = 1.1, far = 1.25;
    /// At a multiple of `aliasBytes`, where the lines compete for a few sets.
    double aliased = 1.5;
    int64_t nearBytes = 2048, aliasBytes = 1024;
    /// Up to this distance, an aligned constant is as fast as a packed block.
    int64_t alignedBytes = 256;
    /// The slowdown is full once a tile's reads fill this share of the
    /// first-level cache. Fewer lines stay there, wherever they lie.
    double level1Share = 0.125;
  } strideSlowdown;

  /// The slowdown of a tile whose vectors are not neighbours in memory, and of
  /// one that also needs more addresses than there are general registers.
  double spreadTileSlowdown = 1.02, spillingTileSlowdown = 1.2;
  /// The rows or columns of a tile that can each have a general register.
  int64_t addressRegisters = 8;
  /// A sum of at least `longSumSteps` streams its vectors from the second-level
  /// cache. That keeps up if each serves `enoughUses` multiply-adds. At half as
  /// many, the micro-kernel is slower by the share `starvedShare`.
  double longSumSteps = 128, enoughUses = 6, starvedShare = 0.15;

  //===--------------------------------------------------------------------===//
  // The prebuilt kernels, whose extents and strides are all dynamic
  //===--------------------------------------------------------------------===//

  struct {
    /// The delay that a load adds to the multiply-adds of a matrix product, and
    /// the throughput of a load in a kernel that reuses no vector.
    double exposedLoadCycles = 0.15, streamedLoadCycles = 0.8;
    /// One step of a matrix product takes at least this for each row of a tile.
    double tileRowCycles = 0.75;
    /// Starting a register tile, and adding up the lanes of a vector.
    double tileCycles = 6, laneSumCycles = 4;
    /// Below this many steps, the next tile starts while one awaits its sums.
    double overlappedSteps = 8;
    /// Moving to a block and calling its kernel, and starting to pack a block.
    double blockCycles = 120, packCycles = 60;
    /// In the semiring `log`: shifting one element of a factor and taking its
    /// exponential, and libm's logarithm of one sum. Both are counted from
    /// their instructions.
    double exponentialCycles = 4, logarithmCycles = 25;
    /// Calling a kernel that copies, and entering its innermost loop.
    double copyCallCycles = 20, copyRowCycles = 2;
    /// Finding the tensors and the kernel of a step.
    double callCycles = 300;
    /// The shares of the second-level cache for the blocks of the two factors
    /// and the result, in 32nds, with a row for each `Form::Kind`. A matrix
    /// product's second factor gets the most, since the micro-kernel rereads it
    /// for each row of register tiles.
    int64_t level2Shares[4][3] = {{5, 12, 8}, {8, 8, 8}, {8, 8, 4}, {2, 2, 2}};
    /// Searching for better blocks takes about this long.
    double searchCycles = 1500;
    /// The hardware prefetches a row that has at least this many bytes.
    int64_t longRowBytes = 1024;
    /// A tile's rows stay in the first-level cache if each has at most this
    /// many bytes, and a block of `smallBlockBytes` stays whatever its strides.
    int64_t tileRowBytes = 2048, smallBlockBytes = 8192;
  } prebuilt;
};

} // namespace mlir::ein

#endif // EINC_MACHINE_RATES_H
