//===- Import.cpp - From ONNX graphs to functions -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/ImageSizes.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Import/Onnx.h"
#include "Layers/BlockWeights.h"
#include "Onnx/Operators.h"
#include "Onnx/TensorReader.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

namespace {
/// A tensor of the model. An initializer gets its value when it is first used.
struct Named {
  Value value;
  bool isUnsigned = false;
  const onnx::TensorProto *initializer = nullptr;
};
using Names = llvm::StringMap<Named>;

class GraphImporter {
public:
  GraphImporter(func::FuncOp function, TensorReader &reader,
                const Operators &operators, int64_t opset)
      : function(function),
        builder(function.getLoc(), function.addEntryBlock()), reader(reader),
        operators(operators), opset(opset) {}

  LogicalResult import(const onnx::GraphProto &graph);

private:
  DictionaryAttr describe(StringRef name, bool isUnsigned);
  void addInput(const onnx::ValueInfoProto &input);
  Value readInitializer(const onnx::TensorProto &tensor);
  /// Initializers of 4 bits are `i32` in the IR. That is right only for a user
  /// that converts them to floats, which says so with `takesNibbles`.
  Named lookUp(const std::string &name, bool takesNibbles = false);
  /// These give the outputs of what they add.
  SmallVector<Named> addGraph(const onnx::GraphProto &graph, Names scope,
                              bool isBranch = false);
  SmallVector<Named> addOperator(const onnx::NodeProto &proto,
                                 const Converter &converter);
  SmallVector<Named> addCall(const onnx::NodeProto &call,
                             const onnx::FunctionProto &callee);
  SmallVector<Named> addBranch(const onnx::NodeProto &proto);

  func::FuncOp function;
  TensorBuilder builder;
  TensorReader &reader;
  const Operators &operators;
  int64_t opset;
  Names names;
  /// The names of the graphs around the current branch, outermost first.
  SmallVector<const Names *> enclosing;
  /// How many graphs enclose the current node, and how many nodes have been
  /// added.
  int64_t depth = 0, numNodes = 0;
  /// The extent of each `dim_param`, and the first input that has it.
  llvm::StringMap<std::pair<Extent, StringRef>> parameters;
};
} // namespace

DictionaryAttr GraphImporter::describe(StringRef name, bool isUnsigned) {
  NamedAttrList attributes;
  attributes.set(kOnnxNameAttrName, builder.getStringAttr(name));
  if (isUnsigned)
    attributes.set(kOnnxUnsignedAttrName, builder.getUnitAttr());
  return attributes.getDictionary(builder.getContext());
}

/// The sizes that deployed models mostly get, which the kernels are planned
/// for: one sequence, or one image of ImageNet's size. Rows of features come in
/// any number.
static SmallVector<int64_t> guessSizes(ArrayRef<int64_t> shape) {
  if (std::optional<SmallVector<int64_t>> sizes = guessImageSizes(shape))
    return *sizes;
  SmallVector<int64_t> sizes(shape);
  llvm::replace(sizes, ShapedType::kDynamic, ExtentPool::kDefaultHint);
  if (ShapedType::isDynamic(shape.front()) &&
      (shape.size() > 2 ||
       (shape.size() == 2 && ShapedType::isDynamic(shape.back()))))
    sizes.front() = 1;
  return sizes;
}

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
  bool isUnsigned = type.elem_type() == onnx::TensorProto::UINT8;
  (void)function.insertArgument(
      position, RankedTensorType::get(shape, *element),
      describe(input.name(), isUnsigned), builder.getLoc());
  if (ShapedType::isDynamicShape(shape))
    function.setArgAttr(position, EinDialect::kSizeHintAttrName,
                        builder.getDenseI64ArrayAttr(guessSizes(shape)));
  Value argument = function.getArgument(position);
  names[input.name()] = {argument, isUnsigned};
  for (auto [dim, extent] : llvm::zip(dims, builder.getShape(argument))) {
    // Exporters write these names for any extent that they do not know.
    if (llvm::is_contained({"", "?", "None", "-1"}, dim.dim_param()))
      continue;
    auto [first, owner] =
        parameters.try_emplace(dim.dim_param(), extent, input.name())
            .first->second;
    builder.require(eq(extent, first), "'" + dim.dim_param() + "' is ", first,
                    " in input '" + owner + "', but ", extent,
                    " in input '" + input.name() + "'");
  }
}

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
  return unpackIntegers(stored, /*bits=*/4,
                        tensor.data_type() == kUnsignedNibbleCode, shape);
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
    builder.fail("no input, initializer or earlier node gives '" + name + "'");
    return {};
  }
  Named &named = found->second;
  if (named.initializer && holdsNibbles(*named.initializer) && !takesNibbles)
    builder.fail("'" + name +
                 "' has integers of 4 bits, which only DequantizeLinear takes");
  else if (named.initializer && !named.value)
    named.value = readInitializer(*named.initializer);
  return named;
}

SmallVector<Named> GraphImporter::addOperator(const onnx::NodeProto &proto,
                                              const Converter &converter) {
  Node node(proto, opset, reader, builder);
  Type byte = builder.getI8Type(), wide = builder.getI16Type();
  for (const std::string &name : proto.input()) {
    Named input = lookUp(name, proto.op_type() == "DequantizeLinear");
    if (input.isUnsigned && input.value) {
      node.unsignedInputs.push_back(node.inputs.size());
      if (!converter.takesBytes)
        input.value = builder.convert(input.value, wide, /*isUnsigned=*/true);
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
  bool hasUnsigned = !node.unsignedInputs.empty();
  for (Value output : converter.convert(builder, node)) {
    if (hasUnsigned && !converter.takesBytes &&
        getElementTypeOrSelf(output) == wide)
      output = builder.convert(output, byte);
    outputs.push_back({builder.foldIntegers(output),
                       getElementTypeOrSelf(output) == byte &&
                           node.yieldsUnsigned.value_or(hasUnsigned)});
  }
  return outputs;
}

SmallVector<Named> GraphImporter::addCall(const onnx::NodeProto &call,
                                          const onnx::FunctionProto &callee) {
  Names scope;
  for (auto [index, name] :
       llvm::zip(llvm::seq(callee.input_size()), callee.input()))
    scope[name] =
        index < call.input_size() ? lookUp(call.input(index)) : Named();
  llvm::SaveAndRestore version(opset, findOpset(callee.opset_import(), opset));
  return addGraph(Operators::instantiate(callee, call), std::move(scope));
}

SmallVector<Named> GraphImporter::addBranch(const onnx::NodeProto &proto) {
  std::array<const onnx::GraphProto *, 2> graphs{};
  for (const onnx::AttributeProto &attribute : proto.attribute())
    if (attribute.name() == "then_branch" || attribute.name() == "else_branch")
      graphs[attribute.name() == "else_branch"] = &attribute.g();
  Value flag = proto.input_size() == 1 ? lookUp(proto.input(0)).value : Value();
  if (!graphs[0] || !graphs[1] || !flag ||
      !getElementTypeOrSelf(flag).isInteger(1))
    builder.fail("there must be a boolean condition, and the attributes "
                 "'then_branch' and 'else_branch'");
  if (builder.hasFailed())
    return {};
  Value scalar = builder.extractScalar(flag);
  Extent condition =
      builder.getPool().simplify(ne(builder.getScalar(scalar), 0));
  if (condition.getConstant())
    return addGraph(*graphs[condition.is(0)], {}, /*isBranch=*/true);

  // The types of the results are known only once the branches are built.
  auto draft = scf::IfOp::create(builder, TypeRange(), scalar,
                                 /*addThenBlock=*/true, /*addElseBlock=*/true);
  std::array<SmallVector<Named>, 2> yielded;
  for (size_t side : {0, 1})
    builder.buildIn(&draft->getRegion(side).front(),
                    side ? negate(condition) : condition, [&] {
                      yielded[side] =
                          addGraph(*graphs[side], {}, /*isBranch=*/true);
                    });
  SmallVector<Type> types;
  for (auto [first, second] : llvm::zip(yielded[0], yielded[1])) {
    auto type = cast<RankedTensorType>(first.value.getType()),
         other = cast<RankedTensorType>(second.value.getType());
    if (type.getRank() != other.getRank() ||
        type.getElementType() != other.getElementType())
      break;
    types.push_back(type.clone(llvm::map_to_vector(
        llvm::zip(type.getShape(), other.getShape()), [](auto sizes) {
          return std::get<0>(sizes) == std::get<1>(sizes)
                     ? std::get<0>(sizes)
                     : ShapedType::kDynamic;
        })));
  }
  if (types.size() != std::max(yielded[0].size(), yielded[1].size()))
    builder.fail("'then_branch' and 'else_branch' give different ranks or "
                 "types, and the declared shapes do not decide between them");
  if (builder.hasFailed())
    return {};
  auto branch = scf::IfOp::create(
      builder, types, scalar, /*addThenBlock=*/false, /*addElseBlock=*/false);
  for (size_t side : {0, 1}) {
    branch->getRegion(side).takeBody(draft->getRegion(side));
    auto end = ImplicitLocOpBuilder::atBlockEnd(
        builder.getLoc(), &branch->getRegion(side).front());
    SmallVector<Value> results;
    for (auto [output, type] : llvm::zip(yielded[side], types))
      results.push_back(castTensor(end, end.getLoc(), output.value, type));
    scf::YieldOp::create(end, results);
  }
  draft.erase();
  for (auto [output, result] : llvm::zip(yielded[0], branch.getResults()))
    output = {result, output.isUnsigned};
  return yielded[0];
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
  for (const onnx::TensorProto &initializer : graph.initializer())
    names[initializer.name()] = {
        {}, initializer.data_type() == onnx::TensorProto::UINT8, &initializer};
  for (const onnx::ValueInfoProto &input : graph.input())
    if (depth == 1 && !names.contains(input.name()))
      addInput(input);

  // A nested node has the line of the outermost graph's node that holds it.
  Location outer = builder.getLoc();
  for (auto [index, node] : llvm::enumerate(graph.node())) {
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
        : Operators::isBranch(node)
            ? addBranch(node)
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

LogicalResult GraphImporter::import(const onnx::GraphProto &graph) {
  SmallVector<Named> outputs = addGraph(graph, {});
  if (builder.hasFailed())
    return failure();
  auto results = llvm::map_to_vector(
      outputs, [](const Named &output) { return output.value; });
  func::ReturnOp::create(builder, results);
  function.setType(builder.getFunctionType(function.getArgumentTypes(),
                                           ValueRange(results).getTypes()));
  for (auto [index, info, output] : llvm::enumerate(graph.output(), outputs))
    function.setResultAttrs(index, describe(info.name(), output.isUnsigned));
  builder.finish();
  return success();
}

OwningOpRef<ModuleOp> ein::importOnnx(StringRef bytes, StringRef path,
                                      MLIRContext &context,
                                      std::vector<StoredTensor> *stored) {
  Location loc = FileLineColLoc::get(&context, path, 0, 0);
  onnx::ModelProto model;
  TensorReader reader(bytes, path, &context, stored);
  if (failed(reader.parse(model))) {
    emitError(loc, "the file is no ONNX model, or it is damaged");
    return nullptr;
  }
  Operators operators(model);
  if (failed(operators.check(loc)))
    return nullptr;

  context
      .loadDialect<EinDialect, einrt::EinRTDialect, arith::ArithDialect,
                   func::FuncDialect, linalg::LinalgDialect, math::MathDialect,
                   scf::SCFDialect, tensor::TensorDialect>();
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  auto function =
      func::FuncOp::create(loc, "main", FunctionType::get(&context, {}, {}));
  module->push_back(function);
  if (failed(GraphImporter(function, reader, operators,
                           findOpset(model.opset_import(), 0))
                 .import(model.graph())))
    return nullptr;
  return module;
}
