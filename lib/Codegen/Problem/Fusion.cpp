//===- Fusion.cpp - Joining epilogues to sums -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/Fusion.h"
#include "Dialect/Ein/EinOps.h"
#include "Problem/StreamMarks.h"
#include "Problem/Subtotals.h"
#include "Symbolic/Strides.h"
#include "Transforms/NarrowFactors.h"
#include "Transforms/Revision.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

static size_t countOps(linalg::LinalgOp op) {
  return op.getBlock()->getOperations().size();
}

bool codegen::isCheapToRepeat(Operation *elementwise) {
  auto op = cast<linalg::LinalgOp>(elementwise);
  // This many scalar ops, with the yield, cover a conversion, a scale and a
  // shift, and add little to the loads and stores of packing.
  constexpr size_t kMaxOps = 6;
  return countOps(op) <= kMaxOps &&
         llvm::all_of(
             op.getBlock()->without_terminator(), [](Operation &scalar) {
               return (isa<arith::ArithDialect>(scalar.getDialect()) &&
                       !isa<arith::DivFOp, arith::RemFOp>(scalar)) ||
                      isa<math::AbsFOp, math::AbsIOp, complex::CreateOp,
                          complex::ReOp, complex::ImOp>(scalar);
             });
}

/// Whether a reduction's kernel can apply the op as it stores its result.
static bool isEpilogue(linalg::LinalgOp op) {
  return llvm::any_of(op.getDpsInputOperands(), [&](OpOperand *input) {
    auto producer = input->get().getDefiningOp<linalg::LinalgOp>();
    return producer && producer.getNumReductionLoops() > 0 &&
           producer->hasOneUse() &&
           op.getMatchingIndexingMap(input).isPermutation();
  });
}

/// Whether an op only converts the elements of one operand to a wider type.
static bool onlyWidens(linalg::LinalgOp op) {
  return countOps(op) == 2 &&
         isa<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(
             op.getBlock()->front());
}

bool codegen::shouldFuseProducer(OpOperand *use) {
  // A fused op has at most this many scalar ops and operands. That bounds the
  // size of its kernel, and the time to fuse a long sequence of ops.
  constexpr size_t kMaxOps = 128, kMaxOperands = 16;
  // The pins of release 0.2 are for kernels that were formed with this limit.
  constexpr size_t kMaxOperandsOfOldPins = 12;
  auto producer = use->get().getDefiningOp<linalg::LinalgOp>();
  auto consumer = cast<linalg::LinalgOp>(use->getOwner());
  if (!producer || producer->getBlock() != consumer->getBlock())
    return false;
  // A widening is fused into every sum that reads it, so that only the narrow
  // elements are stored. But a producer of bytes is not fused, because a
  // product multiplies four bytes at a time only if it loads them from memory.
  bool sums = consumer.getNumReductionLoops() > 0;
  if (sums && onlyWidens(producer) &&
      !producer.payloadUsesValueFromOperand(producer.getDpsInitOperand(0)))
    return true;
  if (getElementTypeOrSelf(use->get()).isInteger(8) &&
      (sums || onlyWidens(consumer)))
    return false;
  if (use->getOperandNumber() < consumer.getBlock()->getNumArguments() &&
      llvm::any_of(consumer.getMatchingBlockArgument(use).getUsers(),
                   [](Operation *op) { return op->hasAttr(kNarrowAttrName); }))
    return false;
  if (!llvm::all_of(producer->getUses(),
                    [&](OpOperand &other) {
                      return other.getOwner() == consumer &&
                             consumer.getMatchingIndexingMap(&other) ==
                                 consumer.getMatchingIndexingMap(use);
                    }) ||
      countOps(producer) + countOps(consumer) > kMaxOps)
    return false;
  size_t operands = producer->getNumOperands() + consumer->getNumOperands();
  if (operands > kMaxOperands ||
      (operands > kMaxOperandsOfOldPins &&
       hasOldPins(consumer->getParentOfType<ModuleOp>())))
    return false;
  // If the producer reads its own destination, upstream's fusion would update
  // that destination in the consumer's loops, which changes the result.
  if (llvm::any_of(producer.getDpsInitsMutable(), [&](OpOperand &init) {
        return producer.payloadUsesValueFromOperand(&init);
      }))
    return false;
  if (consumer.getMatchingIndexingMap(use).isPermutation() &&
      (consumer.getNumReductionLoops() == 0 || !isEpilogue(producer)))
    return true;
  // A contraction computes a fused element again each time that it packs it, so
  // the producer must be cheap. An epilogue is better left to its own sum.
  return consumer.getNumReductionLoops() > 0 && isCheapToRepeat(producer) &&
         !isEpilogue(producer);
}

void codegen::moveSumsToEpilogues(Operation *root) {
  SmallVector<Operation *> reductions;
  root->walk([&](linalg::LinalgOp op) {
    if (op.getNumReductionLoops() > 0 && op->hasOneUse() &&
        isMemoryEffectFree(op))
      reductions.push_back(op);
  });
  for (Operation *op : reductions) {
    // The epilogue may read the sums through views.
    SmallVector<Operation *> chain{op};
    Operation *next = *op->user_begin();
    for (; isa<StridedViewOpInterface>(next) && next->hasOneUse() &&
           next->getBlock() == op->getBlock();
         next = *next->user_begin())
      chain.push_back(next);
    auto user = dyn_cast<linalg::LinalgOp>(next);
    // An op that updates the sums in place may be another sum's epilogue.
    if (user && user->getBlock() == op->getBlock() &&
        user.getNumReductionLoops() == 0 &&
        user.isDpsInput(&*chain.back()->use_begin()))
      for (Operation *link : chain)
        link->moveBefore(user);
  }
}

static Value stripCasts(Value buffer) {
  while (auto conversion = buffer.getDefiningOp<memref::CastOp>())
    buffer = conversion.getSource();
  return buffer;
}

/// Makes a reduction start from the constant that `fill` stores in its result.
/// Returns whether that was possible, in which case the fill is not needed.
static bool absorbFill(Problem &reduction, linalg::LinalgOp op,
                       linalg::LinalgOp fill) {
  auto isResult = [&](Value buffer) {
    return stripCasts(buffer) == stripCasts(op.getDpsInits()[0]);
  };
  Attribute start;
  if (!reduction.sum || !isa<linalg::FillOp>(fill) ||
      !isResult(fill.getDpsInits()[0]) ||
      llvm::any_of(op.getDpsInputs(), isResult) ||
      fill.getDpsInputs().front().getType() != reduction.sum->getType() ||
      !matchPattern(fill.getDpsInputs().front(), m_Constant(&start)))
    return false;

  OpOperand *init = op.getDpsInitOperand(0);
  for (auto [index, extent] : llvm::zip(
           op.getMatchingIndexingMap(init).getResults(), op.getShape(init)))
    if (!isa<AffineDimExpr>(index) && extent != 1)
      return false; // The reduction writes only a part of what is filled.

  Sum &sum = *reduction.sum;
  using Kind = vector::CombiningKind;
  auto parts = dyn_cast<ArrayAttr>(start);
  // Every lane and block starts from the identity. A minimum, maximum, `and` or
  // `or` may include the constant that often, but for the other kinds it must
  // be the true identity.
  if (!llvm::is_contained({Kind::ADD, Kind::MUL, Kind::XOR}, sum.kind))
    sum.identity = cast<TypedAttr>(start);
  else if (!llvm::all_of(parts ? parts.getValue() : ArrayRef(start),
                         [&](Attribute part) { return part == sum.identity; }))
    return false;
  sum.totals = {reduction.writes.front().scalar};
  reduction.reads.clear();
  return true;
}

/// Splits the axes of two nests until those of a write in `producer` match
/// those of a read in `map`, and gives the map's operands strides along the
/// producer's axes. Returns false unless both walk the same dense elements, and
/// the map reads each of them once.
static bool adoptAxes(Problem &producer, const Operand &write, Problem &map,
                      const Operand &read) {
  std::optional<Axes> written = write.getDenseOrder(producer.extents),
                      taken = read.getDenseOrder(map.extents);
  if (!written || !taken || taken->size() != map.getAxes().size())
    return false;
  Shape source = producer.getExtents(*written), target = map.getExtents(*taken);
  ExtentPool &pool = producer.getPool();
  std::optional<Refinement> common = Refinement::find(source, target);
  if (!common || !pool.provesEqual(pool.product(source), pool.product(target)))
    return false;
  Axes to = producer.refine(*written, common->sourceGroups, common->factors);
  Axes from = map.refine(*taken, common->targetGroups, common->factors);

  for (Operand *operand : map.getOperands()) {
    Shape strides(producer.extents.size(), pool.constant(0));
    for (auto [axis, mapAxis] : llvm::zip(to, from))
      strides[axis] = operand->strides[mapAxis];
    operand->strides = strides;
  }
  return true;
}

/// Makes a map the epilogue of a reduction. Returns nothing unless the map
/// reads each sum in exactly one iteration, and writes no buffer that the
/// reduction uses. The axes of both are split until they match.
static std::optional<Problem> fuseEpilogue(Problem reduction, Problem map) {
  Operand totals = reduction.writes.front();
  auto isTotal = [&](const Operand &operand) {
    return operand.buffer == totals.buffer;
  };
  const Operand *first = llvm::find_if(map.reads, isTotal);
  if (first == map.reads.end())
    return std::nullopt;
  for (const Operand &read : map.reads)
    if (isTotal(read) &&
        (read.offset != totals.offset || read.strides != first->strides))
      return std::nullopt;
  for (const Table &table : llvm::make_second_range(map.tables))
    if (table.buffer == totals.buffer)
      return std::nullopt;
  for (const Operand &write : map.writes)
    for (Value buffer : reduction.getBuffers())
      if (!areDistinct(write.buffer, buffer))
        return std::nullopt;

  if (!adoptAxes(reduction, totals, map, *first))
    return std::nullopt;
  reduction.sum->totals.clear();
  for (const Operand &operand : map.reads) {
    if (isTotal(operand))
      reduction.sum->totals.push_back(operand.scalar);
    else
      reduction.reads.push_back(operand);
  }
  reduction.writes = map.writes;
  reduction.tables.insert_range(map.tables);
  reduction.mergeAxes();
  return reduction;
}

static void fuseEpilogues(SmallVectorImpl<MatchedNest> &nests,
                          function_ref<bool(const Problem &)> staysApart) {
  SmallVector<MatchedNest, 0> fused;
  for (size_t index = 0; index < nests.size(); ++index) {
    MatchedNest &nest = fused.emplace_back(nests[index]);
    if (index + 1 == nests.size() || !nest.problem.storesPlainSum() ||
        nests[index + 1].problem.sum || staysApart(nests[index + 1].problem) ||
        !isPrivateTo(nest.problem.writes.front().buffer,
                     ArrayRef(nests).slice(index, 2)))
      continue;
    if (std::optional<Problem> problem =
            fuseEpilogue(nest.problem, nests[index + 1].problem)) {
      nest.problem = std::move(*problem);
      llvm::append_range(nest.ops, nests[++index].ops);
    }
  }
  nests = std::move(fused);
}

/// Makes a nest write its result where `copy` would put it. Returns nothing
/// unless the copy takes all of that result, and keeps its order in memory.
static std::optional<Problem> forwardCopy(Problem producer, Problem copy) {
  // Splitting an axis of a sum leaves a partial register tile at the end of
  // each piece. From about four tiles on, that costs less than the copy.
  constexpr int64_t kMinPiece = 28;
  if (producer.writes.size() != 1 || producer.ordered ||
      copy.reads.size() != 1 || copy.getAxes().empty())
    return std::nullopt;
  Operand result = producer.writes.front(), read = copy.reads.front();
  const Operand &place = copy.writes.front();
  SmallVector<Value> buffers = producer.getBuffers();
  if (read.buffer != result.buffer || read.offset != result.offset ||
      read.scalar != place.scalar || llvm::count(buffers, result.buffer) != 1 ||
      result.getOrder().size() != producer.getParallelAxes().size() ||
      place.getOrder() != read.getOrder() || place.getOrder().empty() ||
      !place.strides[place.getOrder().back()].is(1) ||
      !llvm::all_of(buffers, [&](Value buffer) {
        return areDistinct(buffer, place.buffer);
      }))
    return std::nullopt;

  Shape before = producer.getExtents(producer.getParallelAxes());
  if (!adoptAxes(producer, result, copy, read))
    return std::nullopt;
  producer.writes = copy.writes;
  producer.writes.front().scalar = result.scalar;
  producer.mergeAxes();
  // The outermost piece, often a batch of 1, holds no tiles.
  Axes order = producer.writes.front().getOrder();
  if (producer.sum && !order.empty())
    for (Extent extent : producer.getExtents(ArrayRef(order).drop_front()))
      if (!llvm::is_contained(before, extent) && extent.estimate() < kMinPiece)
        return std::nullopt;
  return producer;
}

void codegen::forwardCopies(SmallVectorImpl<MatchedNest> &nests) {
  SmallVector<MatchedNest, 0> fused;
  for (MatchedNest &nest : nests) {
    fused.push_back(std::move(nest));
    if (fused.size() < 2 || fused.back().ops.size() != 1 ||
        !isa<linalg::CopyOp>(fused.back().ops.front()))
      continue;
    MatchedNest &producer = fused.end()[-2];
    if (!isPrivateTo(producer.problem.writes.front().buffer,
                     ArrayRef(fused).take_back(2)))
      continue;
    if (std::optional<Problem> problem =
            forwardCopy(producer.problem, fused.back().problem)) {
      producer.problem = std::move(*problem);
      producer.ops.push_back(fused.pop_back_val().ops.front());
    }
  }
  nests = std::move(fused);
}

void codegen::fuseNests(SmallVectorImpl<MatchedNest> &nests,
                        function_ref<bool(const Problem &)> staysApart) {
  SmallVector<MatchedNest, 0> fused;
  for (MatchedNest &nest : nests) {
    // A carried sum adds to what its result holds, so its fill stays a nest. No
    // other nest reads that, and at the front it interrupts no chain.
    if (nest.ops.back()->hasAttr(kCarriedAttrName)) {
      if (!fused.empty() && isa<linalg::FillOp>(fused.back().ops.back()) &&
          fused.back().problem.writes.front().buffer ==
              nest.problem.writes.front().buffer)
        std::rotate(fused.begin(), fused.end() - 1, fused.end());
    } else if (!fused.empty() && fused.back().ops.size() == 1 &&
               absorbFill(nest.problem, cast<linalg::LinalgOp>(nest.ops.back()),
                          cast<linalg::LinalgOp>(fused.back().ops.front()))) {
      nest.ops.insert(nest.ops.begin(), fused.pop_back_val().ops.front());
    }
    fused.push_back(std::move(nest));
  }
  fuseSubtotals(fused);
  fuseEpilogues(fused, staysApart);
  nests = std::move(fused);
}
