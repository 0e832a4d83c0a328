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

/// A dot product takes several successive terms of one summed loop at a time.
/// That loop then counts *words* of so many elements, which packing puts
/// together. Both factors fill up their last word with zeros.
struct WordLoop {
  const Update *dot;
  uint8_t loop;
  /// The terms in the last word if that is not full, or else 0.
  int64_t rest;
  /// For each factor, the stride between the elements of a word.
  std::array<int64_t, 2> steps;

  /// The type of a factor's elements within a word.
  Element getElement(Role role) const {
    return role == Lhs ? dot->arithmetic.lhs : dot->arithmetic.rhs;
  }
};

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
  std::optional<WordLoop> words;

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
    if (words)
      return *words->dot;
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
  /// How many stored elements make up each one that the kernel reads.
  int64_t getDepth(Role role) const {
    return words && role != Out ? words->dot->depth : 1;
  }
  /// The bytes that those take.
  int64_t getStoredBytes(Role role) const {
    return getDepth(role) * getInfo(stored[role]).bytes;
  }
  /// How many of them are neighbours in memory.
  int64_t countAdjacent(Role role) const {
    return getDepth(role) > 1 && words->steps[role] == 1 ? getDepth(role) : 1;
  }
  /// Whether the catalog has a form's kernel, for the factors in this order.
  bool hasKernel(const Form &form) const;
  /// The same problem in words, for the first of some dot products that
  /// computes it exactly.
  std::optional<StepProblem>
  groupIntoWords(ArrayRef<const Update *> dots) const;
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
