//===- Tiling.cpp - Upstream's tiling interfaces on ein ops ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An op has a parallel loop for each axis of its result. An einsum then has a
// reduction loop for each summed label, in the order in which they first
// appear. A tile is the same op on slices of the operands.
//
//===----------------------------------------------------------------------===//

#include "Tiling.h"
#include "Dialect/Ein/EinOps.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Dialect/Ein/Scalars.h"
#include "Dialect/EinRT/EinRTOps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/TilingInterface.h"

using namespace mlir;
using namespace mlir::ein;

using MixedSizes = SmallVector<OpFoldResult>;

/// Describes any op that can be tiled by the labels of its data's axes.
/// Returns nothing unless its types are ranked.
static std::optional<Equation> getIndexing(Operation *op) {
  auto result = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  auto input = dyn_cast<RankedTensorType>(op->getOperand(0).getType());
  if (!result || !input)
    return std::nullopt;
  if (auto einsum = dyn_cast<EinsumOp>(op))
    return einsum.parseEquation();
  Labels output(result.getRank());
  std::iota(output.begin(), output.end(), 0);
  Labels own(output.end() - input.getRank(), output.end());
  if (auto transpose = dyn_cast<TransposeOp>(op))
    output = ArrayRef<Label>(
        applyPermutation<Label>(output, transpose.getPermutation()));
  return Equation{{own}, output};
}

static RankedTensorType getTileType(ArrayRef<OpFoldResult> sizes,
                                    Type element) {
  return RankedTensorType::get(decomposeMixedValues(sizes).first, element);
}

static tensor::ExtractSliceOp buildSlice(OpBuilder &builder, Location loc,
                                         Value tensor,
                                         ArrayRef<OpFoldResult> offsets,
                                         ArrayRef<OpFoldResult> sizes) {
  // Upstream's verifier takes any constant offset into an empty axis for one
  // that is out of bounds.
  MixedSizes firsts(offsets);
  for (auto [first, extent] :
       llvm::zip(firsts, cast<ShapedType>(tensor.getType()).getShape()))
    if (extent == 0)
      first = getValueOrCreateConstantIndexOp(builder, loc, first);
  return tensor::ExtractSliceOp::create(
      builder, loc, tensor, firsts, sizes,
      MixedSizes(sizes.size(), builder.getIndexAttr(1)));
}

namespace {
/// The loops of one op, from which it builds tiles.
class Tiler {
public:
  Tiler(Operation *op, OpBuilder &builder);

  /// This is empty if the op has an unranked type.
  SmallVector<Range> getDomain();
  /// Whether a tile leaves out a part of some sum.
  bool cutsSum(ArrayRef<OpFoldResult> offsets, ArrayRef<OpFoldResult> sizes);
  /// Checks the op, and slices each operand that holds data. The slices are
  /// added to `tile`.
  SmallVector<Value> sliceInputs(ArrayRef<OpFoldResult> offsets,
                                 ArrayRef<OpFoldResult> sizes,
                                 TilingResult &tile);
  FailureOr<TilingResult> buildTile(ArrayRef<OpFoldResult> offsets,
                                    ArrayRef<OpFoldResult> sizes);

  std::optional<Equation> equation;
  /// The label of each loop.
  Labels labels;

private:
  Operation *op;
  OpBuilder &builder;
  ShapeContext context;
  Shape extents;
};
} // namespace

Tiler::Tiler(Operation *op, OpBuilder &builder)
    : equation(getIndexing(op)), op(op), builder(builder) {
  if (!equation || failed(context.evaluate(op))) {
    equation.reset();
    return;
  }
  labels = equation->getLabels();
  extents = context.getDefiningShape(op->getResult(0));
  if (extents.size() == labels.size())
    return;
  DenseMap<Label, Extent> summed =
      EinsumOp::getLabelExtents(context, *equation, op->getOperands());
  for (Label label : ArrayRef(labels).drop_front(extents.size()))
    extents.push_back(summed[label]);
}

SmallVector<Range> Tiler::getDomain() {
  SmallVector<Range> domain;
  for (OpFoldResult size :
       ExtentBuilder(context, builder, op->getLoc()).getMixed(extents))
    domain.push_back({builder.getIndexAttr(0), size, builder.getIndexAttr(1)});
  return domain;
}

bool Tiler::cutsSum(ArrayRef<OpFoldResult> offsets,
                    ArrayRef<OpFoldResult> sizes) {
  for (size_t loop = equation->output.size(); loop < labels.size(); ++loop)
    if (!isZeroInteger(offsets[loop]) ||
        (getConstantIntValue(sizes[loop]) &&
         getConstantIntValue(sizes[loop]) != extents[loop].getConstant()))
      return true;
  return false;
}

SmallVector<Value> Tiler::sliceInputs(ArrayRef<OpFoldResult> offsets,
                                      ArrayRef<OpFoldResult> sizes,
                                      TilingResult &tile) {
  Location loc = op->getLoc();
  ExtentBuilder values(context, builder, loc);
  // Slices of operands that do not match could well match each other.
  for (const Requirement &requirement : context.getRequirements())
    einrt::AssertOp::create(builder, loc, values, requirement);
  SmallVector<Value> slices;
  for (auto [term, input] : llvm::zip(equation->inputs, op->getOperands())) {
    MixedSizes ownOffsets, ownSizes;
    for (auto [label, extent] :
         llvm::zip(term, context.getRankedShape(input))) {
      size_t loop = llvm::find(labels, label) - labels.begin();
      // Every tile takes the whole of an axis that stretches.
      Extent stretches = context.getPool().simplify(ne(extent, extents[loop]));
      auto choose = [&](int64_t stretched, OpFoldResult tiled) -> OpFoldResult {
        if (stretches.getConstant())
          return stretches.is(1) ? builder.getIndexAttr(stretched) : tiled;
        return builder.createOrFold<arith::SelectOp>(
            loc, values.getCondition(stretches),
            arith::ConstantIndexOp::create(builder, loc, stretched),
            getValueOrCreateConstantIndexOp(builder, loc, tiled));
      };
      ownOffsets.push_back(choose(0, offsets[loop]));
      ownSizes.push_back(choose(1, sizes[loop]));
    }
    auto slice = buildSlice(builder, loc, input, ownOffsets, ownSizes);
    tile.generatedSlices.push_back(slice);
    slices.push_back(slice);
  }
  return slices;
}

FailureOr<TilingResult> Tiler::buildTile(ArrayRef<OpFoldResult> offsets,
                                         ArrayRef<OpFoldResult> sizes) {
  if (!equation)
    return op->emitOpError("needs ranked types to be tiled");
  if (cutsSum(offsets, sizes))
    return op->emitOpError(
        "has no accumulator that tiles of a summed label could share; tile "
        "that label as a partial reduction");
  TilingResult tile;
  SmallVector<Value> slices = sliceInputs(offsets, sizes, tile);
  sizes = sizes.take_front(equation->output.size());
  Type type = getTileType(sizes, getElementTypeOrSelf(slices.front()));
  Operation *tiled = builder.clone(*op);
  tiled->setOperands(0, slices.size(), slices);
  tiled->getResult(0).setType(type);
  if (auto list = dyn_cast<IntegerListOpInterface>(tiled))
    list.setList(sizes);
  tile.tiledOps.push_back(tiled);
  tile.tiledValues.push_back(tiled->getResult(0));
  return tile;
}

namespace {
template <typename Op>
struct TilingModel : TilingInterface::ExternalModel<TilingModel<Op>, Op> {
  SmallVector<utils::IteratorType> getLoopIteratorTypes(Operation *op) const {
    Equation equation = getIndexing(op).value_or(Equation());
    SmallVector<utils::IteratorType> types(equation.output.size(),
                                           utils::IteratorType::parallel);
    types.resize(equation.getLabels().size(), utils::IteratorType::reduction);
    return types;
  }

  SmallVector<Range> getIterationDomain(Operation *op,
                                        OpBuilder &builder) const {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPoint(op);
    return Tiler(op, builder).getDomain();
  }

  FailureOr<TilingResult>
  getTiledImplementation(Operation *op, OpBuilder &builder,
                         ArrayRef<OpFoldResult> offsets,
                         ArrayRef<OpFoldResult> sizes) const {
    return Tiler(op, builder).buildTile(offsets, sizes);
  }

  LogicalResult getResultTilePosition(Operation *op, OpBuilder &, unsigned,
                                      ArrayRef<OpFoldResult> offsets,
                                      ArrayRef<OpFoldResult> sizes,
                                      MixedSizes &resultOffsets,
                                      MixedSizes &resultSizes) const {
    auto type = dyn_cast<RankedTensorType>(op->getResult(0).getType());
    if (!type)
      return failure();
    resultOffsets.assign(offsets.take_front(type.getRank()));
    resultSizes.assign(sizes.take_front(type.getRank()));
    return success();
  }

  LogicalResult getIterationDomainTileFromResultTile(
      Operation *op, OpBuilder &builder, unsigned,
      ArrayRef<OpFoldResult> resultOffsets, ArrayRef<OpFoldResult> resultSizes,
      SmallVectorImpl<OpFoldResult> &offsets,
      SmallVectorImpl<OpFoldResult> &sizes) const {
    if (!getIndexing(op))
      return failure();
    offsets.assign(resultOffsets);
    sizes.assign(resultSizes);
    SmallVector<Range> domain = getIterationDomain(op, builder);
    for (const Range &sum : llvm::drop_begin(domain, resultSizes.size())) {
      offsets.push_back(sum.offset);
      sizes.push_back(sum.size);
    }
    return success();
  }

  FailureOr<TilingResult>
  generateResultTileValue(Operation *op, OpBuilder &builder, unsigned result,
                          ArrayRef<OpFoldResult> resultOffsets,
                          ArrayRef<OpFoldResult> resultSizes) const {
    MixedSizes offsets, sizes;
    if (failed(getIterationDomainTileFromResultTile(
            op, builder, result, resultOffsets, resultSizes, offsets, sizes)))
      return failure();
    return getTiledImplementation(op, builder, offsets, sizes);
  }
};
} // namespace

/// Converts the floats of a tensor to another width, unless they have it.
static Value convertFloats(OpBuilder &builder, Location loc, Value tensor,
                           Type element) {
  auto type = cast<ShapedType>(tensor.getType());
  if (type.getElementType() == element)
    return tensor;
  if (type.getElementTypeBitWidth() < element.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(builder, loc, type.clone(element), tensor);
  return arith::TruncFOp::create(builder, loc, type.clone(element), tensor);
}

/// The sizes of an einsum's result, and then those of the tiled sums.
static MixedSizes selectPartial(Operation *op, ArrayRef<OpFoldResult> loops,
                                const SetVector<unsigned> &tiledSums) {
  MixedSizes selected(
      loops.take_front(cast<ShapedType>(op->getResult(0).getType()).getRank()));
  for (unsigned loop : tiledSums)
    selected.push_back(loops[loop]);
  return selected;
}

namespace {
/// Partial sums have the axes of the result, and then one for each tiled sum.
/// They are in the type in which the einsum accumulates.
struct PartialSumsModel
    : PartialReductionOpInterface::ExternalModel<PartialSumsModel, EinsumOp> {
  FailureOr<SmallVector<Value>> generateInitialTensorForPartialReduction(
      Operation *op, OpBuilder &builder, Location loc,
      ArrayRef<OpFoldResult> sizes,
      const SetVector<unsigned> &tiledSums) const {
    if (!getIndexing(op))
      return op->emitOpError("needs ranked types to be tiled");
    ImplicitLocOpBuilder located(loc, builder);
    Type element = getAccumulatorType(getElementTypeOrSelf(op->getResult(0)));
    Value zero =
        buildZeroScalar(located, element, cast<EinsumOp>(op).getSemiring());
    Value empty = tensor::EmptyOp::create(
        located, selectPartial(op, sizes, tiledSums), element);
    return SmallVector<Value>{
        linalg::FillOp::create(located, zero, empty).getResult(0)};
  }

  LogicalResult getPartialResultTilePosition(
      Operation *op, OpBuilder &builder, unsigned,
      ReductionTilingStrategy strategy, ArrayRef<OpFoldResult> offsets,
      ArrayRef<OpFoldResult> sizes, const SetVector<unsigned> &tiledSums,
      ArrayRef<OpFoldResult> pieces, MixedSizes &resultOffsets,
      MixedSizes &resultSizes) const {
    resultOffsets = selectPartial(op, offsets, tiledSums);
    resultSizes = selectPartial(op, sizes, tiledSums);
    size_t rank = resultSizes.size() - tiledSums.size();
    for (size_t sum = 0; sum < tiledSums.size(); ++sum) {
      resultOffsets[rank + sum] = builder.getIndexAttr(0);
      if (strategy == ReductionTilingStrategy::PartialReductionOuterParallel) {
        resultOffsets[rank + sum] = pieces[sum];
        resultSizes[rank + sum] = builder.getIndexAttr(1);
      }
    }
    return success();
  }

  FailureOr<TilingResult>
  tileToPartialReduction(Operation *op, OpBuilder &builder, Location loc,
                         ReductionTilingStrategy strategy,
                         ValueRange partialSums, ArrayRef<OpFoldResult> offsets,
                         ArrayRef<OpFoldResult> sizes,
                         const SetVector<unsigned> &tiledSums,
                         ArrayRef<OpFoldResult> pieces) const;

  FailureOr<MergeResult>
  mergeReductions(Operation *op, OpBuilder &builder, Location loc,
                  ValueRange partialSums,
                  const SetVector<unsigned> &tiledSums) const {
    auto einsum = cast<EinsumOp>(op);
    Equation equation = einsum.expandEquation();
    Labels labels = equation.getLabels();
    equation.inputs = {equation.output};
    for (unsigned loop : tiledSums)
      equation.inputs.front().push_back(labels[loop]);
    auto sum = EinsumOp::create(builder, loc, equation, partialSums,
                                einsum.getSemiring());
    Value result =
        convertFloats(builder, loc, sum, einsum.getType().getElementType());
    return MergeResult{{sum},
                       {castTensor(builder, loc, result, einsum.getType())}};
  }
};
} // namespace

FailureOr<TilingResult> PartialSumsModel::tileToPartialReduction(
    Operation *op, OpBuilder &builder, Location loc,
    ReductionTilingStrategy strategy, ValueRange partialSums,
    ArrayRef<OpFoldResult> offsets, ArrayRef<OpFoldResult> sizes,
    const SetVector<unsigned> &tiledSums, ArrayRef<OpFoldResult> pieces) const {
  auto einsum = cast<EinsumOp>(op);
  Type element = getElementTypeOrSelf(partialSums.front());
  Tiler tiler(op, builder);
  TilingResult tile;
  SmallVector<Value> inputs = tiler.sliceInputs(offsets, sizes, tile);
  for (Value &input : inputs)
    input = convertFloats(builder, loc, input, element);
  MixedSizes ownOffsets, ownSizes;
  (void)getPartialResultTilePosition(op, builder, 0, strategy, offsets, sizes,
                                     tiledSums, pieces, ownOffsets, ownSizes);
  auto old =
      buildSlice(builder, loc, partialSums.front(), ownOffsets, ownSizes);
  tile.generatedSlices.push_back(old);

  // Either each index of a tile has a partial sum, or the whole tile has one.
  Equation equation = einsum.expandEquation();
  if (strategy == ReductionTilingStrategy::PartialReductionOuterReduction)
    for (unsigned loop : tiledSums)
      equation.output.push_back(tiler.labels[loop]);
  size_t rank = equation.output.size();
  auto terms = EinsumOp::create(
      builder, loc, getTileType(ArrayRef(ownSizes).take_front(rank), element),
      equation.str(), inputs, einsum.getPathAttr(), einsum.getSemiring());
  terms->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  tile.tiledOps.push_back(terms);

  AffineMap all = builder.getMultiDimIdentityMap(ownSizes.size());
  auto added = linalg::GenericOp::create(
      builder, loc, old.getType(), Value(terms), Value(old),
      ArrayRef{all.getSliceMap(0, rank), all},
      SmallVector(ownSizes.size(), utils::IteratorType::parallel),
      [&](OpBuilder &body, Location, ValueRange scalars) {
        ImplicitLocOpBuilder located(loc, body);
        linalg::YieldOp::create(
            located,
            addScalars(located, scalars[1], scalars[0], einsum.getSemiring()));
      });
  tile.tiledValues.push_back(added.getResult(0));
  return tile;
}

void ein::registerTilingModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, EinDialect *) {
    BroadcastOp::attachInterface<TilingModel<BroadcastOp>>(*context);
    ContiguousOp::attachInterface<TilingModel<ContiguousOp>>(*context);
    EinsumOp::attachInterface<TilingModel<EinsumOp>, PartialSumsModel>(
        *context);
    TransposeOp::attachInterface<TilingModel<TransposeOp>>(*context);
    // Tiles and their loops are built from these, which no driver loads.
    context->loadDialect<affine::AffineDialect, einrt::EinRTDialect,
                         linalg::LinalgDialect, scf::SCFDialect>();
  });
}
