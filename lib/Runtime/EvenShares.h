//===- EvenShares.h - Cutting a range into equal shares ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_EVENSHARES_H
#define EINC_LIB_RUNTIME_EVENSHARES_H

#include "llvm/Support/MathExtras.h"

#include <utility>

namespace mlir::ein {

/// The start and the end of one of several shares of the numbers below `count`.
/// Any few neighbouring shares together are also as even as they can be.
inline std::pair<int64_t, int64_t> getEvenShare(int64_t count, int64_t share,
                                                int64_t shares) {
  int64_t size = count / shares, extra = count % shares;
  return {share * size + share * extra / shares,
          (share + 1) * size + (share + 1) * extra / shares};
}

/// Numbers are cut both into shares and into periods. Returns the most periods
/// that one share reaches into.
inline int64_t countPeriodsInShare(int64_t shareSize, int64_t period) {
  return period % shareSize == 0 || shareSize % period == 0
             ? llvm::divideCeilSigned(shareSize, period)
             : llvm::divideCeilSigned(shareSize - 1, period) + 1;
}

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_EVENSHARES_H
