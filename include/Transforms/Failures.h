//===- Failures.h - Code that fails if it runs ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_TRANSFORMS_FAILURES_H
#define EINC_TRANSFORMS_FAILURES_H

#include "Analysis/SymbolicShapes.h"
#include "Dialect/EinRT/EinRTOps.h"

namespace mlir::ein {

/// Builds some value of a type, to stand in for the result of an op that never
/// runs.
Value buildPlaceholder(OpBuilder &builder, Location loc, Type type);

/// A walk that collects the provably invalid ops in branches and loops, so that
/// they can become run-time failures.
class FailureWalker : public ShapeWalker {
public:
  using ShapeWalker::ShapeWalker;

  /// Replaces each invalid op that the walk met, and the rest of its block, by
  /// an assertion that fails. Nothing after that runs, and its types need not
  /// agree.
  void replaceInvalidOps();

private:
  LogicalResult visitInvalid(Operation *op) final;

  SmallVector<std::pair<Operation *, std::string>> invalidOps;
};

/// Assertions may contradict one another unnoticed, and then prove a valid op
/// invalid. In a function whose ops all follow their assertions, this erases
/// such an op and the rest of its block: the assertion at fault fails first.
void eraseUnreachableOps(FunctionOpInterface function);

} // namespace mlir::ein

#endif // EINC_TRANSFORMS_FAILURES_H
