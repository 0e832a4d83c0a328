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

#include "Analysis/Attention.h"
#include "Analysis/SymbolicShapes.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Dialect/Ein/Rewrites.h"
#include "RecomputeMask.h"
#include "Transforms/Utils.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ein;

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
  if (!contains(function,
                [](Operation *op) { return !findScoreOps(op).empty(); }))
    return success();

  ShapeContext shapes;
  Layouts layouts(shapes);
  MaskRecomputer masks(shapes, layouts);
  DenseSet<Operation *> scoreOps;
  SmallVector<std::pair<Operation *, Operation *>> replacements;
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
    if (auto found = findLongScoreOps(op, shapes); !found.empty()) {
      scoreOps.insert_range(found);
      blocks.insert(op->getBlock());
    }
    if (scoreOps.contains(op))
      if (Operation *merged = masks.mergeInto(op, scoreOps))
        replacements.emplace_back(op, merged);
    return success();
  };
  if (failed(walkShapes(function, shapes, visit)) ||
      failed(masks.copyForReductions(function)))
    return failure();

  for (auto [op, merged] : replacements) {
    op->replaceAllUsesWith(merged);
    scoreOps.insert(merged);
  }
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
