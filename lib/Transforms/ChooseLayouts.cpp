//===- ChooseLayouts.cpp - Storing images with their channels last --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each op stores its result in row-major order, and a transpose is a view. So
// an op gets another layout if it computes its result transposed, and its users
// read that through the inverse transpose.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/EinOps.h"
#include "Transforms/Passes.h"
#include "Transforms/Revision.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ein {
#define GEN_PASS_DEF_CHOOSELAYOUTS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;

using AxisOrder = SmallVector<int64_t>;

namespace {
class LayoutChooser {
public:
  explicit LayoutChooser(MLIRContext *context) : rewriter(context) {}

  void visit(Operation *op);

private:
  /// Returns the transpose through which a tensor views an image that has its
  /// channels last, or null.
  TransposeOp findImage(Value tensor) const;
  /// Returns the image whose layout an op's result should share, or null.
  TransposeOp findLeader(Operation *op) const;
  bool moveChannelsOfWindows(linalg::LinalgOp op);
  Value transpose(Value tensor, ArrayRef<int64_t> order);
  Value buildTransposed(Operation *op, ArrayRef<int64_t> order);
  void transposeOperand(linalg::GenericOp op, OpOperand &operand,
                        ArrayRef<int64_t> order);
  void replaceByView(Operation *op, Value stored, ArrayRef<int64_t> order);
  linalg::GenericOp cloneAsGeneric(Operation *op);

  IRRewriter rewriter;
  /// The results of convolutions and pools that have their channels last, and
  /// what is computed from them in that layout.
  DenseSet<Value> images;
};
} // namespace

static int64_t getRank(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type ? type.getRank() : -1;
}

static Type permute(Value tensor, ArrayRef<int64_t> order) {
  auto type = cast<RankedTensorType>(tensor.getType());
  return type.clone(applyPermutation(type.getShape(), order));
}

/// Whether an op combines several elements of an input into each result, as a
/// convolution or a pool does. One with a 1x1 window is just a product.
static bool reducesImage(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  return structured && structured.hasPureTensorSemantics() &&
         op->getNumResults() == 1 && structured.getNumDpsInputs() == 2 &&
         structured.getNumReductionLoops() > 1 &&
         getRank(op->getOperand(0)) > 2;
}

/// Whether a transpose moves the last axis to just after the first.
static bool movesChannelsFirst(TransposeOp op) {
  int64_t rank = getRank(op);
  if (rank < 3 || getRank(op.getInput()) != rank)
    return false;
  auto order = llvm::to_vector(llvm::seq(rank));
  std::rotate(order.begin() + 1, order.end() - 1, order.end());
  return op.getAxes() == ArrayRef(order);
}

/// Whether an op inserts a tensor of the same rank into a fill.
static bool isPadding(Operation *op) {
  auto insertion = dyn_cast<tensor::InsertSliceOp>(op);
  return insertion && insertion.getDest().getDefiningOp<linalg::FillOp>() &&
         getRank(insertion.getSource()) == getRank(insertion);
}

/// Writes padding with a constant as an insertion into a fill, of which kernels
/// then fill only the margins.
static void decomposePadding(tensor::PadOp op) {
  IRRewriter rewriter(op);
  Location loc = op.getLoc();
  Value filler = op.getConstantPaddingValue();
  ReifiedRankedShapedTypeDims shapes;
  if (!filler || !op.getBody()->without_terminator().empty() ||
      llvm::is_contained(op.getSourceType().getShape(), 0) ||
      failed(reifyResultShapes(rewriter, op, shapes)))
    return;
  Value empty =
      tensor::EmptyOp::create(rewriter, loc, shapes.front(), filler.getType());
  Value padded = tensor::InsertSliceOp::create(
      rewriter, loc, op.getSource(),
      linalg::FillOp::create(rewriter, loc, filler, empty).getResult(0),
      op.getMixedLowPad(), tensor::getMixedSizes(rewriter, loc, op.getSource()),
      SmallVector<OpFoldResult>(getRank(op), rewriter.getIndexAttr(1)));
  rewriter.replaceOp(
      op, rewriter.createOrFold<tensor::CastOp>(loc, op.getType(), padded));
}

TransposeOp LayoutChooser::findImage(Value tensor) const {
  auto view = tensor.getDefiningOp<TransposeOp>();
  return view && images.contains(view.getInput()) && movesChannelsFirst(view)
             ? view
             : nullptr;
}

/// Whether a lookup takes its channel from the same axis of its op's result.
static bool keepsChannels(tensor::ExtractOp lookup, linalg::LinalgOp op) {
  AffineMap result = op.getIndexingMapsArray().back();
  auto channel = lookup.getIndices()[1].getDefiningOp<linalg::IndexOp>();
  return channel && lookup.getIndices().size() == result.getNumResults() &&
         result.getDimPosition(1) == channel.getDim();
}

TransposeOp LayoutChooser::findLeader(Operation *op) const {
  if (op->getNumResults() != 1 || getRank(op->getResult(0)) < 3)
    return {};
  auto hasSameRank = [&](Value operand) {
    return getRank(operand) == getRank(op->getResult(0));
  };
  if (isa<tensor::CastOp, tensor::ExtractSliceOp>(op) || isPadding(op))
    return hasSameRank(op->getOperand(0)) ? findImage(op->getOperand(0))
                                          : nullptr;
  if (isa<tensor::ConcatOp>(op))
    return llvm::all_of(op->getOperands(),
                        [&](Value part) { return !!findImage(part); })
               ? findImage(op->getOperand(0))
               : nullptr;
  if (isElementwiseOnTensors(op) &&
      llvm::all_of(op->getOperands(), hasSameRank))
    for (Value operand : op->getOperands())
      if (TransposeOp image = findImage(operand))
        return image;

  auto map = dyn_cast<linalg::LinalgOp>(op);
  // Upstream cannot turn a `linalg.map` into a generic op.
  if (!map || isa<linalg::MapOp>(op) || !map.hasPureTensorSemantics() ||
      !map.getIndexingMapsArray().back().isPermutation())
    return {};
  for (OpOperand *input : map.getDpsInputOperands())
    if (TransposeOp image = findImage(input->get());
        image &&
        map.getMatchingIndexingMap(input) == map.getIndexingMapsArray().back())
      return image;
  for (auto lookup : map.getBlock()->getOps<tensor::ExtractOp>())
    if (TransposeOp image = findImage(lookup.getTensor());
        image && keepsChannels(lookup, map))
      return image;
  return {};
}

/// Returns a tensor transposed. A fill or a padding is built again in that
/// layout, and any other tensor is viewed.
Value LayoutChooser::transpose(Value tensor, ArrayRef<int64_t> order) {
  if (auto view = tensor.getDefiningOp<TransposeOp>();
      view && view.getInput().getType() == permute(tensor, order) &&
      view.getAxes() == ArrayRef(invertPermutationVector(order)))
    return view.getInput();
  if (Operation *op = tensor.getDefiningOp();
      op && (isa<tensor::EmptyOp, linalg::FillOp>(op) || isPadding(op) ||
             (isa<tensor::CastOp>(op) && getRank(op->getOperand(0)) >= 0)))
    return buildTransposed(op, order);
  return TransposeOp::create(rewriter, tensor.getLoc(), permute(tensor, order),
                             tensor, order);
}

linalg::GenericOp LayoutChooser::cloneAsGeneric(Operation *op) {
  auto clone = cast<linalg::LinalgOp>(rewriter.clone(*op));
  if (!isa<linalg::GenericOp>(*clone))
    clone = linalg::generalizeNamedOp(rewriter, clone).value_or(nullptr);
  rewriter.setInsertionPoint(clone);
  return cast<linalg::GenericOp>(*clone);
}

void LayoutChooser::transposeOperand(linalg::GenericOp op, OpOperand &operand,
                                     ArrayRef<int64_t> order) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  AffineMap &map = maps[operand.getOperandNumber()];
  map = AffineMap::getPermutationMap(order, op.getContext()).compose(map);
  op.setIndexingMapsAttr(rewriter.getAffineMapArrayAttr(maps));
  operand.set(transpose(operand.get(), order));
  op->getResult(0).setType(op.getOutputs().front().getType());
}

/// Builds an op that computes the result of `op` transposed.
Value LayoutChooser::buildTransposed(Operation *op, ArrayRef<int64_t> order) {
  Location loc = op->getLoc();
  auto type = cast<RankedTensorType>(permute(op->getResult(0), order));
  auto reorder = [&](const SmallVector<OpFoldResult> &entries) {
    return applyPermutation(entries, order);
  };
  if (auto empty = dyn_cast<tensor::EmptyOp>(op))
    return tensor::EmptyOp::create(
        rewriter, loc, type,
        decomposeMixedValues(reorder(empty.getMixedSizes())).second);
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    return tensor::ExtractSliceOp::create(
        rewriter, loc, type, transpose(slice.getSource(), order),
        reorder(slice.getMixedOffsets()), reorder(slice.getMixedSizes()),
        reorder(slice.getMixedStrides()));
  if (auto padding = dyn_cast<tensor::InsertSliceOp>(op)) {
    Value source = transpose(padding.getSource(), order);
    return tensor::InsertSliceOp::create(
        rewriter, loc, source, transpose(padding.getDest(), order),
        reorder(padding.getMixedOffsets()), reorder(padding.getMixedSizes()),
        reorder(padding.getMixedStrides()));
  }
  if (isa<linalg::LinalgOp>(op) && !isa<linalg::FillOp>(op)) {
    OpBuilder::InsertionGuard guard(rewriter);
    linalg::GenericOp map = cloneAsGeneric(op);
    for (auto lookup : map.getBody()->getOps<tensor::ExtractOp>()) {
      if (!findImage(lookup.getTensor()) || !keepsChannels(lookup, map))
        continue;
      lookup.getIndicesMutable().assign(
          applyPermutation(llvm::to_vector(lookup.getIndices()), order));
      lookup.getTensorMutable().set(transpose(lookup.getTensor(), order));
    }
    AffineMap result = map.getIndexingMapsArray().back();
    for (OpOperand &operand : map->getOpOperands())
      if (map.getMatchingIndexingMap(&operand) == result)
        transposeOperand(map, operand, order);
    return map.getResult(0);
  }
  SmallVector<Value> operands = op->getOperands();
  for (Value &operand : operands)
    if (isa<TensorType>(operand.getType()))
      operand = transpose(operand, order);
  Operation *clone = rewriter.clone(*op);
  clone->setOperands(operands);
  clone->getResult(0).setType(type);
  if (auto joined = dyn_cast<tensor::ConcatOp>(clone))
    joined.setDim(llvm::find(order, joined.getDim()) - order.begin());
  return clone->getResult(0);
}

void LayoutChooser::replaceByView(Operation *op, Value stored,
                                  ArrayRef<int64_t> order) {
  images.insert(stored);
  rewriter.setInsertionPoint(op);
  rewriter.replaceOpWithNewOp<TransposeOp>(
      op, op->getResult(0).getType(), stored, invertPermutationVector(order));
}

/// Returns the order that moves the axes of space, which `isSpace` tells by
/// their index, to just after the first axis. Returns none unless they are the
/// last axes, with channels before them.
static AxisOrder moveSpaceForward(AffineMap map,
                                  function_ref<bool(AffineExpr)> isSpace) {
  ArrayRef<AffineExpr> indices = map.getResults();
  size_t first = indices.take_until(isSpace).size();
  if (first < 2 || first == indices.size() ||
      !llvm::all_of(indices.drop_front(first), isSpace))
    return {};
  auto order = llvm::to_vector(llvm::seq<int64_t>(indices.size()));
  std::rotate(order.begin() + 1, order.begin() + first, order.end());
  return order;
}

/// Has a convolution or a pool whose channels come first take them last.
/// Returns whether it does.
bool LayoutChooser::moveChannelsOfWindows(linalg::LinalgOp op) {
  // With fewer channels in the result, vectors are better filled along a row.
  constexpr int64_t kMinChannels = 8;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  auto isWindow = llvm::IsaPred<AffineBinaryOpExpr>;
  AxisOrder read = moveSpaceForward(maps.front(), isWindow),
            written = moveSpaceForward(maps.back(), [&](AffineExpr index) {
              auto loop = dyn_cast<AffineDimExpr>(index);
              return loop &&
                     llvm::any_of(
                         maps.front().getResults(), [&](AffineExpr pixel) {
                           return isWindow(pixel) &&
                                  pixel.isFunctionOfDim(loop.getPosition());
                         });
            });
  if (read.empty() || written.empty() || isa<linalg::ReduceOp>(*op))
    return false;
  // Only a sum over channels does enough work to repay transposing its input.
  int64_t channels = op.getShape(op.getDpsInitOperand(0))[written.back()];
  bool sumsChannels = op.getNumReductionLoops() >
                      llvm::count_if(maps.front().getResults(), isWindow);
  Value source = op->getOperand(0);
  if ((ShapedType::isStatic(channels) && channels < kMinChannels) ||
      (!sumsChannels && !findImage(source)))
    return false;
  linalg::GenericOp moved = cloneAsGeneric(op);
  transposeOperand(moved, moved->getOpOperand(0), read);
  transposeOperand(moved, *moved.getDpsInitOperand(0), written);
  replaceByView(op, moved.getResult(0), written);
  return true;
}

void LayoutChooser::visit(Operation *op) {
  rewriter.setInsertionPoint(op);
  if (reducesImage(op)) {
    if (!moveChannelsOfWindows(cast<linalg::LinalgOp>(op)))
      images.insert(op->getResult(0));
  } else if (TransposeOp leader = findLeader(op)) {
    AxisOrder order = invertPermutationVector(leader.getAxes());
    replaceByView(op, buildTransposed(op, order), order);
  } else if (op->getNumResults() == 1 && !findImage(op->getResult(0))) {
    auto readsImage = [&](Operation *inner) {
      return llvm::any_of(inner->getOperands(),
                          [&](Value read) { return images.contains(read); });
    };
    if (getRank(op->getResult(0)) > 2 && contains(op, readsImage))
      images.insert(op->getResult(0));
  }
}

namespace {
struct ChooseLayouts : ein::impl::ChooseLayoutsBase<ChooseLayouts> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (hasOldPins(module) || !contains(module, reducesImage))
      return markAllAnalysesPreserved();
    module.walk(decomposePadding);
    LayoutChooser chooser(&getContext());
    module.walk([&](Operation *op) { chooser.visit(op); });
    eraseDeadOps(module);
  }
};
} // namespace
