//===- IndexedViews.cpp - Views that become indexing maps -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "IndexedViews.h"
#include "Analysis/Layouts.h"
#include "LinalgBuilder.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ein;

std::optional<IndexedViews::IndexedView>
IndexedViews::describe(BroadcastOp op, IndexedView source) {
  Shape from = context.getRankedShape(op.getInput()),
        to = context.getRankedShape(op);
  for (auto [axis, old, extent] :
       llvm::zip(source.axes, from, ArrayRef(to).take_back(from.size()))) {
    if (!axis || context.getPool().provesEqual(old, extent))
      continue;
    if (!old.is(1))
      return std::nullopt;
    axis.reset();
  }
  source.axes.insert(source.axes.begin(), to.size() - from.size(),
                     std::nullopt);
  return source;
}

IndexedViews::IndexedView IndexedViews::describe(tensor::ExtractSliceOp op,
                                                 IndexedView source) {
  OpBuilder builder(op);
  size_t rank = cast<ShapedType>(source.base.getType()).getRank();
  SmallVector<OpFoldResult> offsets(rank, builder.getIndexAttr(0)),
      sizes(rank, builder.getIndexAttr(1)), steps = sizes;
  IndexedView result;
  llvm::SmallBitVector dropped = op.getDroppedDims();
  for (auto [index, axis, offset, size, step] :
       llvm::enumerate(source.axes, op.getMixedOffsets(), op.getMixedSizes(),
                       op.getMixedStrides())) {
    if (axis)
      std::tie(offsets[*axis], sizes[*axis], steps[*axis]) =
          std::tie(offset, size, step);
    if (!dropped[index])
      result.axes.push_back(axis);
  }
  // A static offset must lie within a static extent even where it never runs,
  // so the slice sees no more of the base's type than the op saw of its own.
  auto type = cast<RankedTensorType>(source.base.getType());
  SmallVector<int64_t> known(type.getShape());
  for (auto [axis, extent] :
       llvm::zip(source.axes, op.getSourceType().getShape()))
    if (axis)
      known[*axis] = extent;
  result.base = tensor::ExtractSliceOp::create(
      builder, op.getLoc(),
      castTensor(builder, op.getLoc(), source.base, type.clone(known)), offsets,
      sizes, steps);
  context.setShape(result.base, context.getScalars(sizes));
  return result;
}

std::optional<IndexedViews::IndexedView>
IndexedViews::describeReshape(Operation *op, const IndexedView &source) {
  ExtentPool &pool = context.getPool();
  Extent zero = context.constant(0);
  Layout base = Layout::getRowMajor(context.getRankedShape(source.base), zero);
  Layout read{context.getRankedShape(op->getOperand(0)), {}, zero};
  for (std::optional<int64_t> axis : source.axes)
    read.strides.push_back(axis ? base.strides[*axis] : zero);
  std::optional<Layout> layout =
      cast<StridedViewOpInterface>(op).inferLayout(context, read);
  if (!layout)
    return std::nullopt;
  for (auto [extent, stride] : llvm::zip(layout->shape, layout->strides))
    if (stride.is(0))
      extent = context.constant(1);
  std::optional<SmallVector<int64_t>> order = getStorageOrder(*layout);
  if (!order ||
      !pool.provesEqual(pool.product(layout->shape), pool.product(base.shape)))
    return std::nullopt;

  IndexedView result;
  result.axes.resize(layout->shape.size());
  Shape stored;
  for (int64_t axis : *order) {
    result.axes[axis] = llvm::size(stored);
    stored.push_back(layout->shape[axis]);
  }
  result.base = LinalgBuilder(context, op).buildReshape(source.base, stored);
  if (!context.knows(result.base))
    context.setShape(result.base, stored);
  return result;
}

std::optional<IndexedViews::IndexedView> IndexedViews::describe(Operation *op) {
  Value input = op->getOperand(0);
  if (!isa<RankedTensorType>(input.getType()) ||
      !isa<RankedTensorType>(op->getResult(0).getType()))
    return std::nullopt;
  auto found = views.find(input);
  if (found == views.end() && !isa<TransposeOp, BroadcastOp>(op))
    return std::nullopt;
  IndexedView source{input, {}};
  if (found != views.end())
    source = found->second;
  else
    llvm::append_range(source.axes,
                       llvm::seq(cast<ShapedType>(input.getType()).getRank()));

  if (auto transpose = dyn_cast<TransposeOp>(op)) {
    applyPermutationToVector(source.axes, transpose.getPermutation());
    return source;
  }
  if (auto broadcast = dyn_cast<BroadcastOp>(op))
    return describe(broadcast, source);
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    return describe(slice, source);
  if (isa<tensor::CastOp>(op))
    return source;
  return op->hasTrait<Reshaping>() ? describeReshape(op, source) : std::nullopt;
}

Value IndexedViews::lower(Operation *op) {
  std::optional<IndexedView> view = describe(op);
  if (!view)
    return {};
  views[op->getResult(0)] = *view;
  OpBuilder builder(op);
  Location loc = op->getLoc();
  SmallVector<AffineExpr> indices(
      cast<ShapedType>(view->base.getType()).getRank(),
      builder.getAffineConstantExpr(0));
  for (auto [loop, axis] : llvm::enumerate(view->axes))
    if (axis)
      indices[*axis] = builder.getAffineDimExpr(loop);
  size_t rank = view->axes.size();
  Value empty = tensor::EmptyOp::create(
      builder, loc,
      ExtentBuilder(context, builder, loc)
          .getMixed(context.getRankedShape(op->getResult(0))),
      getElementTypeOrSelf(view->base));
  auto map = AffineMap::get(rank, 0, indices, op->getContext());
  if (rank > 1 && map.isPermutation()) {
    auto permutation =
        llvm::map_to_vector(view->axes, [](std::optional<int64_t> axis) {
          return axis.value_or(0);
        });
    // The named op wants its operand and its result to be equally static.
    auto type = cast<ShapedType>(empty.getType());
    Value source =
        castTensor(builder, loc, view->base,
                   type.clone(applyPermutationMap(map, type.getShape())));
    moves.push_back(
        linalg::TransposeOp::create(builder, loc, source, empty, permutation));
    return moves.back()->getResult(0);
  }
  moves.push_back(linalg::GenericOp::create(
      builder, loc, empty.getType(), view->base, empty,
      ArrayRef{map, builder.getMultiDimIdentityMap(rank)},
      SmallVector(rank, utils::IteratorType::parallel),
      [&](OpBuilder &body, Location, ValueRange scalars) {
        linalg::YieldOp::create(body, loc, scalars.front());
      }));
  return moves.back()->getResult(0);
}

/// Makes one input of a `linalg` op read the source of a move.
static void foldIntoReader(linalg::LinalgOp move, linalg::LinalgOp reader,
                           unsigned operand) {
  // The move is itself the copy that an `ein.contiguous` asks for.
  if (Value old = reader->getOperands().back();
      isa<linalg::CopyOp>(reader.getOperation()) &&
      old.getDefiningOp<tensor::EmptyOp>() &&
      getElementTypeOrSelf(old) == getElementTypeOrSelf(move->getResult(0))) {
    for (NamedAttribute attribute : reader->getDiscardableAttrs())
      move->setDiscardableAttr(attribute.getName(), attribute.getValue());
    OpBuilder builder(reader);
    return reader->getResult(0).replaceAllUsesWith(castTensor(
        builder, reader.getLoc(), move->getResult(0), old.getType()));
  }
  SmallVector<AffineMap> maps = reader.getIndexingMapsArray();
  if (!maps[operand].isProjectedPermutation(/*allowZeroInResults=*/true))
    return;
  maps[operand] = move.getIndexingMapsArray().front().compose(maps[operand]);
  // Each loop must keep an operand that gives its extent.
  if (!inversePermutation(concatAffineMaps(maps, move.getContext())))
    return;
  IRRewriter rewriter(reader);
  auto generic = dyn_cast<linalg::GenericOp>(reader.getOperation());
  if (!generic) {
    DictionaryAttr attributes = reader->getDiscardableAttrDictionary();
    FailureOr<linalg::GenericOp> general =
        linalg::generalizeNamedOp(rewriter, reader);
    if (failed(general))
      return;
    generic = *general;
    generic->setDiscardableAttrs(attributes);
    generic->removeAttr(linalg::LinalgDialect::kMemoizedIndexingMapsAttrName);
  }
  generic->setOperand(operand, move.getDpsInputs().front());
  generic.setIndexingMapsAttr(rewriter.getAffineMapArrayAttr(maps));
}

void IndexedViews::foldIntoReaders() {
  if (moves.empty())
    return;
  DenseSet<Operation *> known(moves.begin(), moves.end());
  moves.front()->getParentOfType<FunctionOpInterface>().walk(
      [&](linalg::LinalgOp reader) {
        // A named op is replaced by a generic one, which takes its place.
        Operation *next = reader->getNextNode();
        for (unsigned operand = 0, end = reader.getNumDpsInputs();
             operand < end; ++operand) {
          reader = cast<linalg::LinalgOp>(next->getPrevNode());
          Value input = reader->getOperand(operand);
          while (auto cast = input.getDefiningOp<tensor::CastOp>())
            input = cast.getSource();
          if (known.contains(input.getDefiningOp()))
            foldIntoReader(input.getDefiningOp<linalg::LinalgOp>(), reader,
                           operand);
        }
      });
}
