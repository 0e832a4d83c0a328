//===- Fusion.cpp - Joining epilogues to sums -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion.h"
#include "Support/Strides.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

static std::optional<Problem> fuseEpilogue(Problem reduction, Problem map) {
  Operand totals = reduction.writes.front();
  auto isTotal = [&](const Operand &operand) {
    return operand.buffer == totals.buffer;
  };
  const Operand *first = llvm::find_if(map.reads, isTotal);
  if (first == map.reads.end() || llvm::any_of(map.writes, isTotal))
    return std::nullopt;
  for (const Operand &read : map.reads)
    if (isTotal(read) &&
        (read.offset != totals.offset || read.strides != first->strides))
      return std::nullopt;
  for (const Table &table : llvm::make_second_range(map.tables))
    if (table.buffer == totals.buffer)
      return std::nullopt;
  for (const Operand &write : map.writes)
    for (Value buffer : reduction.getBuffers())
      if (!areDistinct(write.buffer, buffer))
        return std::nullopt;

  std::optional<Axes> written = totals.getDenseOrder(reduction.extents),
                      read = first->getDenseOrder(map.extents);
  if (!written || !read || read->size() != map.getAxes().size())
    return std::nullopt;
  Shape source = reduction.getExtents(*written), target = map.getExtents(*read);
  ExtentPool &pool = reduction.getPool();
  std::optional<Refinement> common = Refinement::find(source, target);
  if (!common || !pool.provesEqual(pool.product(source), pool.product(target)))
    return std::nullopt;
  Axes to = reduction.refine(*written, common->sourceGroups, common->factors);
  Axes from = map.refine(*read, common->targetGroups, common->factors);

  for (Operand *operand : map.getOperands()) {
    Shape strides(reduction.extents.size(), pool.constant(0));
    for (auto [axis, mapAxis] : llvm::zip(to, from))
      strides[axis] = operand->strides[mapAxis];
    operand->strides = strides;
  }
  reduction.sum->totals.clear();
  for (const Operand &operand : map.reads) {
    if (isTotal(operand))
      reduction.sum->totals.push_back(operand.scalar);
    else
      reduction.reads.push_back(operand);
  }
  reduction.writes = map.writes;
  reduction.tables.insert_range(map.tables);
  reduction.mergeAxes();
  return reduction;
}

void codegen::fuseEpilogues(SmallVectorImpl<Step> &steps) {
  SmallVector<Step, 0> fused;
  for (size_t index = 0; index < steps.size(); ++index) {
    Step &step = fused.emplace_back(steps[index]);
    if (index + 1 == steps.size() || !step.problem.storesPlainSum() ||
        steps[index + 1].problem.sum ||
        !isPrivateTo(step.problem.writes.front().buffer,
                     ArrayRef(steps).slice(index, 2)))
      continue;
    if (std::optional<Problem> problem =
            fuseEpilogue(step.problem, steps[index + 1].problem)) {
      step.problem = std::move(*problem);
      llvm::append_range(step.ops, steps[++index].ops);
    }
  }
  steps = std::move(fused);
}
