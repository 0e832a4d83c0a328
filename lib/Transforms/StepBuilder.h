//===- StepBuilder.h - The ops for an einsum's steps ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_TRANSFORMS_STEPBUILDER_H
#define EINC_LIB_TRANSFORMS_STEPBUILDER_H

#include "Algebra/ContractionTree.h"
#include "Dialect/Ein/ExtentBuilder.h"

#include "Dialect/Ein/EinOps.h"

namespace mlir::ein {

/// The equation without the axes of extent 1 that are broadcast against longer
/// ones, or that one operand sums alone. An operand does not vary along those,
/// so an order must not count them.
Equation dropBroadcastAxes(ShapeContext &context, Equation equation,
                           ValueRange inputs);

/// Builds the `linalg` op that adds two tensors in a semiring, into `init`.
Operation *buildAddition(ImplicitLocOpBuilder &builder, Value lhs, Value rhs,
                         Value init, Semiring semiring);

/// Builds the steps of a contraction tree before an einsum, within an `scf.for`
/// for each sliced label.
class StepBuilder {
public:
  /// The equation is the op's own, after `dropBroadcastAxes`.
  StepBuilder(EinsumOp op, const Equation &equation,
              const ContractionTree &tree, ArrayRef<SlicedLabel> slices,
              ShapeContext &context);
  /// Returns a value of the op's type.
  Value build();

private:
  /// The start and the size of a label's current slice.
  struct SliceBounds {
    OpFoldResult start, size;
  };

  Value evaluate(Operation *op);
  Value getOperand(unsigned index);
  void getWindows(const Labels &labels, SmallVectorImpl<OpFoldResult> &starts,
                  SmallVectorImpl<OpFoldResult> &sizes);
  void buildSteps(size_t depth);
  /// Builds the loops from some depth inwards, and returns the updated result.
  Value buildLoops(size_t depth, Value result);
  /// Whether a summed label is sliced.
  bool sumsSlices() const;
  Value storeSlice(Value result);
  Value zeroIfSumIsEmpty(Value result);

  EinsumOp op;
  const Equation &equation;
  const ContractionTree &tree;
  ArrayRef<SlicedLabel> slices;
  ShapeContext &context;
  ImplicitLocOpBuilder builder;
  Type accumulator;
  DenseMap<Label, Extent> extents;
  /// Holds the current slice of each label whose loop is being built. Any other
  /// label is taken whole.
  DenseMap<Label, SliceBounds> windows;
  /// Holds the operands, and then the steps' results. An operand that
  /// broadcasts along a sliced label has been stretched to that label's extent.
  SmallVector<Value> tensors;
};

} // namespace mlir::ein

#endif // EINC_LIB_TRANSFORMS_STEPBUILDER_H
