//===- Blocks.cpp - The cache blocks of a step ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Prebuilt/Blocks.h"
#include "Prebuilt/BoxCopy.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::prebuilt;

int64_t Blocks::count(const StepProblem &problem, const LoopList &loops) const {
  int64_t product = 1;
  for (uint8_t loop : loops)
    product *= count(problem, loop);
  return product;
}

int64_t Blocks::getGroupSize(size_t group) const {
  int64_t size = 1;
  for (uint8_t loop : groups[group])
    size *= sizes[loop];
  return size;
}

int64_t Blocks::getPackedBytes(const StepProblem &problem, Role role) const {
  return static_cast<int64_t>(llvm::alignTo(
      placements[role].span * getInfo(problem.getComputed()).bytes,
      kLineBytes));
}

LoopList Blocks::listFactorLoops(const StepProblem &problem, Role role) const {
  LoopList loops;
  for (const LoopList *list : {&summed, &inner, &outer})
    for (uint8_t loop : *list)
      if (problem.loops[loop].strides[role] != 0)
        loops.push_back(loop);
  return loops;
}

uint64_t Blocks::getPackedLoops(Role role) const {
  uint64_t bits = 0;
  for (auto [group, stride] : llvm::zip(groups, placements[role].strides))
    for (uint8_t loop : group)
      bits |= uint64_t(stride != 0 || !form) << loop;
  return bits;
}

void Blocks::layOutPacked(const StepProblem &problem, const Form &form,
                          Role role) {
  // Groups follow the tensor's own order, except that any with the stride 1 in
  // the kernel is innermost. That spares a transposition where it can.
  std::array<std::pair<uint64_t, size_t>, kNumLoops> order;
  for (auto [group, loops] : llvm::enumerate(groups)) {
    uint64_t shortest = UINT64_MAX;
    for (uint8_t loop : loops)
      if (int64_t stride = problem.loops[loop].strides[role])
        shortest = std::min<uint64_t>(shortest, std::abs(stride));
    order[group] = {form.loops[group].walks[role] == Walk::Unit ? 0 : shortest,
                    group};
  }
  llvm::sort(order);

  int64_t line = kLineBytes / getInfo(problem.getComputed()).bytes, span = 1;
  Placement &placement = placements[role];
  placement = {/*isPacked=*/true};
  for (auto [shortest, group] : order) {
    if (shortest == UINT64_MAX)
      break;
    int64_t size = getGroupSize(group);
    // Rows that are an even number of lines apart use only some of a cache's
    // sets. One line of padding mends that, and is cheap beyond four lines.
    if (size > 1 && span > line)
      span = llvm::alignTo(span, line);
    if (size > 1 && span > 4 * line && span / line % 2 == 0)
      span += line;
    placement.strides[group] = std::exchange(span, span * size);
  }
  placement.span = span;
}

void Blocks::orderLoops(const StepProblem &problem, Role guide, bool sumsLast) {
  for (LoopList *list : {&outer, &summed, &inner})
    list->clear();
  // The blocks of `guide` are visited in memory order, and each is reused as
  // often as possible before the next.
  auto getKey = [&](uint8_t index) {
    const Loop &loop = problem.loops[index];
    return std::tuple(problem.hasRhs && loop.strides[Rhs] != 0,
                      std::abs(loop.strides[guide]),
                      std::abs(loop.strides[Out]));
  };
  for (auto [index, loop] : llvm::enumerate(problem.loops))
    if (sizes[index] < loop.extent)
      (loop.isSummed                         ? summed
       : !sumsLast && loop.strides[Rhs] == 0 ? inner
                                             : outer)
          .insertSorted(index, getKey);
}

void Blocks::describeCopy(const StepProblem &problem, Role role,
                          const int64_t *blockSizes, bool isStore,
                          BoxCopy &copy, WordPart part) const {
  copy.clear();
  int64_t depth = problem.getDepth(role), scale = problem.countAdjacent(role);
  if (depth > 1 && part != WordPart::FirstPlane)
    copy.addAxis({part == WordPart::LastWord ? problem.words->rest : depth,
                  problem.words->steps[role],
                  scale > 1 ? 1 : placements[role].span});
  for (auto [group, packed] : llvm::zip(groups, placements[role].strides)) {
    int64_t stride = packed * scale;
    for (uint8_t loop : group) {
      int64_t size = blockSizes[loop],
              inPlace = problem.loops[loop].strides[role];
      if ((part == WordPart::FullWords || part == WordPart::LastWord) &&
          loop == problem.words->loop)
        size = part == WordPart::LastWord ? 1 : size - 1;
      if (!form)
        copy.addAxis({size, inPlace, problem.loops[loop].strides[Out]});
      else if (stride != 0)
        copy.addAxis(
            {size, isStore ? stride : inPlace, isStore ? inPlace : stride});
      stride *= blockSizes[loop];
    }
  }
}

int64_t Blocks::getPackedStride(Role role, uint8_t loop,
                                const int64_t *blockSizes) const {
  for (auto [group, packed] : llvm::zip(groups, placements[role].strides)) {
    int64_t stride = packed;
    for (uint8_t own : group) {
      if (own == loop)
        return stride;
      stride *= blockSizes[own];
    }
  }
  return 0;
}
