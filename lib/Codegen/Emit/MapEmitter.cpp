//===- MapEmitter.cpp - Emitting maps -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emit/Emitters.h"
#include "Emit/Evaluator.h"
#include "Emit/Loops.h"
#include "Emit/Shuffles.h"
#include "Emit/Tasks.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// Transposes a square of vectors in registers. Each round swaps the blocks on
/// either side of the diagonal, and the next round doubles their size.
static void transpose(KernelBuilder &builder, MutableArrayRef<Parts> rows) {
  int64_t width = llvm::size(rows);
  for (int64_t block = 1; block < width; block *= 2) {
    for (int64_t row = 0; row < width; ++row) {
      if (row & block)
        continue;
      for (auto [upper, lower] : llvm::zip(rows[row], rows[row + block])) {
        Value left = shuffle(builder, upper, lower, width, [&](int64_t lane) {
          return lane & block ? width + lane - block : lane;
        });
        lower = shuffle(builder, upper, lower, width, [&](int64_t lane) {
          return lane & block ? width + lane : lane + block;
        });
        upper = left;
      }
    }
  }
}

namespace {
/// Emits the loops of a map. The innermost body computes one vector or, if the
/// plan has a cross axis, one square, which spans `crossCount` indices of it.
class MapEmitter {
public:
  MapEmitter(KernelBuilder &builder, const Problem &problem,
             const MapPlan &plan)
      : builder(builder), problem(problem), plan(plan) {}

  void emitLoops(ArrayRef<Axis> axes, const Window &window, Extent crossCount);

private:
  void fetchBeyond(Operand operand, const Window &window, int64_t bytes);
  void emitVector(const Window &window,
                  function_ref<Parts(size_t read)> getTransposed);
  SmallVector<Parts> loadSquare(const Operand &read, const Window &window,
                                Extent crossCount);
  void emitSquare(const Window &window, Extent crossCount);

  KernelBuilder &builder;
  const Problem &problem;
  const MapPlan &plan;
};
} // namespace

void MapEmitter::fetchBeyond(Operand operand, const Window &window,
                             int64_t bytes) {
  operand.offset = operand.offset + bytes / operand.getElementBytes();
  prefetch(builder, operand, window, CacheLevel::Second);
}

void MapEmitter::emitVector(const Window &window,
                            function_ref<Parts(size_t)> getTransposed) {
  Evaluator evaluator(builder, problem, problem.reads, window);
  for (auto [index, read] : llvm::enumerate(problem.reads))
    if (plan.transposes(read))
      evaluator.define(read.scalar, getTransposed(index));
  // All values are computed before the first store, which may overwrite an
  // element that another value is computed from.
  for (const Operand &write : problem.writes)
    evaluator.evaluate(write.scalar);
  for (Operand write : problem.writes) {
    if (const std::optional<OrderedWrite> &ordered = problem.ordered)
      write = evaluator.move(write, ordered->indices, ordered->strides);
    if (plan.writePrefetch)
      fetchBeyond(write, window, plan.writePrefetch);
    store(builder, write, window, evaluator.evaluate(write.scalar));
  }
}

SmallVector<Parts> MapEmitter::loadSquare(const Operand &read,
                                          const Window &window,
                                          Extent crossCount) {
  Window across{Lanes::along(plan.crossAxis, plan.lanes.width), window.position,
                crossCount};
  SmallVector<Parts> rows;
  for (int64_t row = 0; row < plan.lanes.width; ++row) {
    // At an edge, the rows beyond the operand repeat its last row, so that no
    // load is out of bounds.
    Extent index = builder.let(minOf(window.count - 1, row));
    if (plan.squarePrefetch)
      fetchBeyond(read, across.shift(plan.lanes.axis, index),
                  plan.squarePrefetch);
    rows.push_back(
        row > 0 && index.is(row - 1)
            ? rows.back()
            : load(builder, read, across.shift(plan.lanes.axis, index)));
  }
  transpose(builder, rows);
  return rows;
}

void MapEmitter::emitSquare(const Window &window, Extent crossCount) {
  SmallVector<SmallVector<Parts>, 0> squares;
  for (const Operand &read : problem.reads)
    squares.push_back(plan.transposes(read)
                          ? loadSquare(read, window, crossCount)
                          : SmallVector<Parts>());
  int64_t width = plan.lanes.width;
  if (crossCount.getConstant().value_or(kWhole) <= plan.unroll)
    return builder.loop(
        crossCount,
        [&](Extent row) {
          emitVector(window.shift(plan.crossAxis, row), [&](size_t read) {
            return squares[read][row.estimate()];
          });
        },
        width);

  // The rows are too many to unroll, and a loop cannot index registers. So each
  // transposed square is stored in scratch memory, and reloaded row by row.
  Window whole{plan.lanes, {}, builder.constant(width)};
  SmallVector<Operand> spilled = llvm::to_vector(problem.reads);
  for (auto [square, spill] : llvm::zip(squares, spilled)) {
    if (square.empty())
      continue;
    spill.buffer = builder.allocateScratch(
        builder.constant(width * width * spill.getElementBytes()));
    spill.offset = builder.constant(0);
    spill.strides[plan.lanes.axis] = builder.constant(1);
    spill.strides[plan.crossAxis] = builder.constant(width);
    for (int64_t row = 0; row < width; ++row)
      store(builder, spill, whole.shift(plan.crossAxis, builder.constant(row)),
            square[row]);
  }
  builder.loop(crossCount, [&](Extent row) {
    emitVector(window.shift(plan.crossAxis, row), [&](size_t read) {
      return load(builder, spilled[read], whole.shift(plan.crossAxis, row));
    });
  });
}

void MapEmitter::emitLoops(ArrayRef<Axis> axes, const Window &window,
                           Extent crossCount) {
  if (axes.empty() && plan.crossAxis == kNoAxis)
    return emitVector(window, nullptr);
  if (axes.empty()) {
    // The body is emitted twice: with static sizes for full squares, and with
    // masks for the partial squares at the edges.
    Window full = window;
    auto getLargest = [&](Extent count) {
      return count.getConstant() ? count : builder.constant(plan.lanes.width);
    };
    full.count = getLargest(window.count);
    Extent isFull =
        eq(window.count, full.count) & eq(crossCount, getLargest(crossCount));
    builder.when(isFull, [&] { emitSquare(full, getLargest(crossCount)); });
    return builder.when(negate(isFull),
                        [&] { emitSquare(window, crossCount); });
  }

  Axis axis = axes.front();
  auto emitStep = [&](Extent start, Extent count) {
    Window inner = window.shift(axis, start);
    if (axis == plan.lanes.axis)
      inner.count = count;
    emitLoops(axes.drop_front(), inner,
              axis == plan.crossAxis ? count : crossCount);
  };
  if (plan.crossAxis != kNoAxis)
    return forEachRaggedStep(builder, problem.extents[axis], plan.getStep(axis),
                             emitStep);
  forEachStep(builder, problem.extents[axis], plan.getStep(axis), emitStep,
              axes.size() == 1 ? plan.unroll : 1);
}

void codegen::emitMap(KernelBuilder &builder, Problem problem,
                      const MapPlan &plan) {
  problem.mergeAxes({plan.lanes.axis, plan.crossAxis}, plan.lanes.folded);
  Extent one = builder.constant(1);
  MapEmitter(builder, problem, plan)
      .emitLoops(arrange(plan.lanes.dropFolded(problem.getAxes()), plan.loops),
                 {plan.lanes, {}, one}, one);
}

void codegen::emitElementwise(KernelBuilder &builder, const Problem &problem,
                              const ElementwisePlan &plan) {
  unlessEmpty(builder, problem, [&] {
    forEachTask(builder, Partition(builder, problem.extents, plan.schedule),
                plan.schedule, [&](const Box &task) {
                  emitMap(builder, problem.slice(task), plan.map);
                });
  });
}
