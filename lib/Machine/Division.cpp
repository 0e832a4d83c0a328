//===- Division.cpp - How threads share work ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Machine/Division.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ein;

int64_t ein::getUsefulThreads(const Machine &machine, double cycles,
                              int64_t threads) {
  double spare = cycles - 2 * machine.rates.minCyclesPerThread;
  if (spare < 0)
    return 1;
  return static_cast<int64_t>(
      std::min(2 + spare / getCyclesPerExtraThread(machine),
               static_cast<double>(threads)));
}

int64_t ein::getPartsPerThread(const Machine &machine, double cycles,
                               int64_t threads) {
  // With this many, the last part delays the end by about 6% at most.
  constexpr double kMaxParts = 16;
  return static_cast<int64_t>(std::clamp(
      cycles / machine.rates.minCyclesPerRun / static_cast<double>(threads),
      1.0, kMaxParts));
}

int64_t ein::countCores(const Machine &machine, int64_t threads) {
  const Topology &topology = machine.topology;
  return std::max(std::min(threads, topology.cores),
                  llvm::divideCeilSigned(threads, topology.threadsPerCore));
}

int64_t ein::countThreadsPerLevel3(const Machine &machine, int64_t threads) {
  int64_t caches = llvm::divideCeilSigned(countCores(machine, threads),
                                          machine.topology.coresPerLevel3);
  return llvm::divideCeilSigned(threads, caches);
}

double ein::getSharedPackingBytes(const Machine &machine, int64_t threads) {
  // Two threads save at most half of the packing, which passing the blocks
  // between them uses up.
  constexpr int64_t kMinSharers = 3;
  int64_t sharers = countThreadsPerLevel3(machine, threads);
  if (sharers < kMinSharers)
    return 0;
  return machine.rates.packedLevel3Share * machine.level3Bytes *
         static_cast<double>(llvm::divideCeilSigned(threads, sharers));
}

double ein::getAddingCycles(const Machine &machine, double bytes,
                            int64_t threads) {
  double cycles = bytes / machine.rates.partialSumBytesPerCycle;
  return machine.rates.launchCycles +
         cycles /
             static_cast<double>(getUsefulThreads(machine, cycles, threads));
}

double ein::getSharedCycles(const Machine &machine, double cycles,
                            double memoryBytes, int64_t threads) {
  double bandwidth = machine.rates.nodeBytesPerCycle *
                     static_cast<double>(machine.topology.nodes);
  return std::max(cycles / static_cast<double>(countCores(machine, threads)),
                  std::min(cycles, memoryBytes / bandwidth));
}

int64_t ein::limitThreadsByMemory(const Machine &machine, double cycles,
                                  double memoryBytes, int64_t threads) {
  // Bandwidth differs among machines of one family by up to this factor, and a
  // thread too few costs more than one too many.
  constexpr double kHeadroom = 2;
  double least = getSharedCycles(machine, cycles, memoryBytes, threads);
  if (kHeadroom * cycles >= least * static_cast<double>(threads) ||
      least <= cycles / static_cast<double>(countCores(machine, threads)))
    return threads;
  return static_cast<int64_t>(kHeadroom * cycles / least);
}

int64_t ein::countPiecesForAccuracy(double blocks, int64_t threads) {
  // Up to this many blocks, adding them one by one loses at most two digits.
  constexpr double kMaxBlocksInTurn = 256;
  if (blocks <= kMaxBlocksInTurn)
    return 1;
  return llvm::divideCeilSigned(static_cast<int64_t>(std::sqrt(blocks)),
                                threads) *
         threads;
}
