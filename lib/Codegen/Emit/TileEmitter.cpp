//===- TileEmitter.cpp - The micro-kernel ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emit/Emitters.h"
#include "Emit/Evaluator.h"
#include "Emit/HalfSums.h"
#include "Emit/Loops.h"
#include "Emit/ScaledSums.h"
#include "Emit/Shuffles.h"
#include "Emit/TilePrefetcher.h"
#include "Emit/Updates.h"
#include "Problem/BitFields.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

using Values = KernelBuilder::Values;

namespace {
/// Emits the loops over the register tiles of a cache block, and within them
/// the micro-kernel. The accumulators of a tile, `totals`, are listed row by
/// row, with one vector for each part of each column.
class TileEmitter {
public:
  TileEmitter(KernelBuilder &builder, const Problem &problem,
              const SumPlan &plan, Extent continues, PrefetchQueue *queue)
      : builder(builder), problem(problem), sum(*problem.sum), tile(plan.tile),
        continues(continues), parts(getNumParts(sum.getType())),
        sumsLanes(problem.isSummed[tile.lanes.axis]),
        summedLoops(getLoops(problem.getSummedAxes())),
        innerLoops(getLoops(problem.getInnerAxes())),
        prefetcher(builder, problem, plan, queue) {
    llvm::erase_if(summedLoops,
                   [&](Axis axis) { return problem.isInner(axis); });
  }

  void emit();

private:
  Axes getLoops(Axes axes) const;
  bool spreadsResultPrefetch() const {
    return summedLoops.size() > 1 && tile.prefetches.resultShares > 1;
  }
  /// Returns the distance of each row or column of a tile from the first, if
  /// `count` of the `planned` ones exist. See `TilePosition::rows`.
  Shape getDistances(int64_t planned, Extent count);
  Parts combine(const Parts &lhs, const Parts &rhs);

  void emitLoops(ArrayRef<Axis> axes, const TilePosition &position);
  /// Emits the loop along the lanes' axis, for tiles whose columns are
  /// successive vectors on that axis. Narrower tiles cover the edge.
  void emitWideRows(ArrayRef<Axis> inner, const TilePosition &position);
  void emitTile(const TilePosition &position);
  Values emitSumsInTurn(const TilePosition &position, Values totals);
  Values emitWholeSum(const TilePosition &position, ValueRange totals);
  /// The likely number of steps in some summed loops.
  int64_t countSteps(ArrayRef<Axis> axes) const;
  bool needsRuns() const;
  /// Emits the summed loops in short runs, each of which starts from zero.
  Values emitRuns(ArrayRef<Axis> axes, const TilePosition &position,
                  ValueRange totals);
  /// Emits the summed loops. The first covers `extent` indices.
  Values emitSum(ArrayRef<Axis> axes, Extent extent,
                 const TilePosition &position, ValueRange totals);
  Values emitInnermostSum(Axis axis, Extent extent,
                          const TilePosition &position, ValueRange totals);
  TilePosition advance(TilePosition position, Axis axis, Extent start,
                       Extent count);
  /// Emits one step of the sum, which updates each accumulator once. For a
  /// matrix product, this is BLIS's rank-1 update.
  /// With `inHalves`, the accumulators are those of `HalfSums.h`.
  Values emitStep(const TilePosition &position, ValueRange totals,
                  bool inHalves = false);
  /// Emits one step of the sum, or of its outer level if it has two.
  Values emitTerm(const TilePosition &position, ValueRange totals);
  /// Emits the loops of the inner sum. The first covers `count` indices.
  Values emitInnerSum(ArrayRef<Axis> axes, Extent count,
                      const TilePosition &position, ValueRange subtotals,
                      bool inHalves);
  /// Emits the same in runs that are short enough for halves of the lanes.
  Values emitRunsInHalves(ArrayRef<Axis> axes, const TilePosition &position,
                          ValueRange subtotals);
  Extent getFirstExtent(ArrayRef<Axis> axes) const {
    return problem.extents[axes.empty() ? kNoAxis : axes.front()];
  }
  Parts addLanes(ArrayRef<Parts> vectors);
  /// Adds the partial sums of any earlier cache block to the accumulators,
  /// applies the epilogue, and stores the results.
  void finish(ArrayRef<Window> windows, ValueRange totals);

  KernelBuilder &builder;
  const Problem &problem;
  const Sum &sum;
  const Tile &tile;
  Extent continues;
  size_t parts;
  bool sumsLanes;
  /// A sum of two levels has the loops of the inner one apart.
  Axes summedLoops, innerLoops;
  TilePrefetcher prefetcher;
  /// The factors as the current innermost loop reads them. If the plan anchors
  /// reads, each has a base pointer at the start of that loop.
  SmallVector<Factor, 2> factors = sum.factors;
};
} // namespace

Axes TileEmitter::getLoops(Axes axes) const {
  return arrange(tile.lanes.dropFolded(std::move(axes)), tile.loops);
}

Shape TileEmitter::getDistances(int64_t planned, Extent count) {
  Shape distances;
  for (int64_t index = 0; index < count.getConstant().value_or(planned);
       ++index)
    distances.push_back(builder.let(minOf(count - 1, index)));
  return distances;
}

Parts TileEmitter::combine(const Parts &lhs, const Parts &rhs) {
  // If such a sum starts from a number, `lhs` is never NaN. One comparison then
  // ignores a NaN in `rhs`, and x86 has an instruction for it with the select.
  using Kind = vector::CombiningKind;
  if (llvm::is_contained({Kind::MAXNUMF, Kind::MINNUMF}, sum.kind) &&
      !cast<FloatAttr>(sum.identity).getValue().isNaN()) {
    auto order = sum.kind == Kind::MAXNUMF ? arith::CmpFPredicate::OGT
                                           : arith::CmpFPredicate::OLT;
    Value wins = arith::CmpFOp::create(builder, order, rhs[0], lhs[0]);
    return {arith::SelectOp::create(builder, wins, rhs[0], lhs[0])};
  }
  Parts result;
  for (auto [left, right] : llvm::zip(lhs, rhs))
    result.push_back(vector::makeArithReduction(builder, builder.getLoc(),
                                                sum.kind, left, right));
  return result;
}

void TileEmitter::emit() {
  Extent zero = builder.constant(0), one = builder.constant(1);
  emitLoops(getLoops(problem.getParallelAxes()),
            {{tile.lanes, {}, one}, {zero}, {zero}, one});
}

void TileEmitter::emitLoops(ArrayRef<Axis> axes, const TilePosition &position) {
  if (axes.empty())
    return emitTile(position);
  Axis axis = axes.front();
  if (axis == tile.lanes.axis && tile.hasWideRows())
    return emitWideRows(axes.drop_front(), position);

  auto emitStep = [&](Extent start, Extent count) {
    TilePosition inner = position;
    inner.window = position.window.shift(axis, start);
    if (axis == tile.lanes.axis) {
      inner.window.count = count;
    } else if (axis == tile.rowAxis) {
      inner.rows = getDistances(tile.rows, count);
    } else if (axis == tile.columnAxis) {
      inner.columns = getDistances(tile.columns, count);
      inner.columnCount = count;
    }
    emitLoops(axes.drop_front(), inner);
  };
  if (axis == tile.lanes.axis &&
      (!tile.masksEdges || !tile.lanes.folded.empty()))
    forEachStep(builder, problem.extents[axis], tile.getStep(axis), emitStep);
  else
    forEachRaggedStep(builder, problem.extents[axis], tile.getStep(axis),
                      emitStep);
}

void TileEmitter::emitWideRows(ArrayRef<Axis> inner,
                               const TilePosition &position) {
  Axis axis = tile.lanes.axis;
  int64_t lanes = tile.lanes.step, step = tile.getStep(axis);
  auto emitColumns = [&](Extent start, int64_t columns, Extent count) {
    TilePosition wide = position;
    wide.window = position.window.shift(axis, start);
    wide.columns.clear();
    for (int64_t column = 0; column < columns; ++column)
      wide.columns.push_back(builder.constant(column * lanes));
    wide.columnCount = builder.let(count - (columns - 1) * lanes, 1);
    emitLoops(inner, wide);
  };

  Extent extent = problem.extents[axis];
  std::optional<AxisSizes> remainders = getRemainders(builder, extent, step);
  if (remainders && remainders->size() <= 1)
    return forEachStep(builder, extent, step, [&](Extent start, Extent count) {
      emitColumns(start, ceilDiv(count.estimate(), lanes), count);
    });

  // The width of the edge is known only at run time. So there is a loop for
  // each of several tile widths, widest first, and each covers as much as it
  // can of what the earlier ones have left.
  Extent done = builder.constant(0);
  auto emitAll = [&](int64_t columns, bool masksLast) {
    int64_t reach = columns * lanes;
    Extent rest = builder.let(maxOf(extent - done, 0)),
           iterations =
               builder.let((masksLast ? rest + (lanes - 1) : rest) / reach);
    builder.loop(iterations, [&](Extent iteration) {
      emitColumns(done + iteration * reach, columns,
                  masksLast ? minOf(rest - iteration * reach, reach)
                            : builder.constant(reach));
    });
    done = builder.let(done + iterations * reach);
  };
  bool masks = tile.masksEdges;
  emitAll(tile.columns, masks);
  if (remainders) {
    for (int64_t columns = tile.columns - masks; columns > 0; --columns)
      if (llvm::any_of(*remainders, [&](int64_t remainder) {
            return ceilDiv(remainder, lanes) == columns;
          }))
        emitAll(columns, /*masksLast=*/true);
    return;
  }
  if (tile.getEdgeColumns() > 1)
    emitAll(tile.getEdgeColumns(), masks);
  emitAll(1, /*masksLast=*/true);
}

void TileEmitter::emitTile(const TilePosition &position) {
  Values totals(position.rows.size() * position.columns.size() * parts,
                splat(builder, sum.identity, tile.lanes.width));
  if (tile.prefetches.resultShares > 0 && !spreadsResultPrefetch())
    prefetcher.prefetchResult(position, builder.constant(0), 1);
  totals = tile.sumsInTurn ? emitSumsInTurn(position, totals)
                           : emitWholeSum(position, totals);
  if (hasHoistedScale(sum))
    totals = repeatIfNotFinite(builder, problem, tile, position, totals);

  SmallVector<Window> windows;
  Values finished;
  ArrayRef<Value> next = totals;
  for (size_t row = 0; row < position.rows.size(); ++row) {
    SmallVector<Parts> vectors;
    for (size_t column = 0; column < position.columns.size();
         ++column, next = next.drop_front(parts)) {
      vectors.emplace_back(next.take_front(parts));
      if (!sumsLanes)
        windows.push_back(position.getWindow(tile, row, column));
    }
    if (sumsLanes) {
      int64_t columns = llvm::size(vectors);
      Lanes across{static_cast<int64_t>(llvm::PowerOf2Ceil(columns)),
                   tile.columnAxis,
                   columns,
                   {}};
      windows.push_back({across, position.getWindow(tile, row, 0).position,
                         position.columnCount});
      vectors = {addLanes(vectors)};
    }
    for (const Parts &vector : vectors)
      llvm::append_range(finished, vector);
  }
  finish(windows, finished);
}

Values TileEmitter::emitSumsInTurn(const TilePosition &position,
                                   Values totals) {
  MutableArrayRef<Value> next = totals;
  TilePosition single = position;
  for (Extent column : position.columns) {
    single.columns = {column};
    llvm::copy(emitWholeSum(single, next.take_front(parts)), next.begin());
    next = next.drop_front(parts);
  }
  return totals;
}

/// Moves a tile along a summed axis, to the step that covers `count` indices
/// from `start` on.
TilePosition TileEmitter::advance(TilePosition position, Axis axis,
                                  Extent start, Extent count) {
  position.window = position.window.shift(axis, start);
  if (axis == tile.lanes.axis)
    position.window.count = count;
  return position;
}

Values TileEmitter::emitWholeSum(const TilePosition &position,
                                 ValueRange totals) {
  return needsRuns() ? emitRuns(summedLoops, position, totals)
                     : emitSum(summedLoops, getFirstExtent(summedLoops),
                               position, totals);
}

int64_t TileEmitter::countSteps(ArrayRef<Axis> axes) const {
  int64_t steps = 1;
  for (Axis axis : axes)
    steps *= std::max<int64_t>(
        ceilDiv(problem.extents[axis].estimate(), tile.getStep(axis)), 1);
  return steps;
}

/// The rounding errors of additions into one accumulator may all have one sign.
/// A run of this many steps keeps them below 10 units in the last place.
constexpr int64_t kStepsPerRun = 64;

/// NumPy adds a row pairwise, unless it is part of a matrix product.
bool TileEmitter::needsRuns() const {
  // A sum of at most this many runs would gain little.
  constexpr int64_t kFewRuns = 4;
  if (!sumsLanes || summedLoops.empty() || sum.subtotal ||
      sum.kind != vector::CombiningKind::ADD ||
      !isa<FloatType>(getPartType(sum.getType())))
    return false;
  for (Axis axis : problem.getParallelAxes())
    for (const Factor &factor : sum.factors)
      if (!factor.dependsOn(axis))
        return false;
  return countSteps(summedLoops) > kFewRuns * kStepsPerRun ||
         (!sum.update && !problem.extents[tile.lanes.axis].getConstant());
}

Values TileEmitter::emitRuns(ArrayRef<Axis> axes, const TilePosition &position,
                             ValueRange totals) {
  Axis axis = axes.front();
  Extent extent = problem.extents[axis];
  int64_t stepsInside = countSteps(axes.drop_front());
  if (stepsInside > kStepsPerRun ||
      (axes.size() > 1 && !problem.extents[axes.back()].getConstant()))
    return forEachStep(builder, extent, tile.getStep(axis), totals,
                       [&](Extent start, Extent count, ValueRange carried) {
                         return emitRuns(axes.drop_front(),
                                         advance(position, axis, start, count),
                                         carried);
                       });
  int64_t reach = kStepsPerRun / stepsInside * tile.getStep(axis);
  auto emitRun = [&](Extent index, ValueRange carried) {
    Extent start = index * reach,
           count = builder.let(minOf(extent - start, reach), 1);
    Values run(carried.size(), splat(builder, sum.identity, tile.lanes.width));
    run = emitSum(axes, count, advance(position, axis, start, count), run);
    for (auto [value, total] : llvm::zip(run, carried))
      value = combine({total}, {value}).front();
    return run;
  };
  return builder.loop(builder.let(ceilDiv(extent, reach)), totals, emitRun);
}

Values TileEmitter::emitSum(ArrayRef<Axis> axes, Extent extent,
                            const TilePosition &position, ValueRange totals) {
  if (axes.empty())
    return emitTerm(position, totals);
  Axis axis = axes.front();
  if (axes.size() == 1)
    return emitInnermostSum(axis, extent, position, totals);
  return forEachStep(
      builder, extent, tile.getStep(axis), totals,
      [&](Extent start, Extent count, ValueRange carried) {
        if (axis == summedLoops.front() && spreadsResultPrefetch())
          prefetcher.prefetchResult(position, start,
                                    tile.prefetches.resultShares);
        return emitSum(axes.drop_front(), getFirstExtent(axes.drop_front()),
                       advance(position, axis, start, count), carried);
      });
}

Values TileEmitter::emitInnermostSum(Axis axis, Extent extent,
                                     const TilePosition &position,
                                     ValueRange totals) {
  prefetcher.drainBeforeLoop();
  factors = sum.factors;
  if (tile.anchorsReads)
    for (Factor &factor : factors)
      for (Operand &read : factor.reads)
        read = anchor(builder, read, position.window);
  auto visit = [&](Extent start, Extent count, ValueRange carried) {
    TilePosition step = advance(position, axis, start, count);
    prefetcher.prefetchFactors(factors, step, axis);
    return emitTerm(step, carried);
  };

  // An edge tile with at most half the vectors of a full one is not unrolled to
  // several steps in each iteration, which keeps the kernel's code small.
  bool isSmallEdge =
      2 * llvm::size(position.rows) * llvm::size(position.columns) <=
      tile.rows * tile.columns;
  int64_t steps = isSmallEdge ? 1 : tile.stepsPerIteration,
          reach = steps * tile.getStep(axis);
  auto emitIteration = [&](Extent start, Extent count, ValueRange carried) {
    prefetcher.drainInIteration(start / reach, steps);
    if (steps == 1)
      return visit(start, count, carried);
    return builder.loop(
        count, carried,
        [&](Extent step, ValueRange values) {
          return visit(start + step, builder.constant(1), values);
        },
        steps);
  };
  return forEachStep(builder, extent, reach, totals, emitIteration,
                     tile.unroll);
}

Values TileEmitter::emitTerm(const TilePosition &position, ValueRange totals) {
  if (!sum.subtotal)
    return emitStep(position, totals);
  Values subtotals(totals.size(),
                   splat(builder, builder.getZeroAttr(sum.subtotal.getType()),
                         tile.lanes.width));
  subtotals = addsInHalves(sum, tile.lanes.width, builder.getMachine())
                  ? emitRunsInHalves(innerLoops, position, subtotals)
                  : emitInnerSum(innerLoops, getFirstExtent(innerLoops),
                                 position, subtotals, /*inHalves=*/false);
  Values updated;
  for (auto [index, subtotal, total] : llvm::enumerate(subtotals, totals)) {
    Window window = position.getWindow(tile, index);
    Values values;
    for (const Factor &factor : sum.outerFactors) {
      Evaluator evaluator(builder, problem, factor.reads, window);
      evaluator.define(sum.subtotal, {subtotal});
      values.push_back(evaluator.evaluate(factor.value).front());
    }
    updated.push_back(
        vector::FMAOp::create(builder, values[0], values[1], total));
  }
  return updated;
}

Values TileEmitter::emitInnerSum(ArrayRef<Axis> axes, Extent count,
                                 const TilePosition &position,
                                 ValueRange subtotals, bool inHalves) {
  // A word has at most this many fields.
  constexpr int64_t kMaxFields = 16;
  if (axes.empty())
    return emitStep(position, subtotals, inHalves);
  // A loop that picks fields is unrolled, which makes its shifts constants. If
  // the others were too, LLVM would finish one accumulator after the other, and
  // spill the factors that they share.
  bool picksFields = llvm::any_of(factors, [&](const Factor &factor) {
    return llvm::any_of(factor.reads, [&](const Operand &read) {
      return !read.buffer && read.dependsOn(axes.front());
    });
  });
  return builder.loop(
      count, subtotals,
      [&](Extent index, ValueRange carried) {
        return emitInnerSum(
            axes.drop_front(), getFirstExtent(axes.drop_front()),
            advance(position, axes.front(), index, builder.constant(1)),
            carried, inHalves);
      },
      picksFields && axes.size() == 1 ? kMaxFields : 1);
}

Values TileEmitter::emitRunsInHalves(ArrayRef<Axis> axes,
                                     const TilePosition &position,
                                     ValueRange subtotals) {
  if (axes.empty())
    return emitStep(position, subtotals);
  int64_t stepsInside = problem.getPool()
                            .product(problem.getExtents(axes.drop_front()))
                            .estimate();
  auto emitRun = [&](Extent start, Extent count, ValueRange carried) {
    TilePosition next = advance(position, axes.front(), start, count);
    if (stepsInside > kStepsInHalves)
      return emitRunsInHalves(axes.drop_front(), next, carried);
    Values sums(carried.size(), splat(builder, builder.getI16IntegerAttr(0),
                                      2 * tile.lanes.width));
    sums = emitInnerSum(axes, count, next, sums, /*inHalves=*/true);
    for (auto [halves, subtotal] : llvm::zip(sums, carried))
      halves = addHalves(builder, halves, subtotal);
    return sums;
  };
  return forEachStep(builder, getFirstExtent(axes),
                     std::max<int64_t>(kStepsInHalves / stepsInside, 1),
                     subtotals, emitRun);
}

Values TileEmitter::emitStep(const TilePosition &position, ValueRange totals,
                             bool inHalves) {
  std::map<std::tuple<const Factor *, size_t, size_t>, Parts> loaded;
  auto get = [&](const Factor &factor, size_t row, size_t column) {
    row = factor.dependsOn(tile.rowAxis) ? row : 0;
    column = factor.dependsOn(tile.columnAxis) ? column : 0;
    Parts &value = loaded[{&factor, row, column}];
    if (value.empty())
      value = Evaluator(builder, problem, factor.reads,
                        position.getWindow(tile, row, column))
                  .evaluate(factor.value);
    return value;
  };
  Value mask = sumsLanes ? position.window.getMask(builder) : Value();

  // The inner loop goes over the tile's shorter side, whose factor stays in
  // registers. Each vector of the other factor is then needed only briefly.
  size_t rows = position.rows.size(), columns = position.columns.size();
  Values updated = totals;
  for (size_t index = 0; index < rows * columns; ++index) {
    auto [row, column] = rows >= columns
                             ? std::pair(index / columns, index % columns)
                             : std::pair(index % rows, index / rows);
    auto slot =
        MutableArrayRef(updated).slice((row * columns + column) * parts, parts);
    Parts total(slot.begin(), slot.end()),
        first = get(factors.front(), row, column);
    if (!sum.update)
      total = combine(total, first);
    else if (Parts second = get(factors.back(), row, column); inHalves)
      total = {addToHalves(builder, sum, first[0], second[0], total[0])};
    else
      total = emitUpdate(builder, sum, first, second, total);
    for (auto [old, value] : llvm::zip(slot, total))
      old = mask ? arith::SelectOp::create(builder, mask, value, old) : value;
  }
  return updated;
}

/// Reduces each vector across its lanes. Lane `i` of the result is the sum of
/// `vectors[i]`.
Parts TileEmitter::addLanes(ArrayRef<Parts> vectors) {
  auto addPairs = [&](const Parts &lhs, const Parts &rhs, int64_t width) {
    Parts even, odd;
    for (auto [left, right] : llvm::zip(lhs, rhs)) {
      even.push_back(shuffle(builder, left, right, width,
                             [](int64_t lane) { return 2 * lane; }));
      odd.push_back(shuffle(builder, left, right, width,
                            [](int64_t lane) { return 2 * lane + 1; }));
    }
    return combine(even, odd);
  };
  auto count = static_cast<int64_t>(llvm::PowerOf2Ceil(vectors.size()));
  SmallVector<Parts> level(vectors);
  while (level.size() > 1) {
    SmallVector<Parts> next;
    for (size_t index = 0; index < level.size(); index += 2)
      next.push_back(addPairs(level[index],
                              level[std::min(index + 1, level.size() - 1)],
                              tile.lanes.width));
    level = next;
  }
  for (int64_t width = tile.lanes.width / 2; width >= count; width /= 2)
    level.front() = addPairs(level.front(), level.front(), width);
  return level.front();
}

void TileEmitter::finish(ArrayRef<Window> windows, ValueRange totals) {
  auto getTotal = [&](ValueRange all, size_t index) {
    return Parts(all.slice(index * parts, parts));
  };
  Values whole = builder.when(continues, totals, [&] {
    Values continued;
    for (auto [index, window] : llvm::enumerate(windows))
      llvm::append_range(continued,
                         combine(load(builder, problem.writes.front(), window),
                                 getTotal(totals, index)));
    return continued;
  });

  // At an edge, several rows of a tile may stand for the same elements. All
  // results are computed before the first store, so that none is applied twice.
  SmallVector<Parts> results;
  for (auto [index, window] : llvm::enumerate(windows)) {
    Evaluator evaluator(builder, problem, problem.reads, window);
    for (Value total : sum.totals)
      evaluator.define(total, getTotal(whole, index));
    for (const Operand &write : problem.writes)
      results.push_back(evaluator.evaluate(write.scalar));
  }
  const Parts *result = results.begin();
  for (const Window &window : windows)
    for (const Operand &write : problem.writes)
      store(builder, write, window, *result++);
}

void codegen::emitTiles(KernelBuilder &builder, const Problem &block,
                        const SumPlan &plan, Extent continues,
                        PrefetchQueue *queue) {
  TileEmitter(builder, block, plan, continues, queue).emit();
}
