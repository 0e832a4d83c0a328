//===- ValueBounds.cpp - Shape rules for upstream's analysis of bounds ----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ValueBounds.h"
#include "Dialect/Ein/EinOps.h"

#include "mlir/Interfaces/ValueBoundsOpInterface.h"

using namespace mlir;
using namespace mlir::ein;

/// Translates an extent, or returns null unless it is affine in the dimensions
/// and the `index` values that the op takes.
static AffineExpr toAffine(Extent extent, ShapeContext &context, Value result,
                           ValueBoundsConstraintSet &bounds) {
  auto translateAtom = [&](AtomId id) -> AffineExpr {
    if (const SymbolOrigin *origin = context.getOrigin(id)) {
      if (origin->value == result)
        return {};
      if (origin->kind == SymbolOrigin::Dim)
        return bounds.getExpr(origin->value, origin->index);
      return origin->value.getType().isIndex() ? bounds.getExpr(origin->value)
                                               : AffineExpr();
    }
    // A quotient rounds toward zero, and so down if its dividend is a size.
    const Atom &atom = context.getPool().getAtom(id);
    if (atom.kind != AtomKind::Div ||
        context.getPool().getRange(atom.operands[0]).lower < 0)
      return {};
    int64_t divisor = atom.operands[1].getConstant().value_or(0);
    AffineExpr dividend = toAffine(atom.operands[0], context, result, bounds);
    return dividend && divisor > 0 ? dividend.floorDiv(divisor) : AffineExpr();
  };

  AffineExpr sum = bounds.getExpr(0);
  for (const Summand &term : extent.getPolynomial().getTerms()) {
    AffineExpr factor = term.factors.empty() ? bounds.getExpr(1)
                        : term.factors.size() == 1
                            ? translateAtom(term.factors.front())
                            : AffineExpr();
    if (!factor)
      return {};
    sum = sum + factor * term.coefficient;
  }
  return sum;
}

namespace {
template <typename Op>
struct BoundsModel
    : ValueBoundsOpInterface::ExternalModel<BoundsModel<Op>, Op> {
  void populateBoundsForShapedValueDim(Operation *op, Value result, int64_t dim,
                                       ValueBoundsConstraintSet &bounds) const {
    ShapeContext context;
    if (failed(context.evaluate(op)) ||
        !isa<RankedTensorType>(result.getType()))
      return;
    if (AffineExpr extent = toAffine(context.getDefiningShape(result)[dim],
                                     context, result, bounds))
      bounds.bound(result)[dim] == extent;
  }
};
} // namespace

template <typename... Ops>
static void attachBoundsModels(MLIRContext &context) {
  (Ops::template attachInterface<BoundsModel<Ops>>(context), ...);
}

void ein::registerValueBounds(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, EinDialect *) {
    attachBoundsModels<
#define GET_OP_LIST
#include "Dialect/Ein/EinOps.cpp.inc"
        >(*context);
  });
}
