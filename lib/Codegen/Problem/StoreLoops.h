//===- StoreLoops.h - Loops that update one buffer --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Running sums and scatters have no `linalg` op, because their iterations
// depend on each other. Front ends write them as loops around a store.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_STORELOOPS_H
#define EINC_LIB_CODEGEN_PROBLEM_STORELOOPS_H

#include "Problem/MatchedNest.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ein {
class Layouts;
class ShapeContext;
} // namespace mlir::ein

namespace mlir::ein::codegen {

/// Two or more `scf.for` ops of step 1, each of which ends with the next. The
/// innermost ends with a store. All other ops load, check or compute scalars.
struct StoreLoops {
  static std::optional<StoreLoops> find(scf::ForOp outermost);

  /// Whether no loop's bounds depend on another loop.
  bool isRectangular() const;
  /// Whether the store may change what a load reads.
  bool mayOverwrite(memref::LoadOp load) const;

  /// Describes the loops as a problem with an ordered write. Returns nothing
  /// unless some loop must run in order, and another need not. The problem's
  /// scalars lie in a new op, which is the first of those to be replaced.
  std::optional<MatchedNest> match(ShapeContext &shapes,
                                   Layouts &layouts) const;

  SmallVector<scf::ForOp> loops;
  memref::StoreOp store;
};

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_STORELOOPS_H
