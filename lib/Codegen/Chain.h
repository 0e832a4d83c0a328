//===- Chain.h - Running problems block by block --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_CHAIN_H
#define EINC_LIB_CODEGEN_CHAIN_H

#include "KernelBuilder.h"
#include "Step.h"

namespace mlir::ein::codegen {

/// Steps that share their outer axes, such as the rows of a softmax. Each task
/// takes a block of those through all steps, so what passes between them stays
/// in a cache.
class Chain {
public:
  /// As many of the leading steps as gain from it, and at least one.
  static Chain find(ArrayRef<Step> steps, const Target &target,
                    int64_t threads);

  ArrayRef<Step> getSteps() const { return steps; }
  /// Returns the plan of each step, in words.
  SmallVector<std::string> emit(KernelBuilder &builder) const;

private:
  bool append(Step next);
  void adopt(Problem &next, const Operand &read, size_t writer);
  void keepAxes(size_t count);
  bool isWorthwhile(const Target &target, int64_t threads) const;
  Shape getExtents() const;
  /// The bytes that the steps write for one index of the shared axes.
  Extent getSlabBytes() const;
  /// The most that a task holds of each shared axis.
  Shape getBounds(const Target &target) const;
  std::optional<size_t> findWriter(Value buffer) const;

  SmallVector<Step, 0> steps;
  /// For each step, its axes that are shared, outermost first.
  SmallVector<Axes> shared;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_CHAIN_H
