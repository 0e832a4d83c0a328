//===- MergeEinsums.h - The two ways to merge einsums -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_TRANSFORMS_MERGEEINSUMS_H
#define EINC_LIB_TRANSFORMS_MERGEEINSUMS_H

#include "Dialect/Ein/EinOps.h"

namespace mlir::ein {

/// An einsum's equation and operands, which may not have an op yet.
struct Product {
  /// Returns nothing if the op is null, fixes its own path, or has an unranked
  /// operand.
  static std::optional<Product> get(EinsumOp op);
  /// Builds the op, and has the context evaluate it.
  EinsumOp build(OpBuilder &builder, Location loc, ShapeContext &context) const;

  bool hasDiagonal(size_t operand) const;

  Equation equation;
  SmallVector<Value> inputs;
  Semiring semiring;
};

/// The ops that have been merged into others. They stay in the IR until the
/// walk over their function is over, but no longer count as users.
using MergedOps = DenseSet<Operation *>;

/// Merges an einsum that computes one of `op`'s operands into `op`, if another
/// order of all their operands takes clearly less work. Returns the new op, or
/// null if there is no such operand.
EinsumOp mergeProducer(EinsumOp op, ShapeContext &context, MergedOps &replaced);

/// Merges products that share one large operand, by concatenating their narrow
/// operands. Such products are bound by memory, and the merged one reads the
/// large operand once. Wider products are bound by arithmetic, and gain more by
/// keeping their own epilogues.
void mergeSiblings(EinsumOp op, ShapeContext &context, MergedOps &replaced);

} // namespace mlir::ein

#endif // EINC_LIB_TRANSFORMS_MERGEEINSUMS_H
