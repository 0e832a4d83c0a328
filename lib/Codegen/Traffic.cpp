//===- Traffic.cpp - A model of memory traffic ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Traffic.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ein::codegen;

constexpr double kPageBytes = 4096;

Traffic::Traffic(const Operand &operand)
    : elementBytes(
          operand.buffer ? static_cast<double>(operand.getElementBytes()) : 0),
      isCached(operand.isCached) {
  Axes order = operand.getOrder();
  for (Axis axis : llvm::reverse(order))
    pitches.emplace_back(axis, static_cast<double>(operand.getPitch(axis)));
}

double Traffic::getBytes(const Sizes &sizes) const {
  double bytes = elementBytes;
  for (auto [axis, pitch] : pitches)
    bytes *= static_cast<double>(sizes[axis]);
  return bytes;
}

/// The length of the pieces that gaps of more than `gap` bytes separate.
double Traffic::getSpan(const Sizes &sizes, double gap, double &pieces) const {
  double span = std::max(elementBytes, 1.0);
  pieces = elementBytes > 0 ? 1 : 0;
  for (auto [axis, pitch] : pitches) {
    if (pitch <= span + gap)
      span += pitch * static_cast<double>(sizes[axis] - 1);
    else
      pieces *= static_cast<double>(sizes[axis]);
  }
  return span;
}

double Traffic::getRun(const Sizes &sizes) const {
  double pieces = 0;
  return getSpan(sizes, 0, pieces);
}

double Traffic::getRoom(const Sizes &sizes) const {
  double pieces = 0, span = getSpan(sizes, kLineBytes * 0.5, pieces);
  return pieces * (span + kLineBytes * 0.75);
}

double Traffic::getPages(const Sizes &sizes) const {
  double pieces = 0, span = getSpan(sizes, kPageBytes, pieces);
  return pieces * std::ceil(span / kPageBytes);
}

// Starting a run costs about as much as some more bytes: the unused part of a
// line in a cache, and the time until prefetching sets in beyond it.
double Traffic::getCachedCycles(double bytes, double run) {
  return bytes / 48 * (1 + 32 / run);
}

double Traffic::getDistantCycles(double bytes, double run) {
  return bytes / 10 * (1 + 256 / run);
}

double Traffic::getCycles(double bytes, double run) const {
  return isCached ? getCachedCycles(bytes, run) : getDistantCycles(bytes, run);
}
