//===- BoxCopy.cpp - Copying a strided box of any rank --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Prebuilt/BoxCopy.h"

#include <cmath>

using namespace mlir::ein;
using namespace mlir::ein::prebuilt;

/// The bytes in the widest element that the kernels copy.
constexpr int64_t kWidestElement = 16;

void BoxCopy::mergeAxes() {
  for (size_t index = 1; index < axes.size();) {
    BoxAxis &inner = axes[index - 1];
    if (axes[index].from == inner.from * inner.size &&
        axes[index].to == inner.to * inner.size)
      inner.size *= axes.take(index).size;
    else
      ++index;
  }
}

void BoxCopy::widenElements() {
  if (axes.empty())
    return;
  auto [size, from, to] = axes[0];
  if (from != 1 || to != 1 || size * bytes > kWidestElement ||
      !llvm::isPowerOf2_64(size) ||
      llvm::any_of(llvm::drop_begin(axes), [size = size](const BoxAxis &axis) {
        return ((axis.from | axis.to) & (size - 1)) != 0;
      }))
    return;
  bytes *= axes.take(0).size;
  for (BoxAxis &axis : axes)
    axis = {axis.size, axis.from / size, axis.to / size};
}

size_t BoxCopy::countTableAxes() const {
  size_t count = 0;
  for (int64_t volume = 1; count < axes.size() && axes[count].to == volume &&
                           (volume *= axes[count].size) <= kMaxTable;)
    ++count;
  return count;
}

double BoxCopy::plan(int64_t elementBytes, const KernelSet &set) {
  const Rates &rates = set.machine.rates;
  // A load and its store overlap, so moving a value takes as long as a load.
  double moveCycles = rates.loadCycles,
         rowCycles = rates.prebuilt.copyRowCycles;
  bytes = elementBytes;
  mergeAxes();
  widenElements();
  if (axes.empty())
    axes.push_back({1, 1, 1});
  double volume = 1;
  for (const BoxAxis &axis : axes)
    volume *= static_cast<double>(axis.size);
  auto getSize = [&](size_t index) {
    return index < axes.size() ? static_cast<double>(axes[index].size) : 1;
  };
  // Keeps a kernel if it is the cheapest so far. It takes `cycles` for each
  // `count` elements, and one call does that `repeats` times.
  double best = INFINITY;
  auto consider = [&](Copy kind, double count, double cycles, double repeats) {
    double total =
        volume / count * (cycles + rates.prebuilt.copyCallCycles / repeats);
    if (total < best)
      std::tie(best, copy) = std::pair(total, kind);
  };

  const BoxAxis &inner = axes[0];
  double length = getSize(0);
  double elementCycles = moveCycles * (bytes == kWidestElement ? 1.5 : 1);
  consider(Copy::Elements, length, length * elementCycles + rowCycles,
           getSize(1) * getSize(2));
  if (inner.to != 1)
    return best;
  if (inner.from == 1) {
    auto vectors =
        llvm::divideCeil(inner.size * bytes, set.machine.registers.bytes);
    consider(Copy::Rows, length,
             static_cast<double>(vectors) * moveCycles + rowCycles,
             getSize(1) * getSize(2));
  }
  if (size_t count = countTableAxes(); count > 1) {
    double entries =
        static_cast<double>(axes[count - 1].to) * getSize(count - 1);
    consider(Copy::Gathered, entries, entries * elementCycles + rowCycles,
             getSize(count) * getSize(count + 1));
  }
  crossAxis =
      llvm::find_if(axes, [](const BoxAxis &x) { return x.from == 1; }) -
      axes.begin();
  if (crossAxis == 0 || crossAxis == axes.size())
    return best;
  Element element = kCopiedElements[llvm::Log2_64(bytes)];
  for (Copy kind : {Copy::Squares, Copy::SmallSquares}) {
    // Each row of a square is loaded, stored, and shuffled once for each bit of
    // a lane. A square at an edge also passes through the stack.
    int64_t side = getSquareSide(kind, element, set.machine.registers);
    int64_t across = axes[crossAxis].size;
    int64_t all = llvm::divideCeil(inner.size, side) *
                  llvm::divideCeil(across, side),
            full = (inner.size / side) * (across / side);
    double square = static_cast<double>(side) *
                    (bytes == kWidestElement ? 3 : 1) *
                    (moveCycles + rates.shuffleCycles * llvm::Log2_64(side));
    consider(kind, length * getSize(crossAxis),
             (square + rowCycles) * static_cast<double>(3 * all - 2 * full),
             getSize(crossAxis == 1 ? 2 : 1));
  }
  return best;
}

void BoxCopy::prepare(const KernelSet &set) {
  // The widest elements are complex, and a kernel would needlessly separate
  // their real and imaginary parts. So rows are copied as pairs of halves.
  if (copy == Copy::Rows && bytes == kWidestElement) {
    bytes /= 2;
    for (BoxAxis &axis : axes)
      axis = {axis.size, 2 * axis.from, 2 * axis.to};
    axes[0] = {2 * axes[0].size, 1, 1};
  }
  kernel = set.table[getCopyIndex(copy, bytes)];
  writtenBytes = bytes;

  size_t loop = kNumLoops;
  auto addLoop = [&](BoxAxis axis) { setLoop(--loop, axis); };
  if (copy == Copy::Gathered) {
    int64_t entries = 1;
    table[0] = 0;
    for (size_t count = countTableAxes(); count > 0; --count) {
      BoxAxis axis = axes.take(0);
      for (int64_t entry = entries; entry < entries * axis.size; ++entry)
        table[entry] = table[entry - entries] + axis.from;
      entries *= axis.size;
    }
    addLoop({entries, 0, 1});
  } else if (copy == Copy::Squares || copy == Copy::SmallSquares) {
    addLoop(axes.take(0));
    addLoop(axes.take(crossAxis - 1));
  }
  fillLoops(loop);
}

bool BoxCopy::prepare(WordCopy words, int64_t step, const KernelSet &set) {
  mergeAxes();
  bytes = getInfo(words.stored).bytes;
  writtenBytes = getInfo(words.wanted).bytes * words.rows;
  if (axes.empty() || axes[0].from != 1 || axes[0].to != 1 ||
      axes[0].size * writtenBytes < set.machine.registers.bytes)
    return false;
  kernel = set.table[getWordCopyIndex(words)];
  nest.strides[Lhs].front() = step;
  fillLoops(kNumLoops);
  return true;
}

void BoxCopy::fillLoops(size_t end) {
  for (size_t loop = end; loop-- > 1;)
    setLoop(loop, axes.empty() ? BoxAxis{1, 0, 0} : axes.take(0));
}

void BoxCopy::setLoop(size_t loop, BoxAxis axis) {
  nest.extents[loop] = axis.size;
  nest.strides[Lhs][loop] = axis.from;
  nest.strides[Out][loop] = axis.to;
}

void BoxCopy::run(const char *from, char *to) const {
  std::array<int64_t, kMaxLoops> indices;
  std::fill_n(indices.begin(), axes.size(), 0);
  for (size_t carried = 0;; carried = 0) {
    kernel(from, table.data(), to, nullptr, &nest);
    for (; carried < axes.size() && ++indices[carried] == axes[carried].size;
         ++carried) {
      const BoxAxis &axis = axes[carried];
      indices[carried] = 0;
      from -= (axis.size - 1) * axis.from * bytes;
      to -= (axis.size - 1) * axis.to * writtenBytes;
    }
    if (carried == axes.size())
      return;
    from += axes[carried].from * bytes;
    to += axes[carried].to * writtenBytes;
  }
}
