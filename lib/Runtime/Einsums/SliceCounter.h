//===- SliceCounter.h - Walking through a range of slices -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_EINSUMS_SLICECOUNTER_H
#define EINC_LIB_RUNTIME_EINSUMS_SLICECOUNTER_H

#include "Support/Ranges.h"

#include <array>
#include <optional>

namespace mlir::ein {

/// The loop over the slices of one label.
struct SliceLoop {
  int64_t count;
  /// Whether its slices are added up. If not, it is *kept*: they lie side by
  /// side in the result.
  bool isSummed;
};

/// A pair of values: one for the kept loops, and one for the summed loops.
template <typename T>
using KeptAndSummed = std::array<T, 2>;

/// The iterations of all the kept loops together, and of the summed ones.
inline KeptAndSummed<int64_t> countSlices(ArrayRef<SliceLoop> loops) {
  KeptAndSummed<int64_t> counts = {1, 1};
  for (const SliceLoop &loop : loops)
    counts[loop.isSummed] *= loop.count;
  return counts;
}

/// Advances some nested loops as the digits of a counter. The digits of the
/// kept loops form one number and those of the summed loops another. The
/// counter visits only the slices for which each number lies in its range.
class SliceCounter {
public:
  using NumberRanges = KeptAndSummed<std::pair<int64_t, int64_t>>;

  /// Moves `loops` from `firstLoop` on, and leaves the other `iterations`
  /// alone.
  SliceCounter(ArrayRef<SliceLoop> loops, size_t firstLoop, NumberRanges ranges,
               Sizes iterations)
      : loops(loops), firstLoop(firstLoop), ranges(ranges),
        numbers{ranges[0].first, ranges[1].first},
        iterations(std::move(iterations)) {
    setDigits(firstLoop);
  }

  const Sizes &getIterations() const { return iterations; }
  /// Whether this counter has been at the same place of the result before.
  bool continuesSum() const { return numbers[1] > ranges[1].first; }

  /// Goes to the next slice, if any, and returns the outermost loop that moved.
  std::optional<size_t> advance() {
    KeptAndSummed<int64_t> weights = {1, 1};
    for (size_t loop = loops.size(); loop-- > firstLoop;) {
      bool own = loops[loop].isSummed, other = !own;
      int64_t next = (numbers[own] / weights[own] + 1) * weights[own];
      if (iterations[loop] + 1 < loops[loop].count &&
          next < ranges[own].second) {
        numbers[own] = next;
        numbers[other] =
            std::max(ranges[other].first,
                     numbers[other] / weights[other] * weights[other]);
        setDigits(loop);
        return loop;
      }
      weights[own] *= loops[loop].count;
    }
    return std::nullopt;
  }

private:
  void setDigits(size_t outermost) {
    KeptAndSummed<int64_t> rest = numbers;
    for (size_t loop = loops.size(); loop-- > outermost;) {
      iterations[loop] = rest[loops[loop].isSummed] % loops[loop].count;
      rest[loops[loop].isSummed] /= loops[loop].count;
    }
  }

  ArrayRef<SliceLoop> loops;
  size_t firstLoop;
  NumberRanges ranges;
  KeptAndSummed<int64_t> numbers;
  Sizes iterations;
};

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_EINSUMS_SLICECOUNTER_H
