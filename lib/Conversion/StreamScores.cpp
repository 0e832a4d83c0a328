//===- StreamScores.cpp - Readies attention to run row by row -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The scores of an attention take memory that is quadratic in the length,
// unless the kernels from the first product to the second run as one chain. For
// that, those ops must follow each other. A mask that is computed from
// positions is quadratic too, and all heads and layers share it, so fusion
// would not take it.
//
//===----------------------------------------------------------------------===//

#include "StreamScores.h"

#include "Analysis/SymbolicShapes.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Dialect/Ein/Rewrites.h"
#include "RecomputeMask.h"
#include "Transforms/Utils.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ein;

static bool isProduct(Operation *op) {
  auto einsum = dyn_cast<EinsumOp>(op);
  return einsum && einsum.getInputs().size() == 2;
}

static bool isReduction(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  return structured ? structured.getNumReductionLoops() > 0
                    : isa<EinsumOp>(op) && !isProduct(op);
}

/// Whether an op may stand between the two products of an attention.
static bool passesScores(Operation *op) {
  return op->getNumResults() == 1 &&
         isa<RankedTensorType>(op->getResult(0).getType()) &&
         isMemoryEffectFree(op) &&
         (isElementwiseOnTensors(op) || isReduction(op) ||
          isa<StridedViewOpInterface, ContiguousOp, linalg::LinalgOp>(op));
}

/// Whether both the rows and the columns of a product are many, or may be.
static bool isLong(EinsumOp product, ShapeContext &shapes) {
  // A shorter attention's mask takes at most 4 MiB. A side is long only if it
  // has several indices for each term of a sum, which a dense layer has not.
  constexpr double kMinScores = 1 << 20, kMinLengthPerTerm = 4;
  Equation equation = product.expandEquation();
  std::array<double, 2> sides{1, 1};
  std::array<bool, 2> isDynamic{};
  double terms = 1;
  for (auto [label, extent] :
       EinsumOp::getLabelExtents(shapes, equation, product.getInputs())) {
    auto size = static_cast<double>(extent.estimate());
    if (!llvm::is_contained(equation.output, label)) {
      terms *= size;
      continue;
    }
    for (size_t side : {0, 1}) {
      if (!llvm::is_contained(equation.inputs[side], label)) {
        sides[side] *= size;
        isDynamic[side] |= !extent.getConstant();
      }
    }
  }
  return (isDynamic[0] && isDynamic[1]) ||
         (sides[0] * sides[1] >= kMinScores &&
          std::min(sides[0], sides[1]) >= kMinLengthPerTerm * terms);
}

/// Returns a product and the ops that pass its result on, if they normalize it
/// and lead to another product. Otherwise returns no ops.
static SetVector<Operation *> findScoreOps(Operation *product) {
  // A softmax with several masks has fewer than this many ops and views.
  constexpr size_t kMaxOps = 64;
  SetVector<Operation *> ops;
  ops.insert(product);
  bool endsInProduct = false;
  for (size_t next = 0; next < ops.size(); ++next) {
    for (Operation *user : ops[next]->getUsers()) {
      endsInProduct |= isProduct(user);
      if (user->getBlock() == product->getBlock() && passesScores(user))
        ops.insert(user);
    }
    if (ops.size() > kMaxOps)
      return {};
  }
  return endsInProduct && llvm::any_of(ops, isReduction)
             ? ops
             : SetVector<Operation *>();
}

/// Moves some ops of a block down to the first other op that needs them, so
/// that nothing unrelated, such as a check or a projection, stands between
/// them.
static void sink(Block &block, const DenseSet<Operation *> &moved) {
  auto ops = llvm::to_vector(llvm::make_pointer_range(block));
  // Each op maps to the position before which it will stand.
  DenseMap<Operation *, size_t> places;
  for (size_t position : llvm::reverse(llvm::seq(ops.size()))) {
    Operation *op = ops[position];
    size_t place = position;
    if (moved.contains(op)) {
      place = ops.size() - 1;
      for (Operation *user : op->getUsers())
        if (Operation *local = block.findAncestorOpInBlock(*user))
          place = std::min(place, places.lookup(local));
    }
    places[op] = place;
  }
  for (Operation *op : ops)
    if (Operation *anchor = ops[places.lookup(op)]; anchor != op)
      op->moveBefore(anchor);
}

LogicalResult ein::streamScores(FunctionOpInterface function) {
  if (!contains(function, [](Operation *op) {
        return isProduct(op) && !findScoreOps(op).empty();
      }))
    return success();

  ShapeContext shapes;
  Layouts layouts(shapes);
  DenseSet<Operation *> scoreOps;
  llvm::SetVector<Block *> blocks;
  SmallVector<std::pair<tensor::DimOp, Value>> sizes;
  auto visit = [&](Operation *op) {
    if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<UnrankedTensorType>))
      return success();
    if (auto view = dyn_cast<StridedViewOpInterface>(op))
      (void)layouts.update(view);
    // An op that asks for an extent of a mask or of the scores would keep that
    // tensor alive, or in its place.
    if (auto dim = dyn_cast<tensor::DimOp>(op);
        dim && dim.getSource().getDefiningOp()) {
      OpBuilder builder(op);
      Extent extent = shapes.getScalar(dim.getResult());
      if (isIndependentOf(shapes, extent, op))
        sizes.emplace_back(
            dim, ExtentBuilder(shapes, builder, op->getLoc()).getIndex(extent));
    }
    if (isProduct(op) && isLong(cast<EinsumOp>(op), shapes)) {
      scoreOps.insert_range(findScoreOps(op));
      blocks.insert(op->getBlock());
    }
    if (scoreOps.contains(op) &&
        (isElementwiseOnTensors(op) || isElementwiseGeneric(op)))
      for (OpOperand &use : op->getOpOperands())
        if (!scoreOps.contains(use.get().getDefiningOp()))
          if (Operation *mask = recomputeMask(use, shapes, layouts))
            scoreOps.insert(mask);
    return success();
  };
  if (failed(walkShapes(function, shapes, visit)))
    return failure();

  if (!scoreOps.empty())
    for (auto [dim, size] : sizes)
      dim.replaceAllUsesWith(size);
  // Dead users are erased first, since they would hold ops back.
  eraseDeadOps(function);
  function.walk([&](Block *block) {
    if (blocks.contains(block))
      sink(*block, scoreOps);
  });
  return success();
}
