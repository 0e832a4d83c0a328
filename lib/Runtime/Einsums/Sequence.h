//===- Sequence.h - A contraction of several steps --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_EINSUMS_SEQUENCE_H
#define EINC_LIB_RUNTIME_EINSUMS_SEQUENCE_H

#include "Algebra/ContractionTree.h"
#include "Einsums/Contractor.h"

namespace mlir::ein {

/// Runs a contraction's steps for each of its slices, each step through a
/// contractor of its own, with the intermediates in one workspace.
class Sequence {
public:
  /// Whether a contraction has at most two operands, and neither of two has a
  /// label that is summed in it alone.
  static bool isOneStep(const Contraction &contraction);

  /// The contraction must outlive the sequence.
  Sequence(const Contraction &whole, unsigned threads);
  MaybeError plan();
  double getCycles() const { return cycles; }
  MaybeError run(ArrayRef<const char *> operands, char *result,
                 const ScaleFactors &factors, CompilePolicy policy,
                 Interrupt interrupt) const;

private:
  /// An operand, or the result of a step.
  struct PlacedTensor {
    StridedTensor layout;
    /// The place of an intermediate in the workspace.
    int64_t offset = 0, bytes = 0;
    /// For a tensor that holds all its slices, this lists each loop over slices
    /// that moves through it, and the bytes that one iteration advances.
    std::vector<std::pair<size_t, int64_t>> byteStrides = {};
  };
  struct PlannedStep {
    /// The loops whose last slice is a shorter one for this step.
    std::vector<size_t> raggedLoops;
    /// One contractor for each subset of `raggedLoops` that is at its last
    /// slice. If the step accumulates over slices, a second such set adds to
    /// the result.
    std::vector<std::shared_ptr<Contractor>> contractors;
  };

  int64_t countIterations(size_t loop) const;
  void addWholeTensor(const StridedTensor &layout);
  MaybeError layOutTensors();
  /// Gives each intermediate the first gap that is free for as long as it
  /// lives.
  MaybeError placeIntermediates();
  MaybeError planStep(const ContractionTree::PairStep &node, bool isLast);
  Error describeTooLarge() const;

  const Contraction &whole;
  unsigned threads;
  ContractionTree tree;
  /// The type of the intermediates.
  Element element;
  /// The extent of each label within one slice.
  Sizes sizes;
  /// The loops whose slices are added up.
  std::vector<size_t> summedLoops;
  std::vector<PlacedTensor> tensors;
  std::vector<PlannedStep> steps;
  /// If the result's type would round the partial sums, they are in the
  /// workspace, and this stores them at the end.
  std::shared_ptr<Contractor> finish;
  int64_t workspaceBytes = 0;
  double cycles = 0;
};

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_EINSUMS_SEQUENCE_H
