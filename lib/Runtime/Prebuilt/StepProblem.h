//===- StepProblem.h - What one step computes -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_PREBUILT_STEPPROBLEM_H
#define EINC_LIB_RUNTIME_PREBUILT_STEPPROBLEM_H

#include "Catalog/KernelCatalog.h"
#include "Prebuilt/BoundedList.h"

namespace mlir::ein::prebuilt {

struct Loop {
  int64_t extent;
  std::array<int64_t, kNumRoles> strides;
  bool isSummed;
};

/// Some loops, by their positions in a step's list.
using LoopList = BoundedList<uint8_t>;

/// A contraction of one or two operands, as a list of loops.
struct StepProblem {
  std::vector<Loop> loops;
  bool hasRhs = false;
  /// The type of each tensor in memory, and that of the arithmetic.
  std::array<Element, kNumRoles> stored;
  Element element;
  Scaling scaling = Scaling::None;
  Semiring semiring = Semiring::PlusTimes;
  /// Whether a tensor holds partial sums, which must not be rounded to
  /// `element`.
  std::array<bool, kNumRoles> keepsPrecision = {};

  /// The loops of a contraction with at most two operands, merged where all
  /// tensors allow it.
  static Result<StepProblem> get(const Contraction &contraction);

  Element getComputed() const { return getInfo(element).computed; }
  /// The semiring of the step's kernel. See `LogBlock` for that of `Log`.
  Semiring getKernelSemiring() const {
    return semiring == Semiring::Log ? Semiring::PlusTimes : semiring;
  }
  /// The update of a product's kernel. A reduction is priced as a plain sum.
  const Update &getUpdate() const {
    return prebuilt::getUpdate(getComputed(), hasRhs ? getKernelSemiring()
                                                     : Semiring::PlusTimes);
  }
  /// The type that a tensor's values are rounded to, between their stored type
  /// and the one that kernels compute in.
  Element getRounded(Role role) const {
    return keepsPrecision[role] ? getComputed() : element;
  }
  bool needsConversion(Role role) const {
    return getInfo(stored[role]).signless != getComputed() ||
           getInfo(getRounded(role)).signless != getComputed();
  }
  /// The bytes of the result, were it stored densely in the computed type.
  double getPartialSumBytes() const;
  /// Whether the result has the bits of the one operand, in another order.
  bool isPlainCopy() const;
  void swapFactors();
  /// Makes the result a dense array of unrounded sums. Returns the problem that
  /// adds up several such arrays, but for its loop over them.
  StepProblem keepPartialSums();
};

} // namespace mlir::ein::prebuilt

#endif // EINC_LIB_RUNTIME_PREBUILT_STEPPROBLEM_H
