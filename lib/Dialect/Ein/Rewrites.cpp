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

ReshapeOp ein::buildReshape(OpBuilder &builder, Location loc,
                            ShapeContext &context, Value input,
                            ArrayRef<Extent> shape) {
  auto [constants, values] =
      decomposeMixedValues(ExtentBuilder(context, builder, loc)
                               .getMixed(detail::inferLoneExtent(shape)));
  Type type =
      RankedTensorType::get(getStaticShape(shape),
                            cast<TensorType>(input.getType()).getElementType());
  return ReshapeOp::create(builder, loc, type, input, values, Value(),
                           builder.getDenseI64ArrayAttr(constants));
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

LogicalResult ein::normalizeEntries(RewriterBase &rewriter,
                                    ShapeContext &context, Operation *any) {
  auto op = dyn_cast<IntegerListOpInterface>(any);
  std::optional<Shape> wanted =
      op ? op.getNormalEntries(context) : std::nullopt;
  if (!wanted || !isIndependentOf(context, *wanted, op))
    return rewriter.notifyMatchFailure(
        any, "there are no entries to compute ahead of the op");
  // A tensor that nothing is known about stays, as a list would be no simpler.
  if (Value tensor = op.getListTensor();
      tensor && !wanted->empty() && llvm::all_of(*wanted, [&](Extent entry) {
        std::optional<AtomId> atom = entry.getPolynomial().getAtom();
        const SymbolOrigin *origin = atom ? context.getOrigin(*atom) : nullptr;
        return origin && origin->value == tensor;
      }))
    return rewriter.notifyMatchFailure(
        any, "nothing is known of the tensor of entries");

  std::optional<SmallVector<OpFoldResult>> list = op.getList();
  bool changed = !list;
  SmallVector<OpFoldResult> &entries = list ? *list : list.emplace();
  entries.resize(wanted->size());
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
    return rewriter.notifyMatchFailure(any, "the entries are in normal form");
  rewriter.modifyOpInPlace(op, [&] { op.setList(entries); });
  return success();
}
