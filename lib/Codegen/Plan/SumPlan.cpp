//===- SumPlan.cpp - The plan for a nest with a sum -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Plan/SumPlan.h"

#include "Dialect/Ein/EinOps.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

void SharingPlan::mapFields(Fields &fields) {
  // No core has nearly this many bytes of cache.
  constexpr int64_t kMaxBytes = 1 << 30;
  fields.mapNumber("bytes_per_thread", bytesPerThread, {0, kMaxBytes});
  fields.mapNumber("min_threads", minThreads, {1, kWhole});
  fields.mapAxis("loop", axis);
}

void Scratch::mapFields(Fields &fields) {
  layout.mapFields(fields);
  fields.mapRecord("copy", copy);
  fields.mapRecord("share", sharing);
}

void LookaheadPlan::mapFields(Fields &fields, const Problem &problem) {
  // The lines of 64 MiB, which is more than any second-level cache holds.
  constexpr int64_t kMaxCapacity = 1 << 20;
  int64_t numReads = 0;
  for (const Factor &factor : problem.sum->factors)
    numReads += llvm::size(factor.reads);
  fields.mapNumber("capacity", capacity, {0, kMaxCapacity});
  fields.mapIndices("reads", reads, numReads);
  fields.mapFlag("packed_rows", includesPackedRows);
  fields.mapNumber("lines", lines, {1, kMaxLines});
  fields.mapNumber("period", period, {0, kWhole});
}

void SumPlan::mapFields(Fields &fields, const Problem &problem) {
  // Each piece has its own partial sums, so more only waste memory.
  constexpr int64_t kMaxPieces = 1 << 16;
  int64_t numFactors = llvm::size(problem.sum->factors);
  fields.mapNumber("column_factor", columnFactor, {0, numFactors - 1});
  fields.mapAxes("order", order);
  fields.mapSizes("blocks", blocks, kWhole);
  fields.mapRecord("tasks", schedule);
  fields.mapOptional("pack_lhs", packings[0]);
  if (numFactors == 2)
    fields.mapOptional("pack_rhs", packings[1]);
  fields.mapOptional("sum_buffer", sumBuffer);
  fields.mapGroup("tile",
                  [&](Fields &nested) { tile.mapFields(nested, numFactors); });
  fields.mapGroup("lookahead", [&](Fields &nested) {
    lookahead.mapFields(nested, problem);
  });
  fields.mapGroup("split", [&](Fields &split) {
    split.mapAxis("loop", splitAxis);
    split.mapNumber("pieces", splitCount, {1, kMaxPieces});
    split.mapNumber("min_indices", minSplitIndices, {0, kWhole});
    if (splitAxis == kNoAxis)
      return;
    // Mapping the fields of the plan in `rest` needs a problem, but uses only
    // the number of its factors' reads. So a placeholder is enough.
    Problem adding;
    adding.sum.emplace().factors.emplace_back().reads.resize(1);
    rest.resize(1);
    split.mapGroup(
        "rest", [&](Fields &nested) { rest.front().mapFields(nested, adding); },
        /*addedAxes=*/1);
  });
}

void SumPlan::assignRoles(const Problem &problem) {
  ArrayRef<Factor> factors = problem.sum->factors;
  batchAxes = columnAxes = rowAxes = summedAxes = {};
  for (Axis axis : arrange(problem.getAxes(), order)) {
    bool isInRowFactor =
        factors.size() == 2 && factors[getRowFactor()].dependsOn(axis);
    (problem.isSummed[axis]                   ? summedAxes
     : !factors[columnFactor].dependsOn(axis) ? rowAxes
     : isInRowFactor                          ? batchAxes
                                              : columnAxes)
        .push_back(axis);
  }
}

std::array<bool, 2> SumPlan::getSharedFactors() const {
  auto isShared = [](const std::optional<Scratch> &packing) {
    return packing && packing->sharing.bytesPerThread > 0;
  };
  return {isShared(packings[0]), isShared(packings[1])};
}

bool SumPlan::continuesSumBuffer(const Problem &problem,
                                 const AxisSizes &blocks) const {
  return sumBuffer && countPieces(getLimits(problem), blocks, summedAxes) > 1;
}

KeptAxes SumPlan::getKeptAxes(const Problem &problem, const AxisSizes &tasks,
                              const AxisSizes &blocks) const {
  AxisSizes sizes = clamp(tasks, getLimits(problem));
  auto isCut = [&](Axis axis) { return sizes[axis] > blocks[axis]; };
  KeptAxes kept;
  kept.columns = llvm::filter_to_vector(columnAxes, isCut);
  if (packsRows() && !kept.columns.empty())
    kept.rows = llvm::filter_to_vector(rowAxes, isCut);
  if (continuesSumBuffer(problem, blocks)) {
    kept.sums = kept.columns;
    llvm::copy_if(rowAxes, std::back_inserter(kept.sums), isCut);
  }
  return kept;
}

/// The number of pieces into which a plan splits its sum in this run.
static Extent countSumPieces(ExtentNamer &names, const Problem &whole,
                             const SumPlan &plan) {
  Extent planned = names.constant(plan.splitCount);
  if (plan.minSplitIndices == 0)
    return planned;
  const Schedule &schedule = plan.schedule;
  Extent threads = schedule.countThreads(names, whole.extents,
                                         schedule.getMaxThreads(names));
  Extent extent = names.let(maxOf(whole.extents[plan.splitAxis], 1), 1);
  Extent results =
      whole.getPool().product(whole.getExtents(whole.getParallelAxes()));
  Extent room = threads *
                (kMaxPartialBytes / getElementBytes(whole.sum->getType())) /
                maxOf(results, 1);
  Extent ways = names.let(
      maxOf(minOf(minOf(threads, room), extent / plan.minSplitIndices), 1), 1);
  // Pieces have one size, so fewer of them may cover the axis.
  ways = names.let(ceilDiv(extent, names.let(ceilDiv(extent, ways), 1)), 1);
  return names.let(roundUp(planned, ways), 1);
}

SplitSum::SplitSum(ExtentNamer &names, const Problem &whole,
                   const SumPlan &wholePlan,
                   function_ref<Value(Extent)> allocate)
    : pieces(whole), plan(wholePlan) {
  ExtentPool &pool = whole.getPool();
  Axis piece =
      pieces.addAxis(countSumPieces(names, whole, plan), /*summed=*/false);
  if (plan.minSplitIndices > 0)
    plan.schedule.uncountedAxis = piece;
  plan.blocks.push_back(1);
  plan.schedule.bounds.push_back(1);
  plan.schedule.grains.push_back(1);
  plan.schedule.order.insert(plan.schedule.order.begin(), piece);

  Operand partial = pieces.writes.front();
  Axes order = arrange(whole.getParallelAxes(), partial.getOrder());
  order.insert(order.begin(), piece);
  partial.buffer = allocate(partial.layOut(order, pieces.extents));
  partial.scalar = whole.sum->totals.front();
  partial.offset = pool.constant(0);

  rest = pieces;
  for (Axis axis : plan.summedAxes)
    rest.extents[axis] = pool.constant(1);
  rest.isSummed[piece] = true;
  rest.sum->factors = {{partial.scalar, {partial}}};
  rest.sum->update = nullptr;
  rest.sum->subtotal = {};
  rest.sum->outerFactors.clear();
  rest.mergeAxes();
  pieces.dropEpilogue(partial);
}

SplitSum::SplitSum(ExtentNamer &names, const Problem &whole,
                   const SumPlan &wholePlan)
    : SplitSum(names, whole, wholePlan,
               [&](Extent) { return whole.writes.front().buffer; }) {}
