//===- Sequence.h - A contraction of several steps --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_EINSUMS_SEQUENCE_H
#define EINC_LIB_RUNTIME_EINSUMS_SEQUENCE_H

#include "Einsums/Contractor.h"
#include "Einsums/Strands.h"

namespace mlir::ein {

/// Runs a contraction's steps for each of its slices, each step through a
/// contractor of its own, with the intermediates in one workspace.
class Sequence {
public:
  /// Whether a contraction has at most two operands, and neither of two has a
  /// label that is summed in it alone.
  static bool isOneStep(const Contraction &contraction);

  /// The contraction and the set must outlive the sequence.
  Sequence(const Contraction &whole, const prebuilt::KernelSet &set,
           unsigned threads);
  MaybeError plan();
  MaybeError run(ArrayRef<const char *> operands, char *result,
                 const ScaleFactors &factors, CompilePolicy policy,
                 Interrupt interrupt) const;

  /// The estimated cycles in all threads together, and from start to end.
  double getCycles() const { return cycles; }
  double getSpan() const { return subtrees.span + slices.span; }
  /// The plan in lines, as `einc explain` shows it.
  std::vector<std::string> explain() const;

private:
  friend class SequenceRunner;

  /// An operand, or the result of a step.
  struct PlacedTensor {
    StridedTensor layout;
    /// The place of an intermediate in the workspace, or in the memory of the
    /// strand that computes it.
    int64_t offset = 0, bytes = 0;
    bool isInStrand = false;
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
    /// Whether a strand runs it.
    bool isDealt = false;
  };

  bool sumsSlices() const {
    return llvm::any_of(loops, std::mem_fn(&SliceLoop::isSummed));
  }
  /// The type in which the last step adds up its slices. In `log`, a large
  /// total in `f32` would lose the share of a late slice.
  Element getTotalElement() const {
    return whole.semiring == Semiring::Log && sumsSlices() ? Element::F64
                                                           : element;
  }
  /// The first step that lies within so many loops.
  size_t findFirstStep(size_t depth) const;
  PlacedTensor placeWhole(const StridedTensor &layout) const;
  MaybeError layOutTensors();
  MaybeError bufferSums(int64_t pieces);
  MaybeError planStep(size_t index, int64_t stepThreads);
  MaybeError dealSteps();
  MaybeError placeIntermediates();
  Error describeTooLarge() const;

  const Contraction &whole;
  const prebuilt::KernelSet &set;
  unsigned threads;
  ContractionTree tree;
  /// The type of the intermediates.
  Element element;
  /// The extent of each label within one slice.
  Sizes sizes;
  std::vector<SliceLoop> loops;
  std::vector<PlacedTensor> tensors;
  std::vector<PlannedStep> steps;
  SubtreeStrands subtrees;
  SliceStrands slices;
  /// The partial sums of the result are in the workspace if its type would
  /// round them, or if strands each have a piece of `pieceBytes`. Then `finish`
  /// adds the pieces in their order, and stores the result.
  std::shared_ptr<Contractor> finish;
  int64_t pieceBytes = 0;
  /// Where the memory of each strand starts in the workspace. The strands of
  /// slices reuse that of the subtrees, which are done by then.
  Sizes subtreeOffsets, sliceOffsets;
  int64_t workspaceBytes = 0;
  double cycles = 0;
};

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_EINSUMS_SEQUENCE_H
