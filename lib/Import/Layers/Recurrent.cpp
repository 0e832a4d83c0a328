//===- Recurrent.cpp - Recurrent layers -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// One product takes the inputs of all steps, before the loop. The loop then
// advances both directions at once, so that threads can each keep the weights
// of one in their cache. It carries a single tensor, which it updates in place:
// its first rows are the states, and the others are the results of the steps.
//
//===----------------------------------------------------------------------===//

#include "Layers/Recurrent.h"
#include "Layers/Indexing.h"
#include "Layers/Iteration.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

namespace {
/// The formulas of one step. Each takes `inputs`, which is the step's part of
/// the inputs' product with the biases, and gives the new states.
class CellFormulas {
public:
  explicit CellFormulas(const RecurrentLayer &layer)
      : layer(layer), units(layer.stateWeights.getShape().back()) {}

  SmallVector<Tensor> advance(Tensor inputs, ArrayRef<Tensor> states) const;

private:
  /// Takes some gates from an axis that has all.
  Tensor getGates(Tensor all, int64_t axis, int64_t first,
                  int64_t count = 1) const {
    return slice(all, axis, units * first, units * count);
  }
  Tensor activate(size_t function, Tensor x) const {
    return layer.activations[function](
        layer.clip ? x.atLeast(-*layer.clip).atMost(*layer.clip) : x);
  }
  Tensor advanceGRU(Tensor inputs, Tensor hidden) const;
  SmallVector<Tensor> advanceLSTM(Tensor inputs, Tensor hidden,
                                  Tensor cell) const;

  const RecurrentLayer &layer;
  Extent units;
};
} // namespace

static Tensor multiplyState(Tensor state, Tensor weights) {
  return state.like(state.getBuilder().einsum(
      "dnh,dgh->dng", {Value(state), Value(weights)}, /*rank=*/3));
}

/// Makes [D, K] broadcast over the axes that lie between those in a tensor of
/// some rank.
static Tensor perDirection(Tensor x, int64_t rank) {
  Shape shape = x.getShape();
  shape.insert(shape.begin() + 1, rank - 2, x.getBuilder().constant(1));
  return x.reshape(shape);
}

Tensor CellFormulas::advanceGRU(Tensor inputs, Tensor hidden) const {
  Tensor weights = layer.stateWeights;
  Tensor products = multiplyState(
      hidden, layer.resetsProduct ? weights : getGates(weights, 1, 0, 2));
  if (layer.resetsProduct && layer.stateBias)
    products = products + perDirection(layer.stateBias, 3);
  auto getGate = [&](int64_t gate) {
    return activate(0, getGates(inputs, 2, gate) + getGates(products, 2, gate));
  };
  Tensor update = getGate(0), reset = getGate(1);
  Tensor recalled =
      layer.resetsProduct
          ? reset * getGates(products, 2, 2)
          : multiplyState(reset * hidden, getGates(weights, 1, 2));
  Tensor candidate = activate(1, getGates(inputs, 2, 2) + recalled);
  return (update.like(1) - update) * candidate + update * hidden;
}

SmallVector<Tensor> CellFormulas::advanceLSTM(Tensor inputs, Tensor hidden,
                                              Tensor cell) const {
  Tensor sums = multiplyState(hidden, layer.stateWeights) + inputs;
  auto getGate = [&](int64_t gate, Tensor seen) {
    Tensor sum = getGates(sums, 2, gate);
    if (layer.peepholes)
      sum = sum + seen * perDirection(getGates(layer.peepholes, 1, gate), 3);
    return activate(0, sum);
  };
  Tensor input = getGate(0, cell);
  Tensor forget = layer.couplesGates ? input.like(1) - input : getGate(2, cell);
  cell = forget * cell + input * activate(1, getGates(sums, 2, 3));
  return {getGate(1, cell) * layer.activations[2](cell), cell};
}

SmallVector<Tensor> CellFormulas::advance(Tensor inputs,
                                          ArrayRef<Tensor> states) const {
  if (layer.cell == RecurrentCell::LSTM)
    return advanceLSTM(inputs, states[0], states[1]);
  if (layer.cell == RecurrentCell::GRU)
    return {advanceGRU(inputs, states[0])};
  return {activate(0, multiplyState(states[0], layer.stateWeights) + inputs)};
}

/// The inputs' products as [D, T, N, G * H], with each bias that can be added
/// before the loop.
static Tensor projectInputs(const RecurrentLayer &layer, Tensor x) {
  Tensor products = x.like(x.getBuilder().einsum(
      "tni,dgi->dtng", {Value(x), Value(layer.inputWeights)}, /*rank=*/4));
  if (!layer.inputBias)
    return products;
  return products + perDirection(layer.resetsProduct
                                     ? layer.inputBias
                                     : layer.inputBias + layer.stateBias,
                                 4);
}

/// Whether each step lies past the end of each sequence, as [T, N, 1].
static Tensor findPadding(Tensor lengths, Extent steps) {
  TensorBuilder &b = lengths.getBuilder();
  lengths = lengths.to(b.getI64Type());
  Extent least = lengths.reduce(arith::AtomicRMWKind::mins, 0, 1).toExtent(),
         most = lengths.reduce(arith::AtomicRMWKind::maxs, 0, 1).toExtent();
  b.require(ge(least, 0) & le(most, steps), "the lengths are from ", least,
            " to ", most, ", but there are ", steps, " steps");
  return (Tensor::iota(b, steps) + 1).along(0, 3) > lengths.along(1, 3);
}

SmallVector<Tensor> importer::recur(const RecurrentLayer &layer, Tensor x) {
  TensorBuilder &b = x.getBuilder();
  Shape sizes = x.getShape(), weights = layer.stateWeights.getShape();
  Extent steps = sizes[0], batch = sizes[1], directions = weights[0],
         units = weights[2];
  // In these, a row is one step of one direction.
  Extent numRows = directions * steps;
  Tensor inputs = projectInputs(layer, x).reshape({numRows, batch, weights[1]});
  Tensor padding;
  if (layer.lengths)
    padding = findPadding(layer.lengths, steps)
                  .broadcast({directions, steps, batch, b.constant(1)})
                  .reshape({numRows, batch, b.constant(1)});

  int64_t numStates = llvm::size(layer.initial);
  Extent firstResult = directions * numStates;
  auto getState = [&](Tensor memory, int64_t state) {
    Slice rows(memory);
    rows.offsets.front() = directions * state;
    rows.sizes.front() = directions;
    return rows;
  };
  Tensor start = x.like(
      b.makeEmpty({firstResult + numRows, batch, units}, x.getElement()));
  for (int64_t state : llvm::seq(numStates)) {
    Tensor first = layer.initial[state] ? layer.initial[state] : x.like(0);
    start = getState(start, state)
                .replace(first.broadcast({directions, batch, units}));
  }

  auto advance = [&](Extent step, ArrayRef<Tensor> carried) -> LoopValues {
    // The backward direction has its step in row 2 * T - 1 - step.
    auto getStep = [&](Tensor all, Extent firstRow) {
      Slice rows(all);
      rows.offsets.front() =
          firstRow + (layer.isReverse ? steps - 1 - step : step);
      rows.sizes.front() = directions;
      if (directions.is(2))
        rows.steps.front() = (steps - step) * 2 - 1;
      return rows;
    };
    Tensor memory = carried.front();
    auto old = llvm::map_to_vector(llvm::seq(numStates), [&](int64_t state) {
      return getState(memory, state).take();
    });
    SmallVector<Tensor> states =
        CellFormulas(layer).advance(getStep(inputs, b.constant(0)).take(), old);
    Tensor result = states.front();
    if (padding) {
      Tensor isPadding = getStep(padding, b.constant(0)).take();
      result = result.unless(isPadding, 0);
      for (auto [state, before] : llvm::zip(states, old))
        state = state.unless(isPadding, before);
    }
    for (int64_t state : llvm::seq(numStates))
      memory = getState(memory, state).replace(states[state]);
    return {{getStep(memory, firstResult).replace(result)}};
  };
  LoopValues last = steps.is(0)
                        ? LoopValues{{start}}
                        : iterate(steps, b.constant(1), start, b, advance);
  if (b.hasFailed())
    return {};

  Tensor memory = last.carried.front();
  SmallVector<Tensor> results{slice(memory, 0, firstResult, numRows)
                                  .reshape({directions, steps, batch, units})};
  for (int64_t index : llvm::seq(numStates)) {
    Tensor state = getState(memory, index).take();
    results.push_back(layer.lengths
                          ? state.unless(layer.lengths.equals(0).along(1, 3), 0)
                          : state);
  }
  return results;
}
