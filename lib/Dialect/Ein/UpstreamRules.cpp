//===- UpstreamRules.cpp - Shape and layout rules of upstream ops ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "UpstreamRules.h"
#include "Dialect/Ein/EinOps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::ein;

static void forwardElements(Operation *op, ShapeContext &context) {
  if (std::optional<Shape> elements = context.getElements(op->getOperand(0)))
    context.setElements(op->getResult(0), *elements);
}

static void requireIndex(ShapeContext &context, Extent index, Extent extent) {
  context.require(ge(index, 0) & lt(index, extent), "index ", index,
                  " is out of range for extent ", extent);
}

static void requireIndices(ShapeContext &context, Value tensor,
                           ValueRange indices) {
  for (auto [index, extent] :
       llvm::zip(indices, context.getRankedShape(tensor)))
    requireIndex(context, context.getScalar(index), extent);
}

static void setRequestedShape(ShapeContext &context, Value result,
                              const Shape &shape) {
  for (Extent extent : shape)
    context.require(ge(extent, 0), "shape ", shape, " has a negative extent");
  context.require(context.getPool().apply(AtomKind::ProductFits, shape),
                  "shape ", shape, " is over the limit of int64 elements");
  context.setShape(result, shape);
}

/// Requires that a sum of natural numbers does not overflow.
static Extent addChecked(ShapeContext &context, ArrayRef<Extent> parts) {
  auto isDim = [&](AtomId symbol) {
    const SymbolOrigin *origin = context.getOrigin(symbol);
    return origin && origin->kind == SymbolOrigin::Dim;
  };
  Extent sum = context.constant(0);
  for (Extent part : parts) {
    // Extents of tensors in memory are too small to overflow a sum, so they
    // need no check.
    if (part.getConstant() ||
        !llvm::all_of(context.getPool().getSymbols(part), isDim))
      context.require(le(part, INT64_MAX / llvm::size(parts)), "the sum of ",
                      Shape(parts), " is over the limit of int64");
    sum = sum + part;
  }
  return sum;
}

static void requireSameCount(ShapeContext &context, const Shape &from,
                             const Shape &to) {
  ExtentPool &pool = context.getPool();
  context.require(eq(pool.product(from), pool.product(to)), "cannot reshape ",
                  from, " to ", to, ": the element counts differ");
}

/// Requires a slice to lie within `whole`, and gives its shape without the
/// axes that the op drops.
template <typename SliceOp>
static Shape getSliceShape(SliceOp op, Value whole, ShapeContext &context) {
  Shape extents = context.getRankedShape(whole), shape;
  Shape offsets = context.getScalars(op.getMixedOffsets());
  Shape sizes = context.getScalars(op.getMixedSizes());
  Shape steps = context.getScalars(op.getMixedStrides());
  llvm::SmallBitVector dropped = op.getDroppedDims();
  for (int64_t axis = 0, rank = extents.size(); axis < rank; ++axis) {
    Extent first = offsets[axis], size = sizes[axis], step = steps[axis];
    context.require(ge(size, 0), "the slice has size ", size, " on axis ",
                    axis);
    // Divide the distance to the end by the step, because multiplying the size
    // by the step could overflow.
    Extent room = select(lt(step, 0), first / (step * -1),
                         (extents[axis] - 1 - first) / step);
    Extent inside = ge(first, 0);
    if (!step.is(1))
      inside = inside & lt(first, extents[axis]) &
               (eq(step, 0) | le(size - 1, room));
    else // The first two conditions keep the last one's sum from overflowing.
      inside = inside & le(first, extents[axis]) & le(size, extents[axis]) &
               le(first + size, extents[axis]);
    context.require(inside | eq(size, 0), "the slice at offset ", first,
                    " with size ", size, " and step ", step, " leaves axis ",
                    axis, " of extent ", extents[axis]);
    if (!dropped[axis])
      shape.push_back(size);
  }
  return shape;
}

static void applyRule(tensor::CastOp op, ShapeContext &context) {
  if (std::optional<Shape> shape = context.getShape(op.getSource()))
    context.setShape(op, *shape);
  forwardElements(op, context);
}

static void applyRule(ShapedDimOpInterface op, ShapeContext &context) {
  std::optional<Shape> shape = context.getShape(op.getShapedValue());
  if (!shape)
    return;
  Extent axis = context.getScalar(op.getDimension());
  requireIndex(context, axis, context.constant(shape->size()));
  if (std::optional<int64_t> known = axis.getConstant();
      known && !context.getError())
    context.setElements(op->getResult(0), (*shape)[*known]);
}

static void applyRule(tensor::RankOp op, ShapeContext &context) {
  if (std::optional<Shape> shape = context.getShape(op.getTensor()))
    context.setElements(op, context.constant(shape->size()));
}

static void applyRule(tensor::EmptyOp op, ShapeContext &context) {
  setRequestedShape(context, op, context.getScalars(op.getMixedSizes()));
}

static Shape getSizes(ShapeContext &context, RankedTensorType type,
                      ValueRange dynamicSizes) {
  return context.getScalars(
      getMixedValues(type.getShape(), dynamicSizes, type.getContext()));
}

static void applyRule(tensor::SplatOp op, ShapeContext &context) {
  setRequestedShape(context, op,
                    getSizes(context, op.getType(), op.getDynamicSizes()));
}

static void applyRule(tensor::GenerateOp op, ShapeContext &context) {
  setRequestedShape(context, op,
                    getSizes(context, op.getType(), op.getDynamicExtents()));
}

static void applyRule(tensor::FromElementsOp op, ShapeContext &context) {
  if (!op.getType().getElementType().isIntOrIndex())
    return;
  context.setElements(op,
                      context.getScalars(getAsOpFoldResult(op.getElements())));
}

static void applyRule(tensor::ExtractOp op, ShapeContext &context) {
  requireIndices(context, op.getTensor(), op.getIndices());
  std::optional<Shape> elements = context.getElements(op.getTensor());
  if (!elements || context.getError())
    return;
  std::optional<int64_t> position =
      op.getIndices().empty()
          ? 0
          : context.getScalar(op.getIndices().front()).getConstant();
  if (position)
    context.setElements(op, (*elements)[*position]);
}

static void applyRule(tensor::InsertOp op, ShapeContext &context) {
  requireIndices(context, op.getDest(), op.getIndices());
  context.setShape(op, context.getRankedShape(op.getDest()));
}

static void applyRule(tensor::ExtractSliceOp op, ShapeContext &context) {
  context.setShape(op, getSliceShape(op, op.getSource(), context));
  std::optional<Shape> elements = context.getElements(op.getSource());
  if (!elements || context.getError() || op.getSourceType().getRank() != 1)
    return;
  auto first = context.getScalar(op.getMixedOffsets()[0]).getConstant();
  auto size = context.getScalar(op.getMixedSizes()[0]).getConstant();
  auto step = context.getScalar(op.getMixedStrides()[0]).getConstant();
  if (!first || !size || !step ||
      *size > static_cast<int64_t>(elements->size()))
    return;
  Shape picked;
  for (int64_t i = 0; i < *size; ++i)
    picked.push_back((*elements)[*first + i * *step]);
  context.setElements(op, picked);
}

template <typename InsertOp>
static void requireInsertion(InsertOp op, ShapeContext &context) {
  Shape slice = getSliceShape(op, op.getDest(), context);
  Shape source = context.getRankedShape(op.getSource());
  for (auto [lhs, rhs] : llvm::zip(slice, source))
    context.require(eq(lhs, rhs), "cannot insert shape ", source,
                    " into a slice of shape ", slice);
}

static void applyRule(tensor::InsertSliceOp op, ShapeContext &context) {
  requireInsertion(op, context);
  context.setShape(op, context.getRankedShape(op.getDest()));
}

/// This op states the preconditions of its insertions, because its region may
/// hold no check.
static void applyRule(scf::InParallelOp op, ShapeContext &context) {
  for (auto insertion : op.getRegion().getOps<tensor::ParallelInsertSliceOp>())
    requireInsertion(insertion, context);
}

static void applyRule(tensor::ConcatOp op, ShapeContext &context) {
  Shape first = context.getRankedShape(op.getInputs().front());
  Shape result = first, lengths, elements;
  for (Value input : op.getInputs()) {
    Shape shape = context.getRankedShape(input);
    for (auto [axis, extent] : llvm::enumerate(shape)) {
      if (axis == op.getDim())
        lengths.push_back(extent);
      else
        context.require(eq(extent, first[axis]), "cannot concatenate shapes ",
                        first, " and ", shape, " along axis ",
                        static_cast<int64_t>(op.getDim()));
    }
    llvm::append_range(elements, context.getElements(input).value_or(Shape()));
  }
  result[op.getDim()] = addChecked(context, lengths);
  context.setShape(op, result);
  context.setElements(op, elements);
}

static void applyRule(tensor::PadOp op, ShapeContext &context) {
  Shape shape = context.getRankedShape(op.getSource());
  for (auto [extent, low, high] :
       llvm::zip(shape, context.getScalars(op.getMixedLowPad()),
                 context.getScalars(op.getMixedHighPad()))) {
    context.require(ge(low, 0) & ge(high, 0), "the padding ", low, ", ", high,
                    " is negative");
    extent = addChecked(context, {extent, low, high});
  }
  context.setShape(op, shape);
}

static void applyRule(tensor::CollapseShapeOp op, ShapeContext &context) {
  Shape source = context.getRankedShape(op.getSrc()), shape;
  for (const ReassociationIndices &group : op.getReassociationIndices())
    shape.push_back(context.getPool().product(
        ArrayRef(source).slice(group.front(), group.size())));
  context.setShape(op, shape);
  forwardElements(op, context);
}

static void applyRule(tensor::ExpandShapeOp op, ShapeContext &context) {
  Shape shape = context.getScalars(op.getMixedOutputShape());
  setRequestedShape(context, op, shape);
  Shape source = context.getRankedShape(op.getSrc());
  requireSameCount(context, source, shape);
  for (auto [extent, group] : llvm::zip(source, op.getReassociationIndices())) {
    Shape parts(ArrayRef(shape).slice(group.front(), group.size()));
    context.require(eq(context.getPool().product(parts), extent),
                    "cannot expand extent ", extent, " to ", parts);
  }
  forwardElements(op, context);
}

static void applyRule(tensor::ReshapeOp op, ShapeContext &context) {
  std::optional<Shape> source = context.getShape(op.getSource());
  std::optional<Shape> shape = context.getElements(op.getShape());
  if (!source || !shape)
    return;
  setRequestedShape(context, op, *shape);
  requireSameCount(context, *source, *shape);
}

static void requireStep(ShapeContext &context, OpFoldResult first,
                        OpFoldResult end, OpFoldResult step) {
  Extent size = context.getScalar(step);
  if (Extent advances = gt(size, 0); !advances.is(1))
    context.require(advances |
                        ge(context.getScalar(first), context.getScalar(end)),
                    "a loop's step must be positive, but is ", size);
}

static void applyRule(scf::ForOp op, ShapeContext &context) {
  if (op.getUnsignedCmp())
    context.require(ne(context.getScalar(op.getStep()), 0),
                    "a loop's step is 0");
  else
    requireStep(context, op.getLowerBound(), op.getUpperBound(),
                getAsOpFoldResult(op.getStep()));
}

static void applyRule(scf::ForallOp op, ShapeContext &context) {
  for (auto [first, end, step] : llvm::zip(
           op.getMixedLowerBound(), op.getMixedUpperBound(), op.getMixedStep()))
    requireStep(context, first, end, step);
}

static void applyRule(cf::AssertOp op, ShapeContext &context) {
  context.require(context.getScalar(op.getArg()), op.getMsg());
}

/// Returns the value of an affine expression, or null if it divides a number
/// that may be negative.
static Extent evaluateAffine(AffineExpr expr, ArrayRef<Extent> dims,
                             ArrayRef<Extent> symbols, ExtentPool &pool) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return pool.constant(constant.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return dims[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return symbols[symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Extent lhs = evaluateAffine(binary.getLHS(), dims, symbols, pool),
         rhs = evaluateAffine(binary.getRHS(), dims, symbols, pool);
  if (!lhs || !rhs)
    return {};
  if (expr.getKind() == AffineExprKind::Add ||
      expr.getKind() == AffineExprKind::Mul)
    return expr.getKind() == AffineExprKind::Add ? lhs + rhs : lhs * rhs;
  if (pool.getRange(lhs).lower < 0 || pool.getRange(rhs).lower < 1)
    return {};
  return expr.getKind() == AffineExprKind::Mod       ? lhs - lhs / rhs * rhs
         : expr.getKind() == AffineExprKind::CeilDiv ? ceilDiv(lhs, rhs)
                                                     : lhs / rhs;
}

static void applyRule(affine::AffineApplyOp op, ShapeContext &context) {
  Shape operands = context.getScalars(getAsOpFoldResult(op.getMapOperands()));
  AffineMap map = op.getMap();
  context.setElements(
      op, evaluateAffine(map.getResult(0), operands,
                         ArrayRef(operands).drop_front(map.getNumDims()),
                         context.getPool()));
}

static void applyRule(memref::AllocOp op, ShapeContext &context) {
  context.setShape(op, context.getScalars(op.getMixedSizes()));
}

static void applyRule(memref::ReinterpretCastOp op, ShapeContext &context) {
  context.setShape(op, context.getScalars(op.getMixedSizes()));
}

static void applyRule(memref::CastOp op, ShapeContext &context) {
  if (std::optional<Shape> shape = context.getShape(op.getSource()))
    context.setShape(op, *shape);
}

static void applyRule(memref::SubViewOp op, ShapeContext &context) {
  context.setShape(op, getSliceShape(op, op.getSource(), context));
}

static void applyRule(memref::LoadOp op, ShapeContext &context) {
  requireIndices(context, op.getMemRef(), op.getIndices());
}

static void applyRule(memref::StoreOp op, ShapeContext &context) {
  requireIndices(context, op.getMemRef(), op.getIndices());
}

/// Requires that a transfer starts at no negative index, and ends within each
/// axis that it does not mask.
static void requireTransfer(VectorTransferOpInterface op,
                            ShapeContext &context) {
  // The region of a mask can hold no check.
  if (isa<vector::MaskOp>(op->getParentOp()))
    return;
  for (auto [axis, index, extent] :
       llvm::enumerate(op.getIndices(), context.getRankedShape(op.getBase()))) {
    Extent first = context.getScalar(index);
    std::optional<unsigned> own = op.getPermutationMap().getResultPosition(
        getAffineDimExpr(axis, op.getContext()));
    int64_t length = own ? op.getVectorType().getDimSize(*own) : 1;
    Extent inside = ge(first, 0);
    if (!op.getMask() && (!own || op.isDimInBounds(*own)))
      inside = inside & le(first, extent - length);
    context.require(inside, "the vector at index ", first, " with length ",
                    length, " leaves axis ", static_cast<int64_t>(axis),
                    " of extent ", extent);
  }
}

static void applyRule(vector::TransferReadOp op, ShapeContext &context) {
  requireTransfer(op, context);
}

static void applyRule(vector::TransferWriteOp op, ShapeContext &context) {
  requireTransfer(op, context);
  if (Value result = op.getResult())
    context.setShape(result, context.getRankedShape(op.getBase()));
}

template <typename SliceOp>
static Layout getSliceLayout(SliceOp op, ShapeContext &context,
                             const Layout &source) {
  Layout result{context.getRankedShape(op), {}, source.offset};
  llvm::SmallBitVector dropped = op.getDroppedDims();
  for (auto [axis, stride, first, step] :
       llvm::enumerate(source.strides, context.getScalars(op.getMixedOffsets()),
                       context.getScalars(op.getMixedStrides()))) {
    result.offset = result.offset + first * stride;
    if (!dropped[axis])
      result.strides.push_back(stride * step);
  }
  return result;
}

static std::optional<Layout> getLayout(tensor::ExtractSliceOp op,
                                       ShapeContext &context,
                                       const Layout &source) {
  return getSliceLayout(op, context, source);
}

static std::optional<Layout>
getLayout(memref::SubViewOp op, ShapeContext &context, const Layout &source) {
  return getSliceLayout(op, context, source);
}

static std::optional<Layout> getLayout(memref::ReinterpretCastOp op,
                                       ShapeContext &context, const Layout &) {
  return Layout{context.getRankedShape(op),
                context.getScalars(op.getMixedStrides()),
                context.getScalar(op.getMixedOffsets().front())};
}

static std::optional<Layout> getLayout(memref::CastOp, ShapeContext &,
                                       const Layout &source) {
  return source;
}

static std::optional<Layout> getLayout(tensor::CastOp, ShapeContext &,
                                       const Layout &source) {
  return source;
}

template <typename Op>
static std::optional<Layout> getLayout(Op op, ShapeContext &context,
                                       const Layout &source) {
  std::optional<Shape> shape = context.getShape(op);
  return shape ? source.reshape(*shape) : std::nullopt;
}

namespace {
template <typename Op>
struct RuleModel : ShapeRuleOpInterface::ExternalModel<RuleModel<Op>, Op> {
  void applyShapeRule(Operation *op, ShapeContext &context) const {
    applyRule(cast<Op>(op), context);
  }
};

template <typename Op>
struct LayoutModel
    : StridedViewOpInterface::ExternalModel<LayoutModel<Op>, Op> {
  std::optional<Layout> inferLayout(Operation *op, ShapeContext &context,
                                    const Layout &source) const {
    return getLayout(cast<Op>(op), context, source);
  }
};
} // namespace

template <template <typename> class Model, typename... Ops>
static void attach(MLIRContext *context) {
  (Ops::template attachInterface<Model<Ops>>(*context), ...);
}

void ein::registerUpstreamRules(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, tensor::TensorDialect *) {
    using namespace tensor;
    attach<RuleModel, CastOp, CollapseShapeOp, ConcatOp, DimOp, EmptyOp,
           ExpandShapeOp, ExtractOp, ExtractSliceOp, FromElementsOp, GenerateOp,
           InsertOp, InsertSliceOp, PadOp, RankOp, tensor::ReshapeOp, SplatOp>(
        context);
    attach<LayoutModel, CastOp, CollapseShapeOp, ExpandShapeOp, ExtractSliceOp,
           tensor::ReshapeOp>(context);
  });
  registry.addExtension(+[](MLIRContext *context, affine::AffineDialect *) {
    attach<RuleModel, affine::AffineApplyOp>(context);
  });
  registry.addExtension(+[](MLIRContext *context, cf::ControlFlowDialect *) {
    attach<RuleModel, cf::AssertOp>(context);
  });
  registry.addExtension(+[](MLIRContext *context, scf::SCFDialect *) {
    attach<RuleModel, scf::ForallOp, scf::ForOp, scf::InParallelOp>(context);
  });
  registry.addExtension(+[](MLIRContext *context, vector::VectorDialect *) {
    attach<RuleModel, vector::TransferReadOp, vector::TransferWriteOp>(context);
  });
  registry.addExtension(+[](MLIRContext *context, memref::MemRefDialect *) {
    using namespace memref;
    attach<RuleModel, AllocOp, CastOp, DimOp, LoadOp, ReinterpretCastOp,
           StoreOp, SubViewOp>(context);
    attach<LayoutModel, CastOp, ReinterpretCastOp, SubViewOp>(context);
  });
}
