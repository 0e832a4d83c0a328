//===- RecomputeMask.cpp - Computes a mask where it is used ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RecomputeMask.h"

#include "Dialect/Ein/ExtentBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <map>

using namespace mlir;
using namespace mlir::ein;

/// A mask with more tensors or scalar ops than these is left as it is, since
/// fusion might not take it whole. Exporters' masks have about half as many.
constexpr size_t kMaxInputs = 6, kMaxOps = 48;

namespace {
/// The views through which the mask's user sees a tensor, from the user on.
using Views = SmallVector<Operation *>;

/// Builds one `linalg.generic` that computes a mask from the tensors that are
/// not recomputed, which it reads through copies of the views.
class MaskBuilder {
public:
  MaskBuilder(OpOperand &use, ShapeContext &shapes, Layouts &layouts)
      : mask(use.get()), shapes(shapes), layouts(layouts),
        builder(use.getOwner()->getLoc(), use.getOwner()), body(builder),
        extents(shapes, builder, builder.getLoc()) {
    body.setInsertionPointToStart(block.get());
  }

  bool isRecomputed(Value tensor);
  /// Returns null if the mask is over the limits.
  Operation *build();

private:
  /// These return the scalar in the body that stands for a tensor's element.
  Value compute(Value tensor, Views views);
  Value computeOp(Operation *op, const Views &views);
  Value read(Value tensor, const Views &views);
  Value getPosition(Value tensor, int64_t axis, const Views &views);

  Value buildEmpty(RankedTensorType type, ArrayRef<Extent> shape);

  Value mask;
  ShapeContext &shapes;
  Layouts &layouts;
  std::unique_ptr<Block> block = std::make_unique<Block>();
  ImplicitLocOpBuilder builder, body;
  ExtentBuilder extents;
  SmallVector<Value> inputs;
  size_t numOps = 0;
  std::map<std::pair<void *, Views>, Value> known;
};
} // namespace

static bool isCheap(Operation &op) {
  return (isa<arith::ArithDialect>(op.getDialect()) ||
          isa<math::AbsFOp, math::AbsIOp>(op)) &&
         op.getNumResults() == 1 && !isIntegerDivision(&op);
}

static bool isCheapMap(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic)
    return isElementwiseOnTensors(op) && isCheap(*op);
  return op->getNumResults() == 1 && generic.getNumReductionLoops() == 0 &&
         generic.hasPureTensorSemantics() &&
         !generic.payloadUsesValueFromOperand(generic.getDpsInitOperand(0)) &&
         llvm::all_of(generic.getIndexingMapsArray(),
                      [](AffineMap map) { return map.isIdentity(); }) &&
         llvm::all_of(generic.getBlock()->without_terminator(),
                      [](Operation &scalar) {
                        return isa<linalg::IndexOp>(scalar) || isCheap(scalar);
                      });
}

/// Whether an op is a copy, or a view that needs none whatever its operand's
/// strides are.
static bool isTransparent(Operation *op, ShapeContext &shapes) {
  if (!isa_and_nonnull<BroadcastOp, ContiguousOp, ReshapeOp, SqueezeOp,
                       TransposeOp, UnsqueezeOp, tensor::CastOp,
                       tensor::ExtractSliceOp>(op) ||
      !isa<RankedTensorType>(op->getOperand(0).getType()))
    return false;
  auto dropUnitAxes = [&](Value tensor) {
    return llvm::filter_to_vector(shapes.getRankedShape(tensor),
                                  [](Extent extent) { return !extent.is(1); });
  };
  return !isa<ReshapeOp>(op) ||
         dropUnitAxes(op->getOperand(0)) == dropUnitAxes(op->getResult(0));
}

/// Returns the tensor behind such ops, and appends them to `views`, except for
/// the copies that keep the type.
static Value stripViews(Value tensor, Views &views, ShapeContext &shapes) {
  for (Operation *op; isTransparent(op = tensor.getDefiningOp(), shapes);
       tensor = op->getOperand(0))
    if (!isa<ContiguousOp>(op) ||
        op->getOperand(0).getType() != tensor.getType())
      views.push_back(op);
  return tensor;
}

bool MaskBuilder::isRecomputed(Value tensor) {
  // What varies along only one of the last two axes takes linear memory.
  Layout layout = layouts.get(tensor).layout;
  if (layout.shape.size() < 2)
    return false;
  for (size_t axis : llvm::seq(layout.shape.size() - 2, layout.shape.size()))
    if (layout.shape[axis].is(1) || layout.strides[axis].is(0))
      return false;
  Views views;
  Operation *producer = stripViews(tensor, views, shapes).getDefiningOp();
  return producer && isCheapMap(producer) &&
         llvm::all_of(producer->getOperandTypes(), [](Type type) {
           return !isa<ShapedType>(type) ||
                  (isa<RankedTensorType>(type) &&
                   isEinElement(getElementTypeOrSelf(type)));
         });
}

Value MaskBuilder::buildEmpty(RankedTensorType type, ArrayRef<Extent> shape) {
  SmallVector<Value> sizes;
  for (auto [size, extent] : llvm::zip(type.getShape(), shape))
    if (ShapedType::isDynamic(size))
      sizes.push_back(extents.getIndex(extent));
  return tensor::EmptyOp::create(builder, type, sizes);
}

Value MaskBuilder::read(Value tensor, const Views &views) {
  Type element = getElementTypeOrSelf(tensor);
  if (SplatElementsAttr splat;
      matchPattern(tensor, m_Constant(&splat)) && !isa<ComplexType>(element))
    return arith::ConstantOp::create(body, splat.getSplatValue<TypedAttr>());
  for (Operation *view : llvm::reverse(views)) {
    Operation *copy = builder.clone(*view);
    copy->setOperand(0, tensor);
    tensor = copy->getResult(0);
    tensor.setType(cast<ShapedType>(tensor.getType()).clone(element));
  }
  inputs.push_back(tensor);
  return block->addArgument(element, builder.getLoc());
}

/// A `linalg.index` would count the new loops, so it becomes a read of a list
/// of indices, which is broadcast to the shape of `tensor` and viewed like it.
Value MaskBuilder::getPosition(Value tensor, int64_t axis, const Views &views) {
  Shape shape = shapes.getRankedShape(tensor),
        line(shape.size(), shapes.constant(1));
  line[axis] = shape[axis];
  Type i64 = builder.getI64Type();
  Value empty =
      buildEmpty(RankedTensorType::get(getStaticShape(line), i64), line);
  Value list =
      linalg::GenericOp::create(
          builder, empty.getType(), ValueRange(), empty,
          builder.getMultiDimIdentityMap(shape.size()),
          SmallVector<utils::IteratorType>(shape.size(),
                                           utils::IteratorType::parallel),
          [&](OpBuilder &inner, Location loc, ValueRange) {
            Value index = arith::IndexCastOp::create(
                inner, loc, i64, linalg::IndexOp::create(inner, loc, axis));
            linalg::YieldOp::create(inner, loc, index);
          })
          .getResult(0);
  auto [constants, values] = decomposeMixedValues(extents.getMixed(shape));
  Value all = BroadcastOp::create(
      builder, cast<ShapedType>(tensor.getType()).clone(i64), list, values,
      Value(), builder.getDenseI64ArrayAttr(constants));
  return arith::IndexCastOp::create(body, body.getIndexType(),
                                    read(all, views));
}

Value MaskBuilder::computeOp(Operation *op, const Views &views) {
  IRMapping scalars;
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic) {
    for (Value operand : op->getOperands())
      if (isa<TensorType>(operand.getType()))
        scalars.map(operand, compute(operand, views));
    Value result = body.clone(*op, scalars)->getResult(0);
    result.setType(getElementTypeOrSelf(result));
    return result;
  }
  for (OpOperand *input : generic.getDpsInputOperands())
    scalars.map(generic.getMatchingBlockArgument(input),
                isa<TensorType>(input->get().getType())
                    ? compute(input->get(), views)
                    : input->get());
  for (Operation &scalar : generic.getBlock()->without_terminator()) {
    if (auto index = dyn_cast<linalg::IndexOp>(scalar))
      scalars.map(index.getResult(),
                  getPosition(op->getResult(0),
                              static_cast<int64_t>(index.getDim()), views));
    else
      body.clone(scalar, scalars);
  }
  return scalars.lookupOrDefault(generic.getBlock()->back().getOperand(0));
}

Value MaskBuilder::compute(Value tensor, Views views) {
  bool recomputes = isRecomputed(tensor);
  tensor = stripViews(tensor, views, shapes);
  Value &scalar = known[{tensor.getAsOpaquePointer(), views}];
  if (!scalar)
    scalar = recomputes && ++numOps <= kMaxOps
                 ? computeOp(tensor.getDefiningOp(), views)
                 : read(tensor, views);
  return scalar;
}

Operation *MaskBuilder::build() {
  linalg::YieldOp::create(body, compute(mask, {}));
  if (inputs.size() > kMaxInputs || block->getOperations().size() > kMaxOps)
    return nullptr;
  auto type = cast<RankedTensorType>(mask.getType());
  block->addArgument(type.getElementType(), builder.getLoc());
  auto generic = linalg::GenericOp::create(
      builder, TypeRange(mask.getType()), inputs,
      buildEmpty(type, shapes.getRankedShape(mask)),
      SmallVector<AffineMap>(inputs.size() + 1,
                             builder.getMultiDimIdentityMap(type.getRank())),
      SmallVector<utils::IteratorType>(type.getRank(),
                                       utils::IteratorType::parallel));
  generic.getRegion().push_back(block.release());
  return generic;
}

Operation *ein::recomputeMask(OpOperand &use, ShapeContext &shapes,
                              Layouts &layouts) {
  if (!isa<RankedTensorType>(use.get().getType()))
    return nullptr;
  MaskBuilder builder(use, shapes, layouts);
  Operation *copy = builder.isRecomputed(use.get()) ? builder.build() : nullptr;
  if (copy)
    use.set(copy->getResult(0));
  return copy;
}
