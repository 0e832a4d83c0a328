//===- Traffic.cpp - A model of memory traffic ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Cost/Traffic.h"

#include "Machine/Division.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ein::codegen;

Traffic::Traffic(const Operand &operand, const Machine &machine)
    : machine(&machine),
      elementBytes(
          operand.buffer ? static_cast<double>(operand.getElementBytes()) : 0),
      isCached(operand.isCached) {
  Axes order = operand.getOrder();
  for (Axis axis : llvm::reverse(order))
    byteStrides.emplace_back(axis,
                             static_cast<double>(operand.getByteStride(axis)));
}

double Traffic::getByteStride(Axis axis) const {
  for (auto [own, stride] : byteStrides)
    if (own == axis)
      return stride;
  return 0;
}

double Traffic::getBytes(const AxisSizes &sizes) const {
  double bytes = elementBytes;
  for (auto [axis, stride] : byteStrides)
    bytes *= static_cast<double>(sizes[axis]);
  return bytes;
}

/// Cuts a box into pieces wherever it skips more than `gap` bytes. Returns the
/// bytes from the start to the end of one, and sets their number.
double Traffic::getSpan(const AxisSizes &sizes, double gap,
                        double &pieces) const {
  double span = std::max(elementBytes, 1.0);
  pieces = elementBytes > 0 ? 1 : 0;
  for (auto [axis, stride] : byteStrides) {
    if (stride <= span + gap)
      span += stride * static_cast<double>(sizes[axis] - 1);
    else
      pieces *= static_cast<double>(sizes[axis]);
  }
  return span;
}

double Traffic::getRun(const AxisSizes &sizes) const {
  double pieces = 0;
  return getSpan(sizes, 0, pieces);
}

double Traffic::getRoom(const AxisSizes &sizes) const {
  // Pieces within half a line of each other mostly share their lines. Each
  // other piece wastes most of a line at its two ends.
  double pieces = 0, span = getSpan(sizes, kLineBytes * 0.5, pieces);
  return pieces * (span + kLineBytes * 0.75);
}

double Traffic::getPages(const AxisSizes &sizes) const {
  double pieces = 0, span = getSpan(sizes, machine->rates.pageBytes, pieces);
  return pieces * std::ceil(span / machine->rates.pageBytes);
}

static double getTotalBytes(const Problem &problem) {
  AxisSizes extents = problem.getEstimates();
  double bytes = 0;
  for (const Operand *operand : problem.getOperands())
    bytes += operand->getFootprint(extents);
  return bytes;
}

void ein::codegen::expectCached(Problem &problem, const Machine &machine,
                                int64_t threads) {
  // Among more cores than this, most of what one reads was last used by
  // another, since tasks share their factors and each kernel is cut in its own
  // way. Their caches then do not add up.
  constexpr int64_t kMaxCaches = 2;
  if (getTotalBytes(problem) <=
      machine.rates.usableShare * machine.level2Bytes *
          static_cast<double>(std::min(threads, kMaxCaches)))
    for (Operand *operand : problem.getOperands())
      operand->isCached = true;
}

double ein::codegen::getMemoryBytes(const Problem &problem,
                                    const Machine &machine, int64_t threads) {
  int64_t caches = ceilDiv(threads, countThreadsPerLevel3(machine, threads));
  return std::max(getTotalBytes(problem) -
                      machine.level3Bytes * static_cast<double>(caches),
                  0.0);
}
