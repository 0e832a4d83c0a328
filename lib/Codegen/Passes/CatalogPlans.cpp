//===- CatalogPlans.cpp - The plans of the prebuilt kernels ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/CatalogPlans.h"
#include "Families/Family.h"
#include "Plan/MapPlan.h"
#include "Plan/Tile.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

einrt::PlanAttr prebuilt::planForm(MLIRContext *context, const Form &form,
                                   Element element, Registers registers) {
  Tile tile;
  tile.loops = llvm::map_to_vector(llvm::seq<int64_t>(kNumLoops), getAxis);
  tile.masksEdges = registers.hasCheapMasks;
  int64_t lanes = getLanes(element, registers);
  if (form.lanes >= 0)
    tile.lanes = Lanes::along(getAxis(form.lanes), lanes);
  // The last loop with several vectors has the columns, and any other the rows.
  bool isMatrix = form.kind == Form::Kind::Matrix;
  for (Axis axis : llvm::reverse(tile.loops)) {
    int64_t count = form.loops[getLoop(axis)].tile;
    if (count == 1 && !(isMatrix && axis == tile.lanes.axis))
      continue;
    if (tile.columnAxis != kNoAxis) {
      tile.rowAxis = axis;
      tile.rows = count;
    } else {
      tile.columnAxis = axis;
      tile.columns =
          form.loops[form.lanes].isSummed() ? std::min(count, lanes) : count;
    }
  }
  if (isMatrix) {
    // These are the choices of the planner for a large product.
    tile.anchorsReads = true;
    tile.prefetches.resultShares = 1;
    tile.prefetches.aheadFactors = {Rhs};
    tile.prefetches.stepsAhead = Rates().prefetchSteps;
  }
  bool isProduct = form.hasTwoFactors();
  return einrt::PlanAttr::get(
      context,
      (isProduct ? getProductFamily() : getReductionFamily()).getName(),
      Fields::write(context, [&](Fields &plan) {
        plan.mapGroup("tile", [&](Fields &fields) {
          tile.mapFields(fields, isProduct ? 2 : 1);
        });
      }));
}

static einrt::PlanAttr getElementwisePlan(MLIRContext *context, MapPlan map) {
  return einrt::PlanAttr::get(
      context, getElementwiseFamily().getName(),
      Fields::write(context, [&](Fields &fields) { map.mapFields(fields); }));
}

/// The innermost loop of a prebuilt kernel, along which copies and conversions
/// write.
static Axis getLastAxis() { return getAxis(prebuilt::kNumLoops - 1); }

einrt::PlanAttr prebuilt::planCopy(MLIRContext *context, Copy copy,
                                   Element element, Registers registers) {
  Axis last = getLastAxis();
  MapPlan map;
  map.loops = {last - 2, last - 1, last};
  if (copy == Copy::Squares || copy == Copy::SmallSquares) {
    int64_t side = getSquareSide(copy, element, registers);
    map.lanes = Lanes::along(last, side);
    map.crossAxis = last - 1;
    map.unroll = side;
  } else if (copy == Copy::Rows) {
    map.lanes = Lanes::along(last, getLanes(element, registers));
  }
  return getElementwisePlan(context, map);
}

einrt::PlanAttr prebuilt::planConversion(MLIRContext *context, Element from,
                                         Element to, Registers registers) {
  MapPlan map;
  map.lanes =
      Lanes::along(getLastAxis(),
                   std::min({getLanes(from, registers), getLanes(to, registers),
                             getLanes(Element::F32, registers)}));
  return getElementwisePlan(context, map);
}
