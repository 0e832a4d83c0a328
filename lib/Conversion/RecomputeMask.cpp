//===- RecomputeMask.cpp - Computes a mask where it is used ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RecomputeMask.h"

#include "Analysis/SymbolicShapes.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Dialect/Ein/Rewrites.h"
#include "LinalgBuilder.h"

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

/// A mask with more tensors or scalar ops than these is left as it is, to bound
/// the size of a kernel. T5's bias and mask have about a quarter as many.
constexpr size_t kMaxInputs = 16, kMaxOps = 256;

namespace {
/// The views through which the mask's user sees a tensor, from the user on.
using Views = SmallVector<Operation *>;

/// Builds one `linalg.generic` that computes a mask from the tensors that are
/// not recomputed, which it reads through copies of the views.
class MaskBuilder {
public:
  /// Builds before `user`, and never recomputes the results of `kept`.
  MaskBuilder(Operation *user, const DenseSet<Operation *> &kept,
              ShapeContext &shapes, Layouts &layouts)
      : user(user), kept(kept), shapes(shapes), layouts(layouts),
        builder(user->getLoc(), user), body(builder),
        extents(shapes, builder, builder.getLoc()) {
    body.setInsertionPointToStart(block.get());
  }

  bool isRecomputed(Value tensor);
  /// Computes an operand or the result of the user. Returns null if that is
  /// over the limits.
  Operation *build(Value tensor);
  ArrayRef<Value> getRecomputed() const { return recomputed; }

private:
  /// These return the scalar in the body that stands for a tensor's element.
  Value compute(Value tensor, Views views);
  Value computeOperand(OpOperand &operand, Views views);
  Value computeOp(Operation *op, const Views &views);
  Value read(Value tensor, const Views &views, AffineMap map = {});
  Value getPosition(Value tensor, int64_t axis, const Views &views);

  Value buildEmpty(RankedTensorType type, ArrayRef<Extent> shape);
  BroadcastOp buildBroadcast(Value source, Value like);

  Operation *user;
  const DenseSet<Operation *> &kept;
  ShapeContext &shapes;
  Layouts &layouts;
  std::unique_ptr<Block> block = std::make_unique<Block>();
  ImplicitLocOpBuilder builder, body;
  ExtentBuilder extents;
  SmallVector<Value> inputs, recomputed;
  SmallVector<AffineMap> maps;
  std::map<std::pair<void *, Views>, Value> known;
};
} // namespace

static bool isArithmetic(Operation &op) {
  return isa_and_nonnull<arith::ArithDialect, math::MathDialect>(
             op.getDialect()) &&
         op.getNumResults() == 1;
}

/// Whether a map takes some of the loops, in their order.
static bool onlyDropsLoops(AffineMap map) {
  return map.isProjectedPermutation() &&
         llvm::is_sorted(map.getResults(), [](AffineExpr lhs, AffineExpr rhs) {
           return cast<AffineDimExpr>(lhs).getPosition() <
                  cast<AffineDimExpr>(rhs).getPosition();
         });
}

/// Whether each element of an op's result can be computed on its own.
static bool isRecomputable(Operation *op) {
  if (!llvm::all_of(op->getOperandTypes(), [](Type type) {
        return !isa<ShapedType>(type) ||
               (isa<RankedTensorType>(type) &&
                isEinElement(getElementTypeOrSelf(type)));
      }))
    return false;
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic)
    return isElementwiseOnTensors(op) && isArithmetic(*op);
  return op->getNumResults() == 1 && generic.getNumReductionLoops() == 0 &&
         !generic.payloadUsesValueFromOperand(generic.getDpsInitOperand(0)) &&
         generic.getIndexingMapsArray().back().isIdentity() &&
         llvm::all_of(generic.getIndexingMapsArray(), onlyDropsLoops) &&
         llvm::all_of(
             generic.getBlock()->without_terminator(), [](Operation &scalar) {
               return isa<linalg::IndexOp, tensor::ExtractOp>(scalar) ||
                      isArithmetic(scalar);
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
  if (!isa<RankedTensorType>(tensor.getType()))
    return false;
  // A tensor that varies along only one of the last two axes takes linear
  // memory, so it can stay stored.
  Layout layout = layouts.get(tensor).layout;
  if (layout.shape.size() < 2)
    return false;
  for (size_t axis : llvm::seq(layout.shape.size() - 2, layout.shape.size()))
    if (layout.shape[axis].is(1) || layout.strides[axis].is(0))
      return false;
  Views views;
  Operation *producer = stripViews(tensor, views, shapes).getDefiningOp();
  return producer && !kept.contains(producer) && isRecomputable(producer);
}

Value MaskBuilder::buildEmpty(RankedTensorType type, ArrayRef<Extent> shape) {
  SmallVector<Value> sizes;
  for (auto [size, extent] : llvm::zip(type.getShape(), shape))
    if (ShapedType::isDynamic(size))
      sizes.push_back(extents.getIndex(extent));
  return tensor::EmptyOp::create(builder, type, sizes);
}

BroadcastOp MaskBuilder::buildBroadcast(Value source, Value like) {
  auto [constants, values] =
      decomposeMixedValues(extents.getMixed(shapes.getRankedShape(like)));
  return BroadcastOp::create(
      builder,
      cast<ShapedType>(like.getType()).clone(getElementTypeOrSelf(source)),
      source, values, Value(), builder.getDenseI64ArrayAttr(constants));
}

Value MaskBuilder::read(Value tensor, const Views &views, AffineMap map) {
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
  maps.push_back(map ? map
                     : builder.getMultiDimIdentityMap(
                           cast<ShapedType>(tensor.getType()).getRank()));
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
  return arith::IndexCastOp::create(body, body.getIndexType(),
                                    read(buildBroadcast(list, tensor), views));
}

Value MaskBuilder::computeOperand(OpOperand &operand, Views views) {
  Value tensor = operand.get();
  if (!isa<TensorType>(tensor.getType()))
    return tensor;
  Operation *op = operand.getOwner();
  auto generic = dyn_cast<linalg::GenericOp>(op);
  AffineMap map =
      generic ? generic.getMatchingIndexingMap(&operand) : AffineMap();
  if (op == user && !isRecomputed(tensor))
    return read(tensor, {}, map);
  // An indexing map that leaves out loops is treated as an unsqueeze and a
  // broadcast.
  if (map && !map.isIdentity()) {
    Shape shape(map.getNumDims(), shapes.constant(1));
    for (auto [axis, extent] : llvm::enumerate(shapes.getRankedShape(tensor)))
      shape[map.getDimPosition(axis)] = extent;
    ReshapeOp padded =
        buildReshape(builder, builder.getLoc(), shapes, tensor, shape);
    views.append({buildBroadcast(padded, op->getResult(0)), padded});
  }
  return compute(tensor, views);
}

Value MaskBuilder::computeOp(Operation *op, const Views &views) {
  IRMapping scalars;
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic) {
    for (OpOperand &operand : op->getOpOperands())
      scalars.map(operand.get(), computeOperand(operand, views));
    Operation *scalar = body.clone(*op, scalars);
    scalar->getResult(0).setType(getElementTypeOrSelf(op->getResult(0)));
    disarmDivision(scalar);
    return scalar->getResult(0);
  }
  for (OpOperand *input : generic.getDpsInputOperands())
    scalars.map(generic.getMatchingBlockArgument(input),
                computeOperand(*input, views));
  for (Operation &scalar : generic.getBlock()->without_terminator()) {
    if (isOpTriviallyDead(&scalar))
      continue;
    if (auto index = dyn_cast<linalg::IndexOp>(scalar); index && op != user)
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
  if (scalar)
    return scalar;
  if (!recomputes || recomputed.size() == kMaxOps)
    return scalar = read(tensor, views);
  recomputed.push_back(tensor);
  return scalar = computeOp(tensor.getDefiningOp(), views);
}

Operation *MaskBuilder::build(Value tensor) {
  linalg::YieldOp::create(body, tensor.getDefiningOp() == user
                                    ? computeOp(user, {})
                                    : compute(tensor, {}));
  if (inputs.size() > kMaxInputs || block->getOperations().size() > kMaxOps)
    return nullptr;
  auto type = cast<RankedTensorType>(tensor.getType());
  block->addArgument(type.getElementType(), builder.getLoc());
  maps.push_back(builder.getMultiDimIdentityMap(type.getRank()));
  auto generic = linalg::GenericOp::create(
      builder, TypeRange(tensor.getType()), inputs,
      buildEmpty(type, shapes.getRankedShape(tensor)), maps,
      SmallVector<utils::IteratorType>(type.getRank(),
                                       utils::IteratorType::parallel));
  generic.getRegion().push_back(block.release());
  return generic;
}

/// Whether the last two axes are static, and so short that it is better to
/// compute a mask once for all heads and layers, and to store it.
static bool hasSmallMatrices(ArrayRef<Extent> shape) {
  // A matrix of this many elements of `f32` takes 4 MiB.
  constexpr double kMinElements = 1 << 20;
  double count = 1;
  for (Extent extent : shape.take_back(2)) {
    if (!extent.getConstant())
      return false;
    count *= static_cast<double>(extent.estimate());
  }
  return count < kMinElements;
}

Operation *MaskRecomputer::mergeInto(Operation *op,
                                     const DenseSet<Operation *> &scoreOps) {
  if (!isRecomputable(op) ||
      hasSmallMatrices(shapes.getRankedShape(op->getResult(0))))
    return nullptr;
  MaskBuilder builder(op, scoreOps, shapes, layouts);
  if (llvm::none_of(
          op->getOperands(),
          [&](Value tensor) { return builder.isRecomputed(tensor); }) ||
      !isIndependentOf(shapes, shapes.getRankedShape(op->getResult(0)), op))
    return nullptr;
  Operation *whole = builder.build(op->getResult(0));
  if (whole)
    merged.insert_range(builder.getRecomputed());
  return whole;
}

LogicalResult MaskRecomputer::copyForReductions(FunctionOpInterface function) {
  DenseSet<OpOperand *> reduced;
  for (size_t next = 0; next < merged.size(); ++next) {
    for (OpOperand &use : merged[next].getUses()) {
      auto structured = dyn_cast<linalg::LinalgOp>(use.getOwner());
      if (structured && structured.getNumReductionLoops() > 0)
        reduced.insert(&use);
      else if (isa<StridedViewOpInterface, ContiguousOp>(use.getOwner()))
        merged.insert(use.getOwner()->getResult(0));
    }
  }
  if (reduced.empty())
    return success();

  // A reduction may precede checks that the first walk has since passed, so its
  // copy is built with only the facts that hold at its own place.
  ShapeContext ownShapes;
  Layouts ownLayouts(ownShapes);
  DenseSet<Operation *> none;
  return walkShapes(function, ownShapes, [&](Operation *op) {
    if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<UnrankedTensorType>))
      return success();
    if (auto view = dyn_cast<StridedViewOpInterface>(op))
      (void)ownLayouts.update(view);
    for (OpOperand &use : op->getOpOperands()) {
      if (!reduced.contains(&use))
        continue;
      MaskBuilder builder(op, none, ownShapes, ownLayouts);
      if (builder.isRecomputed(use.get()))
        if (Operation *copy = builder.build(use.get()))
          use.set(copy->getResult(0));
    }
    return success();
  });
}
