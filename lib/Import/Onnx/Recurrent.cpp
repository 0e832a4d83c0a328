//===- Recurrent.cpp - The operators RNN, GRU and LSTM --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Recurrent.h"
#include "Layers/Activations.h"
#include "Layers/Indexing.h"
#include "Onnx/Node.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

namespace {
/// The positions of the inputs, which the three operators share.
enum RecurrentInput : uint8_t {
  kSequence,
  kInputWeights,
  kStateWeights,
  kBiases,
  kSequenceLengths,
  kFirstHidden,
  kFirstCell,
  kPeepholes
};

/// A function that the attribute `activations` may name.
struct GateFunction {
  StringRef name;
  Tensor (*apply)(Tensor x, double alpha, double beta);
  /// Each is set if the function takes that parameter.
  std::optional<double> alpha = {}, beta = {};

  bool operator==(const GateFunction &other) const {
    return name == other.name && alpha == other.alpha && beta == other.beta;
  }
};
} // namespace

/// Each function, with the defaults of its parameters.
static ArrayRef<GateFunction> getGateFunctions() {
  static const GateFunction kFunctions[] = {
      {"Sigmoid", [](Tensor x, double, double) { return sigmoid(x); }},
      {"Tanh",
       [](Tensor x, double, double) { return x.apply<math::TanhOp>(); }},
      {"Relu", [](Tensor x, double, double) { return x.atLeast(0); }},
      {"Softplus", [](Tensor x, double, double) { return softplus(x); }},
      {"Softsign", [](Tensor x, double,
                      double) { return x / (x.apply<math::AbsFOp>() + 1); }},
      {"Elu", [](Tensor x, double a, double) { return elu(x, a); }, 1},
      {"LeakyRelu",
       [](Tensor x, double a, double) { return leakyRelu(x, x.like(a)); },
       0.01F},
      {"ThresholdedRelu",
       [](Tensor x, double a, double) { return x.like(0).unless(x > a, x); },
       1},
      {"HardSigmoid", hardSigmoid, 0.2F, 0.5},
      {"Affine", [](Tensor x, double a, double b) { return x * a + b; }, 1, 0},
      {"ScaledTanh",
       [](Tensor x, double a, double b) {
         return (x * b).apply<math::TanhOp>() * a;
       },
       1, 1}};
  return kFunctions;
}

/// The functions of all directions. Each takes the next alpha and the next
/// beta, if it has such a parameter.
static SmallVector<GateFunction> readGateFunctions(TensorBuilder &builder,
                                                   const Node &node,
                                                   ArrayRef<StringRef> usual,
                                                   int64_t directions) {
  SmallVector<StringRef> names = node.getStrings("activations");
  if (names.empty())
    for (int64_t direction = 0; direction < directions; ++direction)
      llvm::append_range(names, usual);
  // The standard's default for RNN names two functions even for one direction.
  if (usual.size() == 1 && names.size() == 2)
    names.resize(directions);
  if (names.size() != usual.size() * directions)
    builder.fail("attribute 'activations' must have " +
                 Twine(usual.size() * directions) + " names, but has " +
                 Twine(names.size()));
  auto take = [](std::optional<double> &parameter, SmallVector<float> &given) {
    if (parameter && !given.empty()) {
      parameter = given.front();
      given.erase(given.begin());
    }
  };
  SmallVector<float> alphas = node.getFloats("activation_alpha"),
                     betas = node.getFloats("activation_beta");
  SmallVector<GateFunction> functions;
  for (StringRef name : names) {
    const GateFunction *known =
        llvm::find_if(getGateFunctions(), [&](const GateFunction &function) {
          return function.name.equals_insensitive(name);
        });
    if (known == getGateFunctions().end()) {
      builder.fail("there is no activation '" + name + "'");
      break;
    }
    take(functions.emplace_back(*known).alpha, alphas);
    take(functions.back().beta, betas);
  }
  return functions;
}

/// Checks the rank, the shape and the element type of every input.
static bool checkRecurrentInputs(TensorBuilder &builder, const Node &node,
                                 int64_t numDirections, int64_t numGates,
                                 bool isBatchFirst) {
  if (!node.hasFloats(kSequence) || !node.hasRank(kSequence, 3, 3) ||
      !node.hasRank(kStateWeights, 3, 3))
    return false;
  Shape x = node[kSequence].getShape();
  Extent directions = builder.constant(numDirections),
         batch = x[isBatchFirst ? 0 : 1],
         units = node.has("hidden_size")
                     ? builder.constant(node.getInt("hidden_size"))
                     : node[kStateWeights].getShape().back(),
         gates = units * numGates;
  Shape state = isBatchFirst ? Shape{batch, directions, units}
                             : Shape{directions, batch, units};
  const Shape shapes[] = {x,
                          {directions, gates, x[2]},
                          {directions, gates, units},
                          {directions, gates * 2},
                          {batch},
                          state,
                          state,
                          {directions, units * 3}};
  for (auto [index, shape] : llvm::enumerate(shapes)) {
    Tensor input = node[index];
    if (!input || !node.hasRank(index, llvm::size(shape), llvm::size(shape)))
      continue;
    if (index == kSequenceLengths
            ? isFloat(input)
            : input.getElement() != node[kSequence].getElement())
      builder.fail("input " + Twine(index) + " has the wrong element type");
    for (auto [given, wanted] : llvm::zip(input.getShape(), shape))
      builder.require(eq(given, wanted), "input ", Twine(index),
                      " must have shape ", shape, ", but has ",
                      input.getShape());
  }
  return !builder.hasFailed();
}

/// The layer of `count` directions from `first` on, without its activations.
static RecurrentLayer readDirections(const Node &node, RecurrentCell cell,
                                     int64_t first, int64_t count,
                                     bool isBatchFirst) {
  auto read = [&](RecurrentInput index, bool swapsAxes = false) {
    if (!node[index])
      return Tensor();
    Tensor all = swapsAxes ? node[index].transpose({1, 0, 2}) : node[index];
    // The reshape makes the number of directions static.
    Shape shape = (all = slice(all, 0, first, count)).getShape();
    shape.front() = all.getBuilder().constant(count);
    return all.reshape(shape).widen();
  };
  RecurrentLayer layer{cell, read(kInputWeights), read(kStateWeights)};
  if (Tensor biases = read(kBiases)) {
    Extent half = layer.stateWeights.getShape()[1];
    layer.inputBias = slice(biases, 1, 0, half);
    layer.stateBias = slice(biases, 1, half, half);
  }
  layer.initial = {read(kFirstHidden, isBatchFirst)};
  layer.lengths = node[kSequenceLengths];
  if (node.has("clip"))
    layer.clip = node.getFloat("clip", 0);
  if (cell == RecurrentCell::GRU)
    layer.resetsProduct = node.getInt("linear_before_reset", 0) != 0;
  if (cell == RecurrentCell::LSTM) {
    layer.initial.push_back(read(kFirstCell, isBatchFirst));
    layer.peepholes = read(kPeepholes);
    layer.couplesGates = node.getInt("input_forget", 0) != 0;
  }
  return layer;
}

static Outputs convertRecurrent(TensorBuilder &builder, const Node &node,
                                RecurrentCell cell, int64_t numGates,
                                ArrayRef<StringRef> usualFunctions) {
  StringRef direction =
      node.getChoice("direction", {"forward", "reverse", "bidirectional"});
  int64_t directions = direction == "bidirectional" ? 2 : 1;
  bool isBatchFirst = node.getInt("layout", 0) != 0;
  SmallVector<GateFunction> all =
      readGateFunctions(builder, node, usualFunctions, directions);
  if (!checkRecurrentInputs(builder, node, directions, numGates, isBatchFirst))
    return {};
  Tensor x = node[kSequence].widen();
  if (isBatchFirst)
    x = x.transpose({1, 0, 2});

  // Directions share a loop only if they have the same activations.
  std::array<ArrayRef<GateFunction>, 2> functions{
      ArrayRef(all).take_front(usualFunctions.size()),
      ArrayRef(all).take_back(usualFunctions.size())};
  int64_t together = functions[0] == functions[1] ? directions : 1;
  SmallVector<Tensor> results;
  for (int64_t first = 0; first < directions; first += together) {
    RecurrentLayer layer =
        readDirections(node, cell, first, together, isBatchFirst);
    layer.isReverse = first == 1 || direction == "reverse";
    for (const GateFunction &function : functions[first])
      layer.activations.emplace_back([&function](Tensor sum) {
        return function.apply(sum, function.alpha.value_or(0),
                              function.beta.value_or(0));
      });
    SmallVector<Tensor> parts = recur(layer, x);
    for (auto [part, earlier] : llvm::zip(parts, results))
      part = concatenate({earlier, part}, 0);
    results = parts;
  }
  if (builder.hasFailed())
    return {};

  Type element = node[kSequence].getElement();
  Outputs outputs{(isBatchFirst ? results[0].transpose({2, 1, 0, 3})
                                : results[0].transpose({1, 0, 2, 3}))
                      .to(element)};
  for (Tensor state : llvm::drop_begin(results))
    outputs.push_back(
        (isBatchFirst ? state.transpose({1, 0, 2}) : state).to(element));
  return outputs;
}

static Outputs convertRNN(TensorBuilder &builder, const Node &node) {
  return convertRecurrent(builder, node, RecurrentCell::RNN, /*numGates=*/1,
                          {"Tanh"});
}

static Outputs convertGRU(TensorBuilder &builder, const Node &node) {
  return convertRecurrent(builder, node, RecurrentCell::GRU, /*numGates=*/3,
                          {"Sigmoid", "Tanh"});
}

static Outputs convertLSTM(TensorBuilder &builder, const Node &node) {
  return convertRecurrent(builder, node, RecurrentCell::LSTM, /*numGates=*/4,
                          {"Sigmoid", "Tanh", "Tanh"});
}

void importer::addRecurrentConverters(Converters &table) {
  table["GRU"] = {3, convertGRU};
  table["LSTM"] = {3, convertLSTM};
  table["RNN"] = {3, convertRNN};
}
