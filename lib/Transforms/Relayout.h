//===- Relayout.h - Rewrites that spare a copy ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_TRANSFORMS_RELAYOUT_H
#define EINC_LIB_TRANSFORMS_RELAYOUT_H

#include "Analysis/Layouts.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

#include "mlir/IR/Builders.h"

namespace mlir::ein {

/// Builds ops while keeping shapes and layouts up to date.
class Relayout {
public:
  Relayout(ShapeContext &context, Layouts &layouts)
      : context(context), layouts(layouts) {}

  /// Rewrites a value's producer to write the value in row-major order, and
  /// returns the new value. Returns null unless the value permutes the result
  /// of an einsum or elementwise op, and is that result's only use.
  Value rewriteProducer(Value value);

  /// Replaces an einsum by one that reads the source of the reshape at
  /// `operand`, with a label for each factor of a merged axis. Returns the new
  /// einsum, or null if the reshape's two shapes have no common refinement.
  EinsumOp absorbReshape(EinsumOp op, unsigned operand);

  /// Evaluates a new op.
  Value record(Operation *op);

  /// Strides cannot express these reshapes. Each still has to be absorbed by
  /// its users, or be given a row-major source.
  DenseSet<Operation *> pending;

private:
  using LabelFactors = DenseMap<Label, Shape>;

  Value reshape(OpBuilder &builder, Value value, ArrayRef<Extent> shape);
  Value splitLoops(linalg::GenericOp op, const Shape &split,
                   ArrayRef<unsigned> counts, ArrayRef<int64_t> order);
  EinsumOp splitLabels(EinsumOp op, const LabelFactors &factors,
                       ArrayRef<int64_t> order = {});

  ShapeContext &context;
  Layouts &layouts;
};

} // namespace mlir::ein

#endif // EINC_LIB_TRANSFORMS_RELAYOUT_H
