//===- LogShifts.h - Log-sum-exp as a plain product -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A product in the semiring `log` takes one exponential for each term. But if
// each factor is first lowered by its *shift*, the maximum along its summed
// axes, then
//
//   log(sum(exp(a + b))) = sa + sb + log(sum(exp(a - sa) * exp(b - sb))),
//
// which takes one for each factor, and then a plain product. That sum vanishes
// where the two maxima do not meet and the other terms lie far below. Both
// tiers detect that, and then shift by the largest term instead.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_ALGEBRA_LOGSHIFTS_H
#define EINC_ALGEBRA_LOGSHIFTS_H

#include "Support/Element.h"

namespace mlir::ein {

/// The range in which shifted factors are right to rounding.
struct LogShiftLimits {
  /// A factor that lies further than this below its shift counts as `-inf`. Its
  /// exponential is the square root of the least normal number, so that no
  /// product is subnormal, which some CPUs take a hundred cycles for.
  double leastExponent;
  /// A plain sum is trusted from here on. Each term that it has lost is then
  /// far smaller than the rounding error of one addition.
  double leastSum;

  /// The limits for `f32` or `f64`.
  static constexpr LogShiftLimits of(Element computed) {
    return computed == Element::F64 ? LogShiftLimits{-354, 0x1p-256}
                                    : LogShiftLimits{-43.6, 0x1p-28};
  }
};

} // namespace mlir::ein

#endif // EINC_ALGEBRA_LOGSHIFTS_H
