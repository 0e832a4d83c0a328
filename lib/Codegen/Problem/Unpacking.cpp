//===- Unpacking.cpp - Weights that stay narrow ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/Unpacking.h"
#include "Dialect/Ein/EinOps.h"
#include "Symbolic/Strides.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// Whether an op is an unpacking, provided that its inputs are weights.
static bool hasFormOfUnpacking(Operation *any) {
  // Extracting a signed integer and its zero point, converting both and scaling
  // their difference takes fewer scalar ops than this.
  constexpr size_t kMaxOps = 24;
  auto op = dyn_cast_or_null<linalg::GenericOp>(any);
  auto isCheap = [](Operation &scalar) {
    return isa<linalg::IndexOp>(scalar) ||
           (isa<arith::ArithDialect>(scalar.getDialect()) &&
            !isa<arith::DivFOp, arith::RemFOp>(scalar) &&
            !isIntegerDivision(&scalar));
  };
  auto holdsIntegers = [](Value input) {
    return getElementTypeOrSelf(input).isInteger();
  };
  return op && op.getNumReductionLoops() == 0 && op.getNumDpsInits() == 1 &&
         !op.hasDynamicShape() &&
         !op.payloadUsesValueFromOperand(op.getDpsInitOperand(0)) &&
         llvm::any_of(op.getInputs(), holdsIntegers) &&
         op.getBody()->getOperations().size() <= kMaxOps &&
         llvm::all_of(op.getBody()->without_terminator(), isCheap);
}

//===----------------------------------------------------------------------===//
// On tensors
//===----------------------------------------------------------------------===//

/// Lists the views and unpackings that compute a tensor, each after its inputs.
/// Returns false unless they start from constants alone.
static bool collectUnpackings(Value tensor, SetVector<Operation *> &ops,
                              int64_t depth = 0) {
  // Integers are extracted, and then scaled. A longer sequence of unpackings is
  // not worth repeating in a product.
  constexpr int64_t kMaxDepth = 3;
  Operation *op = tensor.getDefiningOp();
  if (matchPattern(tensor, m_Constant()) || ops.contains(op))
    return true;
  if (isa_and_nonnull<StridedViewOpInterface>(op))
    return collectUnpackings(op->getOperand(0), ops, depth) && ops.insert(op);
  return depth < kMaxDepth && hasFormOfUnpacking(op) &&
         llvm::all_of(
             cast<linalg::GenericOp>(op).getInputs(),
             [&](Value input) {
               return collectUnpackings(input, ops, depth + 1);
             }) &&
         ops.insert(op);
}

static void copyUnpackings(OpOperand &factor) {
  SetVector<Operation *> ops;
  if (!collectUnpackings(factor.get(), ops) ||
      llvm::none_of(ops, llvm::IsaPred<linalg::GenericOp>))
    return;
  OpBuilder builder(factor.getOwner());
  IRMapping copies;
  for (Operation *op : ops) {
    // Each copy gets a destination of its own, and so a buffer of its own.
    Value empty;
    if (isa<linalg::GenericOp>(op))
      empty = tensor::EmptyOp::create(builder, op->getLoc(),
                                      op->getResult(0).getType(), ValueRange());
    if (auto copy = dyn_cast<linalg::GenericOp>(builder.clone(*op, copies)))
      copy.setDpsInitOperand(0, empty);
  }
  factor.set(copies.lookup(factor.get()));
  for (Operation *op : llvm::reverse(ops))
    if (op->use_empty())
      op->erase();
}

void codegen::copyUnpackingsToProducts(Operation *root) {
  SmallVector<linalg::LinalgOp> products;
  root->walk([&](linalg::LinalgOp op) {
    if (op.hasPureTensorSemantics() && op.getNumReductionLoops() > 0 &&
        op.getNumDpsInputs() > 1 &&
        isa<FloatType>(getElementTypeOrSelf(op.getDpsInits()[0])))
      products.push_back(op);
  });
  for (linalg::LinalgOp product : products)
    for (OpOperand *factor : product.getDpsInputOperands())
      copyUnpackings(*factor);
}

//===----------------------------------------------------------------------===//
// On buffers
//===----------------------------------------------------------------------===//

/// Replaces the read of a map's result in a factor of `product` by the map's
/// own reads. The axes of both are split until they match. Returns false, and
/// changes nothing, unless that one read visits each element of the result.
static bool substitute(Problem &product, Problem map) {
  Operand stored = map.writes.front();
  auto isStored = [&](const Operand &operand) {
    return operand.buffer == stored.buffer;
  };
  Factor *factor = llvm::find_if(product.sum->factors, [&](const Factor &own) {
    return llvm::any_of(own.reads, isStored);
  });
  if (factor == product.sum->factors.end() ||
      llvm::count(product.getBuffers(), stored.buffer) != 1)
    return false;
  Operand read = *llvm::find_if(factor->reads, isStored);
  std::optional<Axes> written = stored.getDenseOrder(map.extents),
                      visited = read.getDenseOrder(product.extents);
  if (!written || !visited || read.offset != stored.offset ||
      written->size() != map.getAxes().size())
    return false;
  Shape source = map.getExtents(*written),
        target = product.getExtents(*visited);
  ExtentPool &pool = product.getPool();
  std::optional<Refinement> common = Refinement::find(source, target);
  if (!common || pool.product(source) != pool.product(target))
    return false;

  Axes from = map.refine(*written, common->sourceGroups, common->factors),
       to = product.refine(*visited, common->targetGroups, common->factors);
  llvm::erase_if(factor->reads, isStored);
  for (Operand operand : map.reads) {
    Shape strides(product.extents.size(), pool.constant(0));
    for (auto [axis, mapAxis] : llvm::zip(to, from))
      strides[axis] = operand.strides[mapAxis];
    operand.strides = strides;
    factor->reads.push_back(operand);
  }
  read.scalar.replaceAllUsesWith(stored.scalar);
  if (factor->value == read.scalar)
    factor->value = stored.scalar;
  product.mergeAxes();
  return true;
}

/// Whether one of some nests may write to a buffer that a map reads.
static bool overwritesInputs(ArrayRef<MatchedNest> nests, const Problem &map) {
  for (const MatchedNest &nest : nests)
    for (const Operand &write : nest.problem.writes)
      for (const Operand &read : map.reads)
        if (!areDistinct(write.buffer, read.buffer))
          return true;
  return false;
}

void codegen::fuseUnpackings(SmallVectorImpl<MatchedNest> &nests) {
  // These are the results of the unpackings so far.
  DenseSet<Value> unpacked;
  auto isUnpacking = [&](const MatchedNest &nest) {
    return hasFormOfUnpacking(nest.ops.back()) &&
           llvm::all_of(nest.problem.reads, [&](const Operand &read) {
             return read.isConstant || !read.buffer ||
                    unpacked.contains(read.buffer);
           });
  };
  SmallVector<MatchedNest, 0> fused;
  for (MatchedNest &nest : nests) {
    const std::optional<Sum> &sum = nest.problem.sum;
    // A product of bytes is fast only if it loads them from memory.
    bool multipliesFloats =
        sum && sum->factors.size() == 2 && isa<FloatType>(sum->getType());
    for (size_t index = multipliesFloats ? fused.size() : 0; index-- > 0;) {
      const MatchedNest &map = fused[index];
      Value result = map.problem.writes.front().buffer;
      if (unpacked.contains(result) && isUnpacking(map) &&
          isPrivateTo(result, {map, nest}) &&
          !overwritesInputs(ArrayRef(fused).drop_front(index), map.problem) &&
          !overwritesInputs(nest, map.problem) &&
          substitute(nest.problem, map.problem)) {
        nest.ops.insert(nest.ops.begin(), map.ops.front());
        fused.erase(fused.begin() + index);
      }
    }
    if (isUnpacking(nest))
      unpacked.insert(nest.problem.writes.front().buffer);
    fused.push_back(std::move(nest));
  }
  nests = std::move(fused);
}
