//===- FoldShapes.cpp - Canonical types and entries -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/ExtentBuilder.h"
#include "Dialect/Ein/Rewrites.h"
#include "OpSupport.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ein;

/// Bypasses each `tensor.cast` of an operand that only loses static
/// information.
template <typename Op>
static LogicalResult absorbCasts(Op op, PatternRewriter &rewriter) {
  bool changed = false;
  for (OpOperand &operand : op->getOpOperands()) {
    Value value = operand.get();
    auto cast = value.getDefiningOp<tensor::CastOp>();
    if (cast && (tensor::canFoldIntoConsumerOp(cast) ||
                 isa<UnrankedTensorType>(cast.getType()))) {
      rewriter.modifyOpInPlace(op, [&] { operand.set(cast.getSource()); });
      changed = true;
    }
  }
  return success(changed);
}

template <typename Op>
static LogicalResult useKnownShapes(Op op, PatternRewriter &rewriter) {
  ShapeContext context;
  if (failed(context.evaluateWithProducers(op)))
    return rewriter.notifyMatchFailure(op, "the op is invalid");
  if (succeeded(normalizeEntries(rewriter, context, op)))
    return success();
  Type sharpest = context.getSharpestType(op);
  if (sharpest == op.getType())
    return rewriter.notifyMatchFailure(op, "the type is as sharp as is known");
  Operation *sharpened = rewriter.clone(*op);
  sharpened->getResult(0).setType(sharpest);
  replaceWithCast(rewriter, op, sharpened->getResult(0));
  return success();
}

/// Replaces a `tensor.dim` of a result by the constant or the earlier value
/// that the extent comes from, so that the producer may become dead.
static LogicalResult resolveDim(tensor::DimOp dim, PatternRewriter &rewriter) {
  Operation *producer = dim.getSource().getDefiningOp();
  if (!producer || (!isa_and_nonnull<EinDialect>(producer->getDialect()) &&
                    !isElementwiseOnTensors(producer)))
    return rewriter.notifyMatchFailure(
        dim, "the producer has no shape rule of ours");
  ShapeContext context;
  if (failed(context.evaluateWithProducers(dim)))
    return rewriter.notifyMatchFailure(dim, "the op is invalid");
  Extent extent = context.getScalar(dim.getResult());
  std::optional<AtomId> atom = extent.getPolynomial().getAtom();
  if ((!extent.getConstant() && !(atom && context.getOrigin(*atom))) ||
      !isIndependentOf(context, extent, producer) ||
      !isIndependentOf(context, extent, dim))
    return rewriter.notifyMatchFailure(dim,
                                       "no earlier value holds the extent");
  rewriter.replaceOp(
      dim, ExtentBuilder(context, rewriter, dim.getLoc()).getIndex(extent));
  return success();
}

template <typename... Ops>
static void addForEach(RewritePatternSet &patterns) {
  (patterns.add(absorbCasts<Ops>), ...);
  (ein::detail::addShapePattern(patterns, useKnownShapes<Ops>), ...);
}

void ein::detail::populateShapeFolds(RewritePatternSet &patterns) {
  addForEach<
#define GET_OP_LIST
#include "Dialect/Ein/EinOps.cpp.inc"
      >(patterns);
  addShapePattern(patterns, resolveDim);
}
