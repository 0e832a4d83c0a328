//===- TensorBuilder.h - Building ops whose shapes are known --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The shape rule of every op is evaluated as the op is built. So converters can
// compute with symbolic extents, and a model's shape subgraphs end as scalar
// arithmetic.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_BUILDER_TENSORBUILDER_H
#define EINC_LIB_IMPORT_BUILDER_TENSORBUILDER_H

#include "Dialect/Ein/EinOps.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Dialect/Ein/ShapeContext.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::ein::importer {

inline bool isFloat(Value tensor) {
  return isa<FloatType>(getElementTypeOrSelf(tensor));
}

/// After an error, every method still gives a tensor of the expected rank and
/// element type, so that a converter need not check each step.
class TensorBuilder : public ImplicitLocOpBuilder {
public:
  TensorBuilder(Location loc, Block *block);

  bool hasFailed() const { return isBroken; }
  /// Reports the first error, at the current location.
  void fail(const Twine &message);
  /// Fails at once if the condition is provably false, and adds a run-time
  /// check unless it is provably true.
  template <typename... Parts>
  void require(Extent condition, const Parts &...parts) {
    Message message;
    (void)(message << ... << parts);
    addCheck({condition, message});
  }
  /// Erases unused ops, except those whose preconditions need a run-time check.
  void finish();

  ExtentPool &getPool() { return shapes.getPool(); }
  Extent constant(int64_t value) { return shapes.constant(value); }
  Shape getShape(Value tensor) { return shapes.getRankedShape(tensor); }
  static int64_t getRank(Value tensor) {
    return cast<ShapedType>(tensor.getType()).getRank();
  }
  Value getIndex(Extent extent);
  OpFoldResult getMixed(Extent extent);
  SmallVector<OpFoldResult> getMixed(ArrayRef<Extent> extents);

  /// The elements of an integer scalar, or of a list of at most `kMaxRank`.
  /// Fails for any other tensor.
  Shape getIntegers(Value tensor);
  /// Like `getIntegers`, but gives nothing unless the elements come from
  /// constants and shapes alone.
  std::optional<Shape> getKnownIntegers(Value tensor);
  /// Builds a tensor of rank 1 from extents, or of rank 0 with `isScalar`.
  Value makeIntegers(ArrayRef<Extent> elements, Type element,
                     bool isScalar = false);
  /// Replaces a list that is computed from known ones by its contents.
  Value foldIntegers(Value tensor);
  Value makeConstant(ElementsAttr value);
  /// A tensor like another, with one value throughout.
  Value makeSplat(Value like, double value);
  /// The only element of a tensor.
  Value extractScalar(Value tensor);
  Extent getScalar(Value integer) { return shapes.getScalar(integer); }

  /// Verifies a new op, evaluates its shape rule, and sharpens the type of its
  /// result. After an error, it gives a placeholder of rank `rank`.
  Value add(Operation *op, int64_t rank);
  Value reshape(Value tensor, ArrayRef<Extent> shape);
  Value transpose(Value tensor, ArrayRef<int64_t> axes);
  Value broadcast(Value tensor, ArrayRef<Extent> shape);
  Value einsum(StringRef equation, ValueRange inputs, int64_t rank);
  /// The shape that two broadcast to.
  Shape getCommonShape(ArrayRef<Extent> lhs, ArrayRef<Extent> rhs);
  SmallVector<Value> broadcastAll(ValueRange tensors);
  /// Converts the elements as C does. `isUnsigned` describes the integers on
  /// the one side or, if both have them, those of `tensor`.
  Value convert(Value tensor, Type element, bool isUnsigned = false);
  /// Converts halves to single precision.
  Value widen(Value tensor) {
    return convert(tensor, getAccumulatorType(getElementTypeOrSelf(tensor)));
  }

  /// Converts integers to double precision.
  Value toFloat(Value tensor, bool isUnsigned = false) {
    return isFloat(tensor) ? tensor : convert(tensor, getF64Type(), isUnsigned);
  }

  /// These view an image, whose channels are axis 1, with its channels last,
  /// and the other way around.
  Value toChannelsLast(Value image);
  Value fromChannelsLast(Value tensor);

  /// Adds the elementwise op that `build` makes for tensors of one shape, to
  /// which it broadcasts them.
  Value map(ValueRange tensors, function_ref<Operation *(ValueRange)> build);
  template <typename Op, typename... Tensors>
  Value apply(Tensors... tensors) {
    return map(SmallVector<Value>{tensors...}, [&](ValueRange operands) {
      return Op::create(*this, TypeRange(operands.back().getType()), operands);
    });
  }
  template <typename FloatOp, typename IntegerOp>
  Value combine(Value lhs, Value rhs) {
    return isFloat(lhs) ? apply<FloatOp>(lhs, rhs) : apply<IntegerOp>(lhs, rhs);
  }
  Value compare(arith::CmpFPredicate ofFloats, arith::CmpIPredicate ofIntegers,
                Value lhs, Value rhs);
  /// A tensor of what `body` gives for each index, and for the elements of the
  /// inputs, whose axes start at `firstAxis`.
  Value generate(ArrayRef<Extent> shape, Type element, ValueRange inputs,
                 int64_t firstAxis,
                 function_ref<Value(ImplicitLocOpBuilder &, ValueRange indices,
                                    ValueRange elements)>
                     body);
  /// Combines the elements along some axes, which stay with extent 1.
  Value reduce(Value tensor, ArrayRef<bool> isReduced,
               arith::AtomicRMWKind kind);
  Value makeEmpty(ArrayRef<Extent> shape, Type element);

  Value makeFilled(ArrayRef<Extent> shape, Value scalar);
  /// Builds ops at the end of a nested block, where a condition holds. What
  /// they learn of extents is forgotten afterwards.
  void buildIn(Block *block, Extent condition, function_ref<void()> build);
  /// A block outside the function, whose ops may be cloned into it. It lives as
  /// long as the builder, which remembers the shapes of its values.
  Block *addDraft() { return &drafts.emplaceBlock(); }
  /// Whether an extent depends on no value of a block.
  bool isKnownOutside(Extent extent, Block *block);
  /// States the shape of a block's argument. A null extent is unknown.
  void assumeShape(Value argument, ArrayRef<Extent> shape) {
    shapes.setShape(argument, shape);
  }

private:
  void addCheck(const Requirement &requirement);
  /// Casts a tensor to a type with all its extents that are known by now. A
  /// check may have made one static since the tensor got its type.
  Value sharpen(Value tensor);
  Extent getCommonExtent(Extent lhs, Extent rhs);

  ShapeContext shapes;
  std::unique_ptr<ExtentBuilder> extents;
  DenseSet<Value> knownLists;
  DenseSet<Operation *> checkedOps;
  Region drafts;
  bool isBroken = false;
};

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_BUILDER_TENSORBUILDER_H
