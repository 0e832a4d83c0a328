//===- Import.cpp - The ONNX importer -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Onnx/Import.h"
#include "Dialect/Ein/EinOps.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Node.h"
#include "Support/Limits.h"
#include "TensorReader.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/Support/FormatVariadic.h"

#include <onnx/onnx_pb.h>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

constexpr int64_t kLastOpset = 25;

static bool isStandard(StringRef domain) {
  return domain.empty() || domain == "ai.onnx";
}

static const Converter *findConverter(const onnx::NodeProto &node) {
  static const Converters table = [] {
    Converters all;
    for (auto *add :
         {addActivationConverters, addElementwiseConverters,
          addGeneratorConverters, addIndexingConverters, addProductConverters,
          addReductionConverters, addViewConverters})
      add(all);
    return all;
  }();
  auto found = table.find(node.op_type());
  return isStandard(node.domain()) && found != table.end() ? &found->second
                                                           : nullptr;
}

static std::string getName(const onnx::NodeProto &node) {
  return "'" +
         (node.name().empty() && node.output_size() > 0 ? node.output(0)
                                                        : node.name()) +
         "'";
}

static LogicalResult checkOperators(const onnx::GraphProto &graph,
                                    Location loc) {
  constexpr size_t kMaxNames = 5;
  std::map<std::string, SmallVector<std::string>> unsupported;
  for (const onnx::NodeProto &node : graph.node())
    if (!findConverter(node))
      unsupported[(isStandard(node.domain()) ? "" : node.domain() + ".") +
                  node.op_type()]
          .push_back(getName(node));
  if (unsupported.empty())
    return success();
  InFlightDiagnostic error =
      emitError(loc, "the model has operators that are not supported:");
  for (const auto &[type, names] : unsupported) {
    error << "\n  " << type << ": "
          << llvm::join(ArrayRef(names).take_front(kMaxNames), ", ");
    if (names.size() > kMaxNames)
      error << " and " << names.size() - kMaxNames << " more";
  }
  return error;
}

namespace {
class GraphImporter {
public:
  GraphImporter(func::FuncOp function, StringRef path, int64_t opset)
      : function(function),
        builder(function.getLoc(), function.addEntryBlock()), path(path),
        opset(opset) {}

  LogicalResult import(const onnx::GraphProto &graph);

private:
  void addInput(const onnx::ValueInfoProto &input);
  void addNode(const onnx::NodeProto &proto);
  Value lookUp(const std::string &name);

  func::FuncOp function;
  TensorBuilder builder;
  StringRef path;
  int64_t opset;
  llvm::StringMap<Value> values;
  llvm::StringMap<const onnx::TensorProto *> initializers;
  /// The extent of each `dim_param`, and the first input that has it.
  llvm::StringMap<std::pair<Extent, StringRef>> parameters;
};
} // namespace

void GraphImporter::addInput(const onnx::ValueInfoProto &input) {
  const onnx::TypeProto::Tensor &type = input.type().tensor_type();
  const auto &dims = type.shape().dim();
  if (!type.has_shape() || dims.size() > kMaxRank)
    return builder.fail("input '" + input.name() +
                        "' must be a tensor of a known rank, at most " +
                        Twine(kMaxRank));
  llvm::Expected<Type> element =
      readElementType(type.elem_type(), builder.getContext());
  if (!element)
    return builder.fail("input '" + input.name() +
                        "': " + toString(element.takeError()));
  SmallVector<int64_t> shape;
  for (const auto &dim : dims)
    shape.push_back(dim.has_dim_value() && dim.dim_value() >= 0
                        ? dim.dim_value()
                        : ShapedType::kDynamic);

  unsigned position = function.getNumArguments();
  (void)function.insertArgument(
      position, RankedTensorType::get(shape, *element),
      builder.getDictionaryAttr(builder.getNamedAttr(
          kOnnxNameAttrName, builder.getStringAttr(input.name()))),
      builder.getLoc());
  Value argument = values[input.name()] = function.getArgument(position);
  for (auto [dim, extent] : llvm::zip(dims, builder.getShape(argument))) {
    // Some converters write a question mark for any extent.
    if (dim.dim_param().empty() || dim.dim_param() == "?")
      continue;
    auto [first, owner] =
        parameters.try_emplace(dim.dim_param(), extent, input.name())
            .first->second;
    builder.require(eq(extent, first), "'" + dim.dim_param() + "' is ", first,
                    " in input '" + owner + "', but ", extent,
                    " in input '" + input.name() + "'");
  }
}

Value GraphImporter::lookUp(const std::string &name) {
  Value &value = values[name];
  if (const onnx::TensorProto *stored = initializers.lookup(name);
      stored && !value) {
    llvm::Expected<ElementsAttr> elements =
        readTensor(*stored, path, builder.getContext());
    if (elements)
      value = builder.makeConstant(*elements);
    else
      builder.fail("cannot read initializer '" + name +
                   "': " + toString(elements.takeError()));
  }
  if (!value)
    builder.fail("no input, initializer or earlier node gives '" + name + "'");
  return value;
}

void GraphImporter::addNode(const onnx::NodeProto &proto) {
  SmallVector<Value> inputs;
  for (const std::string &name : proto.input())
    inputs.push_back(name.empty() ? Value() : lookUp(name));
  const Converter &converter = *findConverter(proto);
  Node node(proto, inputs, opset, path, builder);
  int required = converter.numRequiredInputs;
  for (int index = 0; index < (required == Converter::kVariadic
                                   ? std::max(proto.input_size(), 1)
                                   : required);
       ++index)
    if (!node[index])
      builder.fail("input " + Twine(index) + " is missing");
  if (builder.hasFailed())
    return;

  Outputs outputs = converter.convert(builder, node);
  if (llvm::size(outputs) < proto.output_size())
    builder.fail("expected at most " + Twine(outputs.size()) +
                 " outputs, but got " + Twine(proto.output_size()));
  for (auto [name, output] : llvm::zip(proto.output(), outputs))
    values[name] = builder.foldIntegers(output);
}

LogicalResult GraphImporter::import(const onnx::GraphProto &graph) {
  for (const onnx::TensorProto &initializer : graph.initializer())
    initializers[initializer.name()] = &initializer;
  for (const onnx::ValueInfoProto &input : graph.input())
    if (!initializers.contains(input.name()))
      addInput(input);
  for (auto [index, node] : llvm::enumerate(graph.node())) {
    if (builder.hasFailed())
      return failure();
    builder.setLoc(NameLoc::get(
        builder.getStringAttr(node.op_type() + " " + getName(node)),
        FileLineColLoc::get(builder.getContext(), path, index + 1, 1)));
    addNode(node);
  }

  builder.setLoc(function.getLoc());
  SmallVector<Value> results;
  for (const onnx::ValueInfoProto &output : graph.output())
    results.push_back(lookUp(output.name()));
  if (builder.hasFailed())
    return failure();
  func::ReturnOp::create(builder, results);
  function.setType(builder.getFunctionType(function.getArgumentTypes(),
                                           ValueRange(results).getTypes()));
  for (auto [index, output] : llvm::enumerate(graph.output()))
    function.setResultAttr(index, kOnnxNameAttrName,
                           builder.getStringAttr(output.name()));
  builder.finish();
  return success();
}

OwningOpRef<ModuleOp> ein::importOnnx(StringRef bytes, StringRef path,
                                      MLIRContext &context) {
  Location loc = FileLineColLoc::get(&context, path, 0, 0);
  onnx::ModelProto model;
  if (bytes.size() > INT_MAX ||
      !model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      !model.has_graph()) {
    emitError(loc, "the file is no ONNX model, or it is damaged");
    return nullptr;
  }
  int64_t opset = 0;
  for (const onnx::OperatorSetIdProto &set : model.opset_import())
    opset = isStandard(set.domain()) ? set.version() : opset;
  if (failed(checkOperators(model.graph(), loc)))
    return nullptr;
  int64_t firstOpset = 1;
  for (const onnx::NodeProto &node : model.graph().node())
    firstOpset = std::max(firstOpset, findConverter(node)->firstOpset);
  if (opset < firstOpset || opset > kLastOpset) {
    emitError(loc) << "opset " << opset << " is not supported, only "
                   << firstOpset << " to " << kLastOpset;
    return nullptr;
  }

  context.loadDialect<EinDialect, einrt::EinRTDialect, arith::ArithDialect,
                      func::FuncDialect, linalg::LinalgDialect,
                      math::MathDialect, tensor::TensorDialect>();
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  auto function =
      func::FuncOp::create(loc, "main", FunctionType::get(&context, {}, {}));
  module->push_back(function);
  if (failed(GraphImporter(function, path, opset).import(model.graph())))
    return nullptr;
  return module;
}
