//===- Sources.cpp - What scalars are computed from -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Problem/Sources.h"
#include "Dialect/Ein/EinOps.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;

static bool isWithin(Value value, Operation *scope) {
  return scope->isAncestor(value.getParentBlock()->getParentOp());
}

SetVector<Value> codegen::findSources(ValueRange values, Operation *scope) {
  SetVector<Value> sources;
  auto add = [&](ValueRange needed) {
    for (Value value : needed)
      if (isWithin(value, scope))
        sources.insert(value);
  };
  add(values);
  for (size_t next = 0; next < sources.size(); ++next)
    if (Operation *op = sources[next].getDefiningOp())
      add(op->getOperands());
  return sources;
}

Value codegen::recompute(OpBuilder &builder, Value value, Operation *scope,
                         IRMapping &clones) {
  if (isWithin(value, scope) && !clones.contains(value)) {
    Operation *op = value.getDefiningOp();
    for (Value operand : op->getOperands())
      recompute(builder, operand, scope, clones);
    builder.clone(*op, clones);
  }
  return clones.lookupOrDefault(value);
}

TypedAttr codegen::findFiller(Value tensor) {
  while (auto view = tensor.getDefiningOp<StridedViewOpInterface>())
    tensor = view->getOperand(0);
  Attribute filler;
  if (SplatElementsAttr splat; matchPattern(tensor, m_Constant(&splat))) {
    filler = splat.getSplatValue<Attribute>();
  } else if (auto fill = tensor.getDefiningOp<linalg::FillOp>()) {
    matchPattern(fill.getInputs().front(), m_Constant(&filler));
  } else if (auto generic = tensor.getDefiningOp<linalg::GenericOp>();
             generic && generic->getNumResults() == 1 &&
             generic.getIndexingMapsArray().back().isPermutation()) {
    matchPattern(generic.getBody()->back().getOperand(0), m_Constant(&filler));
  }
  auto typed = dyn_cast_or_null<TypedAttr>(filler);
  return isa_and_nonnull<FloatAttr, IntegerAttr>(filler) &&
                 typed.getType() == getElementTypeOrSelf(tensor)
             ? typed
             : TypedAttr();
}
