//===- TileEmitter.cpp - The micro-kernel ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emitters.h"
#include "Evaluator.h"
#include "Loops.h"
#include "TilePrefetcher.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

using Values = KernelBuilder::Values;

namespace {
class TileEmitter {
public:
  TileEmitter(KernelBuilder &builder, const Problem &problem, const Tile &tile,
              Extent continues, FetchDuty duty)
      : builder(builder), problem(problem), sum(*problem.sum), tile(tile),
        continues(continues), parts(getNumParts(sum.getType())),
        sumsLanes(problem.isSummed[tile.lanes.axis]),
        prefetcher(builder, problem, tile, getInmostLoop(), duty) {}

  void emit();

private:
  Axes getLoops(Axes axes) const;
  Axis getInmostLoop() const;
  Shape getDistances(int64_t planned, Extent count);
  Parts combine(const Parts &lhs, const Parts &rhs);

  void emitLoops(ArrayRef<Axis> axes, const Spot &spot);
  void emitWideRows(ArrayRef<Axis> inner, const Spot &spot);
  void emitTile(const Spot &spot);
  Values emitSumsInTurn(const Spot &spot, Values totals);
  Values emitSum(ArrayRef<Axis> axes, const Spot &spot, ValueRange totals);
  Values emitStep(const Spot &spot, ValueRange totals);
  Parts addLanes(ArrayRef<Parts> vectors);
  void finish(ArrayRef<Window> windows, ValueRange totals);

  KernelBuilder &builder;
  const Problem &problem;
  const Sum &sum;
  const Tile &tile;
  Extent continues;
  size_t parts;
  bool sumsLanes;
  TilePrefetcher prefetcher;
  /// The sum's, as the inmost loop that is being emitted addresses them.
  SmallVector<Factor, 2> factors = sum.factors;
  /// An outer summed axis, each step of which fetches a share of the result.
  Axis fetchingAxis = kNoAxis;
};
} // namespace

Axes TileEmitter::getLoops(Axes axes) const {
  Axes folded = tile.lanes.getFoldedAxes();
  llvm::erase_if(axes,
                 [&](Axis axis) { return llvm::is_contained(folded, axis); });
  return problem.orderLoops(axes);
}

Axis TileEmitter::getInmostLoop() const {
  Axes summed = getLoops(problem.getSummedAxes());
  return summed.empty() ? kNoAxis : summed.back();
}

Shape TileEmitter::getDistances(int64_t planned, Extent count) {
  Shape distances;
  for (int64_t index = 0; index < count.getConstant().value_or(planned);
       ++index)
    distances.push_back(builder.let(minOf(count - 1, index)));
  return distances;
}

Parts TileEmitter::combine(const Parts &lhs, const Parts &rhs) {
  Parts result;
  for (auto [left, right] : llvm::zip(lhs, rhs))
    result.push_back(vector::makeArithReduction(builder, builder.getLoc(),
                                                sum.kind, left, right));
  return result;
}

void TileEmitter::emit() {
  if (Axes summed = getLoops(problem.getSummedAxes());
      summed.size() > 1 && problem.extents[summed.front()].estimate() > 1)
    fetchingAxis = summed.front();
  Extent zero = builder.constant(0), one = builder.constant(1);
  Axes loops = getLoops(problem.getParallelAxes());
  // Tiles with the same lanes of the batch share their panels of both factors.
  if (llvm::all_of(sum.factors, [&](const Factor &factor) {
        return factor.dependsOn(tile.lanes.axis) &&
               factor.reads.front().hasPanels(tile.lanes.axis);
      }))
    std::stable_partition(loops.begin(), loops.end(),
                          [&](Axis axis) { return axis == tile.lanes.axis; });
  emitLoops(loops, {{tile.lanes, {}, one}, {zero}, {zero}, one});
}

void TileEmitter::emitLoops(ArrayRef<Axis> axes, const Spot &spot) {
  if (axes.empty())
    return emitTile(spot);
  Axis axis = axes.front();
  if (axis == tile.lanes.axis && tile.hasWideRows())
    return emitWideRows(axes.drop_front(), spot);

  auto emitStep = [&](Extent start, Extent count) {
    Spot inner = spot;
    inner.window = spot.window.shift(axis, start);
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
      (!builder.getTarget().hasCheapMasks || !tile.lanes.folded.empty()))
    forEachStep(builder, problem.extents[axis], tile.getStep(axis), emitStep);
  else
    forEachRaggedStep(builder, problem.extents[axis], tile.getStep(axis),
                      emitStep);
}

void TileEmitter::emitWideRows(ArrayRef<Axis> inner, const Spot &spot) {
  Axis axis = tile.lanes.axis;
  int64_t lanes = tile.lanes.step, step = tile.getStep(axis);
  auto emitColumns = [&](Extent start, int64_t columns, Extent count) {
    Spot wide = spot;
    wide.window = spot.window.shift(axis, start);
    wide.columns.clear();
    for (int64_t column = 0; column < columns; ++column)
      wide.columns.push_back(builder.constant(column * lanes));
    wide.columnCount = builder.let(count - (columns - 1) * lanes, 1);
    emitLoops(inner, wide);
  };

  Extent extent = problem.extents[axis];
  std::optional<Sizes> remainders = getRemainders(builder, extent, step);
  if (remainders && remainders->size() <= 1)
    return forEachStep(builder, extent, step, [&](Extent start, Extent count) {
      emitColumns(start, ceilDiv(count.estimate(), lanes), count);
    });

  // Tiles of each width in turn take what they can of the rest.
  Extent done = builder.constant(0);
  auto emitAll = [&](int64_t columns, bool masksLast) {
    int64_t reach = columns * lanes;
    Extent rest = builder.let(maxOf(extent - done, 0)),
           trips = builder.let((masksLast ? rest + (lanes - 1) : rest) / reach);
    builder.loop(trips, [&](Extent trip) {
      emitColumns(done + trip * reach, columns,
                  masksLast ? minOf(rest - trip * reach, reach)
                            : builder.constant(reach));
    });
    done = builder.let(done + trips * reach);
  };
  bool masks = builder.getTarget().hasCheapMasks;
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

void TileEmitter::emitTile(const Spot &spot) {
  Values totals(spot.rows.size() * spot.columns.size() * parts,
                splat(builder, sum.identity, tile.lanes.width));
  if (fetchingAxis == kNoAxis)
    prefetcher.fetchResult(spot, builder.constant(0), 1);
  totals = tile.sumsInTurn
               ? emitSumsInTurn(spot, totals)
               : emitSum(getLoops(problem.getSummedAxes()), spot, totals);

  SmallVector<Window> windows;
  Values finished;
  ArrayRef<Value> next = totals;
  for (size_t row = 0; row < spot.rows.size(); ++row) {
    SmallVector<Parts> vectors;
    for (size_t column = 0; column < spot.columns.size();
         ++column, next = next.drop_front(parts)) {
      vectors.emplace_back(next.take_front(parts));
      if (!sumsLanes)
        windows.push_back(spot.getWindow(tile, row, column));
    }
    if (sumsLanes) {
      int64_t columns = llvm::size(vectors);
      Lanes across{static_cast<int64_t>(llvm::PowerOf2Ceil(columns)),
                   tile.columnAxis,
                   columns,
                   {}};
      windows.push_back(
          {across, spot.getWindow(tile, row, 0).position, spot.columnCount});
      vectors = {addLanes(vectors)};
    }
    for (const Parts &vector : vectors)
      llvm::append_range(finished, vector);
  }
  finish(windows, finished);
}

Values TileEmitter::emitSumsInTurn(const Spot &spot, Values totals) {
  MutableArrayRef<Value> next = totals;
  Spot single = spot;
  for (Extent column : spot.columns) {
    single.columns = {column};
    llvm::copy(emitSum(getLoops(problem.getSummedAxes()), single,
                       next.take_front(parts)),
               next.begin());
    next = next.drop_front(parts);
  }
  return totals;
}

Values TileEmitter::emitSum(ArrayRef<Axis> axes, const Spot &spot,
                            ValueRange totals) {
  if (axes.empty())
    return emitStep(spot, totals);
  constexpr int64_t kMaxUnrolledUpdates = 32, kLargeTile = 16, kLongSum = 32;
  Axis axis = axes.front();
  bool isInmost = axes.size() == 1;
  auto visit = [&](Extent start, Extent count, ValueRange carried) {
    Spot inner = spot;
    inner.window = spot.window.shift(axis, start);
    if (axis == tile.lanes.axis)
      inner.window.count = count;
    if (axis == fetchingAxis)
      prefetcher.fetchResult(spot, start, problem.extents[axis].estimate());
    if (isInmost) {
      prefetcher.fetchColumns(factors, inner, axis);
      prefetcher.fetchNextDots(factors, inner);
    }
    return emitSum(axes.drop_front(), inner, carried);
  };
  int64_t updates = llvm::size(totals);
  if (isInmost) {
    prefetcher.fetchBeforeLoop();
    factors = sum.factors;
    if (updates >= kLargeTile &&
        problem.extents[axis].estimate() > 2 * tile.getStep(axis))
      for (Factor &factor : factors)
        for (Operand &read : factor.reads)
          read = anchor(builder, read, spot.window);
  }
  if (!isInmost)
    return forEachStep(builder, problem.extents[axis], tile.getStep(axis),
                       totals, visit);
  if (sumsLanes || updates < kLargeTile ||
      problem.extents[axis].estimate() < kLongSum)
    return forEachStep(
        builder, problem.extents[axis], tile.getStep(axis), totals,
        [&](Extent start, Extent count, ValueRange carried) {
          prefetcher.fetchInTrip(start, 1);
          return visit(start, count, carried);
        },
        tile.sumsInTurn
            ? 1
            : std::clamp<int64_t>(kMaxUnrolledUpdates / updates, 1, 8));

  // On a core that two threads share, even the loop's own instructions count.
  constexpr int64_t kStepsPerTrip = 2;
  auto emitTrip = [&](Extent start, Extent count, ValueRange carried) {
    prefetcher.fetchInTrip(start, kStepsPerTrip);
    return builder.loop(
        count, carried,
        [&](Extent step, ValueRange values) {
          return visit(start + step, builder.constant(1), values);
        },
        kStepsPerTrip);
  };
  return forEachStep(builder, problem.extents[axis], kStepsPerTrip, totals,
                     emitTrip);
}

Values TileEmitter::emitStep(const Spot &spot, ValueRange totals) {
  std::map<std::tuple<const Factor *, size_t, size_t>, Parts> loaded;
  auto get = [&](const Factor &factor, size_t row, size_t column) {
    row = factor.dependsOn(tile.rowAxis) ? row : 0;
    column = factor.dependsOn(tile.columnAxis) ? column : 0;
    Parts &value = loaded[{&factor, row, column}];
    if (value.empty())
      value = Evaluator(builder, problem, factor.reads,
                        spot.getWindow(tile, row, column))
                  .evaluate(factor.value);
    return value;
  };
  Value mask = sumsLanes ? spot.window.getMask(builder) : Value();

  // The values of the shorter side stay in registers while the longer passes.
  size_t rows = spot.rows.size(), columns = spot.columns.size();
  Values updated = totals;
  for (size_t index = 0; index < rows * columns; ++index) {
    auto [row, column] = rows >= columns
                             ? std::pair(index / columns, index % columns)
                             : std::pair(index % rows, index / rows);
    auto slot =
        MutableArrayRef(updated).slice((row * columns + column) * parts, parts);
    Parts total(slot.begin(), slot.end()),
        first = get(factors.front(), row, column);
    total = sum.factors.size() == 1
                ? combine(total, first)
                : multiplyAdd(builder, first, get(factors.back(), row, column),
                              total);
    for (auto [old, value] : llvm::zip(slot, total))
      old = mask ? arith::SelectOp::create(builder, mask, value, old) : value;
  }
  return updated;
}

/// A vector with the sum of each vector's lanes.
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

  // Rows may repeat, so nothing is stored until all has been read.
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

void codegen::emitTiles(KernelBuilder &builder, const Problem &problem,
                        const Tile &tile, Extent continues, FetchDuty duty) {
  TileEmitter(builder, problem, tile, continues, duty).emit();
}
