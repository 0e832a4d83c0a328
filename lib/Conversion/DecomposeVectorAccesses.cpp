//===- DecomposeVectorAccesses.cpp - Vector accesses ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A transfer with an identity map has one index and one length for each axis,
// so its bounds are easy to check. It is also the only form for which upstream
// can tell whether a write covers a whole tensor. Gathers and scatters go lane
// by lane, because their offsets assume a row-major layout, which a view need
// not have.
//
//===----------------------------------------------------------------------===//

#include "DecomposeVectorAccesses.h"
#include "Dialect/Ein/ExtentBuilder.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::ein;

static Value reshape(ImplicitLocOpBuilder &b, Value vector,
                     ArrayRef<int64_t> shape) {
  if (!vector)
    return {};
  return b.createOrFold<vector::ShapeCastOp>(
      VectorType::get(shape, getElementTypeOrSelf(vector)), vector);
}

static Value flatten(ImplicitLocOpBuilder &b, Value vector) {
  return reshape(b, vector,
                 cast<VectorType>(vector.getType()).getNumElements());
}

static Value getLane(ImplicitLocOpBuilder &b, Value vector, Value lane) {
  return vector::ExtractOp::create(b, flatten(b, vector), OpFoldResult(lane));
}

static SmallVector<Value> getExtents(ImplicitLocOpBuilder &b, Value base) {
  SmallVector<Value> extents;
  for (int64_t axis : llvm::seq(cast<ShapedType>(base.getType()).getRank()))
    extents.push_back(isa<TensorType>(base.getType())
                          ? b.createOrFold<tensor::DimOp>(base, axis)
                          : b.createOrFold<memref::DimOp>(base, axis));
  return extents;
}

/// Turns a row-major offset into indices. An offset that is out of range gives
/// an index that is.
static SmallVector<Value> splitOffset(ImplicitLocOpBuilder &b, Value offset,
                                      ArrayRef<Value> extents) {
  SmallVector<Value> indices(extents.size(), offset);
  for (size_t axis = extents.size(); axis-- > 1;) {
    indices[axis] = arith::RemSIOp::create(b, indices[0], extents[axis]);
    indices[0] = arith::DivSIOp::create(b, indices[0], extents[axis]);
  }
  return indices;
}

namespace {
/// An access that moves one element at a time.
struct LaneAccess {
  /// The tensor or buffer.
  Value base;
  /// The vector to write. For a read, it holds what the inactive lanes get.
  Value vector;
  /// Build whether a lane takes part, and the indices of its element.
  std::function<Value(Value lane)> isActive;
  std::function<SmallVector<Value>(Value lane)> locate;

  Value read(ImplicitLocOpBuilder &b) const;
  /// Returns the new tensor, or nothing for a buffer.
  ValueRange write(ImplicitLocOpBuilder &b) const;

private:
  using Update = function_ref<SmallVector<Value>(Value lane, ValueRange state)>;
  ValueRange buildLoop(ImplicitLocOpBuilder &b, ValueRange initial,
                       Update update) const;
};

/// A transfer as if its vector had one axis for each axis of its base.
struct FullRankTransfer {
  FullRankTransfer(ImplicitLocOpBuilder &b, VectorTransferOpInterface op);

  /// Vectors pack narrow elements into bits, whereas buffers give each a byte.
  /// Upstream's lowering also needs an axis to go along.
  bool goesByLanes() const {
    Type element = type.getElementType();
    return type.getRank() == 0 ||
           (element.isIntOrFloat() &&
            element.getIntOrFloatBitWidth() % CHAR_BIT != 0);
  }
  LaneAccess getLanes(ImplicitLocOpBuilder &b, Value vector) const;

  Value base, mask;
  VectorType type;
  SmallVector<Value> indices;
  SmallVector<bool> inBounds;
  /// The axes of the op's own vector that walk the base, in the base's order.
  SmallVector<int64_t> walkingAxes;
};
} // namespace

ValueRange LaneAccess::buildLoop(ImplicitLocOpBuilder &b, ValueRange initial,
                                 Update update) const {
  Value first = arith::ConstantIndexOp::create(b, 0),
        step = arith::ConstantIndexOp::create(b, 1),
        end = arith::ConstantIndexOp::create(
            b, cast<VectorType>(vector.getType()).getNumElements());
  // The callbacks get `b` itself as their builder.
  auto buildBody = [&](OpBuilder &, Location, Value lane, ValueRange state) {
    auto branch = scf::IfOp::create(
        b, isActive(lane),
        [&](OpBuilder &, Location) {
          scf::YieldOp::create(b, update(lane, state));
        },
        [&](OpBuilder &, Location) { scf::YieldOp::create(b, state); });
    scf::YieldOp::create(b, branch.getResults());
  };
  return scf::ForOp::create(b, first, end, step, initial, buildBody)
      .getResults();
}

Value LaneAccess::read(ImplicitLocOpBuilder &b) const {
  auto update = [&](Value lane, ValueRange state) -> SmallVector<Value> {
    Value element =
        isa<TensorType>(base.getType())
            ? tensor::ExtractOp::create(b, base, locate(lane)).getResult()
            : memref::LoadOp::create(b, base, locate(lane)).getResult();
    return {vector::InsertOp::create(b, element, state[0], OpFoldResult(lane))};
  };
  return reshape(b, buildLoop(b, flatten(b, vector), update)[0],
                 cast<VectorType>(vector.getType()).getShape());
}

ValueRange LaneAccess::write(ImplicitLocOpBuilder &b) const {
  bool isTensor = isa<TensorType>(base.getType());
  auto update = [&](Value lane, ValueRange state) -> SmallVector<Value> {
    Value element = getLane(b, vector, lane);
    if (isTensor)
      return {tensor::InsertOp::create(b, element, state[0], locate(lane))};
    memref::StoreOp::create(b, element, base, locate(lane));
    return {};
  };
  return buildLoop(b, isTensor ? ValueRange(base) : ValueRange(), update);
}

FullRankTransfer::FullRankTransfer(ImplicitLocOpBuilder &b,
                                   VectorTransferOpInterface op)
    : base(op.getBase()), indices(op.getIndices()) {
  SmallVector<int64_t> shape;
  for (auto [axis, extent] : llvm::enumerate(getExtents(b, base))) {
    std::optional<unsigned> own =
        op.getPermutationMap().getResultPosition(b.getAffineDimExpr(axis));
    shape.push_back(own ? op.getVectorType().getDimSize(*own) : 1);
    if (own)
      walkingAxes.push_back(*own);
    // A mask is only known at run time, so nothing proves that it keeps the
    // lanes in bounds.
    inBounds.push_back(!op.getMask() && (!own || op.isDimInBounds(*own)));
    // Adding a lane's number to a larger index could overflow.
    if (!inBounds.back() && getConstantIntValue(indices[axis]) != 0)
      indices[axis] = arith::MinSIOp::create(b, indices[axis], extent);
  }
  type = VectorType::get(shape, op.getVectorType().getElementType());
  mask = reshape(b, op.getMask(), shape);
}

LaneAccess FullRankTransfer::getLanes(ImplicitLocOpBuilder &b,
                                      Value vector) const {
  auto locate = [&b, this](Value lane) {
    SmallVector<Value> lengths;
    for (int64_t length : type.getShape())
      lengths.push_back(arith::ConstantIndexOp::create(b, length));
    SmallVector<Value> position = splitOffset(b, lane, lengths);
    for (auto [index, first] : llvm::zip(position, indices))
      index = arith::AddIOp::create(b, first, index);
    return position;
  };
  auto isActive = [&b, this, locate](Value lane) {
    Value active = mask ? getLane(b, mask, lane)
                        : arith::ConstantOp::create(b, b.getBoolAttr(true));
    for (auto [index, extent, isInside] :
         llvm::zip(locate(lane), getExtents(b, base), inBounds))
      if (!isInside)
        active = arith::AndIOp::create(
            b, active,
            arith::CmpIOp::create(b, arith::CmpIPredicate::slt, index, extent));
    return active;
  };
  return {base, vector, isActive, locate};
}

static void decompose(vector::TransferReadOp op, ImplicitLocOpBuilder &b,
                      RewriterBase &rewriter) {
  FullRankTransfer full(b, op);
  Value padding = op.getPadding(), vector;
  // Lanes of poison could make a later division trap.
  if (padding.getDefiningOp<ub::PoisonOp>())
    padding = buildZero(b, b.getLoc(), padding.getType());
  if (full.goesByLanes())
    vector =
        full.getLanes(b, vector::BroadcastOp::create(b, full.type, padding))
            .read(b);
  else
    vector = vector::TransferReadOp::create(
        b, full.type, full.base, full.indices,
        b.getMultiDimIdentityMap(full.type.getRank()), padding, full.mask,
        b.getBoolArrayAttr(full.inBounds));

  // A broadcast can only add leading axes, which then move to their places.
  VectorType type = op.getVectorType();
  SmallVector<int64_t> order;
  for (int64_t axis : llvm::seq(type.getRank()))
    if (op.isBroadcastDim(axis))
      order.push_back(axis);
  llvm::append_range(order, full.walkingAxes);
  SmallVector<int64_t> shape = llvm::map_to_vector(
      order, [&](int64_t axis) { return type.getDimSize(axis); });
  vector = full.walkingAxes.empty()
               ? vector::ExtractOp::create(b, flatten(b, vector), int64_t(0))
               : reshape(b, vector,
                         ArrayRef(shape).take_back(full.walkingAxes.size()));
  vector = b.createOrFold<vector::BroadcastOp>(
      VectorType::get(shape, type.getElementType()), vector);
  if (!llvm::is_sorted(order))
    vector =
        vector::TransposeOp::create(b, vector, invertPermutationVector(order));
  rewriter.replaceOp(op, vector);
}

static void decompose(vector::TransferWriteOp op, ImplicitLocOpBuilder &b,
                      RewriterBase &rewriter) {
  FullRankTransfer full(b, op);
  Value vector = op.getValueToStore();
  if (!llvm::is_sorted(full.walkingAxes))
    vector = vector::TransposeOp::create(b, vector, full.walkingAxes);
  vector = reshape(b, vector, full.type.getShape());
  if (full.goesByLanes())
    return rewriter.replaceOp(op, full.getLanes(b, vector).write(b));
  rewriter.replaceOp(
      op, vector::TransferWriteOp::create(
              b, vector, full.base, full.indices,
              AffineMapAttr::get(b.getMultiDimIdentityMap(full.type.getRank())),
              full.mask, b.getBoolArrayAttr(full.inBounds)));
}

/// Describes a `vector.gather` or a `vector.scatter`.
template <typename Op>
static LaneAccess getIndexedLanes(Op op, ImplicitLocOpBuilder &b,
                                  Value vector) {
  auto isActive = [&b, op](Value lane) mutable {
    return getLane(b, op.getMask(), lane);
  };
  auto locate = [&b, op](Value lane) mutable {
    SmallVector<Value> extents = getExtents(b, op.getBase());
    Value first = arith::ConstantIndexOp::create(b, 0);
    for (auto [index, extent] : llvm::zip(op.getOffsets(), extents))
      first = arith::AddIOp::create(b, arith::MulIOp::create(b, first, extent),
                                    index);
    Value offset = getValueOrCreateCastToIndexLike(
        b, b.getLoc(), b.getIndexType(), getLane(b, op.getIndices(), lane));
    return splitOffset(b, arith::AddIOp::create(b, first, offset), extents);
  };
  return {op.getBase(), vector, isActive, locate};
}

static void decompose(vector::GatherOp op, ImplicitLocOpBuilder &b,
                      RewriterBase &rewriter) {
  rewriter.replaceOp(op, getIndexedLanes(op, b, op.getPassThru()).read(b));
}

static void decompose(vector::ScatterOp op, ImplicitLocOpBuilder &b,
                      RewriterBase &rewriter) {
  rewriter.replaceOp(op, getIndexedLanes(op, b, op.getValueToStore()).write(b));
}

/// Describes a `vector.expandload` or a `vector.compressstore`, whose active
/// lanes lie one after the other.
template <typename Op>
static LaneAccess getPackedLanes(Op op, ImplicitLocOpBuilder &b, Value vector) {
  auto isActive = [&b, op](Value lane) mutable {
    return getLane(b, op.getMask(), lane);
  };
  auto locate = [&b, op](Value lane) mutable {
    Value mask = flatten(b, op.getMask());
    auto type = cast<VectorType>(mask.getType());
    Value earlier = arith::AndIOp::create(
        b, mask, vector::CreateMaskOp::create(b, type, ValueRange(lane)));
    Value count = vector::ReductionOp::create(
        b, vector::CombiningKind::ADD,
        arith::ExtUIOp::create(b, type.clone(b.getI64Type()), earlier));
    SmallVector<Value> indices(op.getIndices());
    indices.back() = arith::AddIOp::create(
        b, indices.back(),
        arith::IndexCastOp::create(b, b.getIndexType(), count));
    return indices;
  };
  return {op.getBase(), vector, isActive, locate};
}

static void decompose(vector::ExpandLoadOp op, ImplicitLocOpBuilder &b,
                      RewriterBase &rewriter) {
  rewriter.replaceOp(op, getPackedLanes(op, b, op.getPassThru()).read(b));
}

static void decompose(vector::CompressStoreOp op, ImplicitLocOpBuilder &b,
                      RewriterBase &rewriter) {
  rewriter.replaceOp(op, getPackedLanes(op, b, op.getValueToStore()).write(b));
}

static bool holdsVectors(Type type) {
  return isa<ShapedType>(type) && isa<VectorType>(getElementTypeOrSelf(type));
}

/// Rewrites a load or a store, which may have a mask, as a transfer.
template <typename Op>
static void convertToTransfer(Op op, ImplicitLocOpBuilder &b,
                              RewriterBase &rewriter) {
  VectorType type = op.getVectorType();
  auto map = AffineMapAttr::get(
      vector::getTransferMinorIdentityMap(op.getMemRefType(), type));
  ArrayAttr inBounds =
      b.getBoolArrayAttr(SmallVector<bool>(type.getRank(), true));
  Value mask;
  if constexpr (llvm::is_one_of<Op, vector::MaskedLoadOp,
                                vector::MaskedStoreOp>::value)
    mask = op.getMask();
  if constexpr (Op::template hasTrait<OpTrait::ZeroResults>()) {
    auto write =
        vector::TransferWriteOp::create(b, op.getValueToStore(), op.getBase(),
                                        op.getIndices(), map, mask, inBounds);
    decompose(write, b, rewriter);
    rewriter.eraseOp(op);
  } else {
    auto read = vector::TransferReadOp::create(
        b, type, op.getBase(), op.getIndices(), map,
        buildZero(b, b.getLoc(), type.getElementType()), mask, inBounds);
    Value result = read;
    if constexpr (std::is_same_v<Op, vector::MaskedLoadOp>)
      result = arith::SelectOp::create(b, mask, read, op.getPassThru());
    rewriter.replaceOp(op, result);
    b.setInsertionPoint(read);
    decompose(read, b, rewriter);
  }
}

static void decompose(vector::LoadOp op, ImplicitLocOpBuilder &b,
                      RewriterBase &rewriter) {
  if (!holdsVectors(op.getMemRefType()))
    return convertToTransfer(op, b, rewriter);
  rewriter.replaceOp(op,
                     memref::LoadOp::create(b, op.getBase(), op.getIndices()));
}

static void decompose(vector::StoreOp op, ImplicitLocOpBuilder &b,
                      RewriterBase &rewriter) {
  if (!holdsVectors(op.getMemRefType()))
    return convertToTransfer(op, b, rewriter);
  rewriter.replaceOp(op,
                     memref::StoreOp::create(b, op.getValueToStore(),
                                             op.getBase(), op.getIndices()));
}

/// Moves an access out of its `vector.mask`, whose region could hold no check,
/// and gives it the mask as an operand.
static void inlineMask(vector::MaskOp op, RewriterBase &rewriter) {
  Operation *access = op.getMaskableOp();
  if (!isa_and_nonnull<vector::GatherOp, VectorTransferOpInterface>(access))
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto narrow = [&](Value own) -> Value {
    if (!own)
      return op.getMask();
    return arith::AndIOp::create(b, own, op.getMask());
  };
  llvm::TypeSwitch<Operation *>(access)
      .Case<vector::GatherOp, vector::TransferReadOp, vector::TransferWriteOp>(
          [&](auto typed) {
            typed.getMaskMutable().assign(narrow(typed.getMask()));
          });
  rewriter.moveOpBefore(access, op);
  SmallVector<Value> results(access->getResults());
  if (op.hasPassthru())
    results[0] =
        arith::SelectOp::create(b, op.getMask(), results[0], op.getPassthru());
  rewriter.replaceOp(op, results);
}

static bool isScalable(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector && vector.isScalable();
}

LogicalResult ein::decomposeVectorAccesses(Operation *root,
                                           RewriterBase &rewriter) {
  WalkResult result = root->walk([&](Operation *op) -> WalkResult {
    if (llvm::any_of(op->getResultTypes(), isScalable))
      return op->emitOpError("cannot be lowered with scalable vectors");
    if (isa<VectorTransferOpInterface>(op) &&
        llvm::any_of(op->getOperandTypes(), holdsVectors))
      return op->emitOpError("cannot be lowered on a buffer of vectors; use "
                             "'vector.load' or 'vector.store'");
    if (auto mask = dyn_cast<vector::MaskOp>(op))
      inlineMask(mask, rewriter);
    return WalkResult::advance();
  });
  if (result.wasInterrupted())
    return failure();

  root->walk([&](Operation *op) {
    ImplicitLocOpBuilder b(op->getLoc(), op->getContext());
    b.setInsertionPoint(op);
    llvm::TypeSwitch<Operation *>(op)
        .Case<vector::CompressStoreOp, vector::ExpandLoadOp, vector::GatherOp,
              vector::LoadOp, vector::ScatterOp, vector::StoreOp,
              vector::TransferReadOp, vector::TransferWriteOp>(
            [&](auto typed) { decompose(typed, b, rewriter); })
        .Case<vector::MaskedLoadOp, vector::MaskedStoreOp>(
            [&](auto typed) { convertToTransfer(typed, b, rewriter); });
  });
  return success();
}
