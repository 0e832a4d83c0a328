//===- ContractionTree.h - The steps of a sliced einsum ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_ALGEBRA_CONTRACTIONTREE_H
#define EINC_ALGEBRA_CONTRACTIONTREE_H

#include "Algebra/ContractionPath.h"

namespace mlir::ein {

/// Every step of an einsum in a given order, and the loop over slices that it
/// belongs to. The runtime and the compiler both follow this.
struct ContractionTree {
  /// A step contracts two tensors, or sums the labels that only one operand
  /// has.
  struct PairStep {
    /// The operands are numbered first, and then the steps.
    std::vector<unsigned> inputs;
    /// The labels of its result, in the order in which they are stored.
    Labels labels;
    /// The number of loops around it. It depends on no slice of the others.
    size_t depth = 0;
    /// Its multiply-adds and the elements of its result, for one slice.
    double work = 0, size = 0;
  };

  /// Results that are kept from slice to slice stay within a few times
  /// `maxElements` in all. Any others are computed again.
  ContractionTree(const Network &network, const ContractionOrder &order,
                  double maxElements = INFINITY);

  /// Whether a step's result must outlast a loop that lies within its own.
  bool isKept(size_t step) const {
    return step + 1 < steps.size() &&
           steps[consumers[step]].depth > steps[step].depth;
  }
  /// The multiply-adds of all slices, and of the steps outside their loops.
  double getWork() const;
  /// The elements of the largest intermediate, and of all that are live at
  /// once.
  double getLargest() const;
  double getPeak() const;
  /// The warning for intermediates beyond a limit, or nothing if there are
  /// none.
  std::optional<std::string> describeExcess(double maxElements,
                                            int64_t elementBytes) const;

  size_t numOperands;
  /// In the order in which they run, by rising depth. The last gives the
  /// result.
  std::vector<PairStep> steps;
  /// For each step but the last, the one that reads its result.
  std::vector<size_t> consumers;
  /// For each depth, how often its steps run. The last is the number of slices.
  std::vector<double> repeats;

private:
  void findConsumers();
  void limitKeptResults(double maxElements);
  void sortByDepth();
};

} // namespace mlir::ein

#endif // EINC_ALGEBRA_CONTRACTIONTREE_H
