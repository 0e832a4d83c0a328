//===- StreamIntermediates.cpp - Spares storing large tensors -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Passes.h"
#include "Passes/FuseElementwise.h"
#include "Passes/ShortAxes.h"
#include "Problem/Fusion.h"
#include "Problem/StreamMarks.h"
#include "Problem/Streams.h"
#include "Transforms/Revision.h"
#include "Transforms/Utils.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::ein {
#define GEN_PASS_DEF_STREAMINTERMEDIATES
#include "Codegen/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

static void setOperandAndMap(linalg::GenericOp op, unsigned number,
                             Value tensor, AffineMap map) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps[number] = map;
  op->setOperand(number, tensor);
  op.setIndexingMapsAttr(Builder(op).getAffineMapArrayAttr(maps));
}

/// Answers the questions for a result's extents, which would keep it alive.
static void resolveExtents(linalg::GenericOp op) {
  for (Operation *user : llvm::make_early_inc_range(op->getUsers())) {
    auto dim = dyn_cast<tensor::DimOp>(user);
    if (!dim)
      continue;
    OpBuilder builder(dim);
    dim.replaceAllUsesWith(getValueOrCreateConstantIndexOp(
        builder, dim.getLoc(),
        findEmptyDestination(op).getMixedSizes()[*dim.getConstantIndex()]));
    dim.erase();
  }
}

/// Gives a reader a copy of a producer for itself, if fusion will take that.
static bool copyIfFused(linalg::GenericOp producer, linalg::GenericOp reader,
                        unsigned number, AffineMap map) {
  OpOperand &use = reader->getOpOperand(number);
  Value old = use.get();
  AffineMap oldMap = reader.getMatchingIndexingMap(&use);
  Operation *copy = OpBuilder(reader).clone(*producer);
  setOperandAndMap(reader, number, copy->getResult(0), map);
  if (linalg::areElementwiseOpsFusable(&use) && shouldFuseProducer(&use))
    return true;
  setOperandAndMap(reader, number, old, oldMap);
  copy->erase();
  return false;
}

/// Prepares the fusion of grown tensors that are computed elementwise. One that
/// is cheap is copied for each reader, and the others are read without views.
/// Returns whether anything has changed.
static bool exposeProducers(const Growth &growth) {
  for (const TensorNest &nest : growth.getNests())
    if (growth.grows(nest.op->getResult(0)))
      resolveExtents(nest.op);
  bool hasChanged = false;
  for (const TensorNest &reader : growth.getNests()) {
    for (auto [number, read] : llvm::enumerate(reader.reads)) {
      if (!growth.grows(read.root))
        continue;
      const TensorNest &nest = *growth.findProducer(read.root);
      linalg::GenericOp producer = nest.op;
      if (producer.getNumReductionLoops() > 0)
        continue;
      bool readsSources = llvm::none_of(nest.reads, [&](const TensorRead &own) {
        return growth.grows(own.root);
      });
      if (readsSources && isCheapToRepeat(producer) &&
          copyIfFused(producer, reader.op, number, read.map)) {
        hasChanged = true;
      } else if (reader.op->getOperand(number) != read.root) {
        setOperandAndMap(reader.op, number, read.root, read.map);
        hasChanged = true;
      }
    }
  }
  return hasChanged;
}

namespace {
/// Gives a stream its own copies of its tensors, with the rows outermost, and
/// moves all other ops out of its way.
class StreamBuilder {
public:
  StreamBuilder(const RowStream &stream, const Growth &growth)
      : stream(stream), growth(growth) {}

  void build();

private:
  SmallVector<unsigned> chooseOrder(const TensorNest &nest) const;
  void readCopies(const TensorNest &nest, linalg::GenericOp op);
  void copy(Value tensor, Operation *place);
  void gather();

  const RowStream &stream;
  const Growth &growth;
  /// The copy of each tensor, and the axes of the original in their new order.
  DenseMap<Value, std::pair<Value, SmallVector<unsigned>>> copies;
  /// The ops that compute the copies, in the order of the block.
  SetVector<Operation *> producers;
};
} // namespace

SmallVector<unsigned> StreamBuilder::chooseOrder(const TensorNest &nest) const {
  SmallVector<unsigned> order;
  for (const RowAxis &row : stream.rows)
    order.push_back(row.at(nest.op->getResult(0)));
  auto getExtent = [&](unsigned axis) {
    return nest.extents[nest.resultMap.getDimPosition(axis)];
  };
  for (unsigned axis : llvm::seq(nest.resultMap.getNumResults()))
    if (!llvm::is_contained(order, axis))
      order.push_back(axis);

  // Within a row, the longest axis goes last if the last one is short.
  auto inRow = MutableArrayRef(order).drop_front(stream.rows.size());
  auto isShorter = [&](unsigned axis, int64_t bound) {
    return nest.isShorter(nest.resultMap.getDimPosition(axis), bound);
  };
  auto last = llvm::find_if(llvm::reverse(inRow),
                            [&](unsigned axis) { return !isShorter(axis, 2); });
  if (last != inRow.rend() && isShorter(*last, kMinLaneExtent)) {
    auto *longest = llvm::max_element(inRow, [&](unsigned lhs, unsigned rhs) {
      return getExtent(lhs) < getExtent(rhs);
    });
    std::rotate(longest, longest + 1, inRow.end());
  }
  return order;
}

/// Makes `op`, which is a nest's op or a copy of it, read the stream's tensors.
void StreamBuilder::readCopies(const TensorNest &nest, linalg::GenericOp op) {
  for (auto [number, read] : llvm::enumerate(nest.reads)) {
    if (!stream.tensors.contains(read.root))
      continue;
    if (!copies.contains(read.root))
      copy(read.root, op);
    const auto &[tensor, order] = copies.at(read.root);
    setOperandAndMap(op, number, tensor, read.map.getSubMap(order));
  }
}

void StreamBuilder::copy(Value tensor, Operation *place) {
  const TensorNest &nest = *growth.findProducer(tensor);
  linalg::GenericOp original = nest.op;
  OpBuilder builder(place);
  auto op = cast<linalg::GenericOp>(builder.clone(*original));
  op->setAttr(kStreamedAttrName, builder.getUnitAttr());
  readCopies(nest, op);

  builder.setInsertionPoint(op);
  SmallVector<unsigned> order = chooseOrder(nest);
  SmallVector<OpFoldResult> sizes =
      findEmptyDestination(original).getMixedSizes();
  Value start = tensor::EmptyOp::create(
      builder, op.getLoc(),
      llvm::map_to_vector(order, [&](unsigned axis) { return sizes[axis]; }),
      getElementTypeOrSelf(tensor));
  if (auto fill = original.getDpsInits()[0].getDefiningOp<linalg::FillOp>())
    start = linalg::FillOp::create(builder, fill.getLoc(), fill.value(), start)
                .getResult(0);
  setOperandAndMap(op, nest.reads.size(), start,
                   nest.resultMap.getSubMap(order));
  op->getResult(0).setType(start.getType());
  copies[tensor] = {op->getResult(0), order};
  producers.insert(op);
}

static SetVector<Value> getAllOperands(Operation *op) {
  SetVector<Value> used(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  return used;
}

/// Moves the ops of the stream down to its last sink, and the other ops that
/// depend on them past that.
void StreamBuilder::gather() {
  Operation *last = stream.sinks.back()->op;
  SetVector<Operation *> dependent;
  auto isDependent = [&](Value value) {
    return dependent.contains(value.getDefiningOp());
  };
  for (Operation *op = producers.front(); op != last; op = op->getNextNode())
    if (producers.contains(op) || llvm::any_of(getAllOperands(op), isDependent))
      dependent.insert(op);

  SetVector<Operation *> needed;
  for (const TensorNest *sink : stream.sinks)
    needed.insert(sink->op);
  for (size_t next = 0; next < needed.size(); ++next)
    for (Value used : getAllOperands(needed[next]))
      if (isDependent(used))
        needed.insert(used.getDefiningOp());

  Operation *following = last->getNextNode();
  for (Operation *op : dependent)
    op->moveBefore(needed.contains(op) ? last : following);
}

void StreamBuilder::build() {
  for (const TensorNest *sink : stream.sinks) {
    readCopies(*sink, sink->op);
    if (stream.carried.contains(sink))
      sink->op->setAttr(kCarriedAttrName,
                        UnitAttr::get(sink->op->getContext()));
  }
  gather();
}

static LogicalResult streamIntermediates(FunctionOpInterface function) {
  // Fusion may leave another cheap producer, which the next round then copies.
  constexpr int kMaxRounds = 3;
  Growth growth;
  if (failed(growth.analyze(function)))
    return failure();
  for (int round = 0; round < kMaxRounds && exposeProducers(growth); ++round) {
    eraseDeadOps(function);
    fuseElementwise(function);
    eraseDeadOps(function);
    if (failed(growth.analyze(function)))
      return failure();
  }

  SmallVector<RowStream, 0> streams = findStreams(growth);
  for (const RowStream &stream : streams)
    for (Value tensor : stream.tensors)
      resolveExtents(growth.findProducer(tensor)->op);
  for (const RowStream &stream : streams)
    StreamBuilder(stream, growth).build();
  bool transposes = hasShortRows(growth);
  if (!streams.empty()) {
    eraseDeadOps(function);
    if (transposes && failed(growth.analyze(function)))
      return failure();
  }
  if (transposes)
    transposeShortRows(growth);
  return success();
}

namespace {
struct StreamIntermediates
    : ein::impl::StreamIntermediatesBase<StreamIntermediates> {
  void runOnOperation() override {
    if (hasOldPins(getOperation()))
      return markAllAnalysesPreserved();
    if (failed(forEachFunction(getOperation(), streamIntermediates)))
      signalPassFailure();
  }
};
} // namespace
