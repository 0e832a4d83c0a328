//===- Chaining.h - Nests that share their outer axes -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_CHAINING_H
#define EINC_LIB_CODEGEN_PROBLEM_CHAINING_H

#include "Problem/Kernel.h"
#include "Problem/MatchedNest.h"

namespace mlir::ein::codegen {

/// Lines up the outer axes of successive nests, so that an index of those axes
/// reads only what the same index has written. The rows of a softmax are such
/// axes, and so are the heads of an attention layer.
class Chain {
public:
  explicit Chain(const MatchedNest &first);

  /// Adds a nest, which may split axes and leave fewer of them shared. Returns
  /// false if the nest cannot join, after which the chain must not be used.
  bool append(MatchedNest next);

  /// Returns the chain as a kernel. Buffers that only pass values between its
  /// nests become temporaries.
  Kernel getKernel() const;

private:
  void alignAxes(Problem &next, const Operand &read, size_t writer,
                 bool mayCarry);
  void alignWithSibling(const Problem &next);
  void alignWithSource(const Problem &next);
  /// Limits the shared axes to the outermost `count`.
  void keepAxes(size_t count);
  std::optional<size_t> findWriter(Value buffer) const;

  SmallVector<MatchedNest, 0> nests;
  /// For each nest, its axes that are shared, outermost first.
  SmallVector<Axes> shared;
};

/// Whether a nest writes a tensor that is marked as not to be stored.
bool isStreamed(const MatchedNest &nest);

/// Whether a nest sums over a shared axis. Such a sum is *carried*: each task
/// adds its terms to partial sums, and those are added up after all tasks.
bool isCarried(const Problem &nest, ArrayRef<Axis> shared);

/// Whether a sum's epilogue only combines it with what its result holds, as
/// that of a carried sum must.
bool accumulates(const Problem &nest);

/// Returns the chain of all these nests, or nothing if they cannot form one.
std::optional<Kernel> joinAll(ArrayRef<MatchedNest> nests);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_CHAINING_H
