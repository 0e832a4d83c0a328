//===- Kernel.h - The contents of an einrt.kernel ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_KERNEL_H
#define EINC_LIB_CODEGEN_PROBLEM_KERNEL_H

#include "Dialect/EinRT/EinRTOps.h"
#include "Problem/Problem.h"

namespace mlir::ein::codegen {

/// The loop nests that one kernel runs, in the form that planners and emitters
/// work on. `readKernel` gets it from an op, and `outline` makes an op of it.
struct Kernel {
  explicit Kernel(Problem nest)
      : nests{std::move(nest)}, shared(1),
        guard(nests.front().getPool().constant(1)) {}

  /// Adds a nest that shares some of its axes with the others.
  void append(Problem nest, Axes sharedAxes) {
    nests.push_back(std::move(nest));
    shared.push_back(std::move(sharedAxes));
  }

  bool isOneNest() const { return nests.size() == 1 && temporaries.empty(); }
  MLIRContext *getContext() const {
    return nests.front().writes.front().scalar.getContext();
  }

  SmallVector<Problem, 0> nests;
  /// For each nest of a chain, the axes that all nests share, outermost first.
  SmallVector<Axes, 1> shared;
  /// The buffers that only pass values from one nest of a chain to another.
  SmallVector<Value> temporaries;
  /// The condition under which a call of the kernel does anything.
  Extent guard;
};

/// Reads a kernel op, or reports what the generator cannot compute. The pool
/// must be new, so that atom `i` is the kernel's size `i`.
FailureOr<Kernel> readKernel(einrt::KernelOp op, ExtentPool &pool);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_KERNEL_H
