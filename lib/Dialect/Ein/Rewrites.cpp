//===- Rewrites.cpp - Rewrites that shapes justify ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/Rewrites.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "OpSupport.h"

#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/ShapedOpInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::ein;

void ein::replaceWithCast(RewriterBase &rewriter, Operation *op, Value value) {
  rewriter.replaceOp(op, castTensor(rewriter, op->getLoc(), value,
                                    op->getResult(0).getType()));
}

bool ein::isIndependentOf(ShapeContext &context, ArrayRef<Extent> extents,
                          Operation *op) {
  return llvm::all_of(context.getPool().getSymbols(extents), [&](AtomId id) {
    const SymbolOrigin *origin = context.getOrigin(id);
    return origin && origin->value.getDefiningOp() != op;
  });
}

/// Writes -1 for a lone dynamic extent, unless a zero makes that ambiguous.
static Shape inferLoneExtent(ArrayRef<Extent> shape) {
  auto isDynamic = [](Extent extent) { return !extent.getConstant(); };
  Shape entries(shape);
  if (llvm::count_if(shape, isDynamic) == 1 &&
      llvm::none_of(shape, [](Extent extent) { return extent.is(0); }))
    *llvm::find_if(entries, isDynamic) = shape.front().getPool().constant(-1);
  return entries;
}

ReshapeOp ein::buildReshape(OpBuilder &builder, Location loc,
                            ShapeContext &context, Value input,
                            ArrayRef<Extent> shape) {
  auto [constants, values] = decomposeMixedValues(
      ExtentBuilder(context, builder, loc).getMixed(inferLoneExtent(shape)));
  Type type =
      RankedTensorType::get(getStaticShape(shape),
                            cast<TensorType>(input.getType()).getElementType());
  return ReshapeOp::create(builder, loc, type, input, values, Value(),
                           builder.getDenseI64ArrayAttr(constants));
}

/// The entries that a reshape or broadcast should have.
static std::optional<Shape> getTarget(ShapeContext &context, Operation *op,
                                      std::optional<Shape> entries) {
  std::optional<Shape> shape = context.getShape(op->getResult(0));
  if (!entries || !shape)
    return entries;
  Shape known = isa<ReshapeOp>(op) ? inferLoneExtent(*shape) : *shape;
  for (auto [entry, extent] : llvm::zip(*entries, known))
    entry = extent.getConstant() ? extent : entry;
  return entries;
}

/// Counts constant axes from the front, in ascending order.
static std::optional<Shape> sortAxes(ShapeContext &context, Value wider,
                                     std::optional<Shape> axes) {
  std::optional<Shape> shape = context.getShape(wider);
  if (!axes || !shape ||
      llvm::is_contained(getStaticShape(*axes), ShapedType::kDynamic))
    return axes;
  axes = ein::detail::normalizeAxes(context, *axes, llvm::size(*shape));
  if (axes)
    llvm::sort(*axes, [](Extent lhs, Extent rhs) {
      return lhs.getConstant() < rhs.getConstant();
    });
  return axes;
}

static std::optional<Shape> getNormalEntries(ShapeContext &context,
                                             SqueezeOp op) {
  if (op.getStaticEntries() || op.getEntryTensor())
    return sortAxes(context, op.getInput(),
                    ein::detail::getEntries(context, op));
  std::optional<Shape> shape = context.getShape(op.getInput());
  if (!shape ||
      llvm::is_contained(getStaticShape(*shape), ShapedType::kDynamic))
    return std::nullopt;
  Shape axes;
  for (int64_t axis = 0; axis < llvm::size(*shape); ++axis)
    if ((*shape)[axis].is(1))
      axes.push_back(context.constant(axis));
  return axes;
}

static std::optional<Shape> getNormalEntries(ShapeContext &context,
                                             UnsqueezeOp op) {
  return sortAxes(context, op, ein::detail::getEntries(context, op));
}

template <typename Op>
static std::optional<Shape> getNormalEntries(ShapeContext &context, Op op) {
  return getTarget(context, op, ein::detail::getEntries(context, op));
}

/// Whether `value` recomputes an extent that is directly available, as another
/// `index` value or as a dimension of an argument or of a call's result.
static bool isRoundabout(ShapeContext &context, Value value, Extent extent) {
  std::optional<AtomId> atom = extent.getPolynomial().getAtom();
  const SymbolOrigin *origin = atom ? context.getOrigin(*atom) : nullptr;
  if (!origin)
    return false;
  // Other patterns would turn the `dim` of most results into arithmetic again.
  if (origin->kind == SymbolOrigin::Dim) {
    Operation *producer = origin->value.getDefiningOp();
    return !value.getDefiningOp<ShapedDimOpInterface>() &&
           (!producer || isa<CallOpInterface>(producer));
  }
  return origin->value.getType().isIndex() && origin->value != value;
}

template <typename Op>
static LogicalResult normalizeList(RewriterBase &rewriter,
                                   ShapeContext &context, Op op) {
  std::optional<Shape> wanted = getNormalEntries(context, op);
  if (!wanted || !isIndependentOf(context, *wanted, op))
    return failure();
  // A tensor that nothing is known about stays, as a list would be no simpler.
  if (Value tensor = op.getEntryTensor();
      tensor && !wanted->empty() && llvm::all_of(*wanted, [&](Extent entry) {
        std::optional<AtomId> atom = entry.getPolynomial().getAtom();
        const SymbolOrigin *origin = atom ? context.getOrigin(*atom) : nullptr;
        return origin && origin->value == tensor;
      }))
    return failure();

  SmallVector<OpFoldResult> entries = op.getMixedEntries();
  entries.resize(wanted->size());
  bool changed = !op.getStaticEntries();
  rewriter.setInsertionPoint(op);
  ExtentBuilder extents(context, rewriter, op.getLoc());
  for (auto [entry, extent] : llvm::zip(entries, *wanted)) {
    auto value = dyn_cast_if_present<Value>(entry);
    if (value ? extent.getConstant() || isRoundabout(context, value, extent)
              : !entry || getConstantIntValue(entry) != extent.getConstant()) {
      entry = extents.getMixed(extent);
      changed = true;
    }
  }
  if (!changed)
    return failure();
  rewriter.modifyOpInPlace(op, [&] {
    auto [constants, values] = decomposeMixedValues(entries);
    op.getEntryTensorMutable().clear();
    op.getDynamicEntriesMutable().assign(values);
    op.setStaticEntries(constants);
  });
  return success();
}

LogicalResult ein::normalizeEntries(RewriterBase &rewriter,
                                    ShapeContext &context, Operation *op) {
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<ReshapeOp, BroadcastOp, SqueezeOp, UnsqueezeOp>(
          [&](auto list) { return normalizeList(rewriter, context, list); })
      .Default(failure());
}
