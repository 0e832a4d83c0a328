//===- Sequence.h - A contraction of several steps --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_SEQUENCE_H
#define EINC_LIB_RUNTIME_SEQUENCE_H

#include "Contractor.h"

namespace mlir::ein {

/// Runs a contraction's steps, each through a contractor of its own, with the
/// intermediates in one workspace.
class Sequence {
public:
  /// Whether a contraction has at most two operands, and neither of two has a
  /// label that is summed in it alone.
  static bool isOneStep(const Contraction &contraction);

  MaybeError plan(const Contraction &whole, unsigned threads);
  double getCycles() const { return cycles; }
  MaybeError run(ArrayRef<const char *> operands, char *result,
                 const Factors &factors, CompilePolicy policy,
                 Interrupt interrupt) const;

private:
  /// An operand by its number or, from the number of operands on, the result of
  /// a step.
  using TensorId = unsigned;

  struct Step {
    std::shared_ptr<Contractor> contractor;
    std::vector<TensorId> inputs;
    /// The place of its result in the workspace, unless it is the last step.
    int64_t offset = 0, bytes = 0;
  };

  /// Gives each intermediate the first gap that is free for as long as it
  /// lives.
  MaybeError placeIntermediates(size_t numOperands);

  std::vector<Step> steps;
  int64_t workspaceBytes = 0;
  double cycles = 0;
};

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_SEQUENCE_H
