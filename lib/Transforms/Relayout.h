//===- Relayout.h - Rewrites that spare a copy ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_TRANSFORMS_RELAYOUT_H
#define EINC_TRANSFORMS_RELAYOUT_H

#include "Analysis/Layouts.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

#include "mlir/IR/Builders.h"

namespace mlir::ein {

/// Builds ops while keeping shapes and layouts up to date.
class Relayout {
public:
  Relayout(ShapeContext &context, Layouts &layouts)
      : context(context), layouts(layouts) {}

  /// The same value, row-major, from a producer that writes it so. Null unless
  /// the value is the only use of an einsum or elementwise op, permuted.
  Value rewriteProducer(Value value);

  /// An einsum that reads, instead of the reshape at `operand`, the reshape's
  /// source, with a label for each factor of a merged axis. Null if the two
  /// shapes have no common factors. The old einsum's uses are replaced.
  EinsumOp absorbReshape(EinsumOp op, unsigned operand);

  /// Evaluates a new op.
  Value record(Operation *op);

  /// Reshapes that are no views, and whose users have yet to absorb them.
  DenseSet<Operation *> pending;

private:
  using Factors = DenseMap<Label, Shape>;

  Value reshape(OpBuilder &builder, Value value, ArrayRef<Extent> shape);
  Value splitLoops(linalg::GenericOp op, const Shape &split,
                   ArrayRef<unsigned> counts, ArrayRef<int64_t> order);
  EinsumOp splitLabels(EinsumOp op, const Factors &factors,
                       ArrayRef<int64_t> order = {});

  ShapeContext &context;
  Layouts &layouts;
};

} // namespace mlir::ein

#endif // EINC_TRANSFORMS_RELAYOUT_H
