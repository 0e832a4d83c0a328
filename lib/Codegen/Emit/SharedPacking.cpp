//===- SharedPacking.cpp - Blocks that threads pack together --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emit/SharedPacking.h"
#include "Emit/Emitters.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

SharedPacking::SharedPacking(KernelBuilder &builder, const Problem &problem,
                             const SumPlan &plan, const Blocking &blocking,
                             size_t factor)
    : builder(builder), blocking(blocking), factor(factor),
      packing(*plan.packings[factor]), blocks(blocking.getLoopedBlocks()),
      slotBytes(blocking.getSlotBytes(packing)), numSlots(builder.constant(1)) {
  auto dependsOn = [&](Axis axis) {
    bool numbersPieces = plan.splitAxis != kNoAxis && axis + 1 == blocks.size();
    return problem.sum->factors[factor].dependsOn(numbersPieces ? plan.splitAxis
                                                                : axis);
  };
  Extent readers = builder.constant(1);
  for (Axis axis : plan.schedule.order) {
    Extent count = blocking.tasks.cuts[axis].count;
    Extent &product = dependsOn(axis) ? numSlots : readers;
    product = builder.let(product * count);
    if (dependsOn(axis) && !count.is(1))
      taskAxes.push_back(axis);
  }
  for (Axis axis : llvm::concat<const Axis>(plan.summedAxes, plan.columnAxes,
                                            plan.rowAxes)) {
    if (!dependsOn(axis) || blocks[axis].count.is(1))
      continue;
    blockAxes.push_back(axis);
    numSlots = builder.let(numSlots * blocks[axis].count);
  }
  Extent threads = blocking.tasks.busyThreads;
  used = gt(readers, 1) & gt(numSlots, 0) &
         ge(threads, packing.sharing.minThreads) &
         le(numSlots, threads * packing.sharing.bytesPerThread /
                          std::max<int64_t>(slotBytes, 1));
}

Value SharedPacking::allocate() {
  return builder.allocateShared(
      builder.let(select(used, numSlots, 0) * slotBytes), builder.getI8Type());
}

Extent SharedPacking::getOffset(const Box &task, const Shape &starts) {
  Extent slot = builder.constant(0);
  auto addDigit = [&](const Cut &cut, Extent start) {
    slot = builder.let(slot * cut.count + start / cut.size);
  };
  for (Axis axis : taskAxes)
    addDigit(blocking.tasks.cuts[axis], task.starts[axis]);
  for (Axis axis : blockAxes)
    addDigit(blocks[axis], starts[axis] - task.starts[axis]);
  return slot * slotBytes;
}

void SharedPacking::packSlice(Value buffer, Extent slot, Extent slice,
                              Extent numSlices) {
  Extent rest = slot;
  auto takeDigits = [&](const Cuts &cuts, ArrayRef<Axis> axes) {
    Position digits;
    for (Axis axis : llvm::reverse(axes)) {
      Extent outer = builder.let(rest / cuts[axis].count);
      digits.emplace_back(axis, builder.let(rest - outer * cuts[axis].count));
      rest = outer;
    }
    return digits;
  };
  Position inTask = takeDigits(blocks, blockAxes);
  Box box = Box::getWhole(blocking.tasks.extents);
  for (auto [axis, index] : takeDigits(blocking.tasks.cuts, taskAxes))
    box = getPiece(builder, box, axis, blocking.tasks.cuts[axis], index);
  box = blocking.takePiece(box);

  // The last task of an axis may have fewer blocks, and a block fewer slices.
  Extent exists = builder.constant(1);
  auto narrow = [&](Box &whole, Axis axis, const Cut &cut, Extent index) {
    exists = exists & lt(index * cut.size, whole.sizes[axis]);
    whole = getPiece(builder, whole, axis, cut, index);
  };
  for (auto [axis, index] : inTask)
    narrow(box, axis, blocks[axis], index);
  builder.when(exists, [&] {
    Problem map = blocking.getPacking(
        factor, box, builder.getAddress(buffer, slot * slotBytes));
    Box part = Box::getWhole(map.extents);
    exists = builder.constant(1);
    if (Axis axis = packing.sharing.axis; axis != kNoAxis)
      narrow(part, axis,
             cutInto(builder, map.extents[axis], numSlices,
                     packing.copy.getStep(axis)),
             slice);
    builder.when(exists,
                 [&] { emitPacking(builder, map.slice(part), packing.copy); });
  });
}

void SharedPacking::pack(Value buffer, Extent part, Extent parts) {
  // With this many slices for each part, the parts differ by a quarter at most.
  constexpr int64_t kSlicesPerPart = 4;
  builder.when(used, [&] {
    Extent numSlices =
        packing.sharing.axis == kNoAxis
            ? builder.constant(1)
            : builder.let(ceilDiv(parts * kSlicesPerPart, maxOf(numSlots, 1)),
                          1);
    Extent total = builder.let(numSlots * numSlices);
    Extent first = builder.let(part * total / parts);
    builder.loop(
        builder.let((part + 1) * total / parts - first), [&](Extent index) {
          Extent slot = builder.let((first + index) / numSlices);
          packSlice(buffer, slot, builder.let(first + index - slot * numSlices),
                    numSlices);
        });
  });
}
