//===- Decompose.cpp - Decomposes composite upstream ops ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This pass rewrites upstream's composite ops as simpler ops that the later
// passes can check and lower, and reports those that have no lowering.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Passes.h"
#include "DecomposeVectorAccesses.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Transforms/Simplify.h"
#include "Transforms/Utils.h"
#include "Transforms/Workarounds.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ein {
#define GEN_PASS_DEF_DECOMPOSE
#include "Conversion/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;

/// Pads, splits each tiled axis and transposes. Upstream's lowering does the
/// same, but only for static tiles.
static void decomposePack(linalg::PackOp op, RewriterBase &rewriter) {
  Location loc = op.getLoc();
  SmallVector<OpFoldResult> packed = tensor::getMixedSizes(rewriter, loc,
                                                           op.getDest()),
                            unpacked = tensor::getMixedSizes(rewriter, loc,
                                                             op.getSource()),
                            split, high;
  size_t rank = unpacked.size();
  // For each axis of the split tensor, the axis of the result that it becomes.
  SmallVector<int64_t> places,
      outer = invertPermutationVector(op.getOuterDimsPerm());
  SmallVector<ReassociationIndices> groups(rank);
  AffineExpr count, tile, extent;
  bindSymbols(op.getContext(), count, tile, extent);
  for (size_t axis = 0; axis < rank; ++axis) {
    auto addPart = [&](int64_t place) {
      groups[axis].push_back(llvm::size(places));
      places.push_back(place);
      split.push_back(packed[place]);
    };
    addPart(outer.empty() ? static_cast<int64_t>(axis) : outer[axis]);
    high.push_back(rewriter.getIndexAttr(0));
    if (const auto *tiled = llvm::find(op.getInnerDimsPos(), axis);
        tiled != op.getInnerDimsPos().end()) {
      addPart(static_cast<int64_t>(rank) +
              (tiled - op.getInnerDimsPos().begin()));
      high.back() = affine::makeComposedFoldedAffineApply(
          rewriter, loc, count * tile - extent,
          {split.end()[-2], split.back(), unpacked[axis]});
    }
  }
  auto type = cast<RankedTensorType>(op.getSource().getType())
                  .clone(applyPermutation(op.getDestType().getShape(), places));
  Value source = op.getSource();
  if (Value padding = op.getPaddingValue())
    source = tensor::PadOp::create(
        rewriter, loc, Type(), source,
        SmallVector<OpFoldResult>(rank, rewriter.getIndexAttr(0)), high,
        padding);
  source = ein::castTensor(
      rewriter, loc, source,
      tensor::CollapseShapeOp::inferCollapsedType(type, groups));
  source =
      tensor::ExpandShapeOp::create(rewriter, loc, type, source, groups, split);
  rewriter.replaceOpWithNewOp<linalg::TransposeOp>(
      op, source, op.getDest(), invertPermutationVector(places));
}

/// Replaces a `linalg.pack`, `linalg.unpack` or `linalg.softmax` by upstream's
/// decomposition of it. Fails if the op works on buffers, or if upstream cannot
/// decompose it.
static LogicalResult decompose(Operation *op, RewriterBase &rewriter) {
  rewriter.setInsertionPoint(op);
  if (!cast<DestinationStyleOpInterface>(op).hasPureTensorSemantics())
    return failure();
  if (auto pack = dyn_cast<linalg::PackOp>(op)) {
    decomposePack(pack, rewriter);
    return success();
  }
  if (auto unpack = dyn_cast<linalg::UnPackOp>(op))
    return linalg::lowerUnPack(rewriter, unpack);
  FailureOr<SmallVector<Value>> results =
      cast<linalg::SoftmaxOp>(op).decomposeOperation(rewriter);
  if (succeeded(results))
    rewriter.replaceOp(op, *results);
  return results;
}

/// Builds a map over the result, which looks up each element. That is also how
/// front ends write a lookup of rows.
static void decomposeGather(tensor::GatherOp op, RewriterBase &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  ArrayRef<int64_t> indexed = op.getGatherDims();
  bool dropsAxes =
      op.getResultType().getRank() !=
      op.getIndicesType().getRank() - 1 + op.getSourceType().getRank();
  SmallVector<OpFoldResult> batch =
      tensor::getMixedSizes(b, op.getLoc(), op.getIndices());
  batch.back() = b.getIndexAttr(1);
  SmallVector<OpFoldResult> offsets(batch.size(), b.getIndexAttr(0)),
      steps(batch.size(), b.getIndexAttr(1)),
      sizes(ArrayRef(batch).drop_back());
  SmallVector<Value> coordinates;
  RankedTensorType column =
      op.getIndicesType().clone(op.getIndicesType().getShape().drop_back());
  for (int64_t index : llvm::seq<int64_t>(indexed.size())) {
    offsets.back() = b.getIndexAttr(index);
    coordinates.push_back(tensor::ExtractSliceOp::create(
        b, column, op.getIndices(), offsets, batch, steps));
  }
  // For each axis of the source, the loop that walks it unless it is indexed.
  SmallVector<size_t> loops;
  for (auto [axis, extent] :
       llvm::enumerate(tensor::getMixedSizes(b, op.getLoc(), op.getSource()))) {
    loops.push_back(sizes.size());
    if (!llvm::is_contained(indexed, axis))
      sizes.push_back(extent);
    else if (!dropsAxes)
      sizes.push_back(b.getIndexAttr(1));
  }

  Value empty =
      tensor::EmptyOp::create(b, sizes, op.getResultType().getElementType());
  AffineMap all = b.getMultiDimIdentityMap(sizes.size());
  SmallVector<AffineMap> maps(indexed.size(),
                              all.getSliceMap(0, column.getRank()));
  maps.push_back(all);
  auto buildBody = [&](OpBuilder &, Location loc, ValueRange elements) {
    SmallVector<Value> position;
    for (auto [axis, loop] : llvm::enumerate(loops))
      position.push_back(llvm::is_contained(indexed, axis)
                             ? Value()
                             : linalg::IndexOp::create(b, loop));
    for (auto [axis, coordinate] : llvm::zip(indexed, elements))
      position[axis] =
          getValueOrCreateCastToIndexLike(b, loc, b.getIndexType(), coordinate);
    linalg::YieldOp::create(
        b, tensor::ExtractOp::create(b, op.getSource(), position).getResult());
  };
  auto lookup = linalg::GenericOp::create(
      b, empty.getType(), coordinates, empty, maps,
      SmallVector<utils::IteratorType>(sizes.size(),
                                       utils::IteratorType::parallel),
      buildBody);
  rewriter.replaceOp(op, ein::castTensor(b, op.getLoc(), lookup.getResult(0),
                                         op.getResultType()));
}

/// Builds loops over the source, which insert one element each.
static void decomposeScatter(tensor::ScatterOp op, RewriterBase &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  ArrayRef<int64_t> indexed = op.getScatterDims();
  int64_t batchRank = op.getIndicesType().getRank() - 1,
          rank = op.getDestType().getRank();
  bool dropsAxes = op.getSourceType().getRank() != batchRank + rank;
  Value zero = arith::ConstantIndexOp::create(b, 0),
        one = arith::ConstantIndexOp::create(b, 1);
  SmallVector<Value> counts;
  auto addLoop = [&](Value count) {
    auto axis = static_cast<int64_t>(counts.size());
    counts.push_back(count);
    if (op.getSourceType().isDynamicDim(axis))
      cf::AssertOp::create(
          b,
          arith::CmpIOp::create(b, arith::CmpIPredicate::eq, count,
                                tensor::DimOp::create(b, op.getSource(), axis)),
          "axis " + std::to_string(axis) +
              " of the source does not fit the indices and the destination");
  };
  for (int64_t axis : llvm::seq(batchRank))
    addLoop(b.createOrFold<tensor::DimOp>(op.getIndices(), axis));
  // For each axis of the result, the loop that walks it unless it is indexed.
  SmallVector<size_t> loops;
  for (int64_t axis : llvm::seq(rank)) {
    loops.push_back(counts.size());
    if (!llvm::is_contained(indexed, axis))
      addLoop(b.createOrFold<tensor::DimOp>(op.getDest(), axis));
    else if (!dropsAxes)
      addLoop(one);
  }

  auto buildBody = [&](OpBuilder &, Location loc, ValueRange from,
                       ValueRange dest) -> scf::ValueVector {
    SmallVector<Value> to;
    for (auto [axis, loop] : llvm::enumerate(loops))
      to.push_back(llvm::is_contained(indexed, axis) ? Value() : from[loop]);
    for (auto [index, axis] : llvm::enumerate(indexed)) {
      SmallVector<Value> position(from.take_front(batchRank));
      position.push_back(
          arith::ConstantIndexOp::create(b, static_cast<int64_t>(index)));
      to[axis] = getValueOrCreateCastToIndexLike(
          b, loc, b.getIndexType(),
          tensor::ExtractOp::create(b, op.getIndices(), position));
    }
    return {tensor::InsertOp::create(
        b, tensor::ExtractOp::create(b, op.getSource(), from), dest[0], to)};
  };
  rewriter.replaceOp(
      op, scf::buildLoopNest(
              b, op.getLoc(), SmallVector<Value>(counts.size(), zero), counts,
              SmallVector<Value>(counts.size(), one), op.getDest(), buildBody)
              .results);
}

/// Lowers the loops, branches, loads and stores of `affine`. Its arithmetic
/// stays, since the analysis of shapes reads that.
static LogicalResult lowerAffineStatements(Operation *root) {
  auto isStatement = [](Operation *op) {
    return isa<affine::AffineForOp, affine::AffineIfOp,
               affine::AffineParallelOp, affine::AffineReadOpInterface,
               affine::AffineWriteOpInterface, affine::AffineYieldOp>(op);
  };
  if (!ein::contains(root, isStatement))
    return success();
  RewritePatternSet patterns(root->getContext());
  populateAffineToStdConversionPatterns(patterns);
  populateAffineToVectorConversionPatterns(patterns);
  ConversionTarget target(*root->getContext());
  target.markUnknownOpDynamicallyLegal(
      [&](Operation *op) { return !isStatement(op); });
  return ein::convertWithoutFolding(root, target, std::move(patterns));
}

namespace {
struct Decompose : ein::impl::DecomposeBase<Decompose> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    if (failed(lowerAffineStatements(getOperation())) ||
        failed(ein::decomposeVectorAccesses(getOperation(), rewriter)))
      return signalPassFailure();
    getOperation()->walk([&](Operation *op) {
      if (isa<tensor::BitcastOp>(op)) {
        rewriter.setInsertionPoint(op);
        rewriter.replaceOpWithNewOp<arith::BitcastOp>(op, op->getResultTypes(),
                                                      op->getOperands());
      } else if (auto gather = dyn_cast<tensor::GatherOp>(op)) {
        decomposeGather(gather, rewriter);
      } else if (auto scatter = dyn_cast<tensor::ScatterOp>(op)) {
        decomposeScatter(scatter, rewriter);
      } else if (failed(ein::checkBufferView(op))) {
        signalPassFailure();
      } else if (isa<linalg::PackOp, linalg::SoftmaxOp, linalg::UnPackOp>(op) &&
                 failed(decompose(op, rewriter))) {
        op->emitOpError("cannot be lowered to native code");
        signalPassFailure();
      }
    });
  }
};
} // namespace
