//===- PrefetchQueue.cpp - Lines that are waiting to be fetched -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emit/PrefetchQueue.h"
#include "Emit/Shuffles.h"
#include "Emit/VectorAccess.h"
#include "Plan/SumPlan.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// The bytes in one entry of the queue, which is a 64-bit address.
constexpr int64_t kEntryBytes = 8;

/// The most entries that one `drain` takes.
constexpr int64_t kMaxLines = LookaheadPlan::kMaxLines;

PrefetchQueue::PrefetchQueue(KernelBuilder &builder, int64_t capacity)
    : builder(builder), capacity(capacity),
      entries(builder.allocateScratch(
          builder.constant((capacity + 2 * kMaxLines) * kEntryBytes))),
      lengthSlot(builder.allocateScratch(builder.constant(kEntryBytes))) {
  setLength(builder.constant(0));
  // A `drain` may read past the last entry, so the spare entries there get an
  // address that is harmless to prefetch.
  Value harmless =
      LLVM::PtrToIntOp::create(builder, builder.getI64Type(), entries);
  LLVM::StoreOp::create(builder, splat(builder, harmless, kMaxLines),
                        getHead(builder.constant(0)), kEntryBytes);
}

Extent PrefetchQueue::getLength() {
  return builder.read(
      LLVM::LoadOp::create(builder, builder.getI64Type(), lengthSlot),
      {-kMaxLines, capacity});
}

void PrefetchQueue::setLength(Extent length) {
  LLVM::StoreOp::create(builder, builder.getInteger(length), lengthSlot);
}

Value PrefetchQueue::getHead(Extent length) {
  // The buffer has `kMaxLines` spare entries at each end, since entries are
  // written and read in groups that may overshoot.
  return builder.getAddress(entries,
                            (length * -1 + capacity + kMaxLines) * kEntryBytes);
}

void PrefetchQueue::truncate(Extent length) {
  setLength(minOf(getLength(), length));
}

/// Writes the addresses of the `lines` cache lines from `first` to `span` bytes
/// beyond it, at the head. `length` is the queue's length with these lines.
void PrefetchQueue::listRun(Value first, Extent span, Extent lines,
                            Extent length) {
  Type integer = builder.getI64Type();
  int64_t width = builder.getMachine().registers.bytes / kEntryBytes;
  AxisSizes steps;
  for (int64_t lane = 0; lane < width; ++lane)
    steps.push_back(lane * kLineBytes);
  Value distances = builder.getConstant(
      DenseIntElementsAttr::get(VectorType::get(width, integer), steps));
  auto getAddresses = [&](Extent bytes) {
    return splat(builder,
                 LLVM::PtrToIntOp::create(builder, integer,
                                          builder.getAddress(first, bytes)),
                 width);
  };
  Value last = getAddresses(span);
  // The addresses are written one vector at a time, from the last line
  // backwards. Surplus lanes of the final store so land before the head, where
  // they overwrite no entry.
  builder.loop(ceilDiv(lines, width), [&](Extent iteration) {
    Extent line = lines - (iteration + 1) * width;
    Value addresses = arith::AddIOp::create(
        builder, getAddresses(line * kLineBytes), distances);
    LLVM::StoreOp::create(builder,
                          arith::MinSIOp::create(builder, addresses, last),
                          getHead(length - line), kEntryBytes);
  });
}

void PrefetchQueue::lengthen(Extent lines, function_ref<void(Extent)> list) {
  Extent before = builder.let(maxOf(getLength(), 0)),
         after = builder.let(before + lines);
  builder.when(le(after, capacity), [&] {
    list(before);
    setLength(after);
  });
}

void PrefetchQueue::push(Value start, int64_t bytes) {
  Extent lines = builder.constant(LineRuns::countLines(bytes));
  lengthen(lines, [&](Extent before) {
    listRun(start, builder.constant(bytes), lines, before + lines);
  });
}

void PrefetchQueue::push(const LineRuns &runs, const Box &box) {
  const Operand &operand = runs.operand;
  Shape sizes = box.sizes;
  for (Axis axis : runs.outer)
    sizes[axis] = builder.let(maxOf(sizes[axis], 0));
  Position corner;
  for (Axis axis : llvm::concat<const Axis>(runs.outer, runs.inner))
    corner.emplace_back(axis, box.starts[axis]);
  Extent offset = operand.getOffset(corner), span = builder.constant(0);
  for (Axis axis : runs.inner) {
    Extent reach = (sizes[axis] - 1) * operand.strides[axis];
    bool isReversed = operand.strides[axis].estimate() < 0;
    span = isReversed ? span - reach : span + reach;
    offset = isReversed ? offset + reach : offset;
  }
  span = builder.let(maxOf(span * operand.getElementBytes(), 0));
  Extent lines =
      builder.let(minOf(ceilDiv(span, kLineBytes) + 1, capacity + 1), 1);

  auto countAlong = [&](ArrayRef<Axis> axes) {
    Extent count = lines;
    for (Axis axis : axes)
      count = count * sizes[axis];
    return count;
  };

  // The runs are pushed in reverse, so that they are drained in order. `length`
  // is the queue's length with all that has been pushed so far.
  std::function<void(ArrayRef<Axis>, Extent, Extent)> list =
      [&](ArrayRef<Axis> axes, Extent start, Extent length) {
        if (axes.empty())
          return listRun(builder.getAddress(operand.buffer,
                                            start * operand.getElementBytes()),
                         span, lines, length + lines);
        Extent size = sizes[axes.front()],
               inner = countAlong(axes.drop_front());
        builder.loop(size, [&](Extent index) {
          list(axes.drop_front(),
               start + (size - 1 - index) * operand.strides[axes.front()],
               builder.let(length + index * inner));
        });
      };
  lengthen(countAlong(runs.outer), [&](Extent before) {
    list(runs.outer, builder.let(offset, INT64_MIN), before);
  });
}

void PrefetchQueue::drain(int64_t count) {
  Extent length = getLength();
  builder.when(gt(length, 0), [&] {
    for (int64_t index = 0; index < count; ++index) {
      Value line = LLVM::LoadOp::create(builder, entries.getType(),
                                        getHead(length - index));
      prefetch(builder, line, CacheLevel::Second);
    }
    setLength(length - count);
  });
}
