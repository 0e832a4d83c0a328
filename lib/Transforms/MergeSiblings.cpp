//===- MergeSiblings.cpp - Joins narrow products of one operand -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/ExtentBuilder.h"
#include "Machine/TypicalCaches.h"
#include "MergeEinsums.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/DebugLog.h"

#define DEBUG_TYPE "ein-merge-einsums"

using namespace mlir;
using namespace mlir::ein;

void ein::mergeSiblings(EinsumOp op, ShapeContext &context,
                        MergedOps &replaced) {
  // An operand of this many bytes does not stay in a core's caches, and this
  // many columns fill one register tile.
  constexpr int64_t kLargeBytes = 4 * kTypicalLevel2Bytes, kMaxColumns = 64;
  // A merged product has no epilogue, so its result is read again. That costs
  // little if it is this many times smaller than the shared operand.
  constexpr int64_t kSmallerBy = 8;
  std::optional<Product> product = Product::get(op);
  if (!product || product->inputs.size() != 2)
    return;
  auto getBytes = [&](Value value) {
    return context.getPool().product(context.getRankedShape(value)).estimate() *
           getElementBytes(getElementTypeOrSelf(value));
  };
  size_t own = getBytes(product->inputs[1]) < getBytes(product->inputs[0]);
  Value shared = product->inputs[1 - own];
  const Equation &equation = product->equation;
  const Labels &labels = equation.inputs[own];
  auto column = llvm::find_if(labels, [&](Label label) {
    return llvm::is_contained(equation.output, label) &&
           !llvm::is_contained(equation.inputs[1 - own], label);
  });
  auto type = cast<RankedTensorType>(product->inputs[own].getType());
  if (getBytes(shared) < std::max(kLargeBytes, kSmallerBy * getBytes(op)) ||
      column == labels.end() || product->hasDiagonal(own) ||
      !type.hasStaticShape())
    return;

  int64_t axis = column - labels.begin(), columns = 0;
  SmallVector<EinsumOp> siblings;
  SmallVector<Value> parts;
  // An op is listed once for each use, so twice if it is a Gram matrix.
  SetVector<Operation *> users(shared.user_begin(), shared.user_end());
  for (Operation *user : llvm::reverse(users)) {
    auto other = dyn_cast<EinsumOp>(user);
    if (!other || replaced.contains(other) ||
        other->getBlock() != op->getBlock() || other->isBeforeInBlock(op) ||
        other.getSemiring() != op.getSemiring() ||
        other.getEquation() != op.getEquation() ||
        other.getInputs()[1 - own] != shared)
      continue;
    Value part = other.getInputs()[own];
    auto partType = dyn_cast<RankedTensorType>(part.getType());
    Operation *source = part.getDefiningOp();
    if (!partType || partType.getRank() != type.getRank() ||
        !partType.hasStaticShape() ||
        partType.getShape().take_front(axis) !=
            type.getShape().take_front(axis) ||
        partType.getShape().drop_front(axis + 1) !=
            type.getShape().drop_front(axis + 1) ||
        (source && source->getBlock() == op->getBlock() &&
         !source->isBeforeInBlock(op)) ||
        columns + partType.getDimSize(axis) > kMaxColumns)
      continue;
    columns += partType.getDimSize(axis);
    siblings.push_back(other);
    parts.push_back(part);
  }
  if (siblings.size() < 2 || !llvm::is_contained(siblings, op))
    return;

  LDBG() << "joining " << siblings.size() << " products of " << shared;
  OpBuilder builder(op);
  Location loc = op.getLoc();
  product->inputs[own] = tensor::ConcatOp::create(builder, loc, axis, parts);
  EinsumOp all = product->build(builder, loc, context);
  size_t resultAxis =
      llvm::find(equation.output, *column) - equation.output.begin();
  SmallVector<OpFoldResult> sizes = ExtentBuilder(context, builder, loc)
                                        .getMixed(context.getRankedShape(all)),
                            starts(sizes.size(), builder.getIndexAttr(0)),
                            steps(sizes.size(), builder.getIndexAttr(1));
  columns = 0;
  for (auto [sibling, part] : llvm::zip(siblings, parts)) {
    int64_t width = cast<RankedTensorType>(part.getType()).getDimSize(axis);
    starts[resultAxis] =
        builder.getIndexAttr(std::exchange(columns, columns + width));
    sizes[resultAxis] = builder.getIndexAttr(width);
    auto slice = tensor::ExtractSliceOp::create(builder, sibling.getLoc(), all,
                                                starts, sizes, steps);
    (void)context.evaluate(slice);
    sibling.replaceAllUsesWith(
        castTensor(builder, loc, slice, sibling.getType()));
    replaced.insert(sibling);
  }
}
