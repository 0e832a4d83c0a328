//===- Loops.cpp - The operators Loop and Scan ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layers/Indexing.h"
#include "Layers/Iteration.h"
#include "Onnx/GraphImporter.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

static SmallVector<Tensor> getTensors(TensorBuilder &builder,
                                      ArrayRef<Named> all) {
  return llvm::map_to_vector(
      all, [&](const Named &named) { return Tensor(builder, named.value); });
}

/// Gives each of `all` the value of a tensor. It keeps all else.
static void setValues(MutableArrayRef<Named> all, ArrayRef<Tensor> tensors) {
  for (auto [named, tensor] : llvm::zip(all, tensors))
    named.value = tensor;
}

static SmallVector<Tensor> listResults(const LoopValues &iteration) {
  return llvm::to_vector_of<Tensor>(
      llvm::concat<const Tensor>(iteration.carried, iteration.stacked));
}

/// Splits the outputs of a body into the carried ones, and the others.
static LoopValues splitResults(ArrayRef<Tensor> results, size_t numCarried) {
  return {llvm::to_vector(results.take_front(numCarried)),
          llvm::to_vector(results.drop_front(numCarried))};
}

static const onnx::GraphProto &findBody(const onnx::NodeProto &proto) {
  for (const onnx::AttributeProto &attribute : proto.attribute())
    if (attribute.name() == "body")
      return attribute.g();
  return onnx::GraphProto::default_instance();
}

SmallVector<Named> GraphImporter::lookUpFrom(const onnx::NodeProto &proto,
                                             int first) {
  SmallVector<Named> inputs;
  for (int index = first; index < proto.input_size(); ++index)
    if (!inputs.emplace_back(lookUp(proto.input(index))).value)
      builder.fail("input " + Twine(index) + " is missing");
  return inputs;
}

SmallVector<Named> GraphImporter::addBody(const onnx::GraphProto &body,
                                          ArrayRef<Named> inputs,
                                          size_t minOutputs) {
  if (body.input_size() != llvm::size(inputs) ||
      static_cast<size_t>(body.output_size()) < minOutputs)
    builder.fail("attribute 'body' must have " + Twine(inputs.size()) +
                 " inputs and at least " + Twine(minOutputs) +
                 " outputs, but has " + Twine(body.input_size()) + " and " +
                 Twine(body.output_size()));
  if (++loopDepth > kMaxLoopDepth)
    builder.fail("the model is over the limit of " + Twine(kMaxLoopDepth) +
                 " nested loops");
  Names scope;
  for (auto [info, input] : llvm::zip(body.input(), inputs))
    scope[info.name()] = input;
  SmallVector<Named> outputs;
  if (!builder.hasFailed())
    outputs = addGraph(body, std::move(scope), /*isBranch=*/true);
  --loopDepth;
  return outputs;
}

/// The only element of an integer of some width. It is null if that is missing.
static Extent readControl(TensorBuilder &builder, Value tensor, unsigned width,
                          StringRef error) {
  if (tensor && !getElementTypeOrSelf(tensor).isInteger(width))
    builder.fail(error);
  if (!tensor || builder.hasFailed())
    return {};
  return Tensor(builder, tensor).toExtent();
}

static Extent readCondition(TensorBuilder &builder, Value tensor) {
  Extent flag =
      readControl(builder, tensor, 1, "the condition must be a boolean");
  return flag ? ne(flag, 0) : builder.constant(1);
}

SmallVector<Named> GraphImporter::addLoop(const onnx::NodeProto &proto) {
  auto getOptional = [&](int index) {
    return index < proto.input_size() ? lookUp(proto.input(index)).value
                                      : Value();
  };
  Extent limit = readControl(builder, getOptional(0), 64,
                             "the trip count must be an int64");
  Extent starts = readCondition(builder, getOptional(1));
  SmallVector<Named> initial = lookUpFrom(proto, 2), outputs;
  if (builder.hasFailed())
    return {};

  const onnx::GraphProto &body = findBody(proto);
  // The body may declare the index and the condition as lists of one.
  auto makeControl = [&](int index, Extent value, Type element) {
    bool isList = index < body.input_size() &&
                  body.input(index).type().tensor_type().shape().dim_size() > 0;
    return Named{builder.makeIntegers(value, element, !isList)};
  };
  auto advance = [&](Extent index, ArrayRef<Tensor> carried) -> LoopValues {
    auto inIteration = random.enterIteration(index);
    SmallVector<Named> inputs{
        makeControl(0, index, builder.getI64Type()),
        makeControl(1, builder.constant(1), builder.getI1Type())};
    llvm::append_range(inputs, initial);
    setValues(MutableArrayRef(inputs).drop_front(2), carried);
    outputs = addBody(body, inputs, 1 + carried.size());
    if (builder.hasFailed())
      return {};
    Extent goesOn = readCondition(builder, outputs.front().value);
    outputs.erase(outputs.begin());
    LoopValues next =
        splitResults(getTensors(builder, outputs), carried.size());
    next.goesOn = goesOn;
    return next;
  };
  LoopValues last =
      iterate(limit, starts, getTensors(builder, initial), builder, advance);
  setValues(outputs, listResults(last));
  return outputs;
}

/// Steps through sequences along their first axes. `body` takes the carried
/// tensors and an element of each sequence, and gives the carried tensors and
/// those to be stacked.
static SmallVector<Tensor>
scanSequences(ArrayRef<Tensor> initial, ArrayRef<Tensor> sequences,
              RandomState &random,
              function_ref<SmallVector<Tensor>(ArrayRef<Tensor>)> body) {
  TensorBuilder &b = sequences.front().getBuilder();
  Extent length = sequences.front().getShape().front();
  for (Tensor sequence : sequences)
    b.require(eq(sequence.getShape().front(), length),
              "the scanned axes have extents ", length, " and ",
              sequence.getShape().front());
  auto advance = [&](Extent index, ArrayRef<Tensor> carried) {
    auto inIteration = random.enterIteration(index);
    SmallVector<Tensor> inputs(carried);
    for (Tensor sequence : sequences) {
      Shape shape = sequence.getShape();
      inputs.push_back(
          slice(sequence, 0, index, 1).reshape(ArrayRef(shape).drop_front()));
    }
    SmallVector<Tensor> results = body(inputs);
    return b.hasFailed() ? LoopValues() : splitResults(results, carried.size());
  };
  return listResults(iterate(length, b.constant(1), initial, b, advance));
}

/// Brings the scanned axis of each tensor to the front, in the order of the
/// steps. For outputs it does the opposite.
static void orientSequences(TensorBuilder &builder, const Node &node,
                            MutableArrayRef<Tensor> tensors, StringRef axesName,
                            StringRef directionsName, bool areOutputs) {
  auto getList = [&](StringRef name) {
    SmallVector<int64_t> list = node.getInts(name);
    if (!list.empty() && list.size() != tensors.size())
      builder.fail("attribute '" + name + "' must have " +
                   Twine(tensors.size()) + " entries");
    list.resize(tensors.size());
    return list;
  };
  SmallVector<int64_t> axes = getList(axesName),
                       directions = getList(directionsName);
  for (auto [x, axis, isBackward] : llvm::zip(tensors, axes, directions)) {
    int64_t rank = x.getRank();
    if (axis < -rank || axis >= rank)
      return builder.fail("axis " + Twine(axis) + " is out of range for rank " +
                          Twine(rank));
    axis += axis < 0 ? rank : 0;
    auto order = llvm::to_vector(llvm::seq(rank));
    std::rotate(order.begin(), order.begin() + (areOutputs ? 1 : axis),
                order.begin() + axis + 1);
    x = axis == 0 ? x : x.transpose(order);
    x = isBackward ? flip(x, areOutputs ? axis : 0) : x;
  }
}

SmallVector<Named> GraphImporter::addScan(const onnx::NodeProto &proto) {
  Node node(proto, opset, reader, builder);
  // In opset 8, the first input has the lengths, and the others are batches.
  bool hasBatch = opset < 9;
  if (hasBatch && proto.input_size() > 0 && !proto.input(0).empty())
    builder.fail("input 'sequence_lens' is not supported");
  SmallVector<Named> inputs = lookUpFrom(proto, hasBatch ? 1 : 0), outputs;
  int64_t numSequences = node.getInt("num_scan_inputs");
  if (numSequences < 1 || numSequences > llvm::size(inputs))
    builder.fail("attribute 'num_scan_inputs' must be from 1 to " +
                 Twine(inputs.size()));
  if (builder.hasFailed())
    return {};
  size_t numCarried = inputs.size() - numSequences;

  auto advance = [&](ArrayRef<Tensor> arguments) {
    setValues(inputs, arguments);
    outputs = addBody(findBody(proto), inputs, numCarried);
    return getTensors(builder, outputs);
  };
  auto scan = [&](ArrayRef<Tensor> arguments) -> SmallVector<Tensor> {
    SmallVector<Tensor> sequences(arguments.drop_front(numCarried));
    orientSequences(builder, node, sequences, "scan_input_axes",
                    hasBatch ? "directions" : "scan_input_directions",
                    /*areOutputs=*/false);
    if (builder.hasFailed())
      return {};
    SmallVector<Tensor> results = scanSequences(
        arguments.take_front(numCarried), sequences, random, advance);
    if (!builder.hasFailed())
      orientSequences(builder, node,
                      MutableArrayRef(results).drop_front(numCarried),
                      "scan_output_axes", "scan_output_directions",
                      /*areOutputs=*/true);
    return results;
  };
  SmallVector<Tensor> arguments = getTensors(builder, inputs);
  if (hasBatch &&
      llvm::any_of(arguments, [](Tensor x) { return x.getRank() == 0; })) {
    builder.fail("each input must have an axis for the batch");
    return {};
  }
  SmallVector<Tensor> results =
      hasBatch ? scanSequences({}, arguments, random, scan) : scan(arguments);
  setValues(outputs, results);
  return outputs;
}
