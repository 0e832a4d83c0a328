//===- SumLayouts.cpp - Lanes and packed layouts for a sum ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Search/SumSearch.h"
#include "Search/TileSearch.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// An epilogue that runs in the micro-kernel is repeated for each vector of a
/// tile, so it must be short. It also needs the whole sum to be one block.
static bool canFinishInTiles(const Problem &problem, const Machine &machine) {
  constexpr size_t kMaxOps = 4, kMaxOperands = 3;
  return problem.storesPlainSum() ||
         (problem.reads.size() + problem.writes.size() <= kMaxOperands &&
          getArithmeticCycles(problem, machine) <=
              kMaxOps * machine.rates.simpleOpCycles &&
          llvm::all_of(problem.getSummedAxes(), [&](Axis axis) {
            return problem.extents[axis].getConstant();
          }));
}

/// Orders axes as the largest of the guides that have them does.
static Axes followOrder(const Problem &problem, Axes axes,
                        ArrayRef<Operand> guides) {
  Problem guided;
  guided.extents = problem.extents;
  guided.reads.assign(guides.begin(), guides.end());
  return guided.orderLoops(std::move(axes));
}

/// Fills in the layouts of the plan's packings and buffer, in such an order
/// that as many axes as possible merge in the micro-kernel. Each has four
/// groups: the batch, two of rows, columns and summed axes, and batch axes in
/// lanes.
static void layOutScratch(const Problem &problem, SumPlan &plan) {
  ArrayRef<Factor> factors = problem.sum->factors;
  SmallVector<Operand> inPlace;
  for (auto [packing, factor] : llvm::zip(plan.packings, factors))
    if (!packing)
      llvm::append_range(inPlace, factor.reads);
  if (!plan.sumBuffer)
    llvm::append_range(inPlace, problem.writes);

  Axis along = plan.tile.lanes.axis;
  Axes inLanes = plan.tile.lanes.folded;
  inLanes.insert(inLanes.begin(), along);
  auto isInLanes = [&](Axis axis) { return llvm::is_contained(inLanes, axis); };
  // The axes of each role (batch, columns, rows or summed) are ordered as in
  // the operands that are not packed. The axes in the lanes go innermost.
  auto sortRole = [&](const Axes &axes) {
    Axes order = followOrder(problem, axes, inPlace);
    return llvm::is_contained(axes, along) ? arrange(order, inLanes) : order;
  };
  Axes batch = sortRole(plan.batchAxes), columns = sortRole(plan.columnAxes),
       rows = sortRole(plan.rowAxes), summed = sortRole(plan.summedAxes),
       batchLanes;
  if (llvm::is_contained(batch, along)) {
    batchLanes = inLanes;
    for (Axes *axes : {&batch, &columns, &rows})
      llvm::erase_if(*axes, isInLanes);
  }

  for (auto [index, factor] : llvm::enumerate(factors)) {
    if (!plan.packings[index])
      continue;
    bool hasColumns = static_cast<int64_t>(index) == plan.columnFactor;
    const Axes &own = hasColumns ? columns : rows;
    // Elements that are broadcast may lie in any order, so such a factor keeps
    // its innermost axis and is packed without a transpose.
    bool endsInOwn =
        hasColumns ? llvm::is_contained(own, along)
                   : !factor.dependsOn(along) && !own.empty() &&
                         llvm::any_of(factor.reads, [&](const Operand &read) {
                           return hasUnitStride(read, own.back());
                         });
    ScratchLayout &layout = plan.packings[index]->layout;
    layout.groups = {batch, endsInOwn ? summed : own, endsInOwn ? own : summed,
                     batchLanes};
    for (Axes &group : layout.groups)
      llvm::erase_if(group, [&factor = factor](Axis axis) {
        return !factor.dependsOn(axis);
      });
  }
  if (plan.sumBuffer)
    plan.sumBuffer->layout.groups = {batch, rows, columns, batchLanes};
}

/// Lists the choices of lanes: along each axis that some operand has innermost,
/// and along the longest axis of the columns and of the batch.
static SmallVector<Lanes> listLanes(const Problem &problem,
                                    const SumPlan &roles,
                                    const Machine &machine) {
  llvm::SmallSetVector<Axis, 8> axes;
  for (const Operand *operand : problem.getOperands())
    if (Axes order = operand->getOrder(); operand->buffer && !order.empty())
      axes.insert(order.back());
  AxisSizes extents = problem.getEstimates();
  for (const Axes *role : {&roles.columnAxes, &roles.batchAxes})
    if (!role->empty())
      axes.insert(*llvm::max_element(*role, [&](Axis lhs, Axis rhs) {
        return extents[lhs] < extents[rhs];
      }));

  SmallVector<Lanes> choices;
  const Factor &factor = problem.sum->factors[roles.columnFactor];
  const Operand &write = problem.writes.front();
  int64_t maxLanes = problem.getMaxLanes(machine.registers.bytes);
  bool maySumLanes = !problem.sum->subtotal;
  for (Axis axis : axes)
    if (factor.dependsOn(axis) && (maySumLanes || !problem.isSummed[axis]))
      llvm::append_range(
          choices,
          getLaneChoices(problem,
                         problem.isSummed[axis] ? factor.reads.front() : write,
                         axis, maxLanes));
  if (choices.empty() && maySumLanes && !roles.summedAxes.empty())
    choices = getLaneChoices(problem, write, roles.summedAxes.back(), maxLanes);
  if (choices.empty())
    choices.emplace_back();
  return choices;
}

/// Whether packing can make each vector contiguous, which is its purpose.
static bool canPackLanes(const SumPlan &plan) {
  const Lanes &lanes = plan.tile.lanes;
  for (const Axes *role : {&plan.columnAxes, &plan.summedAxes})
    if (llvm::is_contained(*role, lanes.axis))
      return llvm::all_of(lanes.folded, [&](Axis axis) {
        return llvm::is_contained(*role, axis);
      });
  return llvm::is_contained(plan.batchAxes, lanes.axis);
}

/// Whether packing a factor could only add a copy, whatever the estimates say.
static bool staysInPlace(const Problem &problem, const SumPlan &plan,
                         int64_t index, const Machine &machine) {
  const Factor &factor = problem.sum->factors[index];
  // A sum of two levels widens its weights in registers. Packing them would
  // gain little on many rows, and a run with fewer would not repay it.
  if (problem.sum->subtotal &&
      llvm::any_of(factor.reads,
                   [](const Operand &read) { return read.isConstant; }))
    return true;
  // Without rows, each element is used once. Long runs of them need no help.
  auto isLongRun = [&](Axis axis) {
    return problem.extents[axis].estimate() >=
               kLongRowVectors * problem.getMaxLanes(machine.registers.bytes) &&
           llvm::all_of(factor.reads, [&](const Operand &read) {
             return hasUnitStride(read, axis);
           });
  };
  return index == plan.columnFactor && plan.rowAxes.empty() &&
         llvm::any_of(plan.columnAxes, isLongRun);
}

SmallVector<SumPlan, 0> codegen::listLayouts(const Problem &problem,
                                             const Machine &machine) {
  int64_t numFactors = llvm::size(problem.sum->factors);
  bool mustBuffer = !canFinishInTiles(problem, machine);
  SmallVector<SumPlan, 0> plans;
  SumPlan roles;
  roles.order = problem.orderLoops(problem.getAxes());
  for (; roles.columnFactor < numFactors; ++roles.columnFactor) {
    roles.assignRoles(problem);
    for (const Lanes &lanes : listLanes(problem, roles, machine)) {
      roles.tile.lanes = lanes;
      // Bit `i` of `packed` stands for packing factor `i`.
      unsigned numSets = canPackLanes(roles) ? 1U << numFactors : 1;
      unsigned inPlace = 0;
      for (int64_t index : llvm::seq(numFactors))
        inPlace |=
            static_cast<unsigned>(staysInPlace(problem, roles, index, machine))
            << index;
      for (bool buffers : {false, true}) {
        for (unsigned packed = 0; packed < numSets; ++packed) {
          if ((mustBuffer && !buffers) || (packed & inPlace))
            continue;
          SumPlan &plan = plans.emplace_back(roles);
          for (auto [index, packing] : llvm::enumerate(plan.packings))
            if (packed >> index & 1)
              packing.emplace();
          if (buffers)
            plan.sumBuffer.emplace();
          layOutScratch(problem, plan);
        }
      }
    }
  }
  return plans;
}

/// Lays out the column factor so that each tile reads its share in one run,
/// which the hardware prefetches well.
static void cutColumnsIntoPanels(const Problem &problem, const SumCost &cost,
                                 SumPlan &plan) {
  // The factor by which padding the last panel may enlarge the packed block.
  constexpr double kMaxPadding = 1.25;
  Axis axis = plan.tile.lanes.axis;
  std::optional<Scratch> &packing = plan.packings[plan.columnFactor];
  if (!packing || !plan.tile.hasWideRows() || !plan.tile.lanes.folded.empty() ||
      !llvm::is_contained(plan.columnAxes, axis))
    return;
  // Panels keep other axes from merging into this one to fill the last tile.
  int64_t width = plan.tile.getStep(axis),
          extent = problem.getEstimates()[axis];
  if (cost.isMergedInto(axis) ? extent % width != 0
                              : static_cast<double>(roundUp(extent, width)) >
                                    kMaxPadding * static_cast<double>(extent))
    return;
  ScratchLayout &layout = packing->layout;
  Axes batch = layout.groups[0], summed = layout.groups[1],
       columns = layout.groups[2];
  llvm::erase(columns, axis);
  layout = {{batch, columns, summed, {axis}}, width};
}

/// With lanes along the batch, a tile reads single vectors that lie a whole
/// block apart, and would crowd into a few sets of the first-level cache.
static void cutBatchIntoPanels(const Problem &problem, const SumCost &cost,
                               SumPlan &plan) {
  Axis axis = plan.tile.lanes.axis;
  int64_t width = plan.tile.getStep(axis);
  auto packings =
      MutableArrayRef(plan.packings).take_front(problem.sum->factors.size());
  auto endsInLanes = [&](const std::optional<Scratch> &packing) {
    return packing && packing->layout.groups.back() == Axes{axis};
  };
  if (!llvm::all_of(packings, endsInLanes) || !plan.tile.lanes.folded.empty() ||
      !llvm::is_contained(plan.batchAxes, axis) || cost.isMergedInto(axis) ||
      plan.blocks[axis] <= width)
    return;
  for (std::optional<Scratch> &packing : packings)
    packing->layout.panelWidth = width;
}

void codegen::choosePanels(const Problem &problem, const SumCost &cost,
                           SumPlan &plan) {
  cutColumnsIntoPanels(problem, cost, plan);
  cutBatchIntoPanels(problem, cost, plan);
  for (std::optional<Scratch> *scratch :
       {&plan.packings[0], &plan.packings[1], &plan.sumBuffer})
    if (*scratch)
      llvm::erase((*scratch)->layout.groups, Axes());
}
