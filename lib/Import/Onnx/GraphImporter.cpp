//===- GraphImporter.cpp - A graph's names and nodes ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Onnx/GraphImporter.h"
#include "Layers/Arithmetic.h"
#include "Layers/BlockWeights.h"
#include "Onnx/NodeOrder.h"
#include "Onnx/StandardFunctions.h"
#include "Onnx/TensorReader.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

static bool holdsNibbles(const onnx::TensorProto &tensor) {
  return tensor.data_type() == kUnsignedNibbleCode ||
         tensor.data_type() == kSignedNibbleCode;
}

Value GraphImporter::readInitializer(const onnx::TensorProto &tensor) {
  llvm::Expected<ElementsAttr> elements =
      holdsNibbles(tensor) ? reader.readNibbles(tensor) : reader.read(tensor);
  if (!elements) {
    builder.fail("cannot read initializer '" + tensor.name() +
                 "': " + toString(elements.takeError()));
    return {};
  }
  Tensor stored(builder, builder.makeConstant(*elements));
  if (!holdsNibbles(tensor))
    return stored;
  Shape shape;
  for (int64_t extent : tensor.dims())
    shape.push_back(builder.constant(extent));
  bool isUnsigned = tensor.data_type() == kUnsignedNibbleCode;
  Value unpacked = unpackIntegers(stored, /*bits=*/4, isUnsigned, shape);
  nibbles[unpacked] = {stored, isUnsigned};
  return unpacked;
}

void GraphImporter::addInitializers(const onnx::GraphProto &graph) {
  auto add = [&](const onnx::TensorProto &tensor) {
    names[tensor.name()] = {{}, isUnsignedElement(tensor.data_type()), &tensor};
  };
  llvm::for_each(graph.initializer(), add);
  for (const onnx::SparseTensorProto &sparse : graph.sparse_initializer()) {
    if (llvm::Expected<const onnx::TensorProto &> dense = reader.expand(sparse))
      add(*dense);
    else
      builder.fail("cannot read initializer '" + sparse.values().name() +
                   "': " + toString(dense.takeError()));
  }
}

Named GraphImporter::lookUp(const std::string &name, bool takesNibbles) {
  if (name.empty())
    return {};
  // A branch takes its own copy of an outer name, since a constant that it
  // makes for an initializer is not visible outside.
  for (const Names *outer : llvm::reverse(enclosing))
    if (auto known = outer->find(name); known != outer->end())
      names.try_emplace(name, known->second);
  auto found = names.find(name);
  if (found == names.end()) {
    builder.fail("no input, initializer or node gives '" + name + "'");
    return {};
  }
  Named &named = found->second;
  if (named.initializer && holdsNibbles(*named.initializer) && !takesNibbles)
    builder.fail("'" + name +
                 "' has integers of 4 bits, which only DequantizeLinear "
                 "and GatherBlockQuantized take");
  else if (named.initializer && !named.value)
    named.value = readInitializer(*named.initializer);
  return named;
}

SmallVector<Named> GraphImporter::addOperator(const onnx::NodeProto &proto,
                                              const Converter &converter) {
  Node node(proto, opset, reader, builder);
  node.random = &random;
  for (const std::string &name : proto.input()) {
    Named input = lookUp(name, proto.op_type() == "DequantizeLinear" ||
                                   proto.op_type() == "GatherBlockQuantized");
    if (auto found = nibbles.find(input.value); found != nibbles.end())
      node.nibbles[node.inputs.size()] = found->second;
    if (input.isUnsigned && input.value) {
      node.unsignedInputs.push_back(node.inputs.size());
      if (converter.isOrdered)
        input.value = flipHighestBit({builder, input.value});
    }
    node.inputs.push_back(input.value);
  }
  int required = converter.numRequiredInputs == Converter::kVariadic
                     ? std::max(proto.input_size(), 1)
                     : converter.numRequiredInputs;
  for (int index = 0; index < required; ++index)
    if (!node[index])
      builder.fail("input " + Twine(index) + " is missing");
  if (builder.hasFailed())
    return {};

  SmallVector<Named> outputs;
  for (Value output : converter.convert(builder, node)) {
    Type element = getElementTypeOrSelf(output);
    bool isUnsigned =
        outputs.size() < converter.firstIndices && element.isInteger() &&
        !element.isInteger(1) &&
        node.yieldsUnsigned.value_or(node.isUnsigned(0) &&
                                     element == node[0].getElement());
    if (isUnsigned && converter.isOrdered)
      output = flipHighestBit({builder, output});
    outputs.push_back({builder.foldIntegers(output), isUnsigned});
  }
  return outputs;
}

SmallVector<Named> GraphImporter::addCall(const onnx::NodeProto &call,
                                          const onnx::FunctionProto &callee) {
  // Integers of 4 bits are checked where the callee reads them.
  Names scope;
  for (auto [index, name] :
       llvm::zip(llvm::seq(callee.input_size()), callee.input()))
    scope[name] = index < call.input_size()
                      ? lookUp(call.input(index), /*takesNibbles=*/true)
                      : Named();
  llvm::SaveAndRestore version(opset, findOpset(callee.opset_import(), opset));
  if (&callee != findStandardFunction(call.op_type()))
    return addGraph(Operators::instantiate(callee, call), std::move(scope));

  // The standard's bodies are activations, which round halves only once.
  Type element;
  for (auto &input : scope) {
    Value &value = input.second.value;
    if (!value || !isFloat(value) ||
        (element && element != getElementTypeOrSelf(value))) {
      builder.fail("the inputs must have one floating-point type");
      return {};
    }
    element = getElementTypeOrSelf(value);
    value = builder.widen(value);
  }
  SmallVector<Named> outputs =
      addGraph(Operators::instantiate(callee, call), std::move(scope));
  for (Named &output : outputs)
    output.value = builder.convert(output.value, element);
  return outputs;
}

SmallVector<Named> GraphImporter::addControlFlow(const onnx::NodeProto &proto) {
  if (proto.op_type() == "If")
    return addBranch(proto);
  return proto.op_type() == "Loop" ? addLoop(proto) : addScan(proto);
}

SmallVector<Named> GraphImporter::addGraph(const onnx::GraphProto &graph,
                                           Names scope, bool isBranch) {
  // Functions that call themselves, or each other many times, meet these
  // limits.
  constexpr int64_t kMaxDepth = 64, kMaxNodes = 1 << 20;
  llvm::SaveAndRestore nested(depth, depth + 1);
  if (depth > kMaxDepth || (numNodes += graph.node_size()) > kMaxNodes)
    builder.fail("the model is over the limit of " + Twine(kMaxDepth) +
                 " nested graphs, or of " + Twine(kMaxNodes) + " nodes");
  std::swap(names, scope);
  llvm::SaveAndRestore visible(enclosing);
  isBranch ? enclosing.push_back(&scope) : enclosing.clear();
  if (enclosing.size() > kMaxSubgraphDepth)
    builder.fail(describeDeepSubgraphs());
  addInitializers(graph);
  if (depth == 1)
    addInputs(graph);
  SmallVector<int> order;
  if (llvm::Error error = orderNodes(graph, [&](StringRef name) {
                            return names.contains(name);
                          }).moveInto(order))
    builder.fail(toString(std::move(error)));

  // A nested node has the line of the outermost graph's node that holds it.
  Location outer = builder.getLoc();
  for (int index : order) {
    const onnx::NodeProto &node = graph.node(index);
    if (builder.hasFailed())
      break;
    auto place = outer->findInstanceOf<FileLineColLoc>();
    builder.setLoc(NameLoc::get(
        builder.getStringAttr(node.op_type() + " " + getName(node)),
        depth > 1 ? place
                  : FileLineColLoc::get(place.getFilename(), index + 1, 1)));
    const Converter *converter = Operators::findConverter(node);
    SmallVector<Named> outputs =
        converter ? addOperator(node, *converter)
        : Operators::isControlFlow(node)
            ? addControlFlow(node)
            : addCall(node, *operators.findFunction(node));
    for (auto [position, name] : llvm::enumerate(node.output())) {
      if (position < outputs.size())
        names[name] = outputs[position];
      else if (!name.empty())
        builder.fail("expected at most " + Twine(outputs.size()) +
                     " outputs, but got " + Twine(node.output_size()));
    }
  }

  builder.setLoc(outer);
  SmallVector<Named> results;
  for (const onnx::ValueInfoProto &output : graph.output())
    if (!results.emplace_back(lookUp(output.name())).value)
      builder.fail("output '" + output.name() + "' has no value");
  std::swap(names, scope);
  return builder.hasFailed() ? SmallVector<Named>() : results;
}
