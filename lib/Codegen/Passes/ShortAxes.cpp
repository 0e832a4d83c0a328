//===- ShortAxes.cpp - Layouts that fill the lanes ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Passes/ShortAxes.h"

#include "Dialect/Ein/Scalars.h"
#include "Problem/Match.h"
#include "Problem/Sources.h"
#include "Problem/StreamMarks.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// Returns the loop along which a tensor is contiguous, if that is long.
static std::optional<unsigned> findLongInnerLoop(const TensorNest &nest,
                                                 AffineMap map) {
  if (!map)
    return std::nullopt;
  for (AffineExpr index : llvm::reverse(map.getResults()))
    if (auto loop = dyn_cast<AffineDimExpr>(index);
        loop && nest.extents[loop.getPosition()] > 1)
      return nest.extents[loop.getPosition()] >= kMinLaneExtent
                 ? std::optional(loop.getPosition())
                 : std::nullopt;
  return std::nullopt;
}

/// Returns the loop that the nest's vectors should run along. An operand that
/// is larger than `elements` decides it, since that cannot be transposed.
static std::optional<unsigned> chooseLaneLoop(const TensorNest &nest,
                                              double elements) {
  AffineMap guide = nest.resultMap;
  double largest = nest.elements;
  for (const TensorRead &read : nest.reads)
    if (read.elements > largest)
      std::tie(guide, largest) = std::pair(read.map, read.elements);
  if (largest > elements)
    if (std::optional<unsigned> loop = findLongInnerLoop(nest, guide))
      return loop;
  std::optional<unsigned> longest;
  for (unsigned loop : llvm::seq<unsigned>(nest.extents.size()))
    if (!findAxisOf(nest.resultMap, loop) &&
        nest.extents[loop] >=
            (longest ? nest.extents[*longest] : kMinLaneExtent))
      longest = loop;
  return longest ? longest : findLongInnerLoop(nest, nest.resultMap);
}

/// Whether an input belongs to a factor of a product that has no further loops.
/// The product's plan may then pack it, which needs no kernel of its own.
static bool canBePacked(linalg::GenericOp op, OpOperand &input) {
  Operation *combiner =
      op.getNumReductionLoops() > 0 ? findCombiningOp(op) : nullptr;
  if (!combiner)
    return false;
  Operation *term =
      combiner
          ->getOperand(combiner->getOperand(0) == op.getRegionOutputArgs()[0])
          .getDefiningOp();
  std::optional<Semiring> semiring = matchAddition(combiner);
  if (!term || !semiring || !multipliesScalars(term, *semiring))
    return false;
  AffineMap own = op.getMatchingIndexingMap(&input);
  return llvm::all_of(term->getOperands(), [&](Value factor) {
    SetVector<Value> sources = findSources(factor, op);
    if (!sources.contains(op.getMatchingBlockArgument(&input)))
      return true;
    return llvm::all_of(op.getDpsInputOperands(), [&](OpOperand *other) {
      return !sources.contains(op.getMatchingBlockArgument(other)) ||
             llvm::all_of(op.getMatchingIndexingMap(other).getResults(),
                          [&](AffineExpr index) {
                            return isa<AffineConstantExpr>(index) ||
                                   own.getResultPosition(index);
                          });
    });
  });
}

/// Copies a tensor right after its definition, with its axes in another order.
static Value buildTransposed(Value tensor, ArrayRef<unsigned> order,
                             Location loc) {
  OpBuilder builder(tensor.getContext());
  builder.setInsertionPointAfterValue(tensor);
  AffineMap map = AffineMap::getPermutationMap(order, tensor.getContext());
  SmallVector<OpFoldResult> sizes = tensor::getMixedSizes(builder, loc, tensor);
  Value empty = tensor::EmptyOp::create(
      builder, loc, applyPermutationMap<OpFoldResult>(map, sizes),
      getElementTypeOrSelf(tensor));
  return linalg::GenericOp::create(
             builder, loc, empty.getType(), tensor, empty,
             ArrayRef{builder.getMultiDimIdentityMap(order.size()), map},
             SmallVector<utils::IteratorType>(order.size(),
                                              utils::IteratorType::parallel),
             [](OpBuilder &body, Location place, ValueRange elements) {
               linalg::YieldOp::create(body, place, elements.front());
             })
      .getResult(0);
}

static bool stepsOverShortRows(int64_t stride) {
  // Along longer rows than these, vectors fill up and are seldom added across.
  constexpr int64_t kMaxRowLength = 32;
  return stride > 1 && stride <= kMaxRowLength;
}

/// Whether an input has short rows, and is read often enough to repay a copy.
static bool isCandidate(const TensorNest &nest, const TensorRead &read) {
  // A copy costs about as much as loading each element this many times.
  constexpr double kMinReuse = 16;
  // The copy takes a launch, which fewer iterations than these do not repay.
  constexpr double kMinPoints = 1 << 16;
  // Constants are weights, which are laid out when they are loaded.
  return llvm::any_of(read.strides, stepsOverShortRows) &&
         !matchPattern(read.root, m_Constant()) &&
         isa<FloatType, ComplexType>(getElementTypeOrSelf(read.root)) &&
         nest.countPoints() >= std::max(kMinPoints, kMinReuse * read.elements);
}

bool codegen::hasShortRows(const Growth &growth) {
  return llvm::any_of(growth.getNests(), [](const TensorNest &nest) {
    return llvm::any_of(nest.reads, [&](const TensorRead &read) {
      return isCandidate(nest, read);
    });
  });
}

/// Returns the axis of an input that should become its innermost one.
static std::optional<unsigned> findAxisToTranspose(const TensorNest &nest,
                                                   OpOperand &input) {
  const TensorRead &read = nest.reads[input.getOperandNumber()];
  linalg::GenericOp op = nest.op;
  if (!isCandidate(nest, read))
    return std::nullopt;
  // A copy would store what a stream only passes on.
  if (Operation *producer = read.root.getDefiningOp();
      producer && producer->hasAttr(kStreamedAttrName))
    return std::nullopt;
  AffineMap map = op.getMatchingIndexingMap(&input);
  std::optional<unsigned> loop = chooseLaneLoop(nest, read.elements),
                          axis = loop ? findAxisOf(map, *loop) : std::nullopt;
  if (!axis || !stepsOverShortRows(read.strides[*axis]))
    return std::nullopt;
  for (auto [stride, extent] : llvm::zip(read.strides, op.getShape(&input)))
    if (stride == 0 && extent != 1)
      return std::nullopt;
  // Each task of a stream would pack the input again.
  bool isPacked = !op->hasAttr(kStreamedAttrName) && canBePacked(op, input);
  return isPacked ? std::nullopt : axis;
}

void codegen::transposeShortRows(const Growth &growth) {
  DenseMap<std::pair<Value, unsigned>, Value> copies;
  for (const TensorNest &nest : growth.getNests()) {
    linalg::GenericOp op = nest.op;
    // Products of narrow weights and convolutions have layouts of their own.
    if (llvm::any_of(op.getDpsInputOperands(), [&](OpOperand *input) {
          return getElementTypeOrSelf(input->get()).isInteger(8) ||
                 llvm::any_of(op.getMatchingIndexingMap(input).getResults(),
                              llvm::IsaPred<AffineBinaryOpExpr>);
        }))
      continue;
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    for (OpOperand *input : op.getDpsInputOperands()) {
      std::optional<unsigned> axis = findAxisToTranspose(nest, *input);
      if (!axis)
        continue;
      AffineMap &map = maps[input->getOperandNumber()];
      auto order = llvm::to_vector(llvm::seq(map.getNumResults()));
      std::rotate(order.begin() + *axis, order.begin() + *axis + 1,
                  order.end());
      Value &copy = copies[{input->get(), *axis}];
      if (!copy)
        copy = buildTransposed(input->get(), order, op.getLoc());
      input->set(copy);
      map = map.getSubMap(order);
    }
    op.setIndexingMapsAttr(Builder(op).getAffineMapArrayAttr(maps));
  }
}
