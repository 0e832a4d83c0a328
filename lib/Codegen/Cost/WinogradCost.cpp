//===- WinogradCost.cpp - Whether Winograd's transform pays ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Cost/WinogradCost.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// Counts the tiles of some side that cover the results, at the likely extents.
static double countTiles(const Convolution &convolution, int64_t side) {
  return static_cast<double>(convolution.batch.estimate()) *
         static_cast<double>(ceilDiv(convolution.rows, side).estimate()) *
         static_cast<double>(ceilDiv(convolution.columns, side).estimate());
}

/// The cycles of one multiply-add on each of some channels.
static double getChannelCycles(int64_t channels, const Machine &machine) {
  return static_cast<double>(llvm::divideCeil(channels * sizeof(float),
                                              machine.registers.bytes)) *
         machine.rates.simpleOpCycles;
}

/// The cycles to multiply some rows of input channels by each of some matrices
/// of weights, which stream from memory meanwhile.
static double getProductCycles(const Convolution &convolution, double rows,
                               double matrices, const Machine &machine) {
  double steps = matrices * static_cast<double>(convolution.inputs);
  return machine.overlap(
      rows * steps * getChannelCycles(convolution.outputs, machine),
      steps * static_cast<double>(convolution.outputs * sizeof(float)) /
          machine.rates.memoryBytesPerCycle);
}

static double getWinogradCycles(const Convolution &convolution, int64_t side,
                                const Machine &machine) {
  // Both transforms, the check and the crop are each one more kernel.
  constexpr double kLaunches = 4;
  const Rates &rates = machine.rates;
  double tiles = countTiles(convolution, side),
         results = static_cast<double>(side),
         points = results + Convolution::kTaps - 1;
  // Each transform is a product along the rows, and one along the columns.
  double transforms = 2 * points * points * points *
                          getChannelCycles(convolution.inputs, machine) +
                      results * points * (points + results) *
                          getChannelCycles(convolution.outputs, machine);
  // The transformed tiles and the results are written once, and read once.
  double elements =
      points * points *
          static_cast<double>(convolution.inputs + convolution.outputs) +
      results * results * static_cast<double>(convolution.outputs);
  double transfers = elements * sizeof(float) * (rates.writeFactor + 1) /
                     rates.memoryBytesPerCycle;
  return getProductCycles(convolution, tiles, points * points, machine) +
         tiles * (transforms + transfers) + kLaunches * rates.launchCycles;
}

int64_t codegen::chooseWinogradTile(const Convolution &convolution,
                                    const Machine &machine) {
  // A larger tile takes more memory for its filters and rounds worse, so it
  // must lower the time below this fraction.
  constexpr double kGainToWin = 0.9;
  // The error of F(4,3) grows with the root of the input channels. With this
  // many random ones, it measures half of the 1e-5 that is allowed.
  constexpr int64_t kMaxInputsOfLargeTiles = 384;
  int64_t best = 0;
  double least =
      getProductCycles(convolution, countTiles(convolution, 1),
                       Convolution::kTaps * Convolution::kTaps, machine);
  for (int64_t side : {2, 4}) {
    double cycles = getWinogradCycles(convolution, side, machine);
    if (cycles < kGainToWin * least &&
        (side == 2 || convolution.inputs <= kMaxInputsOfLargeTiles))
      std::tie(best, least) = std::pair(side, cycles);
  }
  return best;
}

bool codegen::favorsWholeTiles(const Convolution &convolution, int64_t side) {
  // At this ratio of sizes, as with 64 channels on 56 x 56 pixels, both orders
  // measure about the same.
  constexpr double kBreakEven = 4;
  auto inputs = static_cast<double>(convolution.inputs),
       outputs = static_cast<double>(convolution.outputs);
  return countTiles(convolution, side) * (inputs + outputs) >
         kBreakEven * inputs * outputs;
}
