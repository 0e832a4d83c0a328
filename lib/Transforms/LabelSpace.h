//===- LabelSpace.h - Labels that follow tensors through views --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Front ends put reshapes, transposes and broadcasts between the ops that a
// rewrite wants to see together. A label space gives each axis a list of
// labels, and follows them from a result back to the tensors that it is
// computed from. A label is split into parts wherever a reshape has merged
// axes.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_TRANSFORMS_LABELSPACE_H
#define EINC_LIB_TRANSFORMS_LABELSPACE_H

#include "Dialect/Ein/EinOps.h"
#include "Transforms/Rearrangements.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace mlir::ein {

/// A tensor with the labels of each of its axes, outermost first. An axis of
/// extent 1 has none.
struct GroupedTensor {
  Value tensor;
  SmallVector<Labels, 4> axes;
};

/// A tensor with exactly one label for each axis.
struct SplitTensor {
  Value tensor;
  Labels labels;
};

/// Whether each tensor from `view` back to `source` has one use.
bool isOnlyViewOf(Value view, Value source);

/// The one scalar operation that an elementwise op applies. Arithmetic on real
/// tensors is that op itself, but complex numbers need a `linalg.generic`.
struct ScalarOperation {
  /// Returns nothing for any other op, and for null.
  static std::optional<ScalarOperation> get(Operation *op);
  bool isSubtraction() const;
  bool isAdditionOrSubtraction() const;

  Operation *scalar;
  /// For each operand of `scalar`, the number of the op's tensor operand.
  SmallVector<unsigned, 2> inputs;
};

class LabelSpace {
public:
  /// New ops go right before `place`, which the context has just evaluated.
  LabelSpace(ShapeContext &context, Operation *place)
      : builder(place->getLoc(), place), context(context), place(place) {}

  /// Returns a new label, even for an extent of 1.
  Label addLabel(Extent extent);
  /// Gives new labels to a ranked tensor.
  GroupedTensor addTensor(Value tensor);

  /// Replaces each label that has been split by its parts.
  Labels getParts(const Labels &labels) const;
  Labels getLabels(const GroupedTensor &tensor) const;
  /// Lists each label of any of the tensors once.
  Labels getLabels(ArrayRef<GroupedTensor> tensors) const;
  Shape getExtents(const Labels &labels) const;
  /// The likely product of the labels' extents.
  double estimate(const Labels &labels) const;

  /// Follows a tensor back through as many views as provably keep its labels.
  GroupedTensor getSource(GroupedTensor tensor);
  /// Labels the tensors that an einsum, an elementwise op or a `linalg` op
  /// reads. Summed axes get new labels. Returns nothing for a diagonal or a
  /// window, or if an extent may stretch at run time.
  std::optional<SmallVector<GroupedTensor>>
  getOperands(const GroupedTensor &result);

  /// Whether the ops below can be built for tensors with these labels.
  bool canBuild(const Labels &labels);
  /// Views a tensor with one axis for each of its labels.
  SplitTensor buildSplit(const GroupedTensor &tensor);
  /// Transposes and broadcasts a tensor to labels that include its own.
  Value buildView(const SplitTensor &tensor, const Labels &labels);
  /// Returns a value that can replace `original`.
  Value buildJoined(const SplitTensor &tensor, const GroupedTensor &original);
  SplitTensor buildEinsum(ArrayRef<SplitTensor> factors, const Labels &output,
                          Semiring semiring);
  /// Repeats an elementwise op, or an einsum that sums nothing, on other
  /// tensors.
  SplitTensor buildLike(Operation *op, ArrayRef<SplitTensor> operands,
                        const Labels &labels);
  /// Computes each element of a tensor from those of the operands. Each has
  /// that tensor's shape.
  Value buildMap(ValueRange operands, const Shape &shape, Type element,
                 function_ref<Value(ValueRange)> body);
  /// Adds or subtracts two tensors of one type and shape.
  Value buildSum(Value lhs, Value rhs, bool subtracts);
  /// Notes the shape of a new op's result.
  Value record(Operation *op, const Shape &shape);

  ImplicitLocOpBuilder builder;

private:
  std::optional<GroupedTensor> followView(const GroupedTensor &view);
  std::optional<GroupedTensor> followReshape(const GroupedTensor &view,
                                             Value source);
  Value buildCast(Value tensor, Type type);
  Value buildReshape(Value tensor, const Shape &shape);

  ShapeContext &context;
  Operation *place;
  DenseMap<Label, Extent> extents;
  DenseMap<Label, Labels> parts;
};

/// Returns the labels that are also, or that are not, among `others`.
Labels intersectLabels(Labels labels, const Labels &others);
Labels subtractLabels(Labels labels, const Labels &others);

} // namespace mlir::ein

#endif // EINC_LIB_TRANSFORMS_LABELSPACE_H
