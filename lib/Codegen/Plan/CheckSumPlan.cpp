//===- CheckSumPlan.cpp - The rules for a sum's plan ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Plan/Blocking.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// Checks that a layout has each axis of what it stores once, and no other.
static bool checkLayout(const Problem &problem, const SumPlan &plan,
                        const ScratchLayout &layout,
                        function_ref<bool(Axis)> isStored, Checker &checker) {
  Axes listed;
  for (const Axes &group : layout.groups)
    llvm::append_range(listed, group);
  llvm::sort(listed);
  if (!checker.require(
          listed == llvm::filter_to_vector(problem.getAxes(), isStored),
          "layout", "must hold each loop of what it stores once, and no other"))
    return false;
  for (Axis axis : listed)
    checker.require(
        plan.blocks[axis] < kWhole || problem.extents[axis].getConstant(),
        "layout",
        "needs a block size for the dynamic loop " + Twine(getLoop(axis)));
  Axis along = plan.tile.lanes.axis;
  return checker.require(
      layout.panelWidth == 0 ||
          (!listed.empty() && layout.groups.back() == Axes{along} &&
           plan.tile.lanes.folded.empty() &&
           layout.panelWidth % plan.tile.getStep(along) == 0),
      "panel",
      "must be a multiple of the tile's width along its lanes, whose loop "
      "must be the layout's last group");
}

/// Checks that threads can divide a packed block along the axis that it names.
static void checkSharing(const Scratch &packing, const Factor &factor,
                         Checker &checker) {
  Axis axis = packing.sharing.axis;
  const ScratchLayout &layout = packing.layout;
  checker.require(
      axis == kNoAxis ||
          (factor.dependsOn(axis) && !packing.copy.lanes.folds(axis) &&
           !(layout.panelWidth && layout.groups.back() == Axes{axis})),
      "share.loop",
      "must be a loop of the factor that is neither cut into panels "
      "nor folded into the copy's lanes");
}

static StringRef getPackingField(size_t factor) {
  return factor == 0 ? "pack_lhs" : "pack_rhs";
}

static bool checkLayouts(const Problem &problem, const SumPlan &plan,
                         Checker &checker) {
  for (auto [index, factor] : llvm::enumerate(problem.sum->factors))
    if (const std::optional<Scratch> &packing = plan.packings[index])
      checker.within(getPackingField(index), [&, &factor = factor] {
        if (checkLayout(
                problem, plan, packing->layout,
                [&](Axis axis) { return factor.dependsOn(axis); }, checker))
          checkSharing(*packing, factor, checker);
      });
  if (plan.sumBuffer)
    checker.within("sum_buffer", [&] {
      const ScratchLayout &layout = plan.sumBuffer->layout;
      checker.require(layout.panelWidth == 0, "panel", "is only for factors");
      checker.require(plan.sumBuffer->sharing.bytesPerThread == 0, "share",
                      "is only for factors");
      checkLayout(
          problem, plan, layout,
          [&](Axis axis) { return !problem.isSummed[axis]; }, checker);
    });
  return checker.passes();
}

/// Checks the rules on the sizes of tasks. `Blocking` relies on them, so this
/// must come before one is built.
static bool checkTasks(const Problem &problem, const SumPlan &plan,
                       Checker &checker) {
  AxisSizes tasks = clamp(plan.schedule.bounds, getLimits(problem));
  for (Axis axis : plan.batchAxes)
    checker.require(tasks[axis] <= plan.blocks[axis], "tasks.bounds",
                    "must hold at most one block of the batch loop " +
                        Twine(getLoop(axis)));
  KeptAxes kept = plan.getKeptAxes(problem, tasks, plan.blocks);
  for (Axis axis : llvm::concat<Axis>(kept.rows, kept.sums))
    checker.require(tasks[axis] < kWhole, "tasks.bounds",
                    "must bound the dynamic loop " + Twine(getLoop(axis)) +
                        ", since a task keeps each of its blocks");
  return checker.passes();
}

/// Checks the micro-kernel and the copies against a representative cache block.
/// For a split sum, `problem` and `blocking` have an extra axis that numbers
/// the pieces, which `plan` lacks.
static bool checkBlocks(const Problem &problem, const Blocking &blocking,
                        SumPlan &plan, Checker &checker) {
  // No cache comes near this size, so a larger block is a mistake.
  constexpr double kMaxScratchBytes = 1 << 30;
  if (!checker.require(blocking.estimateScratchBytes() <= kMaxScratchBytes,
                       "blocks", "must need at most 1 GiB of scratch memory"))
    return false;
  if (!plan.sumBuffer && !problem.storesPlainSum())
    for (Axis axis : plan.summedAxes)
      checker.require(blocking.blocks[axis].count.is(1), "blocks",
                      "must leave the summed loop " + Twine(getLoop(axis)) +
                          " whole, since an epilogue needs the complete sum; "
                          "or add a 'sum_buffer'");

  for (Axis axis : problem.getInnerAxes())
    checker.require(blocking.blocks[axis].count.is(1) && axis != plan.splitAxis,
                    "blocks",
                    "must leave the loop " + Twine(getLoop(axis)) +
                        " of an inner sum whole, and so must 'split'");

  Box block = blocking.getAnyBlock();
  checker.within("tile",
                 [&] { plan.tile.check(problem.slice(block), checker); });
  for (auto [index, packing] : llvm::enumerate(plan.packings))
    if (packing)
      checker.within(getPackingField(index) + ".copy", [&, index = index,
                                                        &packing = packing] {
        packing->copy.check(blocking.getPacking(index, block), checker);
      });
  if (plan.sumBuffer)
    checker.within("sum_buffer.copy", [&] {
      plan.sumBuffer->copy.check(blocking.getEpilogue(block), checker);
    });
  return checker.passes();
}

bool SumPlan::check(const Problem &problem, Checker &checker) {
  assignRoles(problem);
  checker.require(lookahead.period == 0 ||
                      llvm::isPowerOf2_64(lookahead.period),
                  "lookahead.period", "must be 0 or a power of two");
  if (!schedule.check(problem.extents, problem.getParallelAxes(), checker) ||
      !checkLayouts(problem, *this, checker) ||
      !checkTasks(problem, *this, checker))
    return false;

  ExtentNamer names(problem.getPool());
  if (splitAxis == kNoAxis)
    return checker.require(splitCount == 1, "split.pieces", "needs a 'loop'") &&
           checker.require(minSplitIndices == 0, "split.min_indices",
                           "needs a 'loop'") &&
           checkBlocks(problem, Blocking(names, problem, *this), *this,
                       checker);
  if (!checker.require(llvm::is_contained(summedAxes, splitAxis), "split.loop",
                       "must be a summed loop") ||
      !checker.require(rest.front().splitAxis == kNoAxis, "split.rest",
                       "must not split again"))
    return false;
  SplitSum split(names, problem, *this);
  return checkBlocks(split.pieces, Blocking(names, split.pieces, split.plan),
                     *this, checker) &&
         checker.within("split.rest",
                        [&] { rest.front().check(split.rest, checker); });
}
