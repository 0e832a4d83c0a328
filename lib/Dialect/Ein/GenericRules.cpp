//===- GenericRules.cpp - Shape rules of whole families of ops ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/EinOps.h"
#include "Support/Limits.h"
#include "UpstreamRules.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;

static void applyChoiceRule(Operation *op, ShapeContext &context) {
  std::optional<Shape> shape = context.getShape(op->getOperand(1));
  std::optional<Shape> other = context.getShape(op->getOperand(2));
  if (!shape || !other || shape->size() != other->size())
    return;
  Extent condition = context.getScalar(op->getOperand(0));
  for (auto [extent, otherExtent] : llvm::zip(*shape, *other))
    extent = select(condition, extent, otherExtent);
  context.setShape(op->getResult(0), *shape);
}

static void applyElementwiseRule(Operation *op, ShapeContext &context) {
  std::optional<Shape> common;
  for (Value operand : op->getOperands()) {
    std::optional<Shape> shape = context.getShape(operand);
    if (!shape || !isa<TensorType>(operand.getType()))
      continue;
    if (!common)
      common = shape;
    Extent same = context.constant(shape->size() == common->size());
    for (auto [lhs, rhs] : llvm::zip(*common, *shape))
      same = same & eq(lhs, rhs);
    if (!context.require(same, "the operands of an elementwise op have shapes ",
                         *common, " and ", *shape))
      return;
  }
  if (common)
    for (Value result : op->getResults())
      context.setShape(result, *common);
  computeIntegers(op, context);
}

namespace {
struct IndexRange {
  Extent least, greatest;
};
} // namespace

/// Returns the least and the greatest value of an index as its loops run, or
/// nothing if the index is not linear in them.
static std::optional<IndexRange>
getIndexRange(AffineExpr expr, ArrayRef<Extent> loops, ShapeContext &context) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr)) {
    Extent value = context.constant(constant.getValue());
    return IndexRange{value, value};
  }
  if (auto loop = dyn_cast<AffineDimExpr>(expr);
      loop && loops[loop.getPosition()])
    return IndexRange{context.constant(0), loops[loop.getPosition()] - 1};
  bool isSum = expr.getKind() == AffineExprKind::Add;
  if (!isSum && expr.getKind() != AffineExprKind::Mul)
    return std::nullopt;
  auto binary = cast<AffineBinaryOpExpr>(expr);
  std::optional<IndexRange> lhs =
      getIndexRange(binary.getLHS(), loops, context);
  std::optional<IndexRange> rhs =
      getIndexRange(binary.getRHS(), loops, context);
  if (!lhs || !rhs)
    return std::nullopt;
  if (isSum)
    return IndexRange{lhs->least + rhs->least, lhs->greatest + rhs->greatest};
  // In an affine product, the right operand is the constant.
  Extent factor = rhs->least;
  if (factor.getConstant() < 0)
    std::swap(lhs->least, lhs->greatest);
  return IndexRange{lhs->least * factor, lhs->greatest * factor};
}

static void applyStructuredRule(linalg::LinalgOp op, ShapeContext &context) {
  Shape loops(op.getNumLoops());
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  auto forEachAxis = [&](auto visit) {
    for (auto [index, operand, map] : llvm::enumerate(op->getOperands(), maps))
      if (map.getNumResults() > 0)
        for (auto [expr, extent] :
             llvm::zip(map.getResults(), context.getRankedShape(operand)))
          visit(static_cast<int64_t>(index), expr, extent);
  };
  forEachAxis([&](int64_t operand, AffineExpr expr, Extent extent) {
    auto loop = dyn_cast<AffineDimExpr>(expr);
    if (!loop)
      return;
    Extent &known = loops[loop.getPosition()];
    known = known ? known : extent;
    context.require(eq(known, extent), "loop ", loop.getPosition(),
                    " has extent ", known, ", but ", extent, " in operand ",
                    operand);
  });
  forEachAxis([&](int64_t operand, AffineExpr expr, Extent extent) {
    if (isa<AffineDimExpr>(expr))
      return;
    std::optional<IndexRange> range = getIndexRange(
        simplifyAffineExpr(expr, loops.size(), 0), loops, context);
    if (!range)
      return;
    Extent isEmpty = context.constant(0);
    for (Extent loop : loops)
      isEmpty = loop ? isEmpty | eq(loop, 0) : isEmpty;
    context.require(ge(range->least, 0) | isEmpty, "index ", range->least,
                    " of operand ", operand, " is negative");
    context.require(lt(range->greatest, extent) | isEmpty, "index ",
                    range->greatest, " is past extent ", extent, " of operand ",
                    operand);
  });
  for (auto [result, init] : llvm::zip(op->getResults(), op.getDpsInits()))
    context.setShape(result, context.getRankedShape(init));
}

static void applyConstantRule(Operation *op, ShapeContext &context) {
  auto toExtent = [&](const APInt &value) {
    if (value.getBitWidth() == 1 || value.getBitWidth() > 64)
      return context.constant(value.getBoolValue());
    return context.constant(value.getSExtValue());
  };
  Attribute value;
  matchPattern(op, m_Constant(&value));
  Shape contents;
  if (auto scalar = dyn_cast_or_null<IntegerAttr>(value))
    contents.push_back(toExtent(scalar.getValue()));
  else if (auto dense = dyn_cast_or_null<DenseIntElementsAttr>(value);
           dense && dense.getType().hasStaticShape() &&
           dense.size() <= kMaxRank)
    llvm::append_range(contents, llvm::map_range(dense, toExtent));
  context.setElements(op->getResult(0), contents);
}

void ein::applyGenericShapeRule(Operation *op, ShapeContext &context) {
  if (op->hasTrait<OpTrait::ConstantLike>())
    applyConstantRule(op, context);
  else if (isChoiceOfTensors(op))
    applyChoiceRule(op, context);
  else if (OpTrait::hasElementwiseMappableTraits(op))
    applyElementwiseRule(op, context);
  else if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    applyStructuredRule(structured, context);
}
